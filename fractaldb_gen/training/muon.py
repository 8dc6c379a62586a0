"""Muon (Jordan et al., 2024), which steps a weight matrix about equally far in all directions.

PyTorch has one from 2.9 on, but it takes no convolution's weights, and it computes in bfloat16
even on a CPU that is many times slower at that.
"""

import math
from collections.abc import Iterable

import torch
from torch import Tensor

_MOMENTUM = 0.95
_ITERATIONS = 4
_QUINTIC = (3.4445, -4.775, 2.0315)  # repeated, it takes any singular value in (0, 1] to about 1
_WIDE = 1.7  # columns for each row, from which the iterations are cheaper on a square
_ADAM_STEP = 0.2  # Adam's usual root mean square, so that one rate suits both (Liu et al., 2025)


class Muon(torch.optim.AdamW):
    """It steps the `matrices`, and AdamW the other parameters. Its products are in `dtype`."""

    def __init__(
        self,
        parameters: Iterable[Tensor],
        matrices: list[Tensor],
        weight_decay: float,
        dtype: torch.dtype,
    ) -> None:
        chosen = set(matrices)
        others = [parameter for parameter in parameters if parameter not in chosen]
        groups = [{"params": others}, {"params": matrices}]
        super().__init__(groups, weight_decay=weight_decay, fused=True)
        self._step_supports_amp_scaling = False  # so a GradScaler unscales, and skips bad steps
        self._dtype = dtype

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]  # it takes no closure
        _, group = self.param_groups
        for matrix in group["params"]:
            if matrix.grad is None:
                continue
            state = self.state[matrix]
            if not state:
                state.update(step=torch.zeros(()), momentum=torch.zeros_like(matrix))
            state["momentum"].lerp_(matrix.grad, 1 - _MOMENTUM)
            ahead = matrix.grad.lerp(state["momentum"], _MOMENTUM)  # Nesterov's
            # A kernel's offsets count as inputs. A sparse one has them first.
            ahead = ahead.flatten(1) if ahead.ndim > 3 else ahead.squeeze().flatten(0, -2)
            direction = orthogonalised(ahead.to(self._dtype)).reshape(matrix.shape)

            length = group["lr"] * _ADAM_STEP * math.sqrt(max(ahead.shape))
            matrix.mul_(1 - group["lr"] * group["weight_decay"]).sub_(direction, alpha=length)
            matrix.grad = None  # which AdamW takes as nothing to do
        super().step()


def orthogonalised(matrix: Tensor) -> Tensor:
    """The matrix with its singular values near 1, by Newton-Schulz iterations."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    x: Tensor = matrix / (matrix.norm() + 1e-7)
    if x.shape[1] > _WIDE * x.shape[0] and x.dtype == torch.float32:
        return _whitening(x @ x.T) @ x
    for _ in range(_ITERATIONS):
        x = _iterated(x, x @ x.T)
    return x


def _iterated(x: Tensor, gram: Tensor) -> Tensor:
    first, third, fifth = _QUINTIC
    return torch.addmm(x, torch.addmm(gram, gram, gram, beta=third, alpha=fifth), x, beta=first)


def _whitening(gram: Tensor) -> Tensor:
    """The square matrix that the iterations multiply a wide one by. bfloat16 is too coarse."""
    product = _iterated(torch.eye(len(gram), device=gram.device), gram)
    for _ in range(_ITERATIONS - 1):
        product = _iterated(product, product @ gram @ product.T)
    return product
