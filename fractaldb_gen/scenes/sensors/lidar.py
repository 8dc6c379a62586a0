"""One sweep of a spinning LiDAR on a car's roof."""

import functools
import math
from typing import ClassVar, NamedTuple

import numpy as np

from fractaldb_gen.core.angles import DEGREE, cos_sin, tangent
from fractaldb_gen.core.dice import Dice
from fractaldb_gen.scenes.sensors.attributes import intensity, normals, rings
from fractaldb_gen.scenes.sensors.casting import Rays
from fractaldb_gen.scenes.sensors.returns import Noise
from fractaldb_gen.scenes.sensors.simulated import SimulatedSensor
from fractaldb_gen.scenes.sensors.station import Station, View
from fractaldb_gen.scenes.space import is_free
from fractaldb_gen.scenes.world import World
from fractaldb_gen.settings.sensors import LidarSettings

_SECTORS = 8  # a sweep is cast as so many views
_TRIES = 50  # to find a place to stand, if the origin is taken
_HOUSING = (0.6, 0.6, 0.6)
_SWAY = 0.5 * DEGREE  # of the car on its springs


class Lidar(NamedTuple):
    """A device, as it is mounted. Lengths are in metres."""

    elevations: tuple[float, ...]  # of its lasers in degrees, from the lowest up
    columns: int  # in a whole sweep
    height: float  # above the ground
    reach: float
    origin_is_on_ground: bool = False  # and not at the sensor
    ahead: float = 0.0  # the way that the car faces, as a yaw in the sweep's frame


def evenly(lowest: float, highest: float, lasers: int) -> tuple[float, ...]:
    """The elevations of lasers at equal steps."""
    spacing = (highest - lowest) / (lasers - 1)
    return tuple(lowest + n * spacing for n in range(lasers))


class LidarSensor(SimulatedSensor):
    """z is up, and the car faces the way that the device says: most often along x."""

    own: LidarSettings
    takes_one_frame = True
    makers: ClassVar = {"normals": normals, "intensity": intensity, "rings": rings}

    @property
    def lidar(self) -> Lidar:
        return self.edition.lidars[self.own.beams]

    @property
    def most_points(self) -> int:
        rays = len(self.lidar.elevations) * self.lidar.columns
        return min(self.settings.points, rays) if self.takes_one_frame else self.settings.points

    def station(self, dice: Dice, world: World) -> Station | None:
        lidar = self.lidar
        height = min(lidar.height, world.ceiling - _HOUSING[2])
        place = _free_place(dice, world, height)
        if place is None:
            return None
        above_origin = height if lidar.origin_is_on_ground else 0.0
        origin = View(*place, height - above_origin, dice.within(0.08) - lidar.ahead)

        sway = dice.of("sway")
        nod, lean = sway.within(_SWAY), sway.within(_SWAY)
        yaws = (math.tau * sector / _SECTORS - math.pi for sector in range(_SECTORS))
        views = [
            View(0.0, 0.0, above_origin, yaw, *self.tilt_toward(yaw, nod, lean)) for yaw in yaws
        ]
        noise = Noise(
            0.5, lidar.reach, 0.02, lateral=3e-4, dropout=0.02, least_facing=0.03, dark=0.08
        )
        return Station(origin, views, _sector(lidar), noise)

    def tilt_toward(self, yaw: float, nod: float, lean: float) -> tuple[float, float]:
        """The pitch and the roll that one tilt of the whole sensor gives its view at this yaw."""
        cos, sin = cos_sin(yaw)
        return nod * cos - lean * sin, -nod * sin - lean * cos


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
def _sector(lidar: Lidar) -> Rays:
    columns = lidar.columns // _SECTORS
    azimuths = [(n + 0.5 - columns / 2) * math.tau / lidar.columns for n in range(columns)]
    rises = [tangent(elevation * DEGREE) for elevation in lidar.elevations]
    cos, sin = np.array([cos_sin(azimuth) for azimuth in azimuths]).T
    return Rays.of(np.tile(sin / cos, (len(rises), 1)), np.array(rises)[:, None] / cos)
