"""What a model makes of a labelled scene, set against the truth as `evaluate` does."""

from collections import Counter
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from fractaldb_gen.core.arrays import Array, Integers, Mask
from fractaldb_gen.dataset import Scene
from fractaldb_gen.detection.candidates import Candidates, kept_rows
from fractaldb_gen.detection.detector import Detections, Detector
from fractaldb_gen.detection.grid import GridDetector
from fractaldb_gen.detection.metrics import closest, matches
from fractaldb_gen.training.data import Data
from fractaldb_gen.training.labels import Labels
from fractaldb_gen.training.tasks.grid.classes import telling_names

if TYPE_CHECKING:
    from fractaldb_gen.training.tasks.segment import Segmenter

ANY = "any"  # the one class, when classes are set aside

Pairs = Counter[tuple[str | None, str | None]]
"""How often a true class was given a predicted one. None is no box."""


class Matching(NamedTuple):
    """A class that only one side has is not scored."""

    is_scored: Mask  # for each predicted box
    truth_is_scored: Mask
    hits: Integers  # (predicted, thresholds): the true box that each has found, or -1
    nearest: Integers  # for each predicted box, the true one of any class that it overlaps most
    overlaps: Array  # and their IoU


class BoxAnswer(NamedTuple):
    found: Detections
    matching: Matching | None = None  # if the scene has labels


class PointAnswer(NamedTuple):
    classes: Integers  # (points,): rows in the model's `class_names`
    is_wrong: Mask | None = None  # if the scene has labels


class Outcome(NamedTuple):
    answer: BoxAnswer | PointAnswer
    pairs: Pairs
    badness: float  # missed and false boxes, or the share of points that are wrong


class NoComparison:
    """For scenes that have no labels for the model."""

    any_class = False

    def __init__(self, model: "Detector | Segmenter", class_names: list[str]) -> None:
        self._model = model
        self.class_names = class_names

    def __call__(self, scene: Scene) -> Outcome:
        if isinstance(self._model, Detector):
            return Outcome(BoxAnswer(_detections(self._model, scene)), Counter(), 0)
        return Outcome(PointAnswer(self._model.segment(scene.points)), Counter(), 0)


class BoxComparison:
    """Boxes count from the score `least`, and at the lower of the metric's IoUs."""

    def __init__(self, model: Detector, data: Data, split: str, least: float, any_class: bool):
        self._model = model
        self._least = least
        self.class_names = data.source(split).class_names
        if isinstance(model, GridDetector):
            self.class_names = telling_names(data, self.class_names)
        shared = _shared(self.class_names, data, model)
        self.any_class = any_class or not (shared >= 0).any()
        ours = np.arange(len(model.class_names))
        self._names = [ANY] if self.any_class else model.class_names
        # Rows in `_names`, or -1, for each label of the data's and of the model's.
        self._of_truth = np.zeros_like(shared) if self.any_class else shared
        self._of_found = 0 * ours if self.any_class else np.where(np.isin(ours, shared), ours, -1)

    def __call__(self, scene: Scene) -> Outcome:
        found = _detections(self._model, scene)
        if self.any_class:
            found = _one_for_each_object(found)
        truth = scene.boxes.astype(np.float64)
        labels, true_labels = self._of_found[found.labels], self._of_truth[scene.labels]
        is_scored, truth_is_scored = labels >= 0, true_labels >= 0
        hits = matches(found.boxes, labels, truth, true_labels)
        hits[~is_scored] = -1
        nearest = closest(found.boxes, 0 * labels, truth, 0 * true_labels)
        answer = BoxAnswer(found, Matching(is_scored, truth_is_scored, hits, *nearest))

        counts = is_scored & (found.scores >= self._least)
        is_found = np.isin(np.arange(len(truth)), hits[counts, 0])
        false = np.flatnonzero(counts & (hits[:, 0] < 0))
        missed = np.flatnonzero(truth_is_scored & ~is_found)
        pairs = self._mistakes(
            found.boxes[false], labels[false], truth[missed], true_labels[missed]
        )
        pairs.update((self._names[label], self._names[label]) for label in true_labels[is_found])
        return Outcome(answer, pairs, len(false) + len(missed))

    def _mistakes(self, false: Array, labels: Array, missed: Array, true_labels: Array) -> Pairs:
        """A false box that would have found a missed one but for its class is one confusion."""
        names, true_names = ([self._names[label] for label in own] for own in (labels, true_labels))
        rows = matches(false, 0 * labels, missed, 0 * true_labels)[:, 0].tolist()
        pairs: Pairs = Counter((own, None) for row, own in enumerate(true_names) if row not in rows)
        for row, name in zip(rows, names, strict=True):
            if row < 0:
                pairs[None, name] += 1
            elif true_names[row] == name:  # it lies still closer to one that was found before
                pairs.update([(None, name), (name, None)])
            else:
                pairs[true_names[row], name] += 1
        return pairs


class PointComparison:
    """All points that have a class count, be it the model's or not."""

    any_class = False

    def __init__(self, model: "Segmenter", data: Data, split: str) -> None:
        self._model = model
        source = data.source(split)
        self.class_names = source.class_names
        names = list(source.segment_names)
        self._of_truth = _shared(names, data, model)
        self._true_names = [
            model.class_names[label] if label >= 0 else name
            for name, label in zip(names, self._of_truth, strict=True)
        ]

    def __call__(self, scene: Scene) -> Outcome:
        classes, truth = self._model.segment(scene.points), scene.point_classes
        has_class = truth >= 0
        is_wrong = has_class & (np.append(self._of_truth, -1)[truth] != classes)
        names = self._model.class_names
        both = truth[has_class].astype(np.int64) * len(names) + classes[has_class]
        pairs: Pairs = Counter()
        for code, count in zip(*np.unique(both, return_counts=True), strict=True):
            true_label, label = divmod(code, len(names))
            pairs[self._true_names[true_label], names[label]] += int(count)
        return Outcome(PointAnswer(classes, is_wrong), pairs, is_wrong.sum() / max(1, len(both)))


def comparison(
    model: "Detector | Segmenter", data: Data, split: str, least: float, any_class: bool
) -> BoxComparison | PointComparison | NoComparison:
    source = data.source(split)
    if isinstance(model, Detector):
        if any(len(scene.boxes) for scene in source.scenes):
            return BoxComparison(model, data, split, least, any_class)
    elif (_shared(list(source.segment_names), data, model) >= 0).any():
        return PointComparison(model, data, split)
    return NoComparison(model, source.class_names)


def _detections(model: Detector, scene: Scene) -> Detections:
    return model.detect(scene.points, check=False)  # a dataset is upright, and in metres


def _shared(names: list[str], data: Data, model: "Detector | Segmenter") -> Integers:
    """For each of the data's classes, the model's label for it, or -1."""
    shared = data.labels(names).shared_with(_labels_of(model))
    return np.array([shared.get(label, -1) for label in range(len(names))], np.int64)


def _labels_of(model: Any) -> Labels:
    """A network has its own. An exported file has their names and origins."""
    return getattr(model, "labels", None) or Labels(model.class_names, model.origins)


def _one_for_each_object(found: Detections) -> Detections:
    """Suppress as if all were of one class."""
    kept = kept_rows(Candidates(found.boxes, found.scores, np.ones((len(found.boxes), 1))))
    return Detections.of(*(values[kept] for values in (*found, found.rotations)))
