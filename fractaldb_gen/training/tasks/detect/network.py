"""VoteNet as a task."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from fractaldb_gen.core.arrays import Array, Integers
from fractaldb_gen.settings.training import Training
from fractaldb_gen.training.batches import Batch, Samples
from fractaldb_gen.training.data import Split
from fractaldb_gen.training.labels import Labels
from fractaldb_gen.training.layers.points import farthest_points, pick
from fractaldb_gen.training.tasks.base import Network, Scores, Weights
from fractaldb_gen.training.tasks.detect import head, metrics
from fractaldb_gen.training.tasks.detect.layers import Proposals, Proposing, Voting
from fractaldb_gen.training.tasks.detect.loss import detection_loss
from fractaldb_gen.training.tasks.detect.metrics import Candidates
from fractaldb_gen.training.tasks.detect.samples import PAPER_POINTS, DetectionSamples

_LAST_WEIGHT, _LAST_BIAS = "pnet.conv3.weight", "pnet.conv3.bias"


class Detections(NamedTuple):
    """The objects found in one cloud, best first."""

    boxes: Array  # (count, 7) in float64: cx cy cz dx dy dz yaw
    labels: Integers  # (count,): rows in the network's `class_names`
    scores: Array  # (count,): the chance of an object, times the chance of that class


class VoteNet(Network):
    """A detector of oriented boxes (Qi et al., ICCV 2019), with the original's state dict."""

    main_score = "mAP@0.25"
    default_points = PAPER_POINTS

    def __init__(self, settings: Training, labels: Labels) -> None:
        super().__init__(settings, labels)
        self.vgen = Voting(self.backbone_net.channels)
        self.pnet = Proposing(self.backbone_net.channels, sum(head.part_sizes(labels)))
        self.templates = nn.Buffer(torch.tensor(labels.templates), persistent=False)

    @classmethod
    def samples(cls, split: Split, settings: Training, *, training: bool) -> Samples:
        return DetectionSamples(split, settings, training=training)

    def forward(self, batch: Batch) -> Proposals:
        seeds = self.backbone_net(batch["cloud"])
        votes, features = self.vgen(seeds)
        if self.training and self.settings.proposals_from == "votes":
            clusters = pick(votes, farthest_points(votes, self.settings.proposals))
        else:  # the seeds are in farthest-point order already
            clusters = votes[:, : self.settings.proposals]
        parts = head.split(self.pnet(votes, features, clusters), self.labels, -1)
        return Proposals(seeds.xyz, votes, clusters, parts)

    def loss(self, outputs: Proposals, batch: Batch) -> dict[str, Tensor]:
        return detection_loss(outputs, batch, self.templates, self.settings)

    def score(self, feed: Iterable[Batch], labels: Labels, *, any_class: bool) -> Scores:
        if any_class:
            scorer = metrics.Scorer(["any"])
            our_labels = np.zeros(len(labels.class_names), np.int64)
        else:
            scorer = metrics.Scorer(self.class_names)
            our_labels = self.shared_classes(labels, "--any-class scores boxes of any class.")
        for batch in feed:
            boxes = batch["boxes"].cpu().numpy()
            classes = our_labels[batch["sem_cls_label"].cpu().numpy()]
            scored = (batch["box_label_mask"].cpu().numpy() > 0) & (classes >= 0)
            for i, found in enumerate(self._candidates(batch)):
                if any_class:
                    found = found._replace(chances=np.ones((len(found.boxes), 1)))
                scorer.add(found, boxes[i, scored[i]], classes[i, scored[i]])
        return scorer.result()

    def detect(self, points: ArrayLike) -> Detections:
        """The objects in a cloud (N, 3) or wider, in metres with z up, in the cloud's own frame."""
        batch, _, origin = self.one_cloud(points)
        with self.evaluating():
            found = metrics.suppress(next(self._candidates(batch)))
        scores = found.objectness * found.chances.max(axis=1)
        order = np.argsort(-scores, kind="stable")
        boxes = found.boxes[order]
        boxes[:, :3] += origin
        return Detections(boxes, found.chances.argmax(axis=1)[order], scores[order])

    def _candidates(self, batch: Batch) -> Iterator[Candidates]:
        """For each cloud, the proposals whose boxes hold enough of its points."""
        out: Proposals = self(batch)
        boxes = head.decode_boxes(out.centres, out.parts, self.labels).astype(np.float64)
        objectness = out.parts.objectness.softmax(-1)[..., 1].cpu().numpy()
        chances = out.parts.class_scores.softmax(-1).cpu().numpy()
        for i, cloud in enumerate(batch["cloud"]["points"].cpu().numpy()):
            found = Candidates(boxes[i], objectness[i], chances[i])
            yield found.take(metrics.hold_points(found.boxes, cloud))

    def adapt(self, weights: Weights, labels: Labels | None) -> tuple[Weights, str]:
        if _LAST_WEIGHT not in weights:
            return weights, ""

        def last_layer(state: Weights) -> Tensor:
            return torch.column_stack([state[_LAST_WEIGHT].flatten(1), state[_LAST_BIAS]])

        rows = last_layer(self.state_dict())
        report = head.keep_rows(rows, self.labels, last_layer(weights), labels)
        return weights | {_LAST_WEIGHT: rows[:, :-1, None], _LAST_BIAS: rows[:, -1]}, report
