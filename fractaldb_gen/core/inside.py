"""Whether a box holds a point, for kernels that ask it of many boxes and points."""

import numpy as np

from fractaldb_gen.core.arrays import Array, Floats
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
