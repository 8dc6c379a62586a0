"""Quick passes over all the points of a cloud: how far they reach, and those in a range."""

import numpy as np

from fractaldb_gen.core.arrays import Array, Floats, Integers
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.detection.levelling import fair_sample


def span(points: Array) -> float:
    """About the longest side of the box around a cloud, without its farthest strays."""
    return float(np.ptp(fair_sample(points, 1000).T.copy(), axis=1).max())


@kernel
def bounds(points: Floats) -> Array:
    """The least and the greatest x and y, (2, 2). They are infinite if there is no point."""
    least_x = least_y = np.float32(np.inf)
    most_x = most_y = np.float32(-np.inf)
    for i in range(len(points)):
        least_x, most_x = min(least_x, points[i, 0]), max(most_x, points[i, 0])
        least_y, most_y = min(least_y, points[i, 1]), max(most_y, points[i, 1])
    return np.array([[least_x, least_y], [most_x, most_y]], np.float64)


@kernel
def between(points: Floats, axis: int, low: float, high: float) -> Floats:
    """The points whose coordinate along an axis is in this range."""
    out = np.empty_like(points)
    count = np.uint64(0)
    for i in range(len(points)):
        out[count, 0], out[count, 1], out[count, 2] = points[i, 0], points[i, 1], points[i, 2]
        place = points[i, np.uint64(axis)]
        count += np.uint64((low < place) & (place < high))  # one outside is written over
    return out[:count]


@kernel
def histogram(points: Floats, axis: int, start: float, end: float, bins: int) -> Integers:
    """How many points are in each of some equal stretches, which hold them all."""
    counts = np.zeros(bins + 1, np.int64)  # the last is for the very end
    per_metre = bins / (end - start)
    for i in range(len(points)):
        counts[np.uint64((points[i, np.uint64(axis)] - start) * per_metre)] += 1
    return counts[:bins]
