"""Pre-train a backbone alone, by naming the category of single instances (the paper's Table 2)."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.loaders import ShapeDataset
from fractaldb_gen.loaders.base import Loader
from fractaldb_gen.loaders.shapes import SHAPE_POINTS
from fractaldb_gen.settings.training import Training
from fractaldb_gen.training.backbones import BACKBONES
from fractaldb_gen.training.batches import Batch, Sample, Samples
from fractaldb_gen.training.data import Split
from fractaldb_gen.training.labels import Labels
from fractaldb_gen.training.tasks.base import Network, Scores, Weights


class ShapeSamples(Loader[Sample]):
    """Instances at the size, and with the height feature, that they have in scenes."""

    def __init__(self, split: Split, settings: Training, *, augment: bool) -> None:
        count = settings.num_points or SHAPE_POINTS
        self.shapes = ShapeDataset(split.data.db, split.name, count, augment=augment)
        self.rows = split.rows_among(len(self.shapes))
        self.labels = split.data.labels(self.shapes.class_names)
        self.settings = settings
        self.backbone = BACKBONES[settings.backbone]
        super().__init__(self.rows, random=augment)

    def sample(self, index: int, key: int) -> Sample:
        points, label = self.shapes.sample(self.rows[index], key)
        cloud = points / np.float32(2)
        if self.settings.height:
            cloud = np.column_stack([cloud, cloud[:, 2] - cloud[:, 2].min()])
        return {"cloud": self.backbone.prepare(cloud, self.settings), "label": np.int64(label)}


class Classifier(Network):
    """One linear layer over the maximum and the mean of the seeds' features."""

    main_score = "accuracy"
    default_points = SHAPE_POINTS

    def __init__(self, settings: Training, labels: Labels) -> None:
        super().__init__(settings, labels)
        self.classifier = nn.Linear(2 * self.backbone_net.channels, len(labels.class_names))

    @classmethod
    def samples(cls, split: Split, settings: Training, *, training: bool) -> Samples:
        if settings.endless or settings.scene_share < 1 or settings.boxes_per_scene:
            raise UsageError("Shapes take no --endless, --scene-share or --boxes-per-scene.")
        return ShapeSamples(split, settings, augment=training and settings.augment)

    def forward(self, batch: Batch) -> Tensor:
        features = self.backbone_net(batch["cloud"]).features
        scores: Tensor = self.classifier(torch.cat([features.amax(1), features.mean(1)], -1))
        return scores.float()

    def loss(self, outputs: Tensor, batch: Batch) -> dict[str, Tensor]:
        right = outputs.argmax(-1) == batch["label"]
        return {
            "loss": functional.cross_entropy(outputs, batch["label"]),
            "accuracy": right.float().mean(),
        }

    def score(self, feed: Iterable[Batch], labels: Labels, *, any_class: bool) -> Scores:
        if any_class:
            raise UsageError("--any-class scores boxes, and this run classifies shapes.")
        our_labels = self.shared_classes(labels)
        right: list[bool] = []
        for batch in feed:
            truth = our_labels[batch["label"].cpu().numpy()]
            guesses = self(batch).argmax(-1).cpu().numpy()
            right.extend((guesses == truth)[truth >= 0])
        return {"accuracy": float(np.mean(right or 0)), "shapes": len(right)}

    def adapt(self, weights: Weights, labels: Labels | None) -> tuple[Weights, str]:
        if "classifier.weight" not in weights:
            return weights, ""
        shared = self.labels.shared_with(labels) if labels else {}
        rewritten = {}
        for name, fresh in self.classifier.state_dict(prefix="classifier.").items():
            rewritten[name] = fresh.clone()
            rewritten[name][list(shared)] = weights[name][list(shared.values())]
        return weights | rewritten, f"Kept {len(shared)} of {len(self.class_names)} classes."
