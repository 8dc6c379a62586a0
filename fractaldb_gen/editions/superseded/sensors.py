"""What the sensors of edition 1 alone do."""

from typing import ClassVar

from fractaldb_gen.core.angles import cos_sin
from fractaldb_gen.core.arrays import Array
from fractaldb_gen.core.dice import Dice
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.scenes.sensors.attributes import Sighting, weakened
from fractaldb_gen.scenes.sensors.cameras import looking_at
from fractaldb_gen.scenes.sensors.depth import DepthSensor, any_subjects, fullest
from fractaldb_gen.scenes.sensors.lidar import SECTOR_YAWS, LidarSensor
from fractaldb_gen.scenes.sensors.lidars import Lidar
from fractaldb_gen.scenes.sensors.returns import Noise
from fractaldb_gen.scenes.sensors.station import Station, View
from fractaldb_gen.scenes.world import World
from fractaldb_gen.settings.section import Section
from fractaldb_gen.settings.sensors import DepthSettings, LidarSettings, ScanSettings

_DEVICES = {"camera": ["kinect1", "kinect2", "realsense"], "beams": ["kitti", "nuscenes", "waymo"]}


def refuse_later_settings(own: Section) -> None:
    """Its devices are a few, by name, and each is mounted in one way."""
    if not isinstance(own, DepthSettings | ScanSettings | LidarSettings):
        return
    for key, value in own.stored().items():
        if key in _DEVICES and value not in _DEVICES[key]:
            lacks = f"scenes.{key} {value if isinstance(value, str) else 'from a calibration'}"
            raise UsageError(
                f"Edition 1 has no {lacks}. Choose from {', '.join(_DEVICES[key])}, "
                "or use --edition 2."
            )
        if key not in (*_DEVICES, "views"):
            raise UsageError(f"Edition 1 has no scenes.{key}. Leave it out, or use --edition 2.")


class HandHeldSensor(DepthSensor):
    """It is always in a person's hand, and its camera is drawn last."""

    def station(self, dice: Dice, world: World) -> Station | None:
        subjects = any_subjects(dice, world, 3)
        view = fullest([looking_at(dice, world, one, 5.0) for one in subjects], world)
        return self.station_at(view, self.draw_camera(dice), dice) if view else None


def _intensity_of_finishes(seen: Sighting) -> Array:
    return weakened(seen, seen.finishes.reflectances.take(seen.finishes.of_faces))


class BrokenRingsSensor(LidarSensor):
    """Each sector is tilted its own way, and sweeps are stacked until there are enough points.

    A few whole things are dark, whatever they are made of.
    """

    takes_one_frame = False
    least_returns = DepthSensor.least_returns
    makers: ClassVar = LidarSensor.makers | {"intensity": _intensity_of_finishes}

    def sectors(self, forward: View) -> list[View]:
        nod, lean = forward.pitch, forward.roll
        views = []
        for yaw in SECTOR_YAWS:
            cos, sin = cos_sin(yaw)
            views.append(View(*forward[:3], yaw, nod * cos + lean * sin, nod * sin - lean * cos))
        return views

    def noise_of(self, lidar: Lidar) -> Noise:
        return super().noise_of(lidar)._replace(dark=0.08, faintest=0.0, fading=0.0)
