"""What stands where in a scene: the count, sizes, yaws and places of its objects."""

import itertools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fractaldb_gen.core.arrays import Floats, Integers
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.core.random import draw, uniform

GAP = 0.25
"""The least distance between the circles around two footprints, in metres."""

_BELOW_PI = 3.1415925  # the largest float32 under pi
_TRIES, _RESTARTS = 2000, 200


class Placement(NamedTuple):
    """A scene without its points. Each array has a row for each object."""

    boxes: Floats
    labels: Integers
    instances: Integers
    sizes: Floats  # an instance's coordinates are multiplied by half of this,
    origins: Floats  # turned by the yaw, and moved here


def count_law(mean: float, most: int) -> NDArray[np.float64]:
    """The cumulative Poisson law of 1 to `most` objects. It needs no exp, whose bits vary."""
    weights = itertools.accumulate(range(2, most + 1), lambda w, k: w * mean / k, initial=1.0)
    sums = np.array(list(itertools.accumulate(weights)))
    return sums / sums[-1]  # type: ignore[no-any-return]


@kernel
def turn(angle: float) -> tuple[float, float]:
    """(cos, sin) of an angle in [-pi, pi], by Taylor series: libm's bits differ by machine."""
    square, cos, sin = np.float64(angle) * np.float64(angle), 1.0, 1.0
    for k in range(24, 0, -2):
        cos, sin = 1 - cos * square / (k * (k - 1)), 1 - sin * square / (k * (k + 1))
    return cos, sin * angle


@kernel
def draw_objects(
    key: int, law: NDArray[np.float64], instances: int
) -> tuple[Integers, Floats, Floats]:
    """The instance row, size and yaw of each object."""
    count, u = 1, uniform(key, 0, 0.0, 1.0)
    while u >= law[count - 1]:
        count += 1
    rows = np.empty(count, np.int64)
    sizes, yaws = np.empty((count, 3), np.float32), np.empty(count, np.float32)
    for k in range(count):
        own = draw(key, 1 + k)
        rows[k] = (draw(own, 0) & (2**63 - 1)) % instances
        side = uniform(own, 1, 0.75, 1.25)
        sizes[k, 0] = side
        sizes[k, 1], sizes[k, 2] = (
            side * uniform(own, 2, 0.9, 1.1),
            side * uniform(own, 3, 0.9, 1.1),
        )
        yaws[k] = uniform(own, 4, -_BELOW_PI, _BELOW_PI)
    return rows, sizes, yaws


@kernel
def radius(box: Floats) -> float:
    """Of the circle around a box's footprint."""
    return math.sqrt(np.float64(box[3]) * box[3] + np.float64(box[4]) * box[4]) / 2


@kernel
def tight_boxes(bounds: Floats, sizes: Floats, yaws: Floats) -> Floats:
    """The box of each scaled instance, on the floor in the middle of the room."""
    boxes = np.zeros((len(sizes), 7), np.float32)
    for k in range(len(sizes)):
        for axis in range(3):
            extent = np.float64(bounds[k, 1, axis]) - bounds[k, 0, axis]
            boxes[k, 3 + axis] = extent * sizes[k, axis] / 2
        boxes[k, 2], boxes[k, 6] = boxes[k, 5] / 2, yaws[k]
    return boxes


@kernel
def scatter(key: int, boxes: Floats, room: float) -> bool:
    """Move the boxes to uniform places that keep the gap. False if none were found."""
    radii = np.empty(len(boxes))
    for k in range(len(boxes)):
        radii[k] = radius(boxes[k]) + GAP / 2 + 1e-6  # the gap also holds in float32
    n = 0
    for _ in range(_RESTARTS):
        placed = misses = 0
        while misses < _TRIES:
            boxes[placed, 0] = uniform(key, n, -room / 2, room / 2)
            boxes[placed, 1] = uniform(key, n + 1, -room / 2, room / 2)
            n, free = n + 2, True
            for k in range(placed):
                dx = np.float64(boxes[k, 0]) - boxes[placed, 0]
                dy = np.float64(boxes[k, 1]) - boxes[placed, 1]
                reach = radii[k] + radii[placed]
                free &= dx * dx + dy * dy >= reach * reach
            placed, misses = placed + free, 0 if free else misses + 1
            if placed == len(boxes):
                return True
    return False


@kernel
def find_origins(bounds: Floats, sizes: Floats, boxes: Floats) -> Floats:
    """Where each instance's origin must go for its points to fill its box."""
    origins = np.empty((len(boxes), 3), np.float32)
    for k in range(len(boxes)):
        x = (np.float64(bounds[k, 0, 0]) + bounds[k, 1, 0]) * sizes[k, 0] / 4
        y = (np.float64(bounds[k, 0, 1]) + bounds[k, 1, 1]) * sizes[k, 1] / 4
        cos, sin = turn(boxes[k, 6])
        origins[k, 0] = boxes[k, 0] - (cos * x - sin * y)
        origins[k, 1] = boxes[k, 1] - (sin * x + cos * y)
        origins[k, 2] = -bounds[k, 0, 2] * (sizes[k, 2] * np.float32(0.5))  # lowest z is exactly 0
    return origins
