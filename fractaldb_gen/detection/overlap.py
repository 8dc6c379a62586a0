"""The exact IoU of two boxes that are turned about z."""

import math

import numpy as np

from fractaldb_gen.core.arrays import Array
from fractaldb_gen.core.jit import kernel

_CORNERS = ((0.5, 0.5), (-0.5, 0.5), (-0.5, -0.5), (0.5, -0.5))
_MAX_CORNERS = 20  # 8 in exact arithmetic; rounding can add some along a shared side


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
    """Cut b's footprint by each side of a's, in a's frame, where they lie along the axes."""
    polygon = _footprint(b, a)
    for axis in range(2):
        for sign in (1, -1):
            polygon = _cut(polygon, axis, sign, a[3 + axis] / 2)
    twice_the_area = 0.0
    for i in range(len(polygon)):
        p, q = polygon[i - 1], polygon[i]
        twice_the_area += p[0] * q[1] - q[0] * p[1]
    return abs(twice_the_area) / 2


@kernel
def _footprint(box: Array, frame: Array) -> Array:
    """The corners (4, 2) of `box`, in the frame of another box."""
    dx, dy = box[0] - frame[0], box[1] - frame[1]
    cos, sin = math.cos(frame[6]), math.sin(frame[6])
    x, y = cos * dx + sin * dy, cos * dy - sin * dx
    cos, sin = math.cos(box[6] - frame[6]), math.sin(box[6] - frame[6])
    corners = np.empty((4, 2))
    for i, (u, v) in enumerate(_CORNERS):
        corners[i, 0] = x + cos * u * box[3] - sin * v * box[4]
        corners[i, 1] = y + sin * u * box[3] + cos * v * box[4]
    return corners


@kernel
def _cut(polygon: Array, axis: int, sign: int, limit: float) -> Array:
    """The part of a convex polygon where sign * coordinate <= limit."""
    kept, count = np.empty((_MAX_CORNERS, 2)), 0
    for i in range(len(polygon)):
        p, q = polygon[i - 1], polygon[i]
        p_depth, q_depth = limit - sign * p[axis], limit - sign * q[axis]
        if p_depth >= 0:
            kept[count, 0], kept[count, 1] = p[0], p[1]
            count += 1
        if (p_depth >= 0) != (q_depth >= 0):
            along = p_depth / (p_depth - q_depth)
            kept[count, 0] = p[0] + along * (q[0] - p[0])
            kept[count, 1] = p[1] + along * (q[1] - p[1])
            count += 1
    return kept[:count]
