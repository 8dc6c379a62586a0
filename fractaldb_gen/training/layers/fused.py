"""The CPU's way through a shared MLP, with the same results as PyTorch's operators.

It saves time in two ways. A group's padding repeats its first neighbour, so each neighbour is
computed once and counted as often as it stands there. And batch norm, ReLU and the maximum share
their passes over memory. On a GPU, `torch.compile` does the second.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from fractaldb_gen.core.arrays import Array, Floats, Integers
from fractaldb_gen.training.layers import fused_kernels as kernels

_ROW_STEP = 256  # oneDNN generates code for each shape, so row counts come in steps


def applies_to(x: Tensor) -> bool:
    """Whether this module can take a tensor, and should."""
    has_kernels = x.is_cpu and x.dtype in (torch.float32, torch.bfloat16)
    return has_kernels and not torch.compiler.is_compiling()


class PackedGroups(NamedTuple):
    """The groups of a batch without their padding: a row for each distinct neighbour."""

    points: Integers  # (rows,): each row's point, counted over the whole batch
    copies: Floats  # (rows,): how often it stands in its group
    starts: Integers  # (groups + 1,): each group's first row, and the end

    @classmethod
    def of(cls, groups: Tensor, cloud_size: int) -> "PackedGroups":
        """From rows (B, centres, K) of clouds of `cloud_size` points."""
        return cls(*kernels.pack(groups.int().contiguous().numpy(), cloud_size, _ROW_STEP))


def differences(
    of_points: Tensor,
    of_centres: Tensor,
    packed: PackedGroups,
    dtype: torch.dtype,
) -> Tensor:
    """For each row, its point's values (B, N, C) less its centre's (B, centres, C)."""
    out: Tensor = _Differences.apply(  # type: ignore[no-untyped-call]
        of_points.flatten(0, 1), of_centres.flatten(0, 1), packed, dtype
    )
    return out


def norm_relu(
    x: Tensor,
    mean: Tensor,
    variance: Tensor,
    weight: Tensor,
    bias: Tensor,
    training: bool,
    eps: float,
    packed: PackedGroups | None = None,
    pool: bool = False,
) -> Tensor:
    """`batch_norm` of rows (R, C) at momentum 1, ReLU and, with `pool`, each group's maximum."""
    out: Tensor = _NormReLU.apply(  # type: ignore[no-untyped-call]
        x, weight, bias, mean, variance, training, eps, packed, pool
    )
    return out


def _array(tensor: Tensor) -> Array:
    """NumPy has no bfloat16, so the kernels take its bits."""
    tensor = tensor.detach().contiguous()
    return (tensor.view(torch.uint16) if tensor.dtype == torch.bfloat16 else tensor).numpy()


class _Differences(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        of_points: Tensor,
        of_centres: Tensor,
        packed: PackedGroups,
        dtype: torch.dtype,
    ) -> Tensor:
        ctx.packed = packed
        ctx.shapes = (of_points.shape, of_centres.shape)
        out = of_points.new_empty(len(packed.points), of_points.shape[1], dtype=dtype)
        kernels.differences(
            _array(of_points), _array(of_centres), packed.points, packed.starts, _array(out)
        )
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        of_points, of_centres = (torch.zeros(shape, dtype=torch.float32) for shape in ctx.shapes)
        kernels.differences_backward(
            _array(gradient),
            ctx.packed.points,
            ctx.packed.starts,
            _array(of_points),
            _array(of_centres),
        )
        return of_points, of_centres, None, None


class _NormReLU(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        x: Tensor,
        weight: Tensor,
        bias: Tensor,
        kept_mean: Tensor,
        kept_variance: Tensor,
        training: bool,
        eps: float,
        packed: PackedGroups | None,
        pool: bool,
    ) -> Tensor:
        copies = packed.copies if packed else np.ones(len(x), np.float32)
        count = float(copies.sum(dtype=np.float64))
        mean = _array(kept_mean)
        variance = _array(kept_variance)
        if training:
            mean, variance = kernels.moments(_array(x), copies)
            _array(kept_mean)[:] = mean
            _array(kept_variance)[:] = variance * count / max(count - 1, 1)  # unbiased
        inverse_deviation: Array = 1 / np.sqrt(variance + eps)
        norm = kernels.Norm(mean, _array(weight) * inverse_deviation, _array(bias))

        kept = x
        if packed and pool:  # norm and ReLU are monotonic, so the maximum can come first
            kept = x.new_empty(len(packed.starts) - 1, x.shape[1])
            ctx.winners = kernels.extremes(_array(x), packed.starts, norm.scale, _array(kept))
        out = kept.new_empty(kept.shape)
        kernels.norm_relu(_array(kept), norm, _array(out))

        ctx.save_for_backward(x, kept)
        ctx.norm = norm
        ctx.inverse_deviation = inverse_deviation
        ctx.training = training
        ctx.copies = copies
        ctx.count = count
        ctx.pooled = packed if pool else None
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        x, kept = ctx.saved_tensors
        norm = ctx.norm
        incoming = _array(gradient)
        of_bias, of_scale = kernels.norm_relu_sums(incoming, _array(kept), norm)
        of_weight = of_scale * ctx.inverse_deviation

        # In training, every row also moves the batch's mean and variance.
        share = -norm.scale / ctx.count if ctx.training else np.zeros_like(norm.scale)
        by_mean = share * of_bias
        by_variance = share * of_weight * ctx.inverse_deviation

        of_x = x.new_empty(x.shape)
        arguments = incoming, _array(x), norm, ctx.copies, by_mean, by_variance, _array(of_x)
        if ctx.pooled:
            kernels.pooled_backward(*arguments, ctx.pooled.starts, ctx.winners)
        else:
            kernels.norm_relu_backward(*arguments)
        return of_x, torch.from_numpy(of_weight), torch.from_numpy(of_bias), *[None] * 6
