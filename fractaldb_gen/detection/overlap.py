"""The exact IoU of two boxes that are turned about z."""

import math

from fractaldb_gen.core.arrays import Array
from fractaldb_gen.core.jit import kernel

_CORNERS = ((0.5, 0.5), (-0.5, 0.5), (-0.5, -0.5), (0.5, -0.5))


@kernel
def iou(a: Array, b: Array) -> float:
    """Of two boxes in float64. It is 0 if either has no volume."""
    top = min(a[2] + a[5] / 2, b[2] + b[5] / 2)
    bottom = max(a[2] - a[5] / 2, b[2] - b[5] / 2)
    if min(a[3], a[4], b[3], b[4], top - bottom) <= 0:
        return 0.0
    reach = (a[3] + a[4] + b[3] + b[4]) / 2
    if not (a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 < reach**2:  # or NaN
        return 0.0
    shared = _shared_area(a, b) * (top - bottom)
    return float(shared / (a[3] * a[4] * a[5] + b[3] * b[4] * b[5] - shared))


@kernel
def _shared_area(a: Array, b: Array) -> float:
    """In a's frame, where its sides lie along the axes.

    Pressing b's outline into a's footprint leaves the shared part, and lines that enclose nothing.
    So the area is the sum, over b's edges, of what lies under each within that footprint.
    """
    dx, dy = b[0] - a[0], b[1] - a[1]
    cos, sin = math.cos(a[6]), math.sin(a[6])
    x, y = cos * dx + sin * dy, cos * dy - sin * dx
    cos, sin = math.cos(b[6] - a[6]), math.sin(b[6] - a[6])
    area = 0.0
    for edge in range(4):
        (u0, v0), (u1, v1) = _CORNERS[edge], _CORNERS[(edge + 1) % 4]
        x0, y0 = x + cos * u0 * b[3] - sin * v0 * b[4], y + sin * u0 * b[3] + cos * v0 * b[4]
        x1, y1 = x + cos * u1 * b[3] - sin * v1 * b[4], y + sin * u1 * b[3] + cos * v1 * b[4]
        left, right = _within(x0, a[3] / 2), _within(x1, a[3] / 2)
        if left != right:
            slope = (y1 - y0) / (x1 - x0)
            start, end = y0 + slope * (left - x0), y0 + slope * (right - x0)
            area += (right - left) * _mean_within(start, end, a[4] / 2)
    return abs(area)


@kernel
def _within(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)


@kernel
def _mean_within(start: float, end: float, limit: float) -> float:
    """The mean of `_within` along a line from one value to another."""
    first, last = _within(start, limit), _within(end, limit)
    if first == last:
        return first
    before, between, after = first - start, last - first, end - last
    return (before * first + between * (first + last) / 2 + after * last) / (end - start)
