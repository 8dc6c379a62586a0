"""Suppression, oriented IoU and average precision, by VoteNet's protocol."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fractaldb_gen.core import boxes
from fractaldb_gen.core.arrays import Array
from fractaldb_gen.core.jit import kernel

THRESHOLDS = (0.25, 0.5)
_NMS_IOU, _CONFIDENCE = 0.25, 0.05
_CLASSES_A_BOX = 20
"""A box is scored for its likeliest classes: all of ScanNet's 18, but not all of 1,000."""


@kernel
def _shared_area(a: Array, b: Array) -> float:
    """Cut b's footprint by each side of a's, in a's frame, where they lie along the axes."""
    cos, sin = math.cos(a[6]), math.sin(a[6])
    x, y = cos * (b[0] - a[0]) + sin * (b[1] - a[1]), cos * (b[1] - a[1]) - sin * (b[0] - a[0])
    cos, sin = math.cos(b[6] - a[6]), math.sin(b[6] - a[6])
    polygon, cut, count = np.empty((20, 2)), np.empty((20, 2)), 4
    for i, (u, v) in enumerate(((0.5, 0.5), (-0.5, 0.5), (-0.5, -0.5), (0.5, -0.5))):
        polygon[i, 0] = x + cos * u * b[3] - sin * v * b[4]
        polygon[i, 1] = y + sin * u * b[3] + cos * v * b[4]
    for side in range(4):
        axis, sign, kept = side // 2, 1 - 2 * (side % 2), 0
        for i in range(count):
            p, q = polygon[i], polygon[(i + 1) % count]
            in_p, in_q = a[3 + axis] / 2 - sign * p[axis], a[3 + axis] / 2 - sign * q[axis]
            if in_p >= 0:
                cut[kept, 0], cut[kept, 1], kept = p[0], p[1], kept + 1
            if (in_p >= 0) != (in_q >= 0):
                t = in_p / (in_p - in_q)
                cut[kept, 0], cut[kept, 1] = p[0] + t * (q[0] - p[0]), p[1] + t * (q[1] - p[1])
                kept += 1
        polygon, cut, count = cut, polygon, kept
    area = 0.0
    for i in range(count):
        j = (i + 1) % count
        area += polygon[i, 0] * polygon[j, 1] - polygon[j, 0] * polygon[i, 1]
    return abs(area) / 2


@kernel
def iou(a: Array, b: Array) -> float:
    """Of two boxes in float64. It is 0 if either has no volume."""
    height = min(a[2] + a[5] / 2, b[2] + b[5] / 2) - max(a[2] - a[5] / 2, b[2] - b[5] / 2)
    reach = (a[3] + a[4] + b[3] + b[4]) / 2
    flat = min(a[3], a[4], b[3], b[4], height) <= 0
    if flat or not (a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 < reach**2:
        return 0.0
    shared = _shared_area(a, b) * height
    return shared / (a[3] * a[4] * a[5] + b[3] * b[4] * b[5] - shared)  # type: ignore[no-any-return]


@kernel
def _survivors(hulls: Array, labels: Array) -> NDArray[np.bool_]:
    """Of boxes in falling order of confidence, those that no better one of their class covers."""
    kept = np.ones(len(hulls), np.bool_)
    for i in range(len(hulls)):
        for j in range(i):
            if kept[j] and labels[i] == labels[j] and iou(hulls[i], hulls[j]) > _NMS_IOU:
                kept[i] = False
                break
    return kept


@kernel
def _hits(found: Array, rows: Array, labels: Array, truth: Array, true_labels: Array) -> Array:
    """For detections in falling order of score: whether each is a true box's first hit."""
    hits = np.zeros((len(rows), len(THRESHOLDS)), np.bool_)
    taken = np.zeros((len(truth), len(THRESHOLDS)), np.bool_)
    for i in range(len(rows)):
        best, overlap = 0, 0.0
        for j in range(len(truth)):
            value = iou(found[rows[i]], truth[j]) if labels[i] == true_labels[j] else 0.0
            if value > overlap:
                best, overlap = j, value
        for t, threshold in enumerate(THRESHOLDS):
            if overlap > threshold and not taken[best, t]:
                hits[i, t] = taken[best, t] = True
    return hits


class Scorer:
    def __init__(self, class_names: list[str]) -> None:
        self._names, self._truths = class_names, np.zeros(len(class_names), np.int64)
        self._detections: list[tuple[Array, Array, Array]] = []

    def add(
        self, found: Array, objectness: Array, chances: Array, truth: Array, labels: Array
    ) -> None:
        """One scene: proposals, their chances of an object and of each class, and the truth."""
        order = np.argsort(-objectness, kind="stable")[: np.sum(objectness > _CONFIDENCE)]
        found, truth = found.astype(np.float64), truth.astype(np.float64)
        order = order[_survivors(boxes.hulls(found[order]), chances[order].argmax(axis=1))]
        most = min(_CLASSES_A_BOX, len(self._names))
        classes = np.argpartition(-chances[order], most - 1, axis=1)[:, :most].ravel()
        rows = np.repeat(order, most)
        scores = objectness[rows] * chances[rows, classes]
        ranked = np.argsort(-scores, kind="stable")[: np.sum(scores > 0)]
        hits = _hits(found, rows[ranked], classes[ranked], truth, labels.astype(np.int64))
        self._detections.append((classes[ranked].astype(np.int32), scores[ranked], hits))
        np.add.at(self._truths, labels, 1)

    def result(self) -> dict[str, Any]:
        """Means are over the classes that have a true box."""
        classes, scores, hits = map(np.concatenate, zip(*self._detections, strict=True))
        order = np.lexsort((-scores, classes))
        by_class = np.split(
            hits[order], np.searchsorted(classes[order], range(1, len(self._names)))
        )
        per_class: dict[str, dict[str, float]] = {}
        for name, ranked, truths in zip(self._names, by_class, self._truths, strict=True):
            if not truths:
                continue
            precision = ranked.cumsum(axis=0) / np.arange(1, len(ranked) + 1)[:, None]
            envelope = np.maximum.accumulate(precision[::-1], axis=0)[::-1]
            sums = {"AP": (envelope * ranked).sum(axis=0), "recall": ranked.sum(axis=0)}
            per_class[name] = {
                f"{kind}@{threshold}": float(values[t] / truths)
                for kind, values in sums.items()
                for t, threshold in enumerate(THRESHOLDS)
            }
        means = {
            key.replace("AP", "mAP"): float(np.mean([row[key] for row in per_class.values()] or 0))
            for key in (f"{kind}@{at}" for kind in ("AP", "recall") for at in THRESHOLDS)
        }
        return means | {"scenes": len(self._detections), "per_class": per_class}
