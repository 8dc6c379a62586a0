"""Every conversion between our boxes and other people's.

Ours are `cx cy cz dx dy dz yaw`: centre, full edge lengths, z up, yaw counter-clockwise from +x.
VoteNet and 3DETR measure a *heading* clockwise, and their SUN RGB-D files hold half sizes.
"""

import math
from typing import Any

import numpy as np

from fractaldb_gen.core.arrays import Array

_SIGNS = [(x, y, z) for z in (-1, 1) for x, y in ((1, 1), (1, -1), (-1, -1), (-1, 1))]
"""Corners in 3DETR's order: around the bottom, then around the top."""

_BOTTOM_EDGES = [(0, 1), (1, 2), (2, 3), (3, 0)]
_TOP_EDGES = [(4, 5), (5, 6), (6, 7), (7, 4)]
_UPRIGHT_EDGES = [(0, 4), (1, 5), (2, 6), (3, 7)]
EDGES = _BOTTOM_EDGES + _TOP_EDGES + _UPRIGHT_EDGES
"""A box's twelve edges, as pairs of rows in its `corners`."""


def wrap(angle: Any) -> Any:
    """The same direction in (-pi, pi]. It takes numbers, arrays and tensors."""
    return math.pi - (math.pi - angle) % math.tau


def heading_of(yaw: Any) -> Any:
    """VoteNet's clockwise heading for a yaw of ours."""
    return -yaw


def yaw_of(heading: Any) -> Any:
    """Our yaw for a clockwise heading of VoteNet's."""
    return -heading


def to_bins(heading: Any, bins: int) -> tuple[Any, Any]:
    """The nearest of `bins` directions, the first at 0, and the rest of the angle."""
    width = math.tau / bins
    nearest = np.floor(np.asarray(heading, np.float64) / width + 0.5)
    return nearest.astype(np.int64) % bins, heading - nearest * width


def from_bins(nearest: Any, residual: Any, bins: int) -> Any:
    """The heading that `to_bins` split into these two."""
    return nearest * (math.tau / bins) + residual


def to_sunrgbd(boxes: Array, labels: Array) -> Array:
    """The rows of a SUN RGB-D `_bbox.npy`: centre, half sizes, heading and class."""
    return np.column_stack([boxes[:, :3], boxes[:, 3:6] / 2, heading_of(boxes[:, 6]), labels])


def from_sunrgbd(rows: Array) -> tuple[Array, Array]:
    """Our boxes and their labels, from the rows of a SUN RGB-D `_bbox.npy`."""
    boxes = np.column_stack([rows[:, :3], rows[:, 3:6] * 2, yaw_of(rows[:, 6])])
    return boxes.astype(np.float32), rows[:, 7].astype(np.int32)


def _corner_axes(centres: Any, sizes: Any, yaws: Any, library: Any) -> tuple[Any, Any, Any]:
    """x, y and z of the corners, each (..., 8). `library` is NumPy or PyTorch."""
    signs = np.array(_SIGNS, sizes.dtype) if library is np else sizes.new_tensor(_SIGNS)
    half = sizes[..., None, :] / 2 * signs
    cos, sin = library.cos(yaws)[..., None], library.sin(yaws)[..., None]
    return (
        centres[..., 0:1] + cos * half[..., 0] - sin * half[..., 1],
        centres[..., 1:2] + sin * half[..., 0] + cos * half[..., 1],
        centres[..., 2:3] + half[..., 2],
    )


def corners(boxes: Array) -> Array:
    """(..., 8, 3). The first four go clockwise around the footprint, seen from above."""
    centres, sizes, yaws = boxes[..., :3], boxes[..., 3:6], boxes[..., 6]
    return np.stack(_corner_axes(centres, sizes, yaws, np), -1)


def camera_corners(centres: Any, sizes: Any, headings: Any, library: Any = np) -> Any:
    """3DETR's corners, (..., 8, 3), in its camera frame (x, -z, y)."""
    x, y, z = _corner_axes(centres, sizes, yaw_of(headings), library)
    return library.stack([x, -z, y], -1)


def hulls(boxes: Array) -> Array:
    """The smallest boxes along the axes that hold these."""
    cos, sin = abs(np.cos(boxes[..., 6])), abs(np.sin(boxes[..., 6]))
    out = boxes.copy()
    out[..., 3] = cos * boxes[..., 3] + sin * boxes[..., 4]
    out[..., 4] = sin * boxes[..., 3] + cos * boxes[..., 4]
    out[..., 6] = 0
    return out


def lengthwise(boxes: Array) -> Array:
    """The same boxes, each with the longer side of its footprint as dx."""
    is_crosswise = boxes[:, 3] < boxes[:, 4]
    out = boxes.copy()
    out[is_crosswise, 3] = boxes[is_crosswise, 4]
    out[is_crosswise, 4] = boxes[is_crosswise, 3]
    out[is_crosswise, 6] = wrap(boxes[is_crosswise, 6] + math.pi / 2)
    return out


def frontless(boxes: Array, bins: int) -> Array:
    """The same boxes, each with whichever of its two headings is in the first half of the bins."""
    first_edge = -math.pi / bins
    heading = (heading_of(boxes[:, 6]) - first_edge) % math.pi + first_edge
    out = boxes.copy()
    out[:, 6] = yaw_of(heading)
    return out


def moved(boxes: Array, matrix: Array) -> Array:
    """Boxes after a matrix has scaled their points, turned them about z or flipped x or y."""
    out = np.empty_like(boxes)
    scale = matrix[2, 2]
    out[:, :3] = boxes[:, :3] @ matrix.T
    out[:, 3:6] = boxes[:, 3:6] * scale
    forward = matrix[:2, :2] @ (np.cos(boxes[:, 6]), np.sin(boxes[:, 6]))
    out[:, 6] = np.arctan2(forward[1], forward[0])
    return out
