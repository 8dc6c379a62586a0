"""A cloud as a top-down picture with a channel for each height, and the detectors that take one."""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fractaldb_gen.core.arrays import Array, Floats
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.detection.candidates import MIN_OBJECTNESS, Candidates, blended, joined, suppress
from fractaldb_gen.detection.detector import Detector
from fractaldb_gen.detection.extents import between, bounds
from fractaldb_gen.detection.folding import folded
from fractaldb_gen.detection.overview import middles, overview
from fractaldb_gen.detection.supports import storeys, supports
from fractaldb_gen.detection.tiles import Tiling

Picture = NDArray[np.uint8]
"""(x, y, slice). A voxel is 0 if empty, or else from 128 to 255 as its top point is higher."""

SLICES = 24
UNDER_FLOOR = 1.5  # slices, since no floor is quite flat
STRIDE = 4  # cells along the side of a place, for each of which a network gives a box
MULTIPLE = 16  # of the cells along a picture's side: a network halves it four times

_TIERS = (0, 3, 7, 12)  # slices up, where stacked things have their bottoms
_TILE, _MARGIN = 208, 20  # cells
_UNEVEN = 1.5  # slices that a street may lie above its plane
_FLOOR_AROUND = 12  # cells of bare floor that are shown around what stands on it
_BORDER = 4  # cells around the points, for an object of which only an edge is seen


class Grid(NamedTuple):
    """The size of a voxel, in metres."""

    cell: float
    slice_height: float
    stacked: bool = False  # whether things stand on tables and on each other

    @property
    def heights(self) -> tuple[float, float]:
        """The lowest and the highest that a picture shows, from its floor."""
        return -UNDER_FLOOR * self.slice_height, (SLICES - UNDER_FLOOR) * self.slice_height

    @property
    def tiers(self) -> Array:
        """The heights at which each place of a picture can have a box's bottom."""
        return np.array([self.slice_height * n for n in _TIERS if self.stacked or not n])

    @property
    def tiling(self) -> Tiling:
        return Tiling(_TILE * self.cell, _MARGIN * self.cell)

    def floors(self, points: Floats) -> list[float]:
        """Those of the pictures that show a levelled cloud."""
        find = supports if self.stacked else storeys
        return find(points, self.slice_height, self.heights[1])

    def picture(self, points: Floats, corner: Array, shape: tuple[int, int]) -> Picture:
        """Of the points, in so many cells from the x and y of `corner` on. The floor is z = 0."""
        picture = np.zeros((*shape, SLICES), np.uint8)
        start = np.array([*corner, self.heights[0]], np.float32)
        per_metre = np.reciprocal(np.array([self.cell, self.cell, self.slice_height], np.float32))
        _fill(points, start, per_metre, picture)
        return picture

    def standing(self, points: Floats, corner: Array) -> Array:
        """The x and y, in cells of a picture, of the points that are clear of its floor."""
        clear = (0.5 if self.stacked else _UNEVEN) * self.slice_height
        x, y, _ = between(points, 2, clear, self.heights[1]).T
        return np.asarray(np.array([x - corner[0], y - corner[1]]).T / self.cell)

    def around(self, points: Floats) -> tuple[Array, tuple[int, int]]:
        """The corner and the shape of a picture of the points, but for far stretches of floor."""
        low, high = bounds(points)
        standing = bounds(between(points, 2, self.slice_height / 2, self.heights[1]))
        if np.isfinite(standing).all():
            low = np.maximum(low, standing[0] - _FLOOR_AROUND * self.cell)
            high = np.minimum(high, standing[1] + _FLOOR_AROUND * self.cell)
        else:
            high = low
        cells = np.ceil(((high - low) / self.cell + 2 * _BORDER) / MULTIPLE) * MULTIPLE
        return (low + high - cells * self.cell) / 2, (int(cells[0]), int(cells[1]))


@kernel
def _fill(points: Floats, start: Floats, per_metre: Floats, picture: Picture) -> None:
    rows, columns, slices = picture.shape
    for i in range(len(points)):
        x = (points[i, 0] - start[0]) * per_metre[0]
        y = (points[i, 1] - start[1]) * per_metre[1]
        z = (points[i, 2] - start[2]) * per_metre[2]
        if 0 <= x < rows and 0 <= y < columns and 0 <= z < slices:
            voxel = np.uint32(x), np.uint32(y), np.uint32(z)
            picture[voxel] = max(picture[voxel], np.uint8(128 + 128 * (z - voxel[2])))


class GridDetector(Detector):
    """Its network proposes a box at each place of a picture."""

    looks_along_walls = True

    @property
    @abstractmethod
    def grid(self) -> Grid:
        """That of its pictures."""

    @abstractmethod
    def propose(self, picture: Picture) -> Candidates:
        """A candidate for each place, measured from the picture's corner on the floor."""

    @abstractmethod
    def verdict(self, overview: Floats) -> Array:
        """The chance of each of the `VERDICTS`."""

    def judge(self, points: Floats) -> Array:
        cell = self.grid.cell
        chances = [self.verdict(overview(points, cell, at)) for at in middles(points, cell)]
        odds: Array = np.exp(np.log(np.clip(chances, 1e-4, 1)).mean(axis=0))
        return odds / float(odds.sum())

    @property
    def tiling(self) -> Tiling:
        return self.grid.tiling

    def look(self, points: Floats) -> Candidates:
        by_floor = [self._look_from(floor, points) for floor in self.grid.floors(points)]
        return suppress(joined(by_floor, len(self.class_names)))  # blending may have made twins

    def _look_from(self, floor: float, points: Floats) -> Candidates:
        if floor or self.grid.stacked:
            lowest, highest = self.grid.heights
            points = between(points, 2, floor + lowest, floor + highest)
            points[:, 2] -= floor
        if not len(points):
            return joined([], len(self.class_names))
        corner, shape = self.grid.around(points)
        picture = self.grid.picture(points, corner, shape)
        shown = folded(picture, self.grid.standing(points, corner), STRIDE, MULTIPLE)
        found = self.propose(shown.picture)
        rows = np.flatnonzero(found.objectness > MIN_OBJECTNESS)
        found = found.take(rows)
        boxes = found.boxes.astype(np.float64)
        boxes[:, :2] += corner + self.grid.cell * shown.skipped(rows // len(self.grid.tiers))
        boxes[:, 2] += floor
        found = found._replace(boxes=boxes)
        return blended(suppress(found), found)
