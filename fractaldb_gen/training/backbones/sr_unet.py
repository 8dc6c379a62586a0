"""The sparse residual U-Net of PointContrast and of the paper's Table 11.

A point p is in the voxel floor(p / voxel), and a voxel's first point stands for it. The inputs are
three ones, where CSC and PointContrast's segmentation feed colours, and the height. Without the
height the full network has 37,869,536 parameters. A detector's seeds are sampled by farthest points
among the voxels. It is never compiled, as each batch has other shapes.
"""

import numpy as np
import torch
from torch import Tensor

from fractaldb_gen.core.arrays import Floats
from fractaldb_gen.settings.training import Training
from fractaldb_gen.training.backbones.base import Backbone, Cloud, Seeds
from fractaldb_gen.training.layers import neighbours
from fractaldb_gen.training.layers.points import pick
from fractaldb_gen.training.layers.sparse import Pairs, Pointwise
from fractaldb_gen.training.layers.unet import FULL, NARROW, Maps, UNet
from fractaldb_gen.training.layers.voxels import LEVELS, Voxels, by_offset, voxelise

_COLOURS = 3  # inputs that are always 1, as in PointContrast's detector


class SrUnet(Backbone):
    """One point stands for each voxel. Its seeds are a farthest-point sample of those."""

    channels = 256
    compiles = False  # each batch has other shapes

    def __init__(self, settings: Training) -> None:
        super().__init__(settings)
        shape = (NARROW if settings.unet == "narrow" else FULL).widened(settings.width)
        self.net = UNet(_COLOURS + 1 if settings.height else _COLOURS, self.channels, shape)

    @staticmethod
    def prepare(cloud: Floats, settings: Training) -> Cloud:
        prepared = SrUnet.prepare_points(cloud, settings)
        kept = prepared["voxels"].kept
        points = cloud.take(kept, axis=0)
        buckets = neighbours.sort_into_buckets(points)
        chosen = neighbours.farthest_points(points, buckets, settings.centres // 2)
        return prepared | {"seeds": kept[chosen]}

    @staticmethod
    def prepare_points(cloud: Floats, settings: Training) -> Cloud:
        return {"points": cloud, "voxels": voxelise(cloud, settings.voxel)}

    @staticmethod
    def collate(clouds: list[Cloud]) -> Cloud:
        """The voxels of all clouds are numbered in one run."""
        voxels: list[Voxels] = [cloud.pop("voxels") for cloud in clouds]
        batch = Backbone.collate(clouds)
        sizes = [[len(one.within[n].starts) - 1 for one in voxels] for n in range(LEVELS)]
        first_voxels = np.cumsum([0, *sizes[0][:-1]], dtype=np.int32)
        batch["of_points"] = np.stack([one.of_points for one in voxels]) + first_voxels[:, None]
        own_features = zip(batch["points"][..., 3:], voxels, strict=True)
        batch["features"] = np.concatenate([values[one.kept] for values, one in own_features])
        for n in range(LEVELS):
            batch[f"within{n}"] = by_offset([one.within[n] for one in voxels], sizes[n], 27)
        for n in range(LEVELS - 1):
            batch[f"down{n}"] = by_offset([one.down[n] for one in voxels], sizes[n], 8)
            batch[f"up{n}"] = by_offset([one.up[n] for one in voxels], sizes[n + 1], 8)
        return batch

    def forward(self, clouds: Cloud) -> Seeds:
        seed_voxels = clouds["of_points"].gather(1, clouds["seeds"].long())
        xyz = pick(clouds["points"][..., :3], clouds["seeds"])
        return Seeds(xyz, self._outputs(clouds, seed_voxels))

    def add_point_layers(self, outputs: int) -> None:
        self.net.final = Pointwise(len(self.net.final.kernel), outputs, bias=True)

    def describe_points(self, clouds: Cloud) -> Tensor:
        return self._outputs(clouds, clouds["of_points"])

    def last_point_layer(self, state: dict[str, Tensor], prefix: str) -> dict[str, Tensor]:
        names = [f"{prefix}net.final.{name}" for name in ("kernel", "bias")]
        return {name: state[name].T for name in names}

    def _outputs(self, clouds: Cloud, voxels: Tensor) -> Tensor:
        """Of these voxels, (B, n)."""
        features = clouds["features"]
        x = torch.cat([features.new_ones(len(features), _COLOURS), features], 1)
        maps = Maps(
            [Pairs.of(clouds[f"within{n}"]) for n in range(LEVELS)],
            [Pairs.of(clouds[f"down{n}"]) for n in range(LEVELS - 1)],
            [Pairs.of(clouds[f"up{n}"]) for n in range(LEVELS - 1)],
        )
        chosen = self.net(x, maps).index_select(0, voxels.flatten())
        outputs: Tensor = self.net.final(chosen).unflatten(0, voxels.shape)
        return outputs
