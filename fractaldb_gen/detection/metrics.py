"""From candidates to average precision, by VoteNet's test protocol."""

from typing import Any

import numpy as np

from fractaldb_gen.core.arrays import Array, Integers, Mask
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.detection.candidates import Candidates
from fractaldb_gen.detection.overlap import iou

THRESHOLDS = (0.25, 0.5)
LIKELY = 0.3
"""The score from which a box is shown and counted, unless the user gives one."""
_CLASSES_A_BOX = 20
"""A box is scored for its likeliest classes: all of ScanNet's 18, but not all of 1,000."""


@kernel
def closest(boxes: Array, labels: Array, truth: Array, true_labels: Array) -> tuple[Array, Array]:
    """For each box, the true one of its class that it overlaps most, or -1, and their IoU."""
    rows = np.full(len(boxes), -1)
    overlaps = np.zeros(len(boxes))
    for i in range(len(boxes)):
        for j in range(len(truth)):
            overlap = iou(boxes[i], truth[j]) if labels[i] == true_labels[j] else 0.0
            if overlap > overlaps[i]:
                rows[i] = j
                overlaps[i] = overlap
    return rows, overlaps


@kernel
def matches(boxes: Array, labels: Array, truth: Array, true_labels: Array) -> Integers:
    """(boxes, thresholds): the true box that each is the first to hit, or -1.

    The boxes come in falling order of score, so leaving out the weak ones changes no other's match.
    """
    rows, overlaps = closest(boxes, labels, truth, true_labels)
    matched = np.full((len(boxes), len(THRESHOLDS)), -1)
    taken = np.zeros((len(truth), len(THRESHOLDS)), np.bool_)
    for i, row in enumerate(rows):
        for t, threshold in enumerate(THRESHOLDS):
            if overlaps[i] > threshold and not taken[row, t]:
                matched[i, t] = row
                taken[row, t] = True
    return matched


class Scorer:
    """Collects scenes, and gives mAP and recall over them."""

    def __init__(self, class_names: list[str]) -> None:
        self._names = class_names
        self._true_counts = np.zeros(len(class_names), np.int64)
        self._scenes: list[tuple[Array, Array, Mask]] = []  # classes, scores and hits

    def add(self, found: Candidates, truth: Array, labels: Array) -> None:
        """One scene's candidates, after suppression, and its true boxes and their labels."""
        most = min(_CLASSES_A_BOX, len(self._names))
        classes = np.argpartition(-found.chances, most - 1, axis=1)[:, :most].ravel()
        rows = np.repeat(np.arange(len(found.boxes)), most)
        scores = found.objectness[rows] * found.chances[rows, classes]

        order = np.argsort(-scores, kind="stable")
        order = order[scores[order] > 0]
        boxes = found.boxes[rows[order]]
        classes = classes[order].astype(np.int32)
        hits = matches(boxes, classes, truth.astype(np.float64), labels.astype(np.int64)) >= 0
        self._scenes.append((classes, scores[order], hits))
        np.add.at(self._true_counts, labels, 1)

    def result(self) -> dict[str, Any]:
        """Means over the classes that have a true box, `scenes` and `per_class`."""
        classes, scores, hits = map(np.concatenate, zip(*self._scenes, strict=True))
        order = np.lexsort((-scores, classes))
        starts = np.searchsorted(classes[order], range(1, len(self._names)))
        by_class = zip(
            self._names, np.split(hits[order], starts), self._true_counts.tolist(), strict=True
        )
        per_class = {name: _class_scores(own, count) for name, own, count in by_class if count}

        means = {}
        for kind, mean_name in ("AP", "mAP"), ("recall", "recall"):
            for threshold in THRESHOLDS:
                values = [row[f"{kind}@{threshold}"] for row in per_class.values()]
                means[f"{mean_name}@{threshold}"] = float(np.mean(values)) if values else 0.0
        return means | {"scenes": len(self._scenes), "per_class": per_class}


def _class_scores(hits: Mask, true_count: int) -> dict[str, float]:
    """From one class's hits (detections, thresholds), best first."""
    precision = hits.cumsum(axis=0) / np.arange(1, len(hits) + 1)[:, None]
    envelope = np.maximum.accumulate(precision[::-1], axis=0)[::-1]
    sums = {"AP": envelope.sum(axis=0, where=hits), "recall": hits.sum(axis=0)}
    return {
        f"{kind}@{threshold}": float(total / true_count)
        for kind, totals in sums.items()
        for threshold, total in zip(THRESHOLDS, totals, strict=True)
    }
