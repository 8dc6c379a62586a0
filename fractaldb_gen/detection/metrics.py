"""From candidates to average precision, by VoteNet's test protocol."""

from typing import Any

import numpy as np

from fractaldb_gen.core.arrays import Array, Mask
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.detection.candidates import Candidates
from fractaldb_gen.detection.overlap import iou

THRESHOLDS = (0.25, 0.5)
_CLASSES_A_BOX = 20
"""A box is scored for its likeliest classes: all of ScanNet's 18, but not all of 1,000."""


@kernel
def _hits(boxes: Array, labels: Array, truth: Array, true_labels: Array) -> Mask:
    """For detections in falling order of score: whether each is a true box's first hit."""
    hits = np.zeros((len(boxes), len(THRESHOLDS)), np.bool_)
    taken = np.zeros((len(truth), len(THRESHOLDS)), np.bool_)
    for i in range(len(boxes)):
        best, best_overlap = 0, 0.0
        for j in range(len(truth)):
            overlap = iou(boxes[i], truth[j]) if labels[i] == true_labels[j] else 0.0
            if overlap > best_overlap:
                best = j
                best_overlap = overlap
        for t, threshold in enumerate(THRESHOLDS):
            if best_overlap > threshold and not taken[best, t]:
                hits[i, t] = taken[best, t] = True
    return hits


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
        hits = _hits(boxes, classes, truth.astype(np.float64), labels.astype(np.int64))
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
