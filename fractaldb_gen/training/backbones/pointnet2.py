"""PointNet++ (Qi et al., NeurIPS 2017), as VoteNet has it: four levels down and two back up."""

from typing import NamedTuple

import numpy as np
from torch import Tensor

from fractaldb_gen.core.arrays import Floats
from fractaldb_gen.settings.training import Training
from fractaldb_gen.training.backbones.base import Backbone, Cloud, Seeds
from fractaldb_gen.training.layers import neighbours
from fractaldb_gen.training.layers.dense import Dense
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
        self._inputs = inputs
        for level in (self.sa2, self.sa3, self.sa4):
            level.stress_offsets(settings.offset_gain)

    @staticmethod
    def prepare(cloud: Floats, settings: Training) -> Cloud:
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

    @staticmethod
    def prepare_points(cloud: Floats, settings: Training) -> Cloud:
        """Also `nearest1` for the first level's centres, and `nearest0` for the points."""
        prepared = PointNet2.prepare(cloud, settings)
        centres = cloud[prepared["centres"]]
        prepared["nearest0"] = neighbours.three_nearest(cloud, centres)
        prepared["nearest1"] = neighbours.three_nearest(centres, centres[: len(prepared["seeds"])])
        return prepared

    def forward(self, clouds: Cloud) -> Seeds:
        return self._down_and_up(clouds, [self.fp1, self.fp2])

    def add_point_layers(self, outputs: int) -> None:
        """Two more levels up, as in PointNet++'s segmentation network."""
        wide, middle = self.channels, self.channels // 2
        self.fp3 = FeaturePropagation([wide + middle, wide, middle])
        self.fp4 = FeaturePropagation([middle + self._inputs, middle, middle])
        self.final = Dense(middle, outputs, 1, bias=True)
        self.final.is_output = True

    def describe_points(self, clouds: Cloud) -> Tensor:
        described = self._down_and_up(clouds, [self.fp1, self.fp2, self.fp3, self.fp4])
        outputs: Tensor = self.final(described.features)
        return outputs

    def last_point_layer(self, state: dict[str, Tensor], prefix: str) -> dict[str, Tensor]:
        return {name: state[name] for name in (f"{prefix}final.weight", f"{prefix}final.bias")}

    def _down_and_up(self, clouds: Cloud, layers_up: list[FeaturePropagation]) -> Seeds:
        xyz = [clouds["points"][..., :3]]  # of the input, then of each level
        features = [clouds["points"][..., 3:]]
        centres = pick(xyz[0], clouds["centres"])
        for n, layer in enumerate([self.sa1, self.sa2, self.sa3, self.sa4], 1):
            groups = clouds[f"groups{n}"]
            xyz.append(centres[:, : groups.shape[1]])
            features.append(layer(xyz[n - 1], features[n - 1], xyz[n], groups))

        coarse = Seeds(xyz.pop(), features.pop())
        for layer_up in layers_up:
            nearest = clouds[f"nearest{len(xyz) - 1}"]
            coarse = Seeds(xyz[-1], layer_up(xyz.pop(), features.pop(), *coarse, nearest))
        return coarse
