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
    boxes = hulls(found.boxes[rows]) if as_votenet else found.boxes[rows]
    across_classes = np.inf if as_votenet else _SAME_OBJECT

    by_x = np.argsort(boxes[:, 0])
    reach = (boxes[:, 3] + boxes[:, 4]).max(initial=0)
    near = np.searchsorted(boxes[by_x, 0], boxes[:, :1] + [-reach, reach])
    labels = found.chances[rows].argmax(axis=1)
    return rows[_uncovered(boxes, labels, across_classes, by_x, near)]


@kernel
def _uncovered(
    boxes: Array, labels: Integers, across_classes: float, by_x: Integers, near: Integers
) -> Mask:
    """`near` has the run of `by_x` that each box might touch, so a large map is not quadratic."""
    kept = np.ones(len(boxes), np.bool_)
    for i in range(len(boxes)):
        for place in range(near[i, 0], near[i, 1]):
            j = by_x[place]
            most = _MOST_OVERLAP if labels[i] == labels[j] else across_classes
            if j < i and kept[j] and iou(boxes[i], boxes[j]) > most:
                kept[i] = False
                break
    return kept


def blended(kept: Candidates, found: Candidates) -> Candidates:
    """Each kept candidate as the mean of all that were found of its object, by their confidence."""
    boxes = np.empty_like(kept.boxes)
    weights = np.zeros((len(boxes), len(found.boxes)))
    _blend(kept.boxes, found.boxes, found.objectness.astype(np.float64), boxes, weights)
    return Candidates(boxes, kept.objectness, weights @ found.chances)


@kernel
def _blend(kept: Array, found: Array, objectness: Array, boxes: Array, weights: Array) -> None:
    for i in range(len(kept)):
        total = 0.0
        reach = max(kept[i, 3], kept[i, 4]) / 2  # a centre that is farther overlaps too little
        for j in range(len(found)):
            is_near = max(abs(found[j, 0] - kept[i, 0]), abs(found[j, 1] - kept[i, 1])) < reach
            if is_near and iou(kept[i], found[j]) > _SAME_OBJECT:
                weights[i, j] = objectness[j] ** 2
                total += weights[i, j]
        boxes[i] = 0
        for j in range(len(found)):
            if weights[i, j]:
                weights[i, j] /= total
                quarters = round((found[j, 6] - kept[i, 6]) / (np.pi / 2))
                for column in range(7):  # of the same box, written with the kept one's front
                    source = 7 - column if quarters % 2 and 3 <= column <= 4 else column
                    boxes[i, column] += weights[i, j] * found[j, source]
                boxes[i, 6] -= weights[i, j] * quarters * np.pi / 2
