"""The detector and the classifier. Their inputs are batches of `data.py`."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from fractaldb_gen.settings.training import Training
from fractaldb_gen.training.geometry import RADII
from fractaldb_gen.training.layers import (
    Dense,
    FeaturePropagation,
    Norm,
    SetAbstraction,
    pick,
    sample_and_group,
)

Batch = dict[str, Tensor]

_CLUSTER_RADIUS, _CLUSTER_VOTES = 0.3, 16


class Head(NamedTuple):
    """What decides the shape of the last layer."""

    classes: int
    heading_bins: int
    templates: int


class Proposals(NamedTuple):
    """Each is (B, proposals, ...), but for the seeds and votes."""

    seeds: Tensor
    votes: Tensor
    clusters: Tensor  # the aggregated votes
    objectness: Tensor
    centres: Tensor
    heading_scores: Tensor
    heading_residuals: Tensor  # in half bins
    size_scores: Tensor
    size_residuals: Tensor  # (B, proposals, templates, 3), in units of the template
    class_scores: Tensor


class Backbone(nn.Module):
    def __init__(self, settings: Training) -> None:
        super().__init__()
        a, b, c = (settings.width * channels for channels in (64, 128, 256))
        self.sa1 = SetAbstraction(int(settings.height), [a, a, b], RADII[0])
        self.sa2 = SetAbstraction(b, [b, b, c], RADII[1])
        self.sa3 = SetAbstraction(c, [b, b, c], RADII[2])
        self.sa4 = SetAbstraction(c, [b, b, c], RADII[3])
        self.fp1 = FeaturePropagation([2 * c, c, c])
        self.fp2 = FeaturePropagation([2 * c, c, c])
        self.channels = c

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The seeds, which are the second level's centres, and their features."""
        cloud = batch["point_clouds"]
        xyz, features = [cloud[..., :3]], [cloud[..., 3:]]
        centres = pick(xyz[0], batch["centres"])
        for depth, layer in enumerate([self.sa1, self.sa2, self.sa3, self.sa4]):
            groups = batch[f"groups{depth}"]
            xyz.append(centres[:, : groups.shape[1]])
            features.append(layer(xyz[-2], features[-1], xyz[-1], groups))
        middle = self.fp1(xyz[3], features[3], features[4], batch["nearest2"])
        return xyz[2], self.fp2(xyz[2], features[2], middle, batch["nearest1"])


class _ThreeLayers(nn.Module):
    def add_layers(self, width: int, outputs: int) -> None:
        self.conv1, self.conv2 = (
            Dense(width, width, 1, bias=True),
            Dense(width, width, 1, bias=True),
        )
        self.conv3 = Dense(width, outputs, 1, bias=True)
        self.bn1, self.bn2 = Norm(width), Norm(width)

    def predict(self, x: Tensor) -> Tensor:
        x = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu())).relu()
        return self.conv3(x).float()  # type: ignore[no-any-return]


class Voting(_ThreeLayers):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.add_layers(channels, 3 + channels)

    def forward(self, seeds: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:
        out = self.predict(features)
        return seeds + out[..., :3], functional.normalize(features + out[..., 3:], dim=-1)


class Proposing(_ThreeLayers):
    def __init__(self, channels: int, head: Head) -> None:
        super().__init__()
        self.vote_aggregation = SetAbstraction(channels, [128, 128, 128], _CLUSTER_RADIUS)
        bins, sizes = head.heading_bins, head.templates
        self.parts = [2, 3, bins, bins, sizes, 3 * sizes, head.classes]
        self.add_layers(128, sum(self.parts))

    def forward(
        self, seeds: Tensor, votes: Tensor, features: Tensor, rows: Tensor, groups: Tensor
    ) -> Proposals:
        clusters = pick(votes, rows)
        out = self.predict(self.vote_aggregation(votes, features, clusters, groups))
        objectness, offsets, *angle_and_size, residuals, classes = out.split(self.parts, -1)
        sizes = residuals.unflatten(-1, (-1, 3))
        return Proposals(
            seeds,
            votes,
            clusters,
            objectness,
            clusters + offsets,
            *angle_and_size,
            sizes,
            classes,  # type: ignore[call-arg]
        )


class VoteNet(nn.Module):
    def __init__(self, settings: Training, head: Head) -> None:
        super().__init__()
        self.backbone_net = Backbone(settings)
        self.vgen = Voting(self.backbone_net.channels)
        self.pnet = Proposing(self.backbone_net.channels, head)
        self.proposals = settings.proposals

    def forward(self, batch: Batch) -> Proposals:
        seeds, features = self.backbone_net(batch)
        votes, features = self.vgen(seeds, features)
        rows, groups = sample_and_group(votes, self.proposals, _CLUSTER_RADIUS, _CLUSTER_VOTES)
        return self.pnet(seeds, votes, features, rows, groups)  # type: ignore[no-any-return]


class Classifier(nn.Module):
    def __init__(self, settings: Training, head: Head) -> None:
        super().__init__()
        self.backbone_net = Backbone(settings)
        self.classifier = nn.Linear(2 * self.backbone_net.channels, head.classes)

    def forward(self, batch: Batch) -> Tensor:
        _, features = self.backbone_net(batch)
        return self.classifier(torch.cat([features.amax(1), features.mean(1)], -1)).float()  # type: ignore[no-any-return]


def make_network(settings: Training, head: Head) -> nn.Module:
    return VoteNet(settings, head) if settings.task == "detect" else Classifier(settings, head)
