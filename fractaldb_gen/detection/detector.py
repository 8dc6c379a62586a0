"""What all detectors share: level a cloud, look at it tile by tile, and join the results."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fractaldb_gen.core import axes
from fractaldb_gen.core.arrays import Array, Floats, Integers
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.detection.candidates import Candidates, joined, suppress
from fractaldb_gen.detection.extents import between, span
from fractaldb_gen.detection.levelling import Level, find_level
from fractaldb_gen.detection.overview import VERDICTS
from fractaldb_gen.detection.refusals import (
    LyingCloudError,
    ScaleError,
    UnclearCloudError,
    UnlikeCloudError,
)
from fractaldb_gen.detection.tiles import LEAST_POINTS, Tile, Tiling, cut_up
from fractaldb_gen.detection.verdicts import RIGHT, likely_verdicts

_FARTHEST = 1e12  # a coordinate beyond this is a driver's mark for "no return"
_TILE_SLOPE = 0.25  # the most by which a tile's floor may lean against the whole cloud's


class _Boxes(NamedTuple):
    boxes: Array  # (count, 7) in float64: cx cy cz dx dy dz yaw
    labels: Integers  # (count,): rows in the detector's `class_names`
    scores: Array  # (count,): the chance of an object, times the chance of that class


class Detections(_Boxes):
    """The objects found in one cloud, best first. It unpacks to `boxes, labels, scores`."""

    rotations: Array
    """(count, 3, 3), with each box's own axes as columns. A tilt shows only here."""

    @classmethod
    def of(cls, boxes: Array, labels: Integers, scores: Array, rotations: Array) -> "Detections":
        detections = cls(boxes, labels, scores)
        detections.rotations = rotations
        return detections

    def from_score(self, least: float) -> "Detections":
        """Those with at least this score."""
        return self.of(*(values[self.scores >= least] for values in (*self, self.rotations)))


class Detector(ABC):
    """Finds boxes in a cloud of any extent and density."""

    looks_along_walls: ClassVar[bool] = False
    """Whether it has learnt from clouds whose walls were turned onto the axes."""

    @property
    @abstractmethod
    def class_names(self) -> list[str]:
        """A name for each label that it gives."""

    @property
    @abstractmethod
    def tiling(self) -> Tiling:
        """How much it takes at once."""

    @abstractmethod
    def look(self, points: Floats) -> Candidates:
        """At one tile, whose floor is at z = 0. No two candidates may be of one object."""

    def judge(self, points: Floats) -> Array:
        """The chance of each of the `VERDICTS` on a levelled cloud. By default it is right."""
        return np.array([float(verdict == RIGHT) for verdict in VERDICTS])

    def detect(self, points: ArrayLike, *, check: bool = True) -> Detections:
        """The objects in a cloud (N, 3) or wider, in metres, in the cloud's own frame.

        Its z must be within 35 degrees of up, and its scale must suit the detector. Unless `check`
        is off, a cloud that leaves doubt of that is a UsageError.
        """
        found, level = self.survey(points, check=check)
        scores = found.scores
        order = np.argsort(-scores, kind="stable")
        boxes, _, chances = found.take(order)
        placed, rotations = level.boxes_to_scan(boxes), level.rotations_in_scan(boxes)
        return Detections.of(placed, chances.argmax(axis=1), scores[order], rotations)

    def candidates(self, points: ArrayLike) -> Candidates:
        """What `detect` finds in a cloud that is known to be upright, with all classes' chances."""
        found, level = self.survey(points)
        return found._replace(boxes=level.boxes_to_scan(found.boxes))

    def survey(self, points: ArrayLike, *, check: bool = False) -> tuple[Candidates, Level]:
        """The candidates of all tiles, and the frame that they are in."""
        _, cloud = finite_points(points)
        level = find_level(cloud, along_walls=self.looks_along_walls)
        levelled = level.points_from_scan(cloud)
        by_tile = self._look_at_tiles(levelled)
        fullest = next(by_tile, None)
        if check:
            self._check(levelled, level, fullest)
        parts = [] if fullest is None else [fullest, *by_tile]
        found = joined(parts, len(self.class_names))
        return suppress(found) if len(parts) > 1 else found, level

    def _look_at_tiles(self, points: Floats) -> Iterator[Candidates]:
        """Those of a levelled cloud, beginning where it is fullest."""
        whole = Tile(points)
        for tile in cut_up(whole, self.tiling):
            yield self._look_over_floor(points) if tile is whole else self._look_at_part(tile)

    def _look_at_part(self, tile: Tile) -> Candidates:
        """Each part has its own floor and walls, as a street may climb and bend."""
        level = find_level(tile.points, steepest=_TILE_SLOPE, along_walls=self.looks_along_walls)
        found = self._look_over_floor(level.points_from_scan(tile.points))
        found = found._replace(boxes=level.boxes_to_scan(found.boxes))
        return found.take(tile.owns(found.boxes[:, :2]))

    def _look_over_floor(self, points: Floats) -> Candidates:
        """What lies well under it is a reflection."""
        return self.look(between(points, 2, -self.tiling.margin / 10, np.inf))

    def _check(self, points: Floats, level: Level, fullest: Candidates | None) -> None:
        """Refuse a levelled cloud that may be wrong, given what its `fullest` tile holds."""
        if len(points) < LEAST_POINTS:
            return
        if fullest is None:  # it is spread too thin to have a tile
            raise ScaleError(span(points), "large")
        if span(points) < self.tiling.margin / 4:
            raise ScaleError(span(points), "small")
        verdict, *others = likely_verdicts(points, fullest, self.judge, self._look_at_tiles)
        if verdict == RIGHT and others:
            doubts = {"up" if fault in axes.OTHER_UPS else "unit" for fault in others}
            raise UnclearCloudError(sorted(doubts))
        if others:
            raise UnlikeCloudError
        if verdict in ("large", "small"):
            raise ScaleError(span(points), verdict)
        if verdict != RIGHT:
            raise LyingCloudError(axes.nearest(axes.direction(verdict) @ level.axes))


def finite_points(points: ArrayLike) -> tuple[Integers, Array]:
    """The rows of a user's cloud that are points, and their coordinates."""
    xyz = np.asarray(points)
    if xyz.ndim != 2 or xyz.shape[1] < 3:
        raise UsageError(f"A cloud must have the shape (points, 3), not {xyz.shape}.")
    xyz = np.ascontiguousarray(xyz[:, :3], np.float32 if xyz.dtype == np.float32 else np.float64)
    rows = np.arange(len(xyz))
    if not -_FARTHEST < xyz.min(initial=0) <= xyz.max(initial=0) < _FARTHEST:  # or one is NaN
        rows = np.flatnonzero((abs(xyz) < _FARTHEST).all(axis=1))
        xyz = xyz[rows]
    if not len(rows):
        raise UsageError("The cloud has no points.")
    return rows, xyz
