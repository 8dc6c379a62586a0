"""Whether a box holds a point, for many boxes and many points."""

import numpy as np

from fractaldb_gen.core.arrays import Array, Floats, Mask, Objects
from fractaldb_gen.core.jit import inlined, kernel


@kernel
def turns_of(boxes: Array) -> Array:
    """The cosine and sine of each box's yaw, (boxes, 2)."""
    turns = np.empty((len(boxes), 2), boxes.dtype)
    for row in range(len(boxes)):
        turns[row, 0] = np.cos(boxes[row, 6])
        turns[row, 1] = np.sin(boxes[row, 6])
    return turns


@inlined
def holds(boxes: Array, turns: Array, row: int, points: Floats, i: int) -> bool:
    """Whether box `row` holds point `i`. `turns` is `turns_of(boxes)`."""
    x = points[i, 0] - boxes[row, 0]
    y = points[i, 1] - boxes[row, 1]
    z = points[i, 2] - boxes[row, 2]
    cos, sin = turns[row, 0], turns[row, 1]
    in_length = 2 * abs(cos * x + sin * y) <= boxes[row, 3]
    in_width = 2 * abs(cos * y - sin * x) <= boxes[row, 4]
    in_height = 2 * abs(z) <= boxes[row, 5]
    return bool(in_length & in_width & in_height)  # `and` would branch, and be slower


@kernel
def hold_at_least(boxes: Array, points: Floats, least: int) -> Mask:
    """Which boxes hold at least so many of the points."""
    enough = np.zeros(len(boxes), np.bool_)
    turns = turns_of(boxes)
    for row in range(len(boxes)):
        held = 0
        for i in range(len(points)):
            if holds(boxes, turns, row, points, i):
                held += 1
                if held == least:
                    enough[row] = True
                    break
    return enough


def with_slack(boxes: Array, slack: float) -> Array:
    """The same boxes, with each face moved outwards by `slack`."""
    larger = boxes.copy()
    larger[:, 3:6] += 2 * slack
    return larger


def smallest_holders(boxes: Floats, points: Floats) -> Objects:
    """Each point's row in `boxes`, or -1. Where boxes overlap, the smallest has the point."""
    volumes = boxes[:, 3:6].prod(axis=1)
    holders = np.full(len(points), -1, np.int16)
    by_axis = np.asfortranarray(points)  # which lets the kernel use vector instructions
    _mark_in_order(boxes, np.argsort(-volumes, kind="stable"), by_axis, holders)
    return holders


@kernel
def _mark_in_order(boxes: Floats, order: Array, points: Floats, holders: Objects) -> None:
    turns = turns_of(boxes)
    for row in order:
        for i in range(len(points)):
            holders[i] = row if holds(boxes, turns, row, points, i) else holders[i]
