"""VoteNet after its backbone: seeds vote for centres, and clusters of votes propose boxes."""

from typing import NamedTuple

from torch import Tensor, nn
from torch.nn import functional

from fractaldb_gen.training.backbones.base import Seeds
from fractaldb_gen.training.layers.dense import Dense, NormReLU
from fractaldb_gen.training.layers.pointnet import SetAbstraction
from fractaldb_gen.training.layers.points import ball_query
from fractaldb_gen.training.tasks.detect.head import Parts

_CLUSTER_RADIUS = 0.3  # metres
_CLUSTER_VOTES = 16
_CLUSTER_CHANNELS = 128


class Proposals(NamedTuple):
    """The detector's outputs for a batch."""

    seeds: Tensor  # (B, seeds, 3)
    votes: Tensor  # (B, seeds, 3)
    clusters: Tensor  # (B, proposals, 3): the votes that others were gathered around
    parts: Parts  # each (B, proposals, ...)

    @property
    def centres(self) -> Tensor:
        return self.clusters + self.parts.offsets


class _ThreeLayers(nn.Module):
    """The original holds these layers directly in its modules, so they are inherited."""

    def add_layers(self, width: int, outputs: int) -> None:
        self.conv1 = Dense(width, width, 1, bias=True)
        self.conv2 = Dense(width, width, 1, bias=True)
        self.conv3 = Dense(width, outputs, 1, bias=True)
        self.conv3.is_output = True
        self.bn1 = NormReLU(width)
        self.bn2 = NormReLU(width)

    def apply_layers(self, x: Tensor) -> Tensor:
        x = self.bn1(self.conv1(x))
        x = self.bn2(self.conv2(x))
        out: Tensor = self.conv3(x)
        return out


class Voting(_ThreeLayers):
    """Moves each seed to where it takes its object's centre to be."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.add_layers(channels, 3 + channels)

    def forward(self, seeds: Seeds) -> tuple[Tensor, Tensor]:
        """Each seed's vote, and that vote's features, of length 1."""
        out = self.apply_layers(seeds.features).to(seeds.xyz.dtype)
        offsets, changes = out.split([3, seeds.features.shape[-1]], -1)
        return seeds.xyz + offsets, functional.normalize(seeds.features + changes, dim=-1)


class Proposing(_ThreeLayers):
    """Turns each cluster of votes into a box, its class and its objectness."""

    def __init__(self, channels: int, outputs: int) -> None:
        super().__init__()
        self.vote_aggregation = SetAbstraction(channels, [_CLUSTER_CHANNELS] * 3, _CLUSTER_RADIUS)
        self.add_layers(_CLUSTER_CHANNELS, outputs)

    def forward(self, votes: Tensor, features: Tensor, clusters: Tensor) -> Tensor:
        """The last layer's outputs for each cluster."""
        groups = ball_query(votes, clusters, _CLUSTER_RADIUS, _CLUSTER_VOTES)
        gathered = self.vote_aggregation(votes, features, clusters, groups)
        return self.apply_layers(gathered).to(votes.dtype)
