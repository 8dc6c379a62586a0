"""One frame of a depth camera, as in SUN RGB-D."""

from fractaldb_gen.core.angles import cos_sin
from fractaldb_gen.core.arrays import Array
from fractaldb_gen.core.dice import Dice
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.scenes.sensors.cameras import draw_camera, looking_at, pinhole
from fractaldb_gen.scenes.sensors.simulated import SimulatedSensor
from fractaldb_gen.scenes.sensors.station import Station, View
from fractaldb_gen.scenes.world import World
from fractaldb_gen.settings.sensors import DepthSettings

_RAYS_PER_POINT = 1.3  # enough, most often, for one frame to do
_FARTHEST = 5.0  # metres from what the camera is aimed at
_CANDIDATES = 3  # views, of which the fullest is taken


class DepthSensor(SimulatedSensor):
    """The origin is at the camera, with x to its right, y level and ahead, and z up."""

    own: DepthSettings

    def station(self, dice: Dice, world: World) -> Station | None:
        objects = world.surface.boxes[: len(world.surface.rows)]
        subjects = [dice.count(0, len(objects) - 1) for _ in range(_CANDIDATES)]
        views = [looking_at(dice, world, subject, _FARTHEST) for subject in subjects]
        if not any(views):
            return None
        view = max(
            filter(None, views), key=lambda view: _interest(objects, view.x, view.y, view.yaw)
        )

        dice = dice.of("camera")
        camera = draw_camera(self.edition.cameras, self.own.camera, dice)
        rays = pinhole(camera.across, camera.up, round(_RAYS_PER_POINT * self.settings.points))
        noise = camera.noise.scaled(dice.between(1, 2))  # its figures are for a bright, flat board
        noise = noise._replace(flying=dice.between(0, 0.7))  # some drivers filter these out
        return Station(view, [View(0.0, 0.0, 0.0, 0.0, view.pitch, view.roll)], rays, noise)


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
