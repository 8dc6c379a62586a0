"""Several views of a depth camera, fused into one cloud, as in ScanNet."""

from fractaldb_gen.core.dice import Dice
from fractaldb_gen.scenes.sensors.cameras import draw_camera, looking_at, pinhole
from fractaldb_gen.scenes.sensors.simulated import SimulatedSensor
from fractaldb_gen.scenes.sensors.station import Station, View
from fractaldb_gen.scenes.world import World
from fractaldb_gen.settings.sensors import ScanSettings

_RAYS_PER_POINT = 1.7  # near surfaces are thinned
_FARTHEST = 3.5  # metres from what a view is aimed at
_ACROSS, _UP = 95, 80  # degrees. A view stands for all the frames that are taken from one place.
_AVERAGED = 0.35  # of one frame's noise is left after fusing
_EVEN_WITHIN = 1.6  # metres
_TRIES = 4  # objects, for each view


class ScanSensor(SimulatedSensor):
    """The frame is the world's own, with the floor at z = 0 and the walls along the axes."""

    own: ScanSettings

    @property
    def viewpoint_count(self) -> int:
        return self.own.views

    def station(self, dice: Dice, world: World) -> Station | None:
        objects = len(world.surface.rows)
        wanted = self.own.views
        first = dice.count(0, objects - 1)
        views = []
        for n in range(_TRIES * wanted):
            target = (first + n * objects // wanted + n // wanted) % objects  # spread over them all
            if view := looking_at(dice, world, target, _FARTHEST):
                views.append(view)
            if len(views) == wanted:
                break
        else:
            return None

        camera = draw_camera(self.edition.cameras, self.own.camera, dice.of("camera"))
        noise = camera.noise.scaled(_AVERAGED)._replace(step=0.0, even_within=_EVEN_WITHIN)
        rays = pinhole(_ACROSS, _UP, round(_RAYS_PER_POINT * self.settings.points / wanted) + 1)
        return Station(View(0.0, 0.0, 0.0, 0.0), views, rays, noise)
