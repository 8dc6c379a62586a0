"""The boxes that a network proposes, and which of them are kept."""

from typing import NamedTuple

import numpy as np

from fractaldb_gen.core.arrays import Array, Floats, Integers, Mask
from fractaldb_gen.core.boxes import hulls
from fractaldb_gen.core.inside import hold_at_least
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.detection.overlap import iou

# These are of VoteNet's test protocol.
MIN_OBJECTNESS = 0.05
_MIN_POINTS = 5
_MOST_OVERLAP = 0.25

_SAME_OBJECT = 0.5  # an IoU


class Candidates(NamedTuple):
    """The proposals for one scene."""

    boxes: Array  # (count, 7) in float64
    objectness: Array  # (count,): the chance of being an object
    chances: Array  # (count, classes)

    @property
    def scores(self) -> Array:
        """The chance of each being an object of its likeliest class."""
        return np.asarray(self.objectness * self.chances.max(axis=1))

    def take(self, rows: Array) -> "Candidates":
        return Candidates(*(values[rows] for values in self))


def joined(parts: list[Candidates], classes: int) -> Candidates:
    """All of them, if any."""
    none = Candidates(np.empty((0, 7)), np.empty(0), np.empty((0, classes)))
    return Candidates(*map(np.concatenate, zip(none, *parts, strict=True)))


def hold_points(boxes: Array, cloud: Floats) -> Mask:
    """Which boxes hold enough points of the cloud to be objects."""
    return hold_at_least(boxes, cloud, _MIN_POINTS)


def suppress(found: Candidates, *, as_votenet: bool = False) -> Candidates:
    """Those of the `kept_rows`."""
    return found.take(kept_rows(found, as_votenet=as_votenet))


def kept_rows(found: Candidates, *, as_votenet: bool = False) -> Integers:
    """The rows of the confident candidates that no more confident one covers, best first.

    One of another class must be nearly the same box, since a chair may stand under a table.
    VoteNet never compares two classes, and measures the overlap of hulls along the axes.
    """
    order = np.argsort(-found.objectness, kind="stable")
    rows = order[found.objectness[order] > MIN_OBJECTNESS]
    if len(rows) < 2:
        return rows
    boxes = hulls(found.boxes[rows]) if as_votenet else found.boxes[rows]
    across_classes = np.inf if as_votenet else _SAME_OBJECT

    labels = found.chances[rows].argmax(axis=1)
    diagonals = np.hypot(boxes[:, 3], boxes[:, 4])
    reaches = (diagonals + diagonals.max(initial=0)) / 2
    return rows[_uncovered(boxes, labels, across_classes, _strips(boxes, boxes, reaches))]


class _Strips(NamedTuple):
    """For each of some boxes, the others that it might touch, so a large map is not quadratic."""

    by_x: Integers  # the rows of the others, by rising x
    starts: Integers  # of each box's run among those
    ends: Integers
    reaches: Array  # along x and y, from each box's centre to the others'


def _strips(boxes: Array, others: Array, reaches: Array) -> _Strips:
    by_x = np.argsort(others[:, 0])
    xs = others[by_x, 0]
    starts, ends = xs.searchsorted(boxes[:, 0] - reaches), xs.searchsorted(boxes[:, 0] + reaches)
    return _Strips(by_x, starts, ends, reaches)


@kernel
def _uncovered(boxes: Array, labels: Integers, across_classes: float, strips: _Strips) -> Mask:
    """The boxes come best first."""
    kept = np.ones(len(boxes), np.bool_)
    for i in range(len(boxes)):
        if not kept[i]:
            continue
        for j in strips.by_x[strips.starts[i] : strips.ends[i]]:
            if abs(boxes[j, 1] - boxes[i, 1]) < strips.reaches[i] and j > i and kept[j]:
                most = _MOST_OVERLAP if labels[i] == labels[j] else across_classes
                kept[j] = not iou(boxes[j], boxes[i]) > most
    return kept


def blended(kept: Candidates, found: Candidates) -> Candidates:
    """Each kept candidate as the mean of all that were found of its object, by their confidence."""
    reaches = kept.boxes[:, 3:5].max(axis=1) / 2  # a centre that is farther overlaps too little
    strips = _strips(kept.boxes, found.boxes, reaches)
    rows = np.column_stack([found.boxes, found.chances])
    means = _blend(kept.boxes, rows, found.objectness.astype(np.float64) ** 2, strips)
    return Candidates(means[:, :7].copy(), kept.objectness, means[:, 7:])


@kernel
def _blend(kept: Array, found: Array, weights: Array, strips: _Strips) -> Array:
    """A row of `found` has a box, and then its chances."""
    means = np.zeros((len(kept), found.shape[1]))
    for i in range(len(kept)):
        total = 0.0
        for j in strips.by_x[strips.starts[i] : strips.ends[i]]:
            is_near = abs(found[j, 1] - kept[i, 1]) < strips.reaches[i]
            if is_near and iou(kept[i], found[j]) > _SAME_OBJECT:
                total += weights[j]
                quarters = round((found[j, 6] - kept[i, 6]) / (np.pi / 2))
                for column in range(found.shape[1]):  # the box is written with the kept one's front
                    source = 7 - column if quarters % 2 and 3 <= column <= 4 else column
                    means[i, column] += weights[j] * found[j, source]
                means[i, 6] -= weights[j] * quarters * np.pi / 2
        for column in range(found.shape[1]):
            means[i, column] /= total
    return means
