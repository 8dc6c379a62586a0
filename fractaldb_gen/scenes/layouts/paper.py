"""The paper's layout: objects of about a metre, apart from each other on an empty floor.

No object is dropped to make room. Settings are refused, with the value to use, if over 1 scene in
1,000 would have more objects than `max_objects` or than the room holds at full size. Where objects
have real sizes, the fullest of 1,000 trial scenes must fit instead. A published manifest is rebuilt
whatever its room. A scene that still cannot be placed is drawn again, a limited number of times.
"""

import itertools
import math
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fractaldb_gen.core.angles import DEGREE
from fractaldb_gen.core.arrays import Array, Faults, Floats, Integers
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.core.random import draw, subkey, uniform
from fractaldb_gen.scenes.layouts import spacing
from fractaldb_gen.scenes.layouts.bare_room import SCENERY, BareRoom
from fractaldb_gen.scenes.layouts.layout import Layout, RealSizes
from fractaldb_gen.scenes.placement import SLACK, Placement, find_origins, tight_boxes
from fractaldb_gen.scenes.world import World
from fractaldb_gen.settings.layouts import PaperSettings
from fractaldb_gen.shapes.instances import InstanceSource
from fractaldb_gen.shapes.meshes import Size

WALL_MARGIN = 1.0
"""From the square of centres to the walls, unless a footprint reaches farther from its centre."""

RARE = 1e-3
"""The largest share of scenes that may be drawn again for having too many objects."""

_BELOW_PI = 3.1415925  # the largest float32 under pi
_ATTEMPTS = 20
_OBJECTS, _PLACES = 0, 1  # draws of an attempt's key


class PaperLayout(Layout):
    """A Poisson number of instances, at uniform sizes, yaws and places."""

    own: PaperSettings
    scenery = SCENERY

    def check_settings(self) -> None:
        own = self.own
        for name in ("size", "aspect"):
            least, most = getattr(own, f"min_{name}"), getattr(own, f"max_{name}")
            if least > most:
                raise UsageError(f"--min-{name} {least:g} is above --max-{name} {most:g}.")

        if self._crowd > self.settings.max_objects:
            raise UsageError(
                f"{self._crowd_text}, and max_objects is {self.settings.max_objects}. "
                f"Use --max-objects {self._crowd} or more, or lower --lambda."
            )

    def check_fit(self, real_sizes: RealSizes) -> None:
        """Refuse a room in which scenes would often have to be drawn again."""
        own = self.own
        room, gap = own.room, own.gap
        if any(sizes := real_sizes()):
            least_side = spacing.side_by_trial(self._trial_scenes(sizes), room, gap)
            problem = f"At lambda {own.lambda_:g}, objects of these sizes are at times"
        else:
            diagonal = own.max_size * own.max_aspect * math.sqrt(2)
            least_side = spacing.side_by_density(self._crowd, diagonal + gap)
            problem = f"{self._crowd_text},"
        if least_side > room:
            raise UsageError(
                f"{problem} too many for a room of {room:g} m. "
                f"Use --room {least_side:g} or more, or lower --lambda."
            )

    def arrange(self, key: int, instances: InstanceSource) -> World | None:
        own = self.own
        for attempt in range(_ATTEMPTS):  # a second is rare, unless objects have sizes of their own
            objects_key = subkey(key, attempt, _OBJECTS)
            rows, sizes, yaws = _draw_objects(objects_key, len(instances), *self._distributions)
            if instances.has_real_sizes:
                for k, row in enumerate(rows.tolist()):
                    if size := instances.real_size(row):
                        sizes[k] = max(size)
            bounds = instances.bounds(rows)
            boxes = tight_boxes(bounds, sizes, yaws)
            if spacing.scatter(subkey(key, attempt, _PLACES), boxes, own.room, own.gap):
                origins = find_origins(bounds, sizes, boxes)
                placement = Placement(boxes, instances.labels(rows), rows, sizes, origins)
                return self.around(placement, instances)
        raise UsageError(
            f"Objects of these sizes do not fit in a room of {own.room:g} m. "
            "Raise --room, or lower --lambda."
        )

    def around(self, placement: Placement, instances: InstanceSource) -> World:
        half_side = self.own.room / 2 + _margin(placement.sizes)
        return BareRoom(instances, (half_side, half_side), math.inf, placement)

    def faults(self, boxes: Floats, counts: Integers, imported: bool) -> Faults:
        floating = abs(boxes[..., 2] - boxes[..., 5] / 2) > SLACK
        yield "a box is not on the floor", floating.any(axis=1)
        if imported:
            return

        outside = abs(boxes[..., :2]) > self.own.room / 2 + SLACK
        yield "a box is outside the room", outside.any(axis=(1, 2))
        apart = [
            spacing.keep_gap(scene[:count], self.own.gap)
            for scene, count in zip(boxes, counts, strict=True)
        ]
        yield "two boxes are too close", ~np.array(apart)

    @cached_property
    def _crowd(self) -> int:
        return _rare_count(self.own.lambda_)

    @property
    def _crowd_text(self) -> str:
        return (
            f"At lambda {self.own.lambda_:g}, 1 scene in {1 / RARE:,.0f} "
            f"has {self._crowd} objects or more"
        )

    def _trial_scenes(self, real_sizes: list[Size | None]) -> list[Array]:
        """Of each of 1 / RARE scenes, the length and width of every object."""
        real_footprints = np.array([size[:2] if size else (np.nan, np.nan) for size in real_sizes])
        scenes = []
        for trial in range(round(1 / RARE)):
            key = draw(spacing.TRIAL_KEY, trial)
            rows, drawn_sizes, _ = _draw_objects(key, len(real_sizes), *self._distributions)
            footprints = real_footprints[rows]
            scenes.append(np.where(np.isnan(footprints), drawn_sizes[:, :2], footprints))
        return scenes

    @cached_property
    def _distributions(self) -> tuple[NDArray[np.float64], float, float, float, float, float]:
        """The last arguments of `_draw_objects`."""
        own = self.own
        sides = (own.min_size, own.max_size)
        aspects = (own.min_aspect, own.max_aspect)
        max_yaw = min(own.max_yaw * DEGREE, _BELOW_PI)
        return self._count_distribution, *sides, *aspects, max_yaw

    @cached_property
    def _count_distribution(self) -> NDArray[np.float64]:
        """The cumulative Poisson chance of 1 to `max_objects`. It needs no exp, whose bits vary."""
        weights = [1.0]
        for count in range(2, self.settings.max_objects + 1):
            weights.append(weights[-1] * self.own.lambda_ / count)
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
    instances: int,
    count_distribution: NDArray[np.float64],
    min_size: float,
    max_size: float,
    min_aspect: float,
    max_aspect: float,
    max_yaw: float,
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
        side = uniform(object_key, 1, min_size, max_size)
        sizes[k, 0] = side
        sizes[k, 1] = side * uniform(object_key, 2, min_aspect, max_aspect)
        sizes[k, 2] = side * uniform(object_key, 3, min_aspect, max_aspect)
        yaws[k] = uniform(object_key, 4, -max_yaw, max_yaw)
    return rows, sizes, yaws


@kernel
def _margin(sizes: Floats) -> float:
    margin = WALL_MARGIN
    for size in sizes:
        margin = max(margin, math.sqrt(size[0] * size[0] + size[1] * size[1]) / 2 + 0.02)
    return margin
