"""One sweep of a spinning LiDAR on a car's roof."""

import functools
import math
from typing import NamedTuple

import numpy as np

from fractaldb_gen.core.angles import DEGREE, cos_sin, tangent
from fractaldb_gen.core.dice import Dice
from fractaldb_gen.scenes.sensors.casting import Rays
from fractaldb_gen.scenes.sensors.returns import Noise
from fractaldb_gen.scenes.sensors.simulated import SimulatedSensor
from fractaldb_gen.scenes.sensors.station import Station, View
from fractaldb_gen.scenes.space import is_free
from fractaldb_gen.scenes.world import World

_SECTORS = 8  # a sweep is cast as so many views
_TRIES = 50  # to find a place to stand, if the origin is taken
_HOUSING = (0.6, 0.6, 0.6)
_SWAY = 0.5 * DEGREE  # of the car on its springs


class Beams(NamedTuple):
    """A dataset's sensor."""

    lasers: int
    lowest: float  # elevation in degrees
    highest: float
    columns: int  # in a whole sweep
    height: float  # above the ground
    reach: float
    origin_is_on_ground: bool = False  # and not at the sensor


BEAMS = {
    "kitti": Beams(64, -24.8, 2.0, 2176, 1.73, 120.0),
    "nuscenes": Beams(32, -30.67, 10.67, 1088, 1.84, 70.0),
    "waymo": Beams(64, -17.6, 2.4, 2648, 2.18, 75.0, origin_is_on_ground=True),
}


class LidarSensor(SimulatedSensor):
    """x is ahead, y to the left and z up."""

    own_settings = ("beams",)

    def station(self, dice: Dice, world: World) -> Station | None:
        beams = BEAMS[self.settings.beams]
        height = min(beams.height, world.ceiling - _HOUSING[2])
        place = _free_place(dice, world, height)
        if place is None:
            return None
        above_origin = height if beams.origin_is_on_ground else 0.0
        origin = View(*place, height - above_origin, dice.within(0.08))

        nod, lean = dice.within(_SWAY), dice.within(_SWAY)
        views = []
        for sector in range(_SECTORS):
            yaw = math.tau * sector / _SECTORS - math.pi
            cos, sin = cos_sin(yaw)
            pitch, roll = nod * cos + lean * sin, nod * sin - lean * cos  # one tilt, seen from each
            views.append(View(0.0, 0.0, above_origin, yaw, pitch, roll))
        noise = Noise(
            0.5, beams.reach, 0.02, lateral=3e-4, dropout=0.02, least_facing=0.03, dark=0.08
        )
        return Station(origin, views, _sector(beams), noise)


def _free_place(dice: Dice, world: World, height: float) -> tuple[float, float] | None:
    """The origin, which a street keeps free, or else any place on the floor."""
    boxes = world.surface.boxes
    x = y = 0.0
    for _ in range(_TRIES):
        if is_free(boxes, len(boxes), -1, *world.half_floor, x, y, height, *_HOUSING, 0.0):
            return x, y
        x, y = (dice.within(half) for half in world.half_floor)
    return None


@functools.cache
def _sector(beams: Beams) -> Rays:
    columns = beams.columns // _SECTORS
    azimuths = [(n + 0.5 - columns / 2) * math.tau / beams.columns for n in range(columns)]
    spacing = (beams.highest - beams.lowest) / (beams.lasers - 1)
    rises = [tangent((beams.lowest + n * spacing) * DEGREE) for n in range(beams.lasers)]
    cos, sin = np.array([cos_sin(azimuth) for azimuth in azimuths]).T
    return Rays.of(np.tile(sin / cos, (beams.lasers, 1)), np.array(rises)[:, None] / cos)
