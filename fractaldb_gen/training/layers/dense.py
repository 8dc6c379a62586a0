"""The layers that treat every point alike: a matrix product, and batch norm with ReLU."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from fractaldb_gen.training.layers import fused

_IMAGES = 16  # the least batch for which PyTorch gives a 1 x 1 convolution to oneDNN
_HAS_AVX512 = torch.backends.cpu.get_cpu_capability() == "AVX512"


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`functional.linear`, by the faster way.

    In float32 with AVX-512, oneDNN's convolution is up to twice as fast as MKL's matrix product.
    With AVX2, it takes three times as long for the weight's gradient.
    """
    outputs, inputs = weight.shape
    rows = x.shape[:-1].numel()
    is_cpu_float32 = fused.applies_to(x) and not torch.is_autocast_enabled("cpu")
    if not (_HAS_AVX512 and is_cpu_float32) or rows % _IMAGES:
        return functional.linear(x, weight, bias)
    images = x.reshape(_IMAGES, -1, 1, inputs).permute(0, 3, 1, 2)  # channels stay last in memory
    product = functional.conv2d(images, weight[:, :, None, None], bias)
    return product.permute(0, 2, 3, 1).reshape(*x.shape[:-1], outputs)


class Dense(nn.Linear):
    """A convolution of size 1 in `dimensions` dimensions, applied to the last axis."""

    is_output = False
    """Whether its outputs are predictions, and not features."""

    def __init__(self, inputs: int, outputs: int, dimensions: int, *, bias: bool) -> None:
        super().__init__(inputs, outputs, bias)
        self.weight = nn.Parameter(self.weight.detach().reshape(outputs, inputs, *[1] * dimensions))

    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight.flatten(1), self.bias)


class NormReLU(nn.BatchNorm1d):
    """Batch norm over the last axis, then ReLU unless `relu` is off.

    Its momentum is the tensor `rate`, so that a change recompiles nothing.
    """

    running_mean: Tensor
    running_var: Tensor
    num_batches_tracked: Tensor

    def __init__(self, channels: int, *, relu: bool = True) -> None:
        super().__init__(channels)
        self.relu = relu
        self.rate = nn.Buffer(torch.tensor(0.1), persistent=False)

    def forward(
        self,
        input: Tensor,
        packed: fused.PackedGroups | None = None,
        *,
        pool: bool = False,
    ) -> Tensor:
        """`packed` describes the rows, if they are packed. `pool` takes each group's maximum.

        Groups that are not packed lie along the last axis but one.
        """
        rows = input.flatten(0, -2)
        # In training, either way of normalising overwrites these with the batch's own.
        mean, variance = self.running_mean.clone(), self.running_var.clone()
        arguments = rows, mean, variance, self.weight, self.bias, self.training
        if packed:
            out = fused.norm_relu(*arguments, self.eps, packed, pool)
        elif fused.applies_to(rows) and self.relu and not pool:
            out = fused.norm_relu(*arguments, self.eps).view(input.shape)
        else:
            out = functional.batch_norm(*arguments, momentum=1.0, eps=self.eps).view(input.shape)
            out = out.max(-2).values if pool else out
            out = out.relu() if self.relu else out
        if self.training:
            self.running_mean.lerp_(mean, self.rate)
            self.running_var.lerp_(variance, self.rate)
            self.num_batches_tracked.add_(1)
        return out
