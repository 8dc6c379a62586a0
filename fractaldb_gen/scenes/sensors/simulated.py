"""What the sensors that cast rays share. Each says only where it stands and how it looks."""

from abc import abstractmethod

import numpy as np

from fractaldb_gen.core.arrays import Array, Arrays, Faults, Floats
from fractaldb_gen.core.columns import Column, Columns
from fractaldb_gen.core.dice import Dice
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.core.random import below, draw, subkey
from fractaldb_gen.scenes.placement import Placement, filling
from fractaldb_gen.scenes.sensors.casting import cast
from fractaldb_gen.scenes.sensors.labelling import are_seen, label_points
from fractaldb_gen.scenes.sensors.returns import LOST, MOST_ERROR, measure
from fractaldb_gen.scenes.sensors.sensor import Sensor, shuffle_twice
from fractaldb_gen.scenes.sensors.station import Station
from fractaldb_gen.scenes.strays import count_strays
from fractaldb_gen.scenes.world import World, box_maps

_STATION, _FRAMES = 1, 2  # draws of a scene's key
_FEWEST_POINTS = 500
_TRIES = 4  # stations in one world
_LEAST_RETURNS = 0.1  # of the rays. With fewer, the sensor faces the sky or is against something.
_SHAKE = 0.01  # radians that a sensor turns by between frames


class SimulatedSensor(Sensor):
    """Its points are a random choice of one frame's returns, or of more frames if those are few."""

    @property
    def viewpoint_count(self) -> int:
        """The first so many views stand in different places."""
        return 1

    @abstractmethod
    def station(self, dice: Dice, world: World) -> Station | None:
        """A random way to take the world. None if there was no room to stand."""

    def check_settings(self) -> None:
        if self.settings.points < _FEWEST_POINTS:
            raise UsageError(
                f"{self.settings.points} points are too few to see an object by. "
                f"Use --points {_FEWEST_POINTS} or more."
            )

    def columns(self) -> Columns:
        axes = {"view": self.viewpoint_count, "xyz": 3}
        return super().columns() | {"viewpoints": Column(axes, "<f4", "where the sensor stood")}

    def observe(self, key: int, world: World, out: Arrays) -> Placement | None:
        surface = world.surface
        for attempt in range(_TRIES):
            station = self.station(self.edition.dice(subkey(key, _STATION, attempt)), world)
            if station is None:
                continue
            boxes = station.framed(surface.boxes)
            things = self._take(subkey(key, _FRAMES, attempt), world, boxes, station, out["points"])
            if things is None:
                continue
            objects = boxes[: len(surface.rows)]
            is_seen = are_seen(objects, out["points"], things, float(self.edition.plain_view))
            if is_seen.any():
                label_points(things, is_seen, surface.segments, out["objects"], out["segments"])
                out["viewpoints"][:] = [view[:3] for view in station.views[: self.viewpoint_count]]
                seen = is_seen.nonzero()[0]
                return filling(boxes[seen], surface.rows[seen], world.instances)
        return None

    def faults(self, arrays: Arrays) -> Faults:
        strays = count_strays(arrays, slack=1.5 * MOST_ERROR)  # some errors are sideways
        yield "a point is not finite and near its box", strays.outside_own_box > 0
        for name in ("points", "viewpoints"):
            yield f"the {name} are not finite", ~np.isfinite(arrays[name]).all(axis=(1, 2))

    def _take(
        self,
        key: int,
        world: World,
        boxes: Array,
        station: Station,
        points: Floats,
    ) -> Array | None:
        """Fill `points`, and return the thing that each is on. None if too few rays return."""
        _, views, rays, noise = station
        maps = box_maps(boxes)
        returns = np.empty((len(views), rays.size, 4), np.float32)
        order = shuffle_twice(self.split_key, len(views) * rays.size)
        things = np.empty(len(points), np.int16)
        dice = Dice(draw(key, -1))
        frame = taken = 0
        while taken < len(points):
            for n, pose in enumerate(station.poses(shake=dice.within(_SHAKE))):
                hits = cast(world.surface.meshes, maps, rays, pose, noise.far)
                measure(subkey(key, frame, n), hits, rays, pose, noise, returns[n])
            start = below(subkey(key, frame, -1), len(order) // 2)
            shuffle = order[start : start + len(order) // 2]
            new = _choose(returns.reshape(-1, 4), shuffle, points[taken:], things[taken:])
            taken += new
            frame += 1
            if taken < len(points) and new < _LEAST_RETURNS * len(shuffle):
                return None
        return things


@kernel
def _choose(returns: Floats, order: Array, points: Floats, things: Array) -> int:
    """Copy the returns that are not lost, in this order, until there is no room. Counts them."""
    count = 0
    for ray in order:
        row = np.uint64(count)
        for axis in range(3):
            points[row, axis] = returns[ray, axis]
        things[row] = returns[ray, 3]
        count += 0 if returns[ray, 3] == LOST else 1  # a lost one is written over
        if count == len(points):
            break
    return count
