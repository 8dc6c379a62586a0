"""Sparse convolution in plain PyTorch, on any device.

For each offset of the kernel, the voxels that have a neighbour there are gathered and multiplied
by that offset's matrix. `embedding_bag` then sums each output's products. Nothing is scattered,
so a GPU needs no atomic additions.
"""

import math
import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable
from torch.nn import functional

CUBE_ORDER = tuple(range(27))
"""The offset of each of a kernel's matrices, where offset k is dx + 3 dy + 9 dz from a corner."""

HYBRID_ORDER = (
    *(13, 12, 14),  # the centre, and then each offset so far moved back and forth along x,
    *(10, 16, 9, 15, 11, 17),  # along y,
    *(4, 22, 3, 21, 5, 23, 1, 19, 7, 25, 0, 18, 6, 24, 2, 20, 8, 26),  # and along z
)
"""The same for MinkowskiEngine 0.4's hybrid region."""

CORNER_ORDER = tuple(range(8))
"""Of a 2 x 2 x 2 kernel, where offset k is dx + 2 dy + 4 dz."""


class _Scratch(threading.local):
    """Memory that every layer uses in turn. A CPU spends longer on fresh pages than on products."""

    room = torch.empty(0, dtype=torch.uint8)

    def take(self, like: Tensor, size: int) -> Tensor:
        if not like.is_cpu:  # CUDA's allocator keeps its memory
            return like.new_empty(size)
        needed = size * like.element_size()
        if len(self.room) < needed:
            with torch.inference_mode(False):  # or training could not write to it
                self.room = torch.empty(needed + needed // 4, dtype=torch.uint8)
        return self.room[:needed].view(like.dtype)


_SCRATCH = _Scratch()


class Pairs(NamedTuple):
    """The input voxels that each offset takes, and the outputs that their products go to."""

    sources: Sequence[Tensor]  # by offset, padded with voxel 0
    counts: list[int]  # without the padding
    bags: Tensor
    starts: Tensor

    @classmethod
    def of(cls, links: dict[str, Any]) -> "Pairs":
        """From `voxels.by_offset`."""
        sources = links["sources"].split(links["lengths"])
        return cls(sources, links["counts"], links["bags"], links["starts"])

    def blank_products(self, like: Tensor, channels: int) -> tuple[Tensor, Sequence[Tensor]]:
        """Room for all products, and each offset's part of it. It holds until the next call."""
        lengths = [len(sources) for sources in self.sources]
        products = _SCRATCH.take(like, sum(lengths) * channels).view(-1, channels)
        return products, products.split(lengths)

    def summed(self, products: Tensor) -> Tensor:
        """Each output voxel's sum."""
        return functional.embedding_bag(self.bags, products, self.starts, mode="sum")


class SparseConv(nn.Module):
    """Its `kernel` is (offsets, inputs, outputs), with the offsets in the given order."""

    def __init__(
        self,
        order: Sequence[int],
        inputs: int,
        outputs: int,
        *,
        transposed: bool = False,
    ) -> None:
        super().__init__()
        self.rows = [order.index(offset) for offset in range(len(order))]
        reach = 1 / math.sqrt(len(order) * (outputs if transposed else inputs))
        self.kernel = nn.Parameter(torch.empty(len(order), inputs, outputs).uniform_(-reach, reach))

    def forward(self, x: Tensor, pairs: Pairs, back: Pairs | None = None) -> Tensor:
        """`back` leads from the outputs to the inputs. At stride 1, `pairs` does that too."""
        device = x.device.type
        dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else x.dtype
        with torch.autocast(device, enabled=False):
            out: Tensor = _Convolve.apply(  # type: ignore[no-untyped-call]
                x.to(dtype), self.kernel.to(dtype), self.rows, pairs, back
            )
        return out


class _Convolve(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        x: Tensor,
        kernel: Tensor,
        rows: list[int],
        pairs: Pairs,
        back: Pairs | None,
    ) -> Tensor:
        ctx.save_for_backward(x, kernel)
        ctx.layout = rows, pairs, back
        matrices = kernel.unbind()
        products, parts = pairs.blank_products(x, kernel.shape[2])
        for row, sources, part in zip(rows, pairs.sources, parts, strict=True):
            torch.mm(x.index_select(0, sources), matrices[row], out=part)
        return pairs.summed(products)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        x, kernel = ctx.saved_tensors
        rows, pairs, back = ctx.layout
        opposites = list(range(len(rows)))
        if back is None:  # a voxel is at the opposite offset of each of its neighbours
            back = pairs
            opposites.reverse()

        to_kernel = torch.empty_like(kernel)
        to_matrices, transposes = to_kernel.unbind(), kernel.mT.unbind()
        products, parts = back.blank_products(x, kernel.shape[1])
        for offset, (row, opposite) in enumerate(zip(rows, opposites, strict=True)):
            # Voxels are sorted, so the two lists name the same pairs in the same order.
            inputs = x.index_select(0, pairs.sources[offset])
            outputs = gradient.index_select(0, back.sources[opposite])
            inputs[pairs.counts[offset] :].zero_()
            torch.mm(inputs.T, outputs, out=to_matrices[row])
            if ctx.needs_input_grad[0]:
                torch.mm(outputs, transposes[row], out=parts[opposite])
        to_x = back.summed(products) if ctx.needs_input_grad[0] else None
        return to_x, to_kernel, None, None, None


class Pointwise(nn.Module):
    """A 1 x 1 x 1 convolution, with MinkowskiEngine's shapes."""

    def __init__(self, inputs: int, outputs: int, *, bias: bool = False) -> None:
        super().__init__()
        reach = 1 / math.sqrt(inputs)
        self.kernel = nn.Parameter(torch.empty(inputs, outputs).uniform_(-reach, reach))
        self.bias = nn.Parameter(torch.empty(1, outputs).uniform_(-reach, reach)) if bias else None

    def forward(self, x: Tensor) -> Tensor:
        if not x.is_cpu:
            return self._product(x)
        # In bfloat16, oneDNN would generate and keep code for each new number of voxels.
        with torch.autocast("cpu", enabled=False):
            return self._product(x.to(self.kernel.dtype)).to(x.dtype)

    def _product(self, x: Tensor) -> Tensor:
        return x @ self.kernel if self.bias is None else torch.addmm(self.bias, x, self.kernel)
