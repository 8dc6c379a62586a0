"""One frame of a depth camera, as in SUN RGB-D."""

from functools import cached_property

from fractaldb_gen.core.angles import DEGREE, QUARTER_TURN, cos_sin
from fractaldb_gen.core.arrays import Array
from fractaldb_gen.core.dice import Dice
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.scenes.sensors.aiming import CLEARANCE, Sight, aimed_at, as_mounted
from fractaldb_gen.scenes.sensors.cameras import (
    HAND_HEIGHTS,
    UNKNOWN_NOISE,
    Camera,
    Lens,
    draw_camera,
)
from fractaldb_gen.scenes.sensors.framing import framed, subjects_by_class
from fractaldb_gen.scenes.sensors.simulated import SimulatedSensor
from fractaldb_gen.scenes.sensors.station import Station, View
from fractaldb_gen.scenes.sensors.tuning import check_range, tuned
from fractaldb_gen.scenes.world import Vantage, World
from fractaldb_gen.settings.sensors import DepthSettings

_RAYS_PER_POINT = 1.3  # enough, most often, for one frame to do
_FARTHEST = 5.0  # metres from what the camera is aimed at
_CANDIDATES = 3  # views, of which the fullest is taken
_ROLL = 0.04  # radians
_IN_HAND = Vantage(0.0, HAND_HEIGHTS, (1.5, _FARTHEST), (0.0, 33 * DEGREE), HAND_HEIGHTS)


class DepthSensor(SimulatedSensor):
    """The origin is at the camera, with x to its right, y level and ahead, and z up."""

    own: DepthSettings

    @cached_property
    def cameras(self) -> dict[str, Camera]:
        """Those that a scene may have, with the range and the noise that the settings give."""
        asked, known = self.own.camera, self.edition.cameras
        if not isinstance(asked, str):
            known = {"that camera": Camera(Lens.calibrated(asked), UNKNOWN_NOISE)}
        elif asked != "any":
            known = {asked: known[asked]}
        return {name: one._replace(noise=tuned(one.noise, self.own)) for name, one in known.items()}

    def check_settings(self) -> None:
        super().check_settings()
        noises = [camera.noise for camera in self.cameras.values()]
        near, far = min(noise.near for noise in noises), max(noise.far for noise in noises)
        check_range(near, far, self.own)
        if self.own.sensor_height and self.own.pitch:
            height, pitch = self.own.sensor_height[1], self.own.pitch[0]
            if height < CLEARANCE * near * cos_sin(pitch * DEGREE)[1]:
                raise UsageError(
                    f"The camera sees nothing nearer than {near:g} m, so from {height:g} m up and "
                    f"{pitch:g} degrees down it is blind. Raise --sensor-height, or lower --pitch "
                    "or --min-range."
                )

    def station(self, dice: Dice, world: World) -> Station | None:
        of_camera = dice.of("camera")
        camera = self.draw_camera(of_camera)
        if world.vantage or self.own.sensor_height or self.own.pitch:
            view = self._mounted(dice, world, camera)
        else:
            subjects = subjects_by_class(dice, world, _CANDIDATES)
            view = fullest([framed(dice, world, one, _FARTHEST) for one in subjects], world)
        return self.station_at(view, camera, of_camera) if view else None

    def draw_camera(self, dice: Dice) -> Camera:
        """One of `cameras`."""
        name = "any" if len(self.cameras) > 1 else next(iter(self.cameras))
        return draw_camera(self.cameras, name, dice)

    def station_at(self, view: View, camera: Camera, dice: Dice) -> Station:
        """A frame from a view in the world."""
        rays = camera.lens.rays(round(_RAYS_PER_POINT * self.settings.points))
        noise = camera.noise
        if self.own.sensor_noise is None:
            noise = noise.scaled(dice.between(1, 2))  # its figures are for a bright, flat board
        if self.own.sensor_noise != 0:  # some drivers filter flying points out
            noise = noise._replace(flying=max(noise.flying, dice.between(0, 0.7)))
        return Station.at(view, rays, noise)

    def _mounted(self, dice: Dice, world: World, camera: Camera) -> View | None:
        usual = world.vantage or _IN_HAND
        if self.own.sensor_height:  # the usual pitches suit the usual heights only
            usual = usual._replace(pitches=(0.0, QUARTER_TURN))
        vantage = as_mounted(usual, self.own)
        sight = Sight(*camera.lens.angles(), camera.noise.near, camera.noise.far)
        subjects = any_subjects(dice, world, 1 if world.vantage else _CANDIDATES)
        tilts = not self.own.pitch
        views = [aimed_at(dice, world, one, vantage, sight, tilts=tilts) for one in subjects]
        view = fullest(views, world)
        return view._replace(roll=dice.within(_ROLL)) if view else None


def any_subjects(dice: Dice, world: World, count: int) -> list[int]:
    """Some objects, each as likely as the others."""
    return [dice.count(0, len(world.surface.rows) - 1) for _ in range(count)]


def fullest(views: list[View | None], world: World) -> View | None:
    """The view with the most in it."""
    objects = world.surface.boxes[: len(world.surface.rows)]
    found = filter(None, views)
    return max(found, key=lambda view: _interest(objects, view.x, view.y, view.yaw), default=None)


@kernel
def _interest(objects: Array, x: float, y: float, yaw: float) -> float:
    """How much a view has in its middle. People frame many things, and large ones."""
    cos, sin = cos_sin(yaw)
    interest = 0.0
    for box in objects:
        right = cos * (box[0] - x) + sin * (box[1] - y)
        ahead = cos * (box[1] - y) - sin * (box[0] - x)
        if ahead > 1 and abs(right) < ahead / 2:
            interest += min(box[3], box[4])
    return interest
