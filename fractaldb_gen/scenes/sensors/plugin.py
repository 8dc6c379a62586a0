"""The base of a user's own camera."""

import math
from abc import abstractmethod
from collections.abc import Sequence

from msgspec import defstruct, structs

from fractaldb_gen.core.angles import QUARTER_TURN, angle_of
from fractaldb_gen.core.dice import Dice
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.scenes.sensors.depth import DepthSensor
from fractaldb_gen.scenes.sensors.station import Station, View
from fractaldb_gen.scenes.world import Box, World, turned
from fractaldb_gen.settings.plugin_parts import PluginPart
from fractaldb_gen.settings.section import Section
from fractaldb_gen.settings.sensors import DepthSettings

_MOUNT = {"sensor_height": None, "pitch": None}  # the plugin decides these, so they are no settings

CameraSettings = defstruct(
    "CameraSettings",
    [(f.name, f.type, f.default) for f in structs.fields(DepthSettings) if f.name not in _MOUNT],
    bases=(Section,),
    module=__name__,
    namespace=_MOUNT,
)


class PluginCamera(PluginPart, DepthSensor):
    """A depth camera that is held as `view` says. `--camera` gives its lens and its noise."""

    kind = "sensor"
    section = CameraSettings  # type: ignore[assignment]  # mypy cannot see its base

    @abstractmethod
    def view(self, objects: list[Box], dice: Dice) -> View | None:
        """A random pose from which to see a scene with these objects. None asks for another try."""

    def check_settings(self) -> None:
        asked, known = self.own.camera, ["any", *self.edition.cameras]
        if isinstance(asked, str) and asked not in known:
            raise UsageError(f"This edition has no camera {asked}. Choose from {', '.join(known)}.")
        super().check_settings()

    def station(self, dice: Dice, world: World) -> Station | None:
        of_camera = dice.of("camera")
        surface = world.surface
        with self.users_code():
            view = self.view([thing.box for thing in surface.things[: len(surface.rows)]], dice)
            if view is None:
                return None
            if not (isinstance(view, View) and all(map(math.isfinite, view))):
                raise UsageError(f"view must return a finite View, and gave {view!r:.200}.")
        view = View(*map(float, view[:3]), *map(turned, view[3:]))
        return self.station_at(view, self.draw_camera(of_camera), of_camera)


def look_at(eye: Sequence[float], target: Sequence[float], roll: float = 0.0) -> View:
    """The view from one point toward another. A `Box` stands for its centre."""
    x, y, z = (float(end - start) for start, end in zip(eye[:3], target[:3], strict=True))
    heading = angle_of(x, y) if x >= 0 else math.pi - angle_of(-x, y)
    pitch = angle_of(math.sqrt(x * x + y * y), -z)
    return View(eye[0], eye[1], eye[2], turned(heading - QUARTER_TURN), pitch, roll)
