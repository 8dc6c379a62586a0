"""Stand objects at random places with a gap between them, and find how large a room that takes."""

import math

import numpy as np

from fractaldb_gen.core.arrays import Array, Floats
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.core.random import stream, uniform
from fractaldb_gen.scenes.placement import SLACK, footprint_radius

# Random placement jams at so many full-sized objects to a square metre, of the room and of the
# margin that they overhang. That is with the paper's sizes and gap, which give each _PAPER_SPACE.
_JAM_DENSITY = 0.24
_OVERHANG = 1.5
_PAPER_SPACE = 1.25 * 1.1 * math.sqrt(2) + 0.25

TRIAL_KEY = stream(0, "room")
_ROOM_GROWTH = 1.05  # between trials

_TRIES_PER_OBJECT = 2000
_RESTARTS = 200


def side_by_density(count: int, space: float) -> float:
    """Of a room that holds so many objects of about one size, whose circles are `space` wide."""
    if count == 1:
        return 0.0
    return _rounded_up((math.sqrt(count / _JAM_DENSITY) - _OVERHANG) * space / _PAPER_SPACE)


def side_by_trial(scenes: list[Array], room: float, gap: float) -> float:
    """`room` if the fullest of these scenes fits in it, or else a side that it does fit in.

    A scene is its objects' lengths and widths. With mixed sizes no density would do, as a few cars
    jam a room long before they cover it.
    """

    def diameters(scene: Array) -> Array:
        return np.asarray(np.hypot(*scene.T) + gap)

    def grid_side(scene: Array) -> float:
        """Random circles never pack as closely as a square grid of them."""
        return float(np.linalg.norm(diameters(scene)))

    fullest = max(scenes, key=grid_side)
    hopeless = grid_side(fullest) - diameters(fullest).max()  # only the centres must be inside
    boxes = np.zeros((len(fullest), 7), np.float32)
    boxes[:, 3:5] = fullest
    while not scatter(TRIAL_KEY, boxes, room, gap):
        room = _rounded_up(max(room, hopeless) * _ROOM_GROWTH)
    return room


def _rounded_up(metres: float) -> float:
    return math.ceil(10 * metres) / 10


@kernel
def scatter(key: int, boxes: Floats, room: float, gap: float) -> bool:
    """Move the boxes to uniform places that keep the gap. False if none were found."""
    radii = np.empty(len(boxes))
    for k in range(len(boxes)):
        radii[k] = footprint_radius(boxes[k]) + gap / 2 + 1e-6  # the gap also holds in float32

    draws = 0
    for _ in range(_RESTARTS):
        placed = misses = 0
        while misses < _TRIES_PER_OBJECT:
            boxes[placed, 0] = uniform(key, draws, -room / 2, room / 2)
            boxes[placed, 1] = uniform(key, draws + 1, -room / 2, room / 2)
            draws += 2

            is_free = True
            for k in range(placed):
                dx = np.float64(boxes[k, 0]) - boxes[placed, 0]
                dy = np.float64(boxes[k, 1]) - boxes[placed, 1]
                least_distance = radii[k] + radii[placed]
                is_free &= dx * dx + dy * dy >= least_distance * least_distance
            if not is_free:
                misses += 1
                continue

            placed += 1
            misses = 0
            if placed == len(boxes):
                return True
    return False


@kernel
def keep_gap(boxes: Floats, least_gap: float) -> bool:
    for a in range(len(boxes)):
        for b in range(a):
            distance = math.hypot(boxes[a, 0] - boxes[b, 0], boxes[a, 1] - boxes[b, 1])
            gap = distance - footprint_radius(boxes[a]) - footprint_radius(boxes[b])
            if gap < least_gap - SLACK:
                return False
    return True
