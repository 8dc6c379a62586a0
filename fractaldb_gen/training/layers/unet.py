"""Res16UNet34C (Choy et al., CVPR 2019), with the names and shapes of PointContrast's."""

from collections import OrderedDict
from typing import NamedTuple

import torch
from torch import Tensor, nn

from fractaldb_gen.training.layers.dense import NormReLU
from fractaldb_gen.training.layers.sparse import (
    CORNER_ORDER,
    CUBE_ORDER,
    HYBRID_ORDER,
    Pairs,
    Pointwise,
    SparseConv,
)

_DEPTH = 4  # steps down, and up again


class Shape(NamedTuple):
    """The channels of the first layer, and the channels and blocks of the eight stages."""

    stem: int
    planes: tuple[int, ...]
    blocks: tuple[int, ...]

    def widened(self, factor: int) -> "Shape":
        return Shape(factor * self.stem, tuple(factor * n for n in self.planes), self.blocks)


FULL = Shape(32, (32, 64, 128, 256, 256, 128, 96, 96), (2, 3, 4, 6, 2, 2, 2, 2))
NARROW = Shape(16, (32, 48, 64, 96, 64, 48, 32, 32), (1, 1, 1, 1, 1, 1, 1, 1))


class Maps(NamedTuple):
    """A batch's pairs of voxels, by level from the finest."""

    within: list[Pairs]
    down: list[Pairs]
    up: list[Pairs]


def _norm(channels: int, *, relu: bool = True) -> nn.Module:
    return nn.Sequential(OrderedDict(bn=NormReLU(channels, relu=relu)))


class Block(nn.Module):
    """Two convolutions, added to their input."""

    def __init__(self, inputs: int, planes: int) -> None:
        super().__init__()
        self.conv1 = SparseConv(HYBRID_ORDER, inputs, planes)
        self.norm1 = _norm(planes)
        self.conv2 = SparseConv(HYBRID_ORDER, planes, planes)
        self.norm2 = _norm(planes, relu=False)
        self.downsample = nn.Sequential()
        if inputs != planes:
            self.downsample.extend([Pointwise(inputs, planes), _norm(planes, relu=False)])

    def forward(self, x: Tensor, pairs: Pairs) -> Tensor:
        hidden = self.norm1(self.conv1(x, pairs))
        return torch.relu(self.norm2(self.conv2(hidden, pairs)) + self.downsample(x))


class _Stage(NamedTuple):
    """A step to another stride, and the blocks there."""

    conv: nn.Module
    norm: nn.Module
    blocks: nn.ModuleList

    def finish(self, x: Tensor, pairs: Pairs) -> Tensor:
        for block in self.blocks:
            x = block(x, pairs)
        return x


class UNet(nn.Module):
    """From features of the finest voxels to `outputs` for the same."""

    def __init__(self, inputs: int, outputs: int, shape: Shape) -> None:
        super().__init__()
        self.conv0p1s1 = SparseConv(CUBE_ORDER, inputs, shape.stem)
        self.bn0 = _norm(shape.stem)
        self.encoder: list[_Stage] = []
        self.decoder: list[_Stage] = []

        width = shape.stem
        skips = []
        for n in range(_DEPTH):
            skips.append(width)
            conv = SparseConv(CORNER_ORDER, width, width)
            names = (f"conv{n + 1}p{2**n}s2", f"bn{n + 1}")
            self.encoder.append(self._add_stage(n, names, conv, width, shape))
            width = shape.planes[n]
        for n in range(_DEPTH, 2 * _DEPTH):
            conv = SparseConv(CORNER_ORDER, width, shape.planes[n], transposed=True)
            width = shape.planes[n]
            names = (f"convtr{n}p{2 ** (2 * _DEPTH - n)}s2", f"bntr{n}")
            self.decoder.append(self._add_stage(n, names, conv, width + skips.pop(), shape))
        self.final = Pointwise(width, outputs, bias=True)

    def _add_stage(
        self,
        n: int,
        names: tuple[str, str],
        conv: SparseConv,
        width: int,
        shape: Shape,
    ) -> _Stage:
        """Its first block takes `width` channels."""
        planes = shape.planes[n]
        widths = [width] + [planes] * (shape.blocks[n] - 1)
        blocks = nn.ModuleList(Block(inputs, planes) for inputs in widths)
        stage = _Stage(conv, _norm(conv.kernel.shape[2]), blocks)
        for name, module in zip((*names, f"block{n + 1}"), stage, strict=True):
            self.add_module(name, module)
        return stage

    def forward(self, x: Tensor, maps: Maps) -> Tensor:
        """Features before the `final` layer, which a caller may need for only a few voxels."""
        x = self.bn0(self.conv0p1s1(x, maps.within[0]))
        skips = []
        for level, stage in enumerate(self.encoder):
            skips.append(x)
            x = stage.norm(stage.conv(x, maps.down[level], maps.up[level]))
            x = stage.finish(x, maps.within[level + 1])
        for level, stage in zip(reversed(range(_DEPTH)), self.decoder, strict=True):
            x = stage.norm(stage.conv(x, maps.up[level], maps.down[level]))
            x = stage.finish(torch.cat([x, skips.pop()], 1), maps.within[level])
        return x
