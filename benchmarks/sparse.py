"""SR-UNet on one core: its maps, a forward pass beside spconv's, and a step beside a plain one."""

import copy
from pathlib import Path

import numpy as np
import spconv.pytorch as spconv
import torch
from torch import Tensor, nn

import fractaldb_gen
from benchmarks.harness import Row, Rows, limited, per_call
from fractaldb_gen.settings.training import Training
from fractaldb_gen.training import batches
from fractaldb_gen.training.backbones.sr_unet import SrUnet
from fractaldb_gen.training.layers.sparse import Pairs, SparseConv
from fractaldb_gen.training.layers.unet import UNet
from fractaldb_gen.training.machine import machine

SETTINGS = Training(backbone="sr-unet", height=False)
_SCENES = 8


def rows(scratch: Path) -> Rows:
    for preset in ("paper", "scan"):
        few = {"scenes.n": _SCENES, "scenes.val": 0}
        fractaldb_gen.build(preset, set=few, out=scratch / preset)
        clouds = [scene.points for scene in fractaldb_gen.open(scratch / preset).scenes()]
        seconds = per_call(lambda i, clouds=clouds: _maps(clouds[i]), _SCENES)
        yield limited(f"All levels' maps for a `{preset}` scene of 40,000 points", seconds, 5e-3)

    with machine("cpu", threads=1) as host:
        types = dict.fromkeys([torch.float32, host.product_type(cpu_bfloat16=True)])
        backbone = SrUnet(SETTINGS)
        yield from _forward_rows(backbone.eval(), clouds[0], list(types))
        yield from _step_rows(backbone.train(), clouds[0], list(types))


def _maps(cloud: np.ndarray) -> dict:
    return SrUnet.collate([SrUnet.prepare_points(cloud, SETTINGS)])


def _describe(backbone: SrUnet, cloud: np.ndarray, dtype: torch.dtype) -> Tensor:
    batch = batches.to_device(_maps(cloud), torch.device("cpu"))
    with torch.autocast("cpu", torch.bfloat16, enabled=dtype == torch.bfloat16):
        return backbone.describe_points(batch)[0]


def _name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


def _forward_rows(backbone: SrUnet, cloud: np.ndarray, types: list[torch.dtype]) -> Rows:
    """Each side makes its own maps, with the same weights."""
    theirs = SpconvUNet(backbone.net)
    with torch.no_grad():
        baseline = per_call(lambda _: theirs(cloud), 1)
        for dtype in types:
            ours = per_call(lambda _, dtype=dtype: _describe(backbone, cloud, dtype), 1)
            work = f"A forward pass of that `scan` scene in {_name(dtype)}"
            yield Row(work, ours, baseline, "spconv, float32", target=0.5)
        outputs = _describe(backbone, cloud, torch.float32)
        apart = (outputs - theirs(cloud)).abs().max().item()
    spread = outputs.std(dim=0).mean().item()
    yield Row("The most that outputs differ", apart, spread, "their deviation", 0.001, unit="")


def _step_rows(backbone: SrUnet, cloud: np.ndarray, types: list[torch.dtype]) -> Rows:
    def a_step(network: SrUnet, dtype: torch.dtype) -> float:
        return per_call(lambda _: _describe(network, cloud, dtype).float().mean().backward(), 1)

    plain = copy.deepcopy(backbone)
    for module in plain.modules():
        if isinstance(module, SparseConv):
            module.__class__ = PlainConv
    baseline = a_step(plain, torch.float32)
    for dtype in types:
        work = f"Forward and backward in {_name(dtype)}"
        yield Row(work, a_step(backbone, dtype), baseline, "gather, multiply and scatter, float32")


class PlainConv(SparseConv):
    """On the same maps, with PyTorch's own gradients."""

    def forward(self, x: Tensor, pairs: Pairs, back: Pairs | None = None) -> Tensor:
        targets = back.sources if back else pairs.sources[::-1]
        out = x.new_zeros(len(pairs.starts), self.kernel.shape[2])
        matrices = self.kernel.unbind()
        for offset, count in enumerate(pairs.counts):
            products = (
                x.index_select(0, pairs.sources[offset][:count]) @ matrices[self.rows[offset]]
            )
            out.index_add_(0, targets[offset][:count].long(), products)
        return out


class SpconvUNet:
    """The network with spconv's convolutions, and all its other layers as they are."""

    def __init__(self, net: UNet) -> None:
        self.net = net
        self.layers: dict[nn.Module, nn.Module] = {}

    def __call__(self, cloud: np.ndarray) -> Tensor:
        cells = np.floor(cloud / np.float32(SETTINGS.voxel)).astype(np.int64)
        cells -= cells.min(axis=0) // 16 * 16
        shape = (cells.max(axis=0) // 16 + 1) * 16
        keys, of_points = np.unique(np.ravel_multi_index(cells.T, shape), return_inverse=True)
        indices = np.column_stack([0 * keys, *np.unravel_index(keys, shape)]).astype(np.int32)
        x = spconv.SparseConvTensor(
            torch.ones(len(keys), 3), torch.tensor(indices), shape.tolist(), 1
        )

        net = self.net
        x = self._conv(net.conv0p1s1, net.bn0, x, "within0")
        skips = []
        for level, stage in enumerate(net.encoder):
            skips.append(x)
            x = self._conv(stage.conv, stage.norm, x, f"step{level}")
            x = self._blocks(stage.blocks, x, f"within{level + 1}")
        for level, stage in zip((3, 2, 1, 0), net.decoder, strict=True):
            x = self._conv(stage.conv, stage.norm, x, f"step{level}", up=True)
            x = x.replace_feature(torch.cat([x.features, skips.pop().features], 1))
            x = self._blocks(stage.blocks, x, f"within{level}")
        return net.final(x.features[of_points])

    def _blocks(self, blocks: nn.ModuleList, x: spconv.SparseConvTensor, key: str):
        for block in blocks:
            out = self._conv(block.conv1, block.norm1, x, key)
            out = self._conv(block.conv2, block.norm2, out, key)
            x = out.replace_feature(torch.relu(out.features + block.downsample(x.features)))
        return x

    def _conv(self, conv: SparseConv, norm: nn.Module, x, key: str, *, up: bool = False):
        if conv not in self.layers:
            self.layers[conv] = _spconv_layer(conv, key, up)
        out = self.layers[conv](x)
        return out.replace_feature(norm(out.features))


def _spconv_layer(conv: SparseConv, key: str, up: bool) -> nn.Module:
    offsets, inputs, outputs = conv.kernel.shape
    side = 3 if offsets == 27 else 2
    shared = {"bias": False, "indice_key": key}
    if side == 3:
        layer = spconv.SubMConv3d(inputs, outputs, 3, **shared)
    elif up:
        layer = spconv.SparseInverseConv3d(inputs, outputs, 2, **shared)
    else:
        layer = spconv.SparseConv3d(inputs, outputs, 2, stride=2, **shared)
    by_z_y_x = conv.kernel[conv.rows].unflatten(0, (side, side, side))
    layer.weight.copy_(by_z_y_x.permute(4, 2, 1, 0, 3))
    return layer.eval()
