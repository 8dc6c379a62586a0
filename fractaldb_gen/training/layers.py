"""PointNet++'s layers, with channels last. Parameters keep the original's names and shapes."""

import itertools
from collections import OrderedDict

import torch
from torch import Tensor, nn
from torch.nn import functional

from fractaldb_gen.training.neighbours import NEAR_ORIGIN


def pick(values: Tensor, rows: Tensor) -> Tensor:
    """(B, N, C) at (B, ...) gives (B, ..., C)."""
    batch, count, channels = values.shape
    starts = torch.arange(batch, device=rows.device) * count
    flat = (rows.long().reshape(batch, -1) + starts[:, None]).flatten()
    return values.reshape(-1, channels).index_select(0, flat).reshape(*rows.shape, channels)


def squared_distances(a: Tensor, b: Tensor) -> Tensor:
    """(B, N, 3) and (B, M, 3) give (B, N, M). A matrix product would cancel most of the digits."""
    x, y, z = ((a[:, :, None, axis] - b[:, None, :, axis]).square() for axis in range(3))
    return x + y + z


@torch.no_grad()
def sample_and_group(xyz: Tensor, centres: int, radius: float, count: int) -> tuple[Tensor, Tensor]:
    """As in `neighbours`, for the votes, which are few and are made on the device."""
    batch, size, _ = xyz.shape
    distances = squared_distances(xyz, xyz)
    nearest = torch.where(xyz.square().sum(-1) > NEAR_ORIGIN, torch.inf, -1.0)
    chosen = [torch.zeros(batch, 1, 1, dtype=torch.long, device=xyz.device)]
    nearest = nearest[:, None]
    for _ in range(centres - 1):
        nearest = torch.minimum(nearest, distances.gather(1, chosen[-1].expand(-1, 1, size)))
        chosen.append(nearest.argmax(-1, keepdim=True))
    rows = torch.cat(chosen, 1)[..., 0]
    order = torch.arange(size, dtype=torch.int32, device=xyz.device)
    hits = torch.where(pick(distances, rows) < radius * radius, order, size)
    hits = hits.topk(min(count, size), largest=False).values
    return rows, torch.where(hits < size, hits, hits[..., :1] % size)


class Dense(nn.Linear):
    """A convolution of size 1 in `dimensions` dimensions, applied to the last axis."""

    def __init__(self, inputs: int, outputs: int, dimensions: int, *, bias: bool) -> None:
        super().__init__(inputs, outputs, bias)
        self.weight = nn.Parameter(self.weight.detach().reshape(outputs, inputs, *[1] * dimensions))

    def forward(self, input: Tensor) -> Tensor:
        return functional.linear(input, self.weight.flatten(1), self.bias)


class Norm(nn.BatchNorm1d):
    """Batch norm over the last axis. Its momentum is a tensor, so a change recompiles nothing."""

    running_mean: Tensor
    running_var: Tensor
    num_batches_tracked: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__(channels)
        self.rate = nn.Buffer(torch.tensor(0.1), persistent=False)

    def forward(self, input: Tensor) -> Tensor:
        rows, mean, var = input.flatten(0, -2), self.running_mean.clone(), self.running_var.clone()
        out = functional.batch_norm(rows, mean, var, self.weight, self.bias, self.training, 1.0)
        if self.training:
            self.running_mean.lerp_(mean, self.rate)
            self.running_var.lerp_(var, self.rate)
            self.num_batches_tracked.add_(1)
        return out.view(input.shape)


class _Unit(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv = Dense(inputs, outputs, 2, bias=False)
        self.bn = nn.Sequential(OrderedDict(bn=Norm(outputs)))
        nn.init.kaiming_normal_(self.conv.weight)


class SharedMLP(nn.Module):
    """Units of convolution, batch norm and ReLU. The last ReLU is left to the caller."""

    def __init__(self, widths: list[int]) -> None:
        super().__init__()
        self.units = [_Unit(*pair) for pair in itertools.pairwise(widths)]
        for depth, unit in enumerate(self.units):
            self.add_module(f"layer{depth}", unit)

    def forward(self, first_conv: Tensor) -> Tensor:
        """Go on from the output of the first convolution."""
        x: Tensor = self.units[0].bn(first_conv)
        for unit in self.units[1:]:
            x = unit.bn(unit.conv(x.relu()))
        return x


class SetAbstraction(nn.Module):
    def __init__(self, features: int, widths: list[int], radius: float) -> None:
        super().__init__()
        self.mlp_module, self.radius = SharedMLP([3 + features, *widths]), radius

    def forward(self, xyz: Tensor, features: Tensor, centres: Tensor, groups: Tensor) -> Tensor:
        offsets = (pick(xyz, groups) - centres[:, :, None]) / self.radius
        conv = self.mlp_module.units[0].conv
        if features.shape[-1] > 3:  # convolve each point once, and not once for each of its groups
            weight = conv.weight.flatten(1)
            x = pick(functional.linear(features, weight[:, 3:]).float(), groups)
            located = functional.linear(offsets, weight[:, :3])
            x = (x + located).to(located.dtype)
        else:
            x = conv(
                torch.cat([offsets, pick(features, groups)], -1) if features.numel() else offsets
            )
        return self.mlp_module(x).max(2).values.relu()  # type: ignore[no-any-return]


class FeaturePropagation(nn.Module):
    def __init__(self, widths: list[int]) -> None:
        super().__init__()
        self.mlp = SharedMLP(widths)

    def forward(self, xyz: Tensor, skip: Tensor, coarse: Tensor, nearest: Tensor) -> Tensor:
        """The points of `coarse` are the first of `xyz`."""
        weights = 1 / ((pick(xyz, nearest) - xyz[:, :, None]).norm(dim=-1, keepdim=True) + 1e-8)
        spread = (pick(coarse.float(), nearest) * (weights / weights.sum(2, keepdim=True))).sum(2)
        return self.mlp(self.mlp.units[0].conv(torch.cat([spread, skip], -1))).relu()  # type: ignore[no-any-return]
