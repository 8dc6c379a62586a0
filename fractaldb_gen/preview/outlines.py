"""The lines that show a box."""

import numpy as np

from fractaldb_gen.core import boxes
from fractaldb_gen.core.arrays import Array

_ARROWHEAD = 0.2  # of the top's shorter side


def box_lines(placed: Array, rotations: Array | None = None) -> Array:
    """(boxes, 14, 2, 3): the twelve edges, and on the top an arrowhead that points ahead.

    `rotations` (boxes, 3, 3) take the place of the yaws.
    """
    corners = boxes.corners(placed)
    if rotations is not None:
        about_centre = boxes.corners(placed * [0, 0, 0, 1, 1, 1, 0])
        corners = placed[:, None, :3] + about_centre @ rotations.swapaxes(1, 2)
    front_left, front_right, _, back_left = corners[:, 4:].swapaxes(0, 1)
    tip = (front_left + front_right) / 2
    back, left = back_left - front_left, front_left - front_right
    length, width = (np.linalg.norm(side, axis=1, keepdims=True) for side in (back, left))
    size = _ARROWHEAD * np.minimum(length, width)
    back, left = (size * side / own.clip(min=1e-9) for side, own in ((back, length), (left, width)))
    barbs = [tip + back + left, tip + back - left]
    arrowhead = np.stack([np.stack([barb, tip], axis=1) for barb in barbs], axis=1)
    return np.concatenate([corners[:, boxes.EDGES], arrowhead], axis=1)
