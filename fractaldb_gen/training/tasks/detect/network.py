"""VoteNet as a task."""

from collections.abc import Iterator

import numpy as np
import torch
from msgspec import structs
from torch import Tensor, nn

from fractaldb_gen.core.arrays import Floats
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.detection.candidates import Candidates, hold_points, suppress
from fractaldb_gen.detection.tiles import Tiling
from fractaldb_gen.settings.training import Training
from fractaldb_gen.training.batches import Batch, Samples
from fractaldb_gen.training.data import Split
from fractaldb_gen.training.labels import Labels
from fractaldb_gen.training.layers.points import farthest_points, pick
from fractaldb_gen.training.tasks.base import Weights
from fractaldb_gen.training.tasks.boxes import BoxNetwork, sizes_of
from fractaldb_gen.training.tasks.detect import head
from fractaldb_gen.training.tasks.detect.layers import Proposals, Proposing, Voting
from fractaldb_gen.training.tasks.detect.loss import detection_loss
from fractaldb_gen.training.tasks.detect.samples import PAPER_POINTS, DetectionSamples

_SPARE = 1.5  # a tile's side, in scenes

# In metres.
_SUITED_SIZES = (0.3, 3)
_MARGIN = 1.5
_PAPER_TILE = 24.0  # for a checkpoint that gives none

_LAST_WEIGHT, _LAST_BIAS = "pnet.conv3.weight", "pnet.conv3.bias"


class VoteNet(BoxNetwork):
    """A detector of oriented boxes (Qi et al., ICCV 2019), with the original's state dict."""

    default_points = PAPER_POINTS

    def __init__(self, settings: Training, labels: Labels) -> None:
        super().__init__(settings, labels)
        self.vgen = Voting(self.backbone_net.channels)
        self.pnet = Proposing(self.backbone_net.channels, sum(head.part_sizes(labels)))
        self.templates = nn.Buffer(torch.tensor(labels.templates), persistent=False)

    @classmethod
    def fitted(cls, settings: Training, split: Split, start: Training | None) -> Training:
        sizes = sizes_of(split)
        least, most = _SUITED_SIZES
        if not least <= sizes.large <= most:
            raise UsageError(
                f"The objects of {split.data.place} are about {sizes.large:.2g} m long, and "
                f"VoteNet's radii suit {least} to {most} m. `fractaldb-gen train` suits any size."
            )
        return structs.replace(settings, crop=settings.crop or _SPARE * sizes.scene)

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

    @property
    def tiling(self) -> Tiling:
        side = self.settings.crop or _PAPER_TILE
        return Tiling(side, min(_MARGIN, side / 5))

    def look(self, points: Floats) -> Candidates:
        batch, _, origin = self.one_cloud(points)
        with self.evaluating():
            found = self.suppress(next(self.candidates_in(batch)))
        found.boxes[:, :3] += origin
        return found

    def candidates_in(self, batch: Batch) -> Iterator[Candidates]:
        out: Proposals = self(batch)
        boxes = head.decode_boxes(out.centres, out.parts, self.labels).astype(np.float64)
        objectness = out.parts.objectness.softmax(-1)[..., 1].cpu().numpy()
        chances = out.parts.class_scores.softmax(-1).cpu().numpy()
        for i, cloud in enumerate(batch["cloud"]["points"].cpu().numpy()):
            found = Candidates(boxes[i], objectness[i], chances[i])
            yield found.take(hold_points(found.boxes, cloud))

    def suppress(self, found: Candidates) -> Candidates:
        return suppress(found, as_votenet=True)

    def adapt(self, weights: Weights, labels: Labels | None) -> tuple[Weights, str]:
        if _LAST_WEIGHT not in weights:
            return weights, ""

        def last_layer(state: Weights) -> Tensor:
            return torch.column_stack([state[_LAST_WEIGHT].flatten(1), state[_LAST_BIAS]])

        rows = last_layer(self.state_dict())
        report = head.keep_rows(rows, self.labels, last_layer(weights), labels)
        return weights | {_LAST_WEIGHT: rows[:, :-1, None], _LAST_BIAS: rows[:, -1]}, report
