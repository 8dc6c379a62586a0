"""PointNet++ (Qi et al., NeurIPS 2017), as VoteNet has it: four levels down and two back up."""

from typing import NamedTuple

import numpy as np
from torch import Tensor

from fractaldb_gen.core.arrays import Arrays, Floats
from fractaldb_gen.settings.training import Training
from fractaldb_gen.training.backbones.base import Backbone, Seeds
from fractaldb_gen.training.layers import neighbours
from fractaldb_gen.training.layers.pointnet import FeaturePropagation, SetAbstraction
from fractaldb_gen.training.layers.points import pick

_RADII = (0.2, 0.4, 0.8, 1.2)  # metres
_FEWER_NEIGHBOURS = (1, 2, 4, 4)  # times fewer than in the first level
_MIN_NEIGHBOURS = 8


class Level(NamedTuple):
    """One step down: so many centres, each with so many neighbours within a radius in metres."""

    centres: int
    radius: float
    neighbours: int


def levels(settings: Training) -> list[Level]:
    """The original's are 2048, 1024, 512 and 256 centres, with 64, 32, 16 and 16 neighbours."""
    return [
        Level(
            centres=settings.centres // 2**depth,
            radius=radius,
            neighbours=max(_MIN_NEIGHBOURS, settings.neighbours // _FEWER_NEIGHBOURS[depth]),
        )
        for depth, radius in enumerate(_RADII)
    ]


class PointNet2(Backbone):
    """Its seeds are the second level's centres.

    Sampling a cloud that is in farthest-point order gives its first rows, so each level's centres
    are a prefix of the first level's.
    """

    def __init__(self, settings: Training) -> None:
        super().__init__(settings)
        narrow, middle, wide = (settings.width * channels for channels in (64, 128, 256))
        inputs = 1 if settings.height else 0
        self.sa1 = SetAbstraction(inputs, [narrow, narrow, middle], _RADII[0])
        self.sa2 = SetAbstraction(middle, [middle, middle, wide], _RADII[1])
        self.sa3 = SetAbstraction(wide, [middle, middle, wide], _RADII[2])
        self.sa4 = SetAbstraction(wide, [middle, middle, wide], _RADII[3])
        self.fp1 = FeaturePropagation([2 * wide, wide, wide])
        self.fp2 = FeaturePropagation([2 * wide, wide, wide])
        self.channels = wide
        for level in (self.sa2, self.sa3, self.sa4):
            level.stress_offsets(settings.offset_gain)

    @staticmethod
    def prepare(cloud: Floats, settings: Training) -> Arrays:
        """The `points`, with rows of them for `centres` and `seeds`.

        `groups1` to `groups4` are rows of each level's input. For each centre of its level,
        `nearest2` or `nearest3` has three rows of the next level.
        """
        layers = levels(settings)
        buckets = neighbours.sort_into_buckets(cloud)
        chosen = neighbours.farthest_points(cloud, buckets, layers[0].centres)
        indices = {"centres": chosen, "seeds": chosen[: layers[1].centres]}

        ordered = cloud.take(chosen, axis=0)
        centres = {n: ordered[: level.centres] for n, level in enumerate(layers, 1)}
        for n, level in enumerate(layers, 1):
            if n > 1:
                buckets = neighbours.sort_into_buckets(centres[n - 1])
            groups = neighbours.ball_query(buckets, centres[n], level.radius, level.neighbours)
            indices[f"groups{n}"] = groups
        for n in (2, 3):
            indices[f"nearest{n}"] = neighbours.three_nearest(centres[n], centres[n + 1])

        # Half the bytes to pass from a loader's worker to the GPU.
        index_type = np.uint16 if len(cloud) <= 2**16 else np.int32
        return {"points": cloud} | {name: rows.astype(index_type) for name, rows in indices.items()}

    def forward(self, clouds: dict[str, Tensor]) -> Seeds:
        xyz = [clouds["points"][..., :3]]  # of the input, then of each level
        features = [clouds["points"][..., 3:]]
        centres = pick(xyz[0], clouds["centres"])
        for n, layer in enumerate([self.sa1, self.sa2, self.sa3, self.sa4], 1):
            groups = clouds[f"groups{n}"]
            xyz.append(centres[:, : groups.shape[1]])
            features.append(layer(xyz[n - 1], features[n - 1], xyz[n], groups))
        third = self.fp1(xyz[3], features[3], features[4], clouds["nearest3"])
        second = self.fp2(xyz[2], features[2], third, clouds["nearest2"])
        return Seeds(xyz[2], second)
