"""What the sensors that cast rays share. Each says only where it stands and how it looks."""

from abc import abstractmethod
from dataclasses import replace
from typing import ClassVar

import numpy as np

from fractaldb_gen.core.arrays import Array, Arrays, Faults, Floats
from fractaldb_gen.core.columns import Column, Columns, of_any_length
from fractaldb_gen.core.dice import Dice
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.core.lanes import prefetch
from fractaldb_gen.core.random import below, draw, subkey
from fractaldb_gen.scenes.materials import reflectances_of
from fractaldb_gen.scenes.placement import Placement, filling
from fractaldb_gen.scenes.sensors.attributes import Exposure, Maker, Sighting, colours, normals
from fractaldb_gen.scenes.sensors.casting import cast
from fractaldb_gen.scenes.sensors.labelling import are_seen, label_points
from fractaldb_gen.scenes.sensors.returns import LOST, MOST_ERROR, measure
from fractaldb_gen.scenes.sensors.sensor import Sensor, shuffle_twice
from fractaldb_gen.scenes.sensors.station import Station
from fractaldb_gen.scenes.strays import count_strays
from fractaldb_gen.scenes.world import World, box_maps
from fractaldb_gen.shapes.meshes import Meshes

_STATION, _FRAMES, _FINISHES = 1, 2, 3  # draws of a scene's key
_FEWEST_POINTS = 500
_TRIES = 4  # stations in one world
_SHAKE = 0.01  # radians that a sensor turns by between frames
_AHEAD = 24  # returns that are asked of the memory before they are needed


class SimulatedSensor(Sensor):
    """Its points are a random choice of one frame's returns, or of more frames if those are few."""

    takes_one_frame: ClassVar[bool] = False
    """Whether a scene has fewer points instead, and so is of any length."""

    least_returns: ClassVar[float] = 0.1
    """Of the rays. With fewer, the sensor faces the sky or is against something."""

    makers: ClassVar[dict[str, Maker]] = {"normals": normals, "colours": colours}
    """By the name of the attribute."""

    @property
    def attributes(self) -> tuple[str, ...]:
        return tuple(self.makers)

    @property
    def viewpoint_count(self) -> int:
        """The first so many views stand in different places."""
        return 1

    @abstractmethod
    def station(self, dice: Dice, world: World) -> Station | None:
        """A random way to take the world. None if there was no room to stand."""

    def check_settings(self) -> None:
        if self.edition.check_sensor:
            self.edition.check_sensor(self.own)
        if self.settings.points < _FEWEST_POINTS:
            raise UsageError(
                f"{self.settings.points} points are too few to see an object by. "
                f"Use --points {_FEWEST_POINTS} or more."
            )

    def columns(self) -> Columns:
        axes = {"view": self.viewpoint_count, "xyz": 3}
        columns = super().columns() | {"viewpoints": Column(axes, "<f4", "where the sensor stood")}
        if not self.takes_one_frame:
            return columns
        columns["segments"] = replace(columns["segments"], padding=-1)
        return of_any_length(columns, "point")

    def observe(self, key: int, world: World, out: Arrays) -> Placement | None:
        for attempt in range(_TRIES):
            station = self.station(self.edition.dice(subkey(key, _STATION, attempt)), world)
            if station and (placement := self._look(key, attempt, world, station, out)):
                return placement
        return None

    def faults(self, arrays: Arrays) -> Faults:
        strays = count_strays(arrays, slack=1.5 * MOST_ERROR)  # some errors are sideways
        yield "a point is not finite and near its box", strays.outside_own_box > 0
        for name in ("points", "viewpoints"):
            yield f"the {name} are not finite", ~np.isfinite(arrays[name]).all(axis=(1, 2))

    def _look(
        self, key: int, attempt: int, world: World, station: Station, out: Arrays
    ) -> Placement | None:
        """As `observe`, from one station."""
        surface = world.surface
        boxes = station.framed(surface.boxes)
        maps = box_maps(boxes)
        things = np.empty(len(out["points"]), np.int16)
        frames_key = subkey(key, _FRAMES, attempt)
        reflectances = None
        if station.noise.faintest:
            reflectances = reflectances_of(world, self.edition.materials, draw(key, _FINISHES))
        exposures = self._expose(
            frames_key, surface.meshes, maps, reflectances, station, out["points"], things
        )
        if not exposures:
            return None

        count = sum(exposure.taken for exposure in exposures)
        points, things = out["points"][:count], things[:count]
        objects = boxes[: len(surface.rows)]
        is_seen = are_seen(objects, points, things, float(self.edition.plain_view))
        if not is_seen.any():
            return None

        label_points(things, is_seen, surface.segments, out["objects"], out["segments"])
        out["viewpoints"][:] = [view[:3] for view in station.views[: self.viewpoint_count]]
        if self.takes_one_frame:
            out["point_count"][...] = count
        if wanted := self.makers.keys() & out.keys():
            columns = station.rays.columns
            sighting = Sighting(draw(key, _FINISHES), world, maps, self.edition, exposures, columns)
            for name in wanted:
                out[name][:count] = self.makers[name](sighting)
        seen = is_seen.nonzero()[0]
        return filling(boxes[seen], surface.rows[seen], world.instances)

    def _expose(
        self,
        key: int,
        meshes: Meshes,
        maps: Array,
        reflectances: Floats | None,
        station: Station,
        points: Floats,
        things: Array,
    ) -> list[Exposure]:
        """Fill in the points, and the thing that each is on. Empty if too few rays return."""
        _, views, rays, noise, drifts = station
        returns = np.empty((len(views), rays.size, 4), np.float32)
        order = shuffle_twice(self.split_key, len(views) * rays.size)
        dice = Dice(draw(key, -1))
        exposures: list[Exposure] = []
        taken = 0
        while taken < len(points):
            frame = len(exposures)
            hits = []
            for n, pose in enumerate(station.poses(shake=dice.within(_SHAKE))):
                hits.append(cast(meshes, maps, rays, pose, noise.far))
                if drifts:
                    pose[:, 3] += drifts[n]
                measure(subkey(key, frame, n), hits[n], rays, pose, noise, returns[n], reflectances)
            start = below(subkey(key, frame, -1), len(order) // 2)
            shuffle = order[start : start + len(order) // 2]
            new = _choose(returns.reshape(-1, 4), shuffle, points[taken:], things[taken:])
            taken += new
            exposures.append(Exposure(hits, shuffle, new))
            if taken < len(points) and new < self.least_returns * len(shuffle):
                return []
            if self.takes_one_frame:
                break
        return exposures


@kernel
def _choose(returns: Floats, order: Array, points: Floats, things: Array) -> int:
    """Copy the returns that are not lost, in this order, until there is no room. Counts them."""
    count = 0
    for n in range(len(order)):
        prefetch(returns, 4 * order[min(n + _AHEAD, len(order) - 1)])
        ray = order[n]
        row = np.uint64(count)
        for axis in range(3):
            points[row, axis] = returns[ray, axis]
        things[row] = returns[ray, 3]
        count += 0 if returns[ray, 3] == LOST else 1  # a lost one is written over
        if count == len(points):
            break
    return count
