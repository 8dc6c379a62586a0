"""Each kind of sparse layer against a dense convolution, forward and backward."""

import numpy as np
import pytest
import torch
from torch.nn import functional
from torch.testing import assert_close
from training.runs import DEVICES

from fractaldb_gen import UsageError
from fractaldb_gen.settings.training import Training
from fractaldb_gen.training import batches
from fractaldb_gen.training.backbones.sr_unet import SrUnet
from fractaldb_gen.training.layers import sparse
from fractaldb_gen.training.layers.sparse import Pairs, SparseConv
from fractaldb_gen.training.layers.voxels import voxelise

SETTINGS = Training(backbone="sr-unet", unet="narrow", voxel=0.5, centres=32)
HALF = 16  # voxels from the origin to the grid's sides


def clouds_of(*sizes):
    """Crowded near the origin, where coordinates change sign."""
    random = np.random.default_rng(0)
    return [random.normal(0, size, (700, 4)).clip(-7.9, 7.9).astype(np.float32) for size in sizes]


def batch_of(clouds, device="cpu"):
    prepared = [SrUnet.prepare(cloud, SETTINGS) for cloud in clouds]
    return batches.to_device(SrUnet.collate(prepared), torch.device(device))


def cells(clouds, level):
    """The cloud, x, y and z of each voxel in a dense grid, in the batch's order."""
    stride = 2**level
    rows = [
        np.insert(np.unique((np.floor(c[:, :3] / 0.5) + HALF) // stride, axis=0), 0, n, axis=1)
        for n, c in enumerate(clouds)
    ]
    return tuple(torch.tensor(np.concatenate(rows), dtype=torch.long).T)


def dense_weight(kernel, order, side):
    """(outputs, inputs, x, y, z), of a kernel whose offsets count x fastest."""
    by_offset = kernel[torch.tensor(order).argsort()]
    return by_offset.unflatten(0, (side, side, side)).permute(4, 3, 2, 1, 0)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("level", [0, 2, 3])
@pytest.mark.parametrize("kind", ["cube", "hybrid", "down", "up"])
def test_a_layer_is_a_dense_convolution_at_its_voxels(kind, level, device):
    clouds = clouds_of(1, 3)
    batch = batch_of(clouds, device)
    within, down, up = (Pairs.of(batch[f"{name}{level}"]) for name in ("within", "down", "up"))
    order, maps, level_in, level_out = {
        "cube": (sparse.CUBE_ORDER, [within], level, level),
        "hybrid": (sparse.HYBRID_ORDER, [within], level, level),
        "down": (sparse.CORNER_ORDER, [down, up], level, level + 1),
        "up": (sparse.CORNER_ORDER, [up, down], level + 1, level),
    }[kind]
    torch.manual_seed(0)
    layer = SparseConv(order, 3, 5).double().to(device)
    inputs, outputs = cells(clouds, level_in), cells(clouds, level_out)
    x = torch.randn(len(inputs[0]), 3, dtype=torch.double, device=device, requires_grad=True)

    side = 2 * HALF >> level_in
    grid = x.new_zeros(2, side, side, side, 3).index_put(inputs, x).movedim(-1, 1)
    weight = dense_weight(layer.kernel, order, 3 if len(order) == 27 else 2)
    if kind == "up":
        dense = functional.conv_transpose3d(grid, weight.transpose(0, 1), stride=2)
    elif kind == "down":
        dense = functional.conv3d(grid, weight, stride=2)
    else:
        dense = functional.conv3d(grid, weight, padding=1)
    expected = dense.movedim(1, -1)[outputs]

    actual = layer(x, *maps)
    assert_close(actual, expected)
    pull = torch.randn_like(expected)
    gradients = [torch.autograd.grad(out, [x, layer.kernel], pull) for out in (actual, expected)]
    assert_close(*gradients)


def test_the_hybrid_order_grows_from_the_centre_along_x_then_y_then_z():
    offsets = [13]
    for step in (1, 3, 9):
        offsets += [offset + way * step for offset in offsets for way in (-1, 1)]
    assert tuple(offsets) == sparse.HYBRID_ORDER


def test_a_voxel_keeps_its_first_point_and_a_seed_has_its_voxels_outputs():
    clouds = clouds_of(1, 3)
    _, first, inverse = np.unique(
        np.floor(clouds[0][:, :3] / 0.5), axis=0, return_index=True, return_inverse=True
    )
    voxels = voxelise(clouds[0], 0.5)
    assert (voxels.kept.tolist(), voxels.of_points.tolist()) == (first.tolist(), inverse.tolist())

    backbone, batch = SrUnet(SETTINGS).eval(), batch_of(clouds)
    seeds = backbone(batch)
    assert set(batch["seeds"][0].tolist()) < set(first)
    for n in range(2):
        alone = backbone.describe_points(batch_of(clouds[n : n + 1]))[0]
        assert_close(seeds.features[n], alone[batch["seeds"][n]])


def test_a_cloud_of_too_many_voxels_is_refused():
    with pytest.raises(UsageError, match="Raise --voxel"):
        voxelise(np.float32([[0, 0, 0], [0, 500, 0]]), 0.025)


def test_no_product_in_bfloat16_has_a_shape_that_each_batch_changes():
    """oneDNN keeps code for each shape, so a long run would slow down and fill the memory."""
    backbone, batch = SrUnet(SETTINGS), batch_of(clouds_of(1, 3))
    with torch.profiler.profile(record_shapes=True) as profile:
        with torch.autocast("cpu"):
            features = backbone(batch).features
        features.float().sum().backward()
    products = [event for event in profile.events() if event.name == "aten::mm"]
    in_bfloat16 = [event for event in products if "BFloat16" in event.input_dtypes[0]]
    sides = {side for event in in_bfloat16 for side in event.input_shapes[0]}
    assert len(sides) > 5
    assert {side for side in sides if side % 16} == {4}
