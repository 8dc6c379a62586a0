"""Where in a scene a crop is taken, and the floor that it stands on there."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from fractaldb_gen.core.arrays import Array, Floats
from fractaldb_gen.dataset import Scene
from fractaldb_gen.detection.extents import between
from fractaldb_gen.detection.grid import Grid
from fractaldb_gen.detection.levelling import Level, find_level, sample_of
from fractaldb_gen.detection.tiles import LEAST_POINTS
from fractaldb_gen.training.tasks.grid.draws import one_of

# A scene's points are shuffled, so its first ones are a fair sample.
_LEVELLED = 16_384  # points, among which a floor is sought
_SCATTERED = 1024  # points, which show where a scene reaches

_ONE_TILE = 0.9  # the share of the points near a crop from which the whole scene's floor serves
_OFF_OBJECTS = 0.2  # of the aims


class Site(NamedTuple):
    """A levelled frame, and what is measured in it."""

    level: Level
    floors: list[float]  # of the pictures that detecting would take
    boxes: Array  # the scene's


class SitedScene:
    """What the crops of one scene share."""

    def __init__(self, scene: Scene, grid: Grid) -> None:
        self.points = scene.points
        self.labels = scene.labels
        self._boxes = scene.boxes
        self._grid = grid
        classes = np.unique(scene.labels)
        self._centres = [scene.boxes[scene.labels == label, :3] for label in classes]
        self.whole = self._site_of(self.points[:_LEVELLED])

    def draw_aim(self, random: Generator) -> Array:
        """The centre of an object, with one chance for each class, or at times any point."""
        if not self._centres or random.random() < _OFF_OBJECTS:
            return np.asarray(one_of(random, self.points))
        return np.asarray(one_of(random, one_of(random, self._centres)))

    def draw_afield(self, random: Generator, side: float) -> Array:
        """A point, with one chance for each square of the ground that has some.

        Most points are near the sensor, and most of what looks like an object is not.
        """
        points = self.points[:_SCATTERED]
        _, firsts = np.unique(points[:, 0] // side + 1j * (points[:, 1] // side), return_index=True)
        return np.asarray(points[one_of(random, firsts)])

    def site_around(self, aim: Array) -> Site:
        """A wide scene is levelled tile by tile, as it is for detecting."""
        few, many = self.points[:_SCATTERED], self.points[:_LEVELLED]
        if len(self._tile_around(aim, few)) >= _ONE_TILE * len(few):
            return self.whole
        tile = self._tile_around(aim, many)
        return self._site_of(tile) if len(tile) >= LEAST_POINTS else self.whole

    def _tile_around(self, aim: Array, points: Floats) -> Floats:
        reach = self._grid.tiling.side / 2
        for axis, middle in enumerate(aim[:2].tolist()):
            points = between(points, axis, middle - reach, middle + reach)
        return points

    def _site_of(self, points: Floats) -> Site:
        level = find_level(points, along_walls=True)
        floors = self._grid.floors(level.points_from_scan(sample_of(points)))
        return Site(level, floors, level.boxes_from_scan(self._boxes))
