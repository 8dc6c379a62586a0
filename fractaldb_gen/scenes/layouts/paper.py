"""The paper's layout: objects of about a metre, apart from each other on an empty floor."""

import itertools
import math
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fractaldb_gen.core.arrays import Faults, Floats, Integers
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.core.random import draw, subkey, uniform
from fractaldb_gen.scenes.layouts.layout import Layout, Room
from fractaldb_gen.scenes.placement import (
    SLACK,
    Placement,
    find_origins,
    footprint_radius,
    tight_boxes,
)
from fractaldb_gen.shapes.instances import InstanceSource

GAP = 0.25
"""The least distance between the circles around two footprints, in metres."""

WALL_HEIGHT = 2.5
WALL_MARGIN = 1.0
"""From the square of centres to the walls. No footprint reaches past 0.93 m from its centre."""

RARE = 1e-3
"""The largest share of scenes that may be drawn again for having too many objects."""

# Random placement jams at so many full-sized objects to a square metre, of the room and of the
# margin that they overhang.
_JAM_DENSITY = 0.24
_OVERHANG = 1.5

_BELOW_PI = 3.1415925  # the largest float32 under pi
_TRIES_PER_OBJECT = 2000
_RESTARTS = 200
_OBJECTS, _PLACES = 0, 1  # draws of an attempt's key


class PaperLayout(Layout):
    """A Poisson number of instances, at uniform sizes, yaws and places."""

    def check_settings(self) -> None:
        """Refuse settings under which scenes would often have to be drawn again."""
        settings = self.settings
        crowd = _rare_count(settings.lambda_)
        busy = (
            f"At lambda {settings.lambda_:g}, 1 scene in {1 / RARE:,.0f} "
            f"has {crowd} objects or more"
        )
        if crowd > settings.max_objects:
            raise UsageError(
                f"{busy}, and max_objects is {settings.max_objects}. "
                f"Use --max-objects {crowd} or more, or lower --lambda."
            )
        least_side = math.sqrt(crowd / _JAM_DENSITY) - _OVERHANG
        least_side = math.ceil(10 * least_side) / 10
        if crowd > 1 and least_side > settings.room:
            raise UsageError(
                f"{busy}, too many for a room of {settings.room:g} m. "
                f"Use --room {least_side:g} or more, or lower --lambda."
            )

    def place(self, key: int, instances: InstanceSource) -> Placement:
        attempt = 0
        while True:
            objects_key = subkey(key, attempt, _OBJECTS)
            rows, sizes, yaws = _draw_objects(objects_key, self._count_distribution, len(instances))
            bounds = instances.bounds(rows)
            boxes = tight_boxes(bounds, sizes, yaws)
            if _scatter(subkey(key, attempt, _PLACES), boxes, self.settings.room):
                origins = find_origins(bounds, sizes, boxes)
                return Placement(boxes, instances.labels(rows), rows, sizes, origins)
            attempt += 1  # rare, since settings that would need many attempts are refused

    def room(self, placement: Placement) -> Room:
        return Room(self.settings.room / 2 + WALL_MARGIN, WALL_HEIGHT)

    def faults(self, boxes: Floats, counts: Integers, imported: bool) -> Faults:
        floating = abs(boxes[..., 2] - boxes[..., 5] / 2) > SLACK
        yield "a box is not on the floor", floating.any(axis=1)
        if imported:
            return

        outside = abs(boxes[..., :2]) > self.settings.room / 2 + SLACK
        yield "a box is outside the room", outside.any(axis=(1, 2))
        apart = [_keep_gap(scene[:count]) for scene, count in zip(boxes, counts, strict=True)]
        yield "two boxes are too close", ~np.array(apart)

    @cached_property
    def _count_distribution(self) -> NDArray[np.float64]:
        """The cumulative Poisson chance of 1 to `max_objects`. It needs no exp, whose bits vary."""
        weights = [1.0]
        for count in range(2, self.settings.max_objects + 1):
            weights.append(weights[-1] * self.settings.lambda_ / count)
        sums = list(itertools.accumulate(weights))
        return np.array([partial_sum / sums[-1] for partial_sum in sums])


def _rare_count(mean: float) -> int:
    """The count that a Poisson draw above zero exceeds with a chance below RARE."""
    log_chance_of_any = math.log(-math.expm1(-mean))
    count = 0
    chance_of_more = 1.0
    while chance_of_more > RARE:
        count += 1
        log_chance = count * math.log(mean) - mean - math.lgamma(count + 1)
        chance_of_more -= math.exp(log_chance - log_chance_of_any)
    return count


@kernel
def _draw_objects(
    key: int,
    count_distribution: NDArray[np.float64],
    instances: int,
) -> tuple[Integers, Floats, Floats]:
    """The instance's row, the size and the yaw of each object."""
    chance = uniform(key, 0, 0.0, 1.0)
    count = 1
    while chance >= count_distribution[count - 1]:
        count += 1

    rows = np.empty(count, np.int64)
    sizes = np.empty((count, 3), np.float32)
    yaws = np.empty(count, np.float32)
    for k in range(count):
        object_key = draw(key, 1 + k)
        rows[k] = (draw(object_key, 0) & (2**63 - 1)) % instances
        side = uniform(object_key, 1, 0.75, 1.25)
        sizes[k, 0] = side
        sizes[k, 1] = side * uniform(object_key, 2, 0.9, 1.1)
        sizes[k, 2] = side * uniform(object_key, 3, 0.9, 1.1)
        yaws[k] = uniform(object_key, 4, -_BELOW_PI, _BELOW_PI)
    return rows, sizes, yaws


@kernel
def _scatter(key: int, boxes: Floats, room: float) -> bool:
    """Move the boxes to uniform places that keep the gap. False if none were found."""
    radii = np.empty(len(boxes))
    for k in range(len(boxes)):
        radii[k] = footprint_radius(boxes[k]) + GAP / 2 + 1e-6  # the gap also holds in float32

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
def _keep_gap(boxes: Floats) -> bool:
    for a in range(len(boxes)):
        for b in range(a):
            distance = math.hypot(boxes[a, 0] - boxes[b, 0], boxes[a, 1] - boxes[b, 1])
            gap = distance - footprint_radius(boxes[a]) - footprint_radius(boxes[b])
            if gap < GAP - SLACK:
                return False
    return True
