"""Many views of a depth camera, fused into one cloud, as in ScanNet.

In a flat the camera goes room by room, and turns right round at each stop. Each stop's points are
off by a drift of up to a few centimetres, and the boxes are not.
"""

import bisect
import functools
import itertools
import math
from collections.abc import Iterator

import numpy as np

from fractaldb_gen.core.angles import DEGREE, cos_sin
from fractaldb_gen.core.dice import Dice
from fractaldb_gen.core.random import fractions, stream
from fractaldb_gen.core.vectors import Vector, times
from fractaldb_gen.scenes.sensors.cameras import draw_camera, looking_at, pinhole
from fractaldb_gen.scenes.sensors.rays import Rays
from fractaldb_gen.scenes.sensors.simulated import SimulatedSensor
from fractaldb_gen.scenes.sensors.station import Station, View
from fractaldb_gen.scenes.space import is_free
from fractaldb_gen.scenes.world import Box, World, turned
from fractaldb_gen.settings.sensors import ScanSettings

_ORIGIN = View(0.0, 0.0, 0.0, 0.0)
_RAYS_PER_POINT = 1.7  # near surfaces are thinned
_AVERAGED = 0.35  # of one frame's noise is left after fusing
_EVEN_WITHIN = 1.6  # metres

# Of a walk through a flat
_TURNS = (0.0, math.tau / 3, -math.tau / 3)  # of the views at each stop, which overlap
_WIDE, _HIGH = 134 * DEGREE, 108 * DEGREE
_PITCHES = (28 * DEGREE, 38 * DEGREE)  # so that they reach from the feet to just above the eyes
_ALL_ROUND = 1.15  # times as many rays, as more of them meet something near
_FUSED_WITHIN = 4.5  # metres
_SMOOTHING = 0.015  # metres
_IN_HOLES = (0.01, 0.07)  # the share of even a bright surface that is missing
_FAINTEST = 0.15  # more is missing of what reflects less, as glass and screens do
_DRIFT = (0.005, 0.025)  # metres from one stop to the next
_ANY_ROOM = 15.0  # square metres that count toward the stops in a room, besides its floor
_ARMS_REACH = (0.4, 0.4, 0.5)  # the space that must be free around the camera
_PLACES, _CANDIDATES = 40, 3  # that are tried for a stop, and free ones that are compared

# Of views of any other world
_FARTHEST = 3.5  # metres from what a view is aimed at
_ACROSS, _UP = 95, 80  # degrees. A view stands for all the frames that are taken from one place.
_TRIES = 4  # objects, for each view


class ScanSensor(SimulatedSensor):
    """The frame is the world's own, with the floor at z = 0 and the walls along the axes."""

    own: ScanSettings

    @property
    def viewpoint_count(self) -> int:
        return self.own.views

    def station(self, dice: Dice, world: World) -> Station | None:
        places = self._walk(dice, world) if world.rooms else self._aim(dice, world)
        if not places:
            return None

        camera = draw_camera(self.edition.cameras, self.own.camera, dice.of("camera"))
        noise = camera.noise.scaled(_AVERAGED)._replace(step=0.0, even_within=_EVEN_WITHIN)
        rays_per_place = round(_RAYS_PER_POINT * self.settings.points / len(places)) + 1
        if not world.rooms:
            return Station(_ORIGIN, places, pinhole(_ACROSS, _UP, rays_per_place), noise)

        views = [stop._replace(yaw=turned(stop.yaw + turn)) for turn in _TURNS for stop in places]
        rays = _wide_view(round(_ALL_ROUND * rays_per_place / len(_TURNS)))
        noise = noise._replace(
            far=min(noise.far, _FUSED_WITHIN),
            least_facing=0.1,
            dropout=dice.of("dropout").between(*_IN_HOLES),
            faintest=_FAINTEST,
            smoothing=_SMOOTHING,
            holes=dice.of("holes").count(0, 2**31),
        )
        drifts = _drifts(dice.of("drift"), len(places)) * len(_TURNS)
        return Station(_ORIGIN, views, rays, noise, drifts)

    def _walk(self, dice: Dice, flat: World) -> list[View]:
        """Room by room, with more stops in the larger ones, each far from those before it."""
        weights = [room.depth * room.width + _ANY_ROOM for room in flat.rooms]
        shares = list(itertools.accumulate(weights))
        stops: list[View] = []
        for n in range(self.own.views):
            room = flat.rooms[bisect.bisect(shares, (n + 0.5) / self.own.views * shares[-1])]
            free = list(itertools.islice(_free_places(dice, flat, room), _CANDIDATES))
            if not free:
                return []
            stops.append(max(free, key=lambda place: _aloofness(place, stops[-3:])))
        return stops

    def _aim(self, dice: Dice, world: World) -> list[View]:
        """At objects that are spread over them all."""
        objects = len(world.surface.rows)
        wanted = self.own.views
        first = dice.count(0, objects - 1)
        views = []
        for n in range(_TRIES * wanted):
            target = (first + n * objects // wanted + n // wanted) % objects
            if view := looking_at(dice, world, target, _FARTHEST):
                views.append(view)
            if len(views) == wanted:
                return views
        return []


def _free_places(dice: Dice, flat: World, room: Box) -> Iterator[View]:
    """Where a camera can be held in a room, away from its walls."""
    boxes = flat.surface.boxes
    for _ in range(_PLACES):
        x = room.x + dice.within(0.36 * room.depth)
        y = room.y + dice.within(0.36 * room.width)
        z = dice.between(1.25, 1.7)
        if is_free(boxes, len(boxes), -1, *flat.half_floor, x, y, z, *_ARMS_REACH, 0.0):
            yield View(x, y, z, dice.within(math.pi), dice.between(*_PITCHES))


def _aloofness(place: View, others: list[View]) -> float:
    """The square of the distance to the nearest of the others."""
    offsets = [(other.x - place.x, other.y - place.y) for other in others]
    return min((x * x + y * y for x, y in offsets), default=0.0)


def _drifts(dice: Dice, count: int) -> list[Vector]:
    """The error in each stop's place. It builds up along the walk, until tracking pulls it back."""
    step = dice.between(*_DRIFT)
    drifts = [(0.0, 0.0, 0.0)]
    for _ in range(count - 1):
        x, y, z = times(drifts[-1], 0.7)
        drifts.append((x + dice.within(step), y + dice.within(step), z + dice.within(step / 3)))
    return drifts


@functools.lru_cache(maxsize=8)
def _wide_view(count: int) -> Rays:
    """About so many rays of one view. Even steps of the sine spread them as a pinhole cannot."""
    columns = math.ceil(math.sqrt(count * _WIDE / _HIGH))
    rows = math.ceil(count / columns)
    in_cell = fractions(stream(0, "sector"), 0, 2 * rows * columns).reshape(2, rows, columns)
    across = (2 * (np.arange(columns) + in_cell[0]) / columns - 1) * cos_sin(_WIDE / 2)[1]
    up = (2 * (np.arange(rows)[:, None] + in_cell[1]) / rows - 1) * cos_sin(_HIGH / 2)[1]
    return Rays.of(across / np.sqrt(1 - across * across), up / np.sqrt(1 - up * up))
