"""PointNet++'s layers: down from points to centres, and back up."""

import itertools
from collections import OrderedDict

import torch
from torch import Tensor, nn
from torch.nn import functional

from fractaldb_gen.training.layers import fused
from fractaldb_gen.training.layers.dense import Dense, NormReLU, linear
from fractaldb_gen.training.layers.points import pick

_FEW_FEATURES = 8  # up to this many are cheaper to gather than a layer's outputs


class _Unit(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv = Dense(inputs, outputs, 2, bias=False)
        self.bn = nn.Sequential(OrderedDict(bn=NormReLU(outputs)))
        nn.init.kaiming_normal_(self.conv.weight)


class SharedMLP(nn.Module):
    """Units of convolution, batch norm and ReLU. The caller applies `first_conv` itself."""

    def __init__(self, widths: list[int]) -> None:
        super().__init__()
        self.units = [_Unit(*pair) for pair in itertools.pairwise(widths)]
        for depth, unit in enumerate(self.units):
            self.add_module(f"layer{depth}", unit)

    @property
    def first_conv(self) -> Dense:
        return self.units[0].conv

    def forward(
        self,
        x: Tensor,
        packed: fused.PackedGroups | None = None,
        *,
        pool: bool = False,
    ) -> Tensor:
        """Go on from the output of `first_conv`. The other arguments are as for `NormReLU`."""
        for unit, next_unit in itertools.pairwise(self.units):
            x = next_unit.conv(unit.bn[0](x, packed))
        out: Tensor = self.units[-1].bn[0](x, packed, pool=pool)
        return out


def _exact_linear(xyz: Tensor, weight: Tensor) -> Tensor:
    """In float32 whatever the autocast, gradient included: neighbours' positions nearly cancel."""
    if torch.compiler.is_compiling():
        # A compiled backward pass would autocast a matrix product, even from a block such as the
        # one below. Older releases of PyTorch have no setting against that.
        return (xyz[..., None, :] * weight).sum(-1)
    with torch.autocast(xyz.device.type, enabled=False):
        return functional.linear(xyz, weight)


class SetAbstraction(nn.Module):
    """A shared MLP over each centre's neighbours, and the maximum over them.

    Its input for a neighbour is the offset from the centre, in radii, and then the features.
    """

    def __init__(self, features: int, widths: list[int], radius: float) -> None:
        super().__init__()
        self.mlp_module = SharedMLP([3 + features, *widths])
        self.radius = radius

    def stress_offsets(self, gain: float) -> None:
        """Multiply the weights of the three offsets, which a hundred features would drown."""
        with torch.no_grad():
            self.mlp_module.first_conv.weight[:, :3] *= gain

    def forward(self, xyz: Tensor, features: Tensor, centres: Tensor, groups: Tensor) -> Tensor:
        """Features (B, centres, C), where `groups` (B, centres, K) are rows of `xyz`."""
        packed = fused.PackedGroups.of(groups, xyz.shape[1]) if fused.applies_to(xyz) else None

        def differences(of_points: Tensor, of_centres: Tensor, dtype: torch.dtype) -> Tensor:
            if packed:
                return fused.differences(of_points, of_centres, packed, dtype)
            return (pick(of_points, groups) - of_centres[:, :, None]).to(dtype)

        xyz, centres = xyz / self.radius, centres / self.radius
        conv = self.mlp_module.first_conv
        if features.shape[-1] <= _FEW_FEATURES:
            of_points = torch.cat([xyz, features], -1)
            of_centres = functional.pad(centres, (0, features.shape[-1]))
            x = conv(differences(of_points, of_centres, xyz.dtype))
        else:
            # The convolution is linear: apply it once to each point, not once for each group.
            for_xyz, for_features = conv.weight.flatten(1).tensor_split([3], dim=1)
            described = linear(features, for_features)
            of_points = _exact_linear(xyz, for_xyz) + described
            x = differences(of_points, _exact_linear(centres, for_xyz), described.dtype)
        pooled: Tensor = self.mlp_module(x, packed, pool=True)
        return pooled.view(*groups.shape[:2], -1)


class FeaturePropagation(nn.Module):
    """Interpolate a coarser level's features, and mix them with this level's own."""

    def __init__(self, widths: list[int]) -> None:
        super().__init__()
        self.mlp = SharedMLP(widths)

    def forward(
        self,
        xyz: Tensor,
        skip: Tensor,
        coarse_xyz: Tensor,
        coarse: Tensor,
        nearest: Tensor,
    ) -> Tensor:
        """`nearest` has three rows of the coarser level for each point."""
        distances = (pick(coarse_xyz, nearest) - xyz[:, :, None]).norm(dim=-1, keepdim=True)
        weights = 1 / (distances + 1e-8)
        weights = weights / weights.sum(2, keepdim=True)
        interpolated = (pick(coarse.to(xyz.dtype), nearest) * weights).sum(2)
        joined = torch.cat([interpolated.to(coarse.dtype), skip.to(coarse.dtype)], -1)
        out: Tensor = self.mlp(self.mlp.first_conv(joined))
        return out
