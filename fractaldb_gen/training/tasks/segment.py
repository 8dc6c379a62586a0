"""Semantic segmentation: a class for each point."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree
from torch import Tensor
from torch.nn import functional

from fractaldb_gen.core.arrays import Array, Floats, Integers
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.loaders.augment import IDENTITY, going_round, transform
from fractaldb_gen.loaders.base import SceneLoader
from fractaldb_gen.settings.training import Training
from fractaldb_gen.training.backbones import BACKBONES
from fractaldb_gen.training.backbones.base import Cloud
from fractaldb_gen.training.batches import Batch, Sample, Samples
from fractaldb_gen.training.data import NoLabelsError, Split
from fractaldb_gen.training.labels import Labels
from fractaldb_gen.training.tasks.base import (
    BACKBONE,
    PointNetwork,
    Scores,
    Weights,
    fair_cloud,
    with_height,
)
from fractaldb_gen.training.tasks.limits import limited

_POINTS = 40_000


class SegmentSamples(SceneLoader):
    """To be scored, a sample has all its scene's classes, and each one's nearest point."""

    def __init__(self, split: Split, settings: Training, *, training: bool) -> None:
        source = split.source()
        if not source.segment_names:
            raise NoLabelsError(
                f"The points of {split.data.place} have no classes. Import scans that have them, "
                "or build the preset depth, scan or lidar."
            )
        self.settings = settings
        self.training = training
        self.augment = training and settings.augment
        self.labels = split.data.labels(source.segment_names, are_of_points=True)
        source = limited(source, settings) if training else source
        endless = training and settings.endless
        super().__init__(source, settings.num_points, random=self.augment, endless=endless)

    def sample(self, index: int, key: int) -> Sample:
        scene = self.scene(index, key)
        assert scene.segments is not None
        if not self.training:
            cloud, rows, _ = fair_cloud(scene.points, self.settings, _POINTS)  # as `segment` does
            padding = (0, self.full_size(scene) - len(scene.points))
            return {
                "cloud": self._prepared(cloud),
                "segments": np.pad(scene.segments, padding, constant_values=-1),
                "nearest": np.pad(_nearest(scene.points[rows], scene.points), padding),
            }

        count = self.num_points or min(_POINTS, self.full_size(scene))
        start, matrix = self.variation(scene, key) if self.augment else (0, IDENTITY)
        xyz = np.empty((count, 3), np.float32)
        transform(scene.points, start, matrix, xyz)
        return {
            "cloud": self._prepared(with_height(xyz, self.settings)),
            "segments": going_round(scene.segments, start, count).astype(np.int64),
        }

    def _prepared(self, cloud: Floats) -> Cloud:
        return BACKBONES[self.settings.backbone].prepare_points(cloud, self.settings)


def _nearest(sampled: Array, points: Array) -> Array:
    """For each of the points, the row of the nearest sampled one."""
    _distances, rows = KDTree(sampled).query(points)
    return np.asarray(rows, np.int32)


class Segmenter(PointNetwork):
    """It scores each class for each point of a sample. Other points take their nearest one's."""

    main_score = "mIoU"
    default_points = _POINTS

    def __init__(self, settings: Training, labels: Labels) -> None:
        super().__init__(settings, labels, outputs=len(labels.class_names))
        if not settings.num_points:  # and so clouds may differ in size
            self.scored_at_once = 1

    @classmethod
    def samples(cls, split: Split, settings: Training, *, training: bool) -> Samples:
        return SegmentSamples(split, settings, training=training)

    def forward(self, batch: Batch) -> Tensor:
        return self.backbone_net.describe_points(batch["cloud"]).float()

    def loss(self, outputs: Tensor, batch: Batch) -> dict[str, Tensor]:
        truth = batch["segments"].flatten()
        scores = outputs.flatten(0, 1)
        labelled = (truth >= 0).sum().clamp(min=1)
        errors = functional.cross_entropy(scores, truth, ignore_index=-1, reduction="sum")
        right = (scores.argmax(-1) == truth).sum()
        return {"loss": errors / labelled, "accuracy": right / labelled}

    def score(self, feed: Iterable[Batch], labels: Labels, *, any_class: bool) -> Scores:
        """Of what `segment` answers, on all points that have a class, be it ours or not."""
        if any_class:
            raise UsageError("--any-class scores boxes, and this run classifies points.")
        our_labels = self.shared_classes(labels)
        classes = len(self.class_names)
        right, true, guessed = np.zeros((3, classes), np.int64)
        scenes = 0
        for batch in feed:
            answers = self(batch).argmax(-1).gather(1, batch["nearest"].long()).cpu().numpy()
            segments = batch["segments"].cpu().numpy()
            scenes += len(segments)
            has_class = segments >= 0
            guesses = answers[has_class]
            truth = our_labels[segments[has_class]]  # -1 for a class that the network lacks
            right += np.bincount(truth[truth == guesses], minlength=classes)
            true += np.bincount(truth[truth >= 0], minlength=classes)
            guessed += np.bincount(guesses, minlength=classes)

        present = true.nonzero()[0]
        ious = right[present] / (true + guessed - right)[present]
        names = [self.class_names[label] for label in present]
        return {
            "mIoU": float(ious.sum() / max(1, len(ious))),
            "accuracy": float(right.sum() / max(1, guessed.sum())),
            "scenes": scenes,
            "per_class": {
                name: {"IoU": iou} for name, iou in zip(names, ious.tolist(), strict=True)
            },
        }

    def segment(self, points: ArrayLike) -> Integers:
        """Each point's row in `class_names`, or -1 if it is not finite. The cloud is in metres."""
        batch, rows, _ = self.one_cloud(points)
        with self.evaluating():
            guesses = self(batch)[0].argmax(-1).cpu().numpy()
        xyz = np.asarray(points)[:, :3]
        is_finite = np.isfinite(xyz).all(axis=1)
        segments = np.full(len(xyz), -1)
        segments[is_finite] = guesses[_nearest(xyz[rows], xyz[is_finite])]
        return segments

    def adapt(self, weights: Weights, labels: Labels | None) -> tuple[Weights, str]:
        """The last layer keeps only the classes that it shares by name with another segmenter's."""
        fresh = {name: tensor.clone() for name, tensor in self.state_dict().items()}
        ours = self.backbone_net.last_point_layer(fresh, BACKBONE)
        shared = self.labels.shared_with(labels) if labels and labels.are_of_points else {}
        if shared:
            old = self.backbone_net.last_point_layer(weights, BACKBONE)
            for name, rows in ours.items():
                rows[list(shared)] = old[name][list(shared.values())]
        report = f"The last layer keeps {len(shared)} of {len(self.class_names)} classes."
        return weights | {name: fresh[name] for name in ours}, report
