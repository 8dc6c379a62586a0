"""Whether there is room for a box."""

import math

from fractaldb_gen.core.angles import cos_sin
from fractaldb_gen.core.arrays import Array
from fractaldb_gen.core.jit import inlined, kernel

_TOUCHING = 1e-3  # metres: boxes may overlap by so much


@kernel
def is_free(
    taken: Array,
    count: int,
    apart_from: int,
    half_x: float,
    half_y: float,
    x: float,
    y: float,
    z: float,
    depth: float,
    width: float,
    height: float,
    yaw: float,
) -> bool:
    """Whether a box is over a floor of these half sides, and clear of the first `count` boxes.

    It may overlap the one in row `apart_from`. Loose numbers enter a kernel sooner than tuples.
    """
    cos, sin = cos_sin(yaw)
    reach_x, reach_y = reaches_of(depth, width, cos, sin)
    if abs(x) + reach_x > half_x + _TOUCHING or abs(y) + reach_y > half_y + _TOUCHING:
        return False

    radius = math.sqrt(depth * depth + width * width) / 2
    for k in range(count):
        dx, dy = taken[k, 0] - x, taken[k, 1] - y
        its_depth, its_width = taken[k, 3], taken[k, 4]
        radii = radius + math.sqrt(its_depth * its_depth + its_width * its_width) / 2
        is_level = abs(taken[k, 2] - z) < (taken[k, 5] + height) / 2 - _TOUCHING
        if k == apart_from or not is_level or dx * dx + dy * dy > radii * radii:
            continue

        # Two rectangles are apart if a side of either separates them.
        its_cos, its_sin = cos_sin(taken[k, 6])
        cos_between = cos * its_cos + sin * its_sin
        sin_between = cos * its_sin - sin * its_cos
        its_reaches = reaches_of(its_depth, its_width, cos_between, sin_between)
        reaches = reaches_of(depth, width, cos_between, sin_between)
        if not (
            _is_beyond(dx, dy, cos, sin, depth, width, its_reaches)
            or _is_beyond(dx, dy, its_cos, its_sin, its_depth, its_width, reaches)
        ):
            return False
    return True


@kernel
def is_free_near(
    taken: Array,
    count: int,
    half_x: float,
    half_y: float,
    x: float,
    y: float,
    z: float,
    depth: float,
    width: float,
    height: float,
    yaw: float,
    ahead: float,
    left: float,
) -> bool:
    """The same of a box that is first moved ahead, and to its left."""
    cos, sin = cos_sin(yaw)
    x, y = x + cos * ahead - sin * left, y + sin * ahead + cos * left
    return is_free(taken, count, -1, half_x, half_y, x, y, z, depth, width, height, yaw)


@kernel
def reaches_of(depth: float, width: float, cos: float, sin: float) -> tuple[float, float]:
    """How far a turned rectangle reaches from its centre, along x and along y."""
    along_x = (abs(cos) * depth + abs(sin) * width) / 2
    along_y = (abs(sin) * depth + abs(cos) * width) / 2
    return along_x, along_y


@inlined
def _is_beyond(
    dx: float,
    dy: float,
    cos: float,
    sin: float,
    depth: float,
    width: float,
    reaches: tuple[float, float],
) -> bool:
    """Whether a side of one rectangle separates it from another, which has these reaches."""
    past_front = abs(cos * dx + sin * dy) - depth / 2 - reaches[0]
    past_side = abs(cos * dy - sin * dx) - width / 2 - reaches[1]
    return max(past_front, past_side) > -_TOUCHING
