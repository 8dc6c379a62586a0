"""Every conversion between our boxes and other people's.

Ours are `cx cy cz dx dy dz yaw`: centre, full edge lengths, z up, yaw counter-clockwise from +x.
VoteNet and 3DETR measure a *heading* clockwise, and their SUN RGB-D files hold half sizes.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fractaldb_gen.core.arrays import Array

_SIGNS = [(x, y, z) for z in (-1, 1) for x, y in ((1, 1), (1, -1), (-1, -1), (-1, 1))]
"""Corners in 3DETR's order: around the bottom, then around the top."""
EDGES = [(i + top, (i + 1) % 4 + top) for top in (0, 4) for i in range(4)]
EDGES += [(i, i + 4) for i in range(4)]


def wrap(angle: Any) -> Any:
    """The same direction in (-pi, pi]. It takes numbers, arrays and tensors."""
    return math.pi - (math.pi - angle) % math.tau


def heading_of(yaw: Any) -> Any:
    return -yaw


yaw_of = heading_of


def to_bins(heading: Any, bins: int) -> tuple[Any, Any]:
    """The nearest of `bins` directions, the first at 0, and the rest of the angle."""
    width = math.tau / bins
    nearest = np.floor(np.asarray(heading, np.float64) / width + 0.5)
    return nearest.astype(np.int64) % bins, heading - nearest * width


def from_bins(nearest: Any, residual: Any, bins: int) -> Any:
    return nearest * (math.tau / bins) + residual


def to_sunrgbd(boxes: Array, labels: Array) -> Array:
    return np.column_stack([boxes[:, :3], boxes[:, 3:6] / 2, heading_of(boxes[:, 6]), labels])


def from_sunrgbd(rows: Array) -> tuple[Array, Array]:
    boxes = np.column_stack([rows[:, :3], rows[:, 3:6] * 2, yaw_of(rows[:, 6])])
    return boxes.astype(np.float32), rows[:, 7].astype(np.int32)


def _corner_axes(centres: Any, sizes: Any, yaws: Any, xp: Any) -> tuple[Any, Any, Any]:
    """x, y and z of the corners, each (..., 8). `xp` is NumPy or PyTorch."""
    half = sizes[..., None, :] / 2 * xp.asarray(_SIGNS, dtype=sizes.dtype, device=sizes.device)
    cos, sin = xp.cos(yaws)[..., None], xp.sin(yaws)[..., None]
    return (
        centres[..., 0:1] + cos * half[..., 0] - sin * half[..., 1],
        centres[..., 1:2] + sin * half[..., 0] + cos * half[..., 1],
        centres[..., 2:3] + half[..., 2],
    )


def corners(boxes: Array) -> Array:
    """(..., 8, 3). The first four go clockwise around the footprint, seen from above."""
    return np.stack(_corner_axes(boxes[..., :3], boxes[..., 3:6], boxes[..., 6], np), -1)


def camera_corners(centres: Any, sizes: Any, headings: Any, xp: Any = np) -> Any:
    """3DETR's corners, in its camera frame (x, -z, y)."""
    x, y, z = _corner_axes(centres, sizes, yaw_of(headings), xp)
    return xp.stack([x, -z, y], -1)


def hulls(boxes: Array) -> Array:
    """The smallest boxes along the axes that hold these."""
    cos, sin = abs(np.cos(boxes[..., 6])), abs(np.sin(boxes[..., 6]))
    out = boxes.copy()
    out[..., 3] = cos * boxes[..., 3] + sin * boxes[..., 4]
    out[..., 4] = sin * boxes[..., 3] + cos * boxes[..., 4]
    out[..., 6] = 0
    return out


def moved(boxes: Array, matrix: Array) -> Array:
    """Boxes after a matrix has scaled their points, turned them about z or flipped x or y."""
    out = np.empty_like(boxes)
    out[:, :3], out[:, 3:6] = boxes[:, :3] @ matrix.T, boxes[:, 3:6] * matrix[2, 2]
    forward = matrix[:2, :2] @ (np.cos(boxes[:, 6]), np.sin(boxes[:, 6]))
    out[:, 6] = np.arctan2(forward[1], forward[0])
    return out


def contains(box: Array, points: Array, slack: float = 0.0) -> NDArray[np.bool_]:
    cos, sin = math.cos(box[6]), math.sin(box[6])
    x, y, z = (points[:, axis] - box[axis] for axis in range(3))
    dx, dy, dz = box[3:6] / 2 + slack
    return (abs(cos * x + sin * y) <= dx) & (abs(cos * y - sin * x) <= dy) & (abs(z) <= dz)  # type: ignore[no-any-return]
