"""One sweep of a LiDAR that sees all round.

A surface returns all but 2% of the rays if it is bright enough for its range, and fewer in
proportion if it is darker or is only grazed. So windows and dark paint have holes, and far asphalt
fades. A ray that is lost does not go on.
"""

import math
from functools import cached_property
from typing import ClassVar

from fractaldb_gen.core.angles import DEGREE, QUARTER_TURN
from fractaldb_gen.core.dice import Dice
from fractaldb_gen.scenes.sensors.aiming import Sight, aimed_at, as_mounted
from fractaldb_gen.scenes.sensors.attributes import intensity, normals, rings
from fractaldb_gen.scenes.sensors.lidars import SECTORS, Lidar
from fractaldb_gen.scenes.sensors.returns import Noise
from fractaldb_gen.scenes.sensors.simulated import SimulatedSensor
from fractaldb_gen.scenes.sensors.station import Station, View
from fractaldb_gen.scenes.sensors.tuning import check_range, tuned
from fractaldb_gen.scenes.space import is_free
from fractaldb_gen.scenes.world import World, turned
from fractaldb_gen.settings.sensors import LidarSettings

SECTOR_YAWS = [math.tau * sector / SECTORS - math.pi for sector in range(SECTORS)]

_TRIES = 50  # to find a place to stand, if the origin is taken
_HOUSING = 0.6  # metres each way
_SWAY = 0.5 * DEGREE  # of the car on its springs
_FAINTEST = 0.12  # the reflectance that returns every ray from nearby,
_FAINTEST_AT_REACH = 0.6  # and how much more it takes at the device's reach


class LidarSensor(SimulatedSensor):
    """z is up, and the car faces the way that the device says: most often along x."""

    own: LidarSettings
    takes_one_frame = True
    least_returns = 0.01  # some devices look mostly at the sky
    makers: ClassVar = {"normals": normals, "intensity": intensity, "rings": rings}

    @cached_property
    def lidar(self) -> Lidar | None:
        """None if each scene draws its own."""
        asked = self.own.beams
        if asked == "any":
            return None
        return self.edition.lidars[asked] if isinstance(asked, str) else Lidar.calibrated(asked)

    @property
    def attributes(self) -> tuple[str, ...]:
        has_rings = not self.lidar or self.lidar.repeats
        return tuple(name for name in self.makers if has_rings or name != "rings")

    @property
    def most_points(self) -> int:
        if not self.takes_one_frame:
            return self.settings.points
        if self.lidar:
            grids = [(len(self.lidar.elevations), self.lidar.columns)]
        else:
            kinds = self.edition.lidar_kinds.values()
            grids = [(max(kind.lasers), max(kind.columns)) for kind in kinds]
        rays = max(lasers * (self.own.columns or columns) for lasers, columns in grids)
        return min(self.settings.points, rays)

    def check_settings(self) -> None:
        super().check_settings()
        noise = self.noise_of(self._draw_lidar(Dice(0)))
        check_range(noise.near, noise.far, self.own)

    def station(self, dice: Dice, world: World) -> Station | None:
        lidar = self._draw_lidar(dice.of("device"))
        noise = self.noise_of(lidar)
        if world.vantage:
            mount = self._facing_an_object(dice, world, lidar, noise)
        else:
            mount = self._on_a_car(dice, world, lidar)
        if mount is None:
            return None

        ground = world.vantage.support if world.vantage else 0.0
        above_origin = mount.z - ground if lidar.origin_is_on_ground else 0.0
        origin = View(mount.x, mount.y, mount.z - above_origin, turned(mount.yaw - lidar.ahead))
        sway = dice.of("sway")
        pitch, roll = mount.pitch + sway.within(_SWAY), sway.within(_SWAY)
        forward = View(0.0, 0.0, above_origin, lidar.ahead - QUARTER_TURN, pitch, roll)
        return Station(origin, self.sectors(forward), lidar.sector(dice.of("pattern")), noise)

    def sectors(self, forward: View) -> list[View]:
        """The views of a sweep, in the scene's frame."""
        return [forward._replace(spin=turned(yaw - forward.yaw)) for yaw in SECTOR_YAWS]

    def noise_of(self, lidar: Lidar) -> Noise:
        """With the range and the deviation that the settings give."""
        reach = max(lidar.reach, self.own.max_range or 0)
        noise = Noise(
            lidar.near,
            lidar.reach,
            lidar.deviation,
            lateral=3e-4,
            dropout=0.02,
            least_facing=0.03,
            faintest=_FAINTEST,
            fading=_FAINTEST_AT_REACH / (reach * reach),
        )
        return tuned(noise, self.own)

    def _draw_lidar(self, dice: Dice) -> Lidar:
        kinds = self.edition.lidar_kinds.values()
        lidar = self.lidar or dice.weighted({kind: kind.share for kind in kinds}).draw(dice)
        return lidar._replace(columns=self.own.columns or lidar.columns)

    def _on_a_car(self, dice: Dice, world: World, lidar: Lidar) -> View | None:
        """Its yaw is from +x."""
        height = min(lidar.height, world.ceiling - _HOUSING)
        if self.own.sensor_height:
            height = dice.between(*self.own.sensor_height)
        pitch = dice.between(*self.own.pitch) * DEGREE if self.own.pitch else 0.0
        place = _free_place(dice, world, height) if height < world.ceiling else None
        return View(*place, height, dice.within(0.08), pitch) if place else None

    def _facing_an_object(
        self, dice: Dice, world: World, lidar: Lidar, noise: Noise
    ) -> View | None:
        """Its yaw is from +x."""
        assert world.vantage
        level = world.vantage._replace(heights=world.vantage.lidar_heights, pitches=(0.0, 0.0))
        below, above = -lidar.elevations[0] * DEGREE, lidar.elevations[-1] * DEGREE
        sight = Sight(below, above, QUARTER_TURN / 2, noise.near, noise.far)
        target = dice.count(0, len(world.surface.rows) - 1)
        view = aimed_at(dice, world, target, as_mounted(level, self.own), sight, tilts=False)
        return view._replace(yaw=view.yaw + QUARTER_TURN) if view else None


def _free_place(dice: Dice, world: World, height: float) -> tuple[float, float] | None:
    """The origin, which a street keeps free, or else any place on the floor."""
    boxes = world.surface.boxes
    housing = (_HOUSING, _HOUSING, min(_HOUSING, height))
    x = y = 0.0
    for _ in range(_TRIES):
        if is_free(boxes, len(boxes), -1, *world.half_floor, x, y, height, *housing, 0.0):
            return x, y
        x, y = (dice.within(half) for half in world.half_floor)
    return None
