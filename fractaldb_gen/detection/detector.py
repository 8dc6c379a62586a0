"""What all detectors share: level a cloud, look at it tile by tile, and join the results."""

import enum
import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fractaldb_gen.core.arrays import Array, Floats, Integers
from fractaldb_gen.core.axes import OTHER_UPS, to_upright
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.detection.candidates import Candidates, joined, suppress
from fractaldb_gen.detection.levelling import Level, fair_sample, find_level
from fractaldb_gen.detection.refusals import LyingCloudError, ScaleError, UnlikeCloudError
from fractaldb_gen.detection.tiles import LEAST_POINTS, Tile, Tiling, cut_up

_FARTHEST = 1e12  # a coordinate beyond this is a driver's mark for "no return"
_TILE_SLOPE = 0.25  # the most by which a tile's floor may lean against the whole cloud's
_JUDGED_TILES = 4
_JUDGED_POINTS = 200_000
_SURE = 0.9  # the chance of a verdict that is acted on
_HOPELESS = 0.01  # the chance of being right under which a cloud is refused, whatever is wrong
_NO_DOUBT = np.array([0.0, -99, -99, -99])


class Verdict(enum.IntEnum):
    """How a cloud looks, beside those that a network was trained on."""

    RIGHT = 0
    LYING = 1
    TOO_LARGE = 2
    TOO_SMALL = 3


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


class Sighting(NamedTuple):
    """What a network makes of one tile."""

    found: Candidates
    verdict: Array = _NO_DOUBT  # a logit for each `Verdict`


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
    def look(self, points: Floats) -> Sighting:
        """At one tile, whose floor is at z = 0. No two candidates may be of one object."""

    def detect(self, points: ArrayLike, *, check: bool = True) -> Detections:
        """The objects in a cloud (N, 3) or wider, in metres, in the cloud's own frame.

        Its z must be within 35 degrees of up. If it clearly is not, or if its scale does not suit
        the detector, that is a UsageError, unless `check` is off.
        """
        found, level = self.survey(points, check=check)
        scores = found.objectness * found.chances.max(axis=1)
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
        level, sightings = self._sightings(cloud)
        first = list(itertools.islice(sightings, _JUDGED_TILES))
        if check:
            self._check(cloud, first)
        by_tile = [sighting.found for sighting in itertools.chain(first, sightings)]
        found = joined(by_tile, len(self.class_names))
        return suppress(found) if len(by_tile) > 1 else found, level

    def _sightings(self, cloud: Array) -> tuple[Level, Iterator[Sighting]]:
        level = find_level(cloud, along_walls=self.looks_along_walls)
        whole = Tile(level.points_from_scan(cloud))
        return level, (
            self._look_over_floor(tile.points) if tile is whole else self._look_at_part(tile)
            for tile in cut_up(whole, self.tiling)
        )

    def _look_at_part(self, tile: Tile) -> Sighting:
        """Each part has its own floor and walls, as a street may climb and bend."""
        level = find_level(tile.points, steepest=_TILE_SLOPE, along_walls=self.looks_along_walls)
        found, verdict = self._look_over_floor(level.points_from_scan(tile.points))
        found = found._replace(boxes=level.boxes_to_scan(found.boxes))
        return Sighting(found.take(tile.owns(found.boxes[:, :2])), verdict)

    def _look_over_floor(self, points: Floats) -> Sighting:
        """What lies well under it is a reflection."""
        return self.look(points.compress(points[:, 2] > -self.tiling.margin / 10, axis=0))

    def _check(self, cloud: Array, sightings: list[Sighting]) -> None:
        """Refuse a cloud that is clearly wrong. A doubtful one is given the benefit."""
        if len(cloud) < LEAST_POINTS:
            return
        span = max(np.ptp(column) for column in fair_sample(cloud, 1000).T)
        if span < self.tiling.margin / 4:
            raise ScaleError(span, "small")
        chances = _chances(sightings)
        if chances[Verdict.RIGHT] > 1 - _SURE:
            return
        sample = fair_sample(cloud, _JUDGED_POINTS)
        if_up = {up: self._chance_of_right(to_upright(sample, up)) for up in OTHER_UPS}
        likeliest = max(if_up, key=if_up.__getitem__)
        if if_up[likeliest] > _SURE:
            raise LyingCloudError(likeliest)
        if chances[Verdict.TOO_LARGE] > _SURE:
            raise ScaleError(span, "large")
        if chances[Verdict.TOO_SMALL] > _SURE:
            raise ScaleError(span, "small")
        if chances[Verdict.RIGHT] < _HOPELESS:
            raise UnlikeCloudError

    def _chance_of_right(self, cloud: Array) -> float:
        _, sightings = self._sightings(cloud)
        return float(_chances(list(itertools.islice(sightings, _JUDGED_TILES)))[Verdict.RIGHT])


def _chances(sightings: list[Sighting]) -> Array:
    """Of each `Verdict`. A cloud that fills no tile has been spread too thin."""
    if not sightings:
        return np.array([verdict == Verdict.TOO_LARGE for verdict in Verdict], float)
    logits = np.mean([sighting.verdict for sighting in sightings], axis=0)
    odds: Array = np.exp(logits - logits.max())
    return odds / float(odds.sum())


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
