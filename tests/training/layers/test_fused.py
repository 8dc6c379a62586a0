"""The CPU's kernels against PyTorch's operators, which the same layers use in float64."""

import copy

import pytest
import torch

from fractaldb_gen.training.layers import fused
from fractaldb_gen.training.layers.dense import NormReLU
from fractaldb_gen.training.layers.pointnet import SetAbstraction
from fractaldb_gen.training.layers.points import ball_query, pick


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def unsettle(module):
    """Scales of both signs and of zero, and statistics that are not trivial."""
    for norm in module.modules():
        if isinstance(norm, NormReLU):
            norm.weight.data.normal_()[0] = 0
            norm.bias.data.normal_()
            norm.running_mean.normal_()
    return module


def results(module, output, inputs):
    """The output, all gradients of a fixed projection of it, and the module's new state."""
    projection = torch.linspace(-1, 2, output.numel()).view(output.shape).sin().bfloat16()
    gradients = torch.autograd.grad((output * projection).sum(), [*inputs, *module.parameters()])
    return [tensor.double() for tensor in (output, *gradients, *module.state_dict().values())]


def assert_alike(ours, plain, tolerance):
    for a, b in zip(ours, plain, strict=True):
        assert (a - b).norm() <= tolerance * (b.norm() + 0.01)


def test_norm_relu_is_batch_norm_and_relu():
    ours, theirs = NormReLU(5), torch.nn.BatchNorm2d(5)
    for x in torch.randn(3, 2, 4, 6, 5):
        torch.testing.assert_close(ours(x), theirs(x.movedim(3, 1)).relu().movedim(1, 3))
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())


def test_a_large_mean_does_not_cancel_the_variance():
    norm = NormReLU(3)
    norm.rate.fill_(1)
    x = torch.randn(100_000, 3) + 1000
    norm(x)
    torch.testing.assert_close(norm.running_var, x.double().var(0).float(), rtol=1e-4, atol=0)


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.bfloat16, 5e-3)])
def test_the_maximum_of_packed_groups(training, dtype, tolerance):
    xyz = torch.rand(2, 90, 3)
    groups = ball_query(xyz, xyz[:, :20], 0.3, 8)
    packed = fused.PackedGroups.of(groups, 90)
    assert packed.copies.sum() == groups.numel()
    assert packed.copies.max() > 1
    norm = unsettle(NormReLU(37)).train(training)
    plain_norm = copy.deepcopy(norm).double()
    values = torch.randn(2, 90, 37).to(dtype).float().requires_grad_()

    rows = fused.differences(values, torch.zeros(2, 20, 37), packed, dtype)
    ours = norm(rows, packed, pool=True).view(2, 20, 37)
    plain = plain_norm(pick(values.double(), groups), pool=True)
    assert ours.dtype == dtype
    assert_alike(results(norm, ours, [values]), results(plain_norm, plain, [values]), tolerance)


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize("channels", [0, 1, 24])
def test_a_whole_set_abstraction(training, channels):
    layer = unsettle(SetAbstraction(channels, [16, 16, 32], 0.3)).train(training)
    plain_layer = copy.deepcopy(layer).double()
    xyz = (torch.rand(2, 96, 3) + 5).requires_grad_()
    features = torch.randn(2, 96, channels, requires_grad=True)
    groups = ball_query(xyz, xyz[:, :24], 0.3, 8)

    ours = layer(xyz, features, xyz[:, :24], groups)
    plain = plain_layer(xyz.double(), features.double(), xyz[:, :24].double(), groups)
    inputs = [xyz, features]
    assert_alike(results(layer, ours, inputs), results(plain_layer, plain, inputs), 1e-3)
