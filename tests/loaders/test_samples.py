import math

import numpy as np
import pytest
import torch
from support import assert_boxes_fit, inside, rows_of, small

import fractaldb_gen
from fractaldb_gen import UsageError
from fractaldb_gen.core import boxes
from fractaldb_gen.loaders import (
    Draw,
    ShapeDataset,
    ThreeDETRDataset,
    TwoViewDataset,
    VoteNetDataset,
)

LOADERS = [VoteNetDataset, ThreeDETRDataset, TwoViewDataset, ShapeDataset]


def described(sample):
    """Each array's shape and type."""
    return {name: (value.shape, value.dtype.name) for name, value in sample.items()}


def votenet_boxes(sample):
    """By VoteNet's rules: a clockwise heading in bins of 30 degrees, and a template of 1."""
    heading = sample["heading_class_label"] * math.pi / 6 + sample["heading_residual_label"]
    rows = np.column_stack([sample["center_label"], 1 + sample["size_residual_label"], -heading])
    return rows[sample["box_label_mask"] > 0]


def test_votenet_keys_shapes_and_types(stores):
    data = VoteNetDataset(stores / "hdf5", split="val", num_points=4000, use_height=True)
    sample = data[-1]
    scene = fractaldb_gen.open(stores / "hdf5").scenes("val")[4]
    assert described(sample) == {
        "point_clouds": ((4000, 4), "float32"),
        "center_label": ((64, 3), "float32"),
        "heading_class_label": ((64,), "int64"),
        "heading_residual_label": ((64,), "float32"),
        "size_class_label": ((64,), "int64"),
        "size_residual_label": ((64, 3), "float32"),
        "sem_cls_label": ((64,), "int64"),
        "box_label_mask": ((64,), "float32"),
        "vote_label": ((4000, 9), "float32"),
        "vote_label_mask": ((4000,), "int64"),
        "scan_idx": ((), "int64"),
    }
    repeated = np.resize(scene.points, (4000, 3))
    np.testing.assert_array_equal(sample["point_clouds"][:, :3], repeated)
    np.testing.assert_array_equal(sample["point_clouds"][:, 3], repeated[:, 2])
    assert sample["sem_cls_label"][: len(scene.labels)].tolist() == scene.labels.tolist()
    assert (sample["center_label"][len(scene.labels) :] > 1000).all()
    assert sample["scan_idx"] == 4
    with pytest.raises(IndexError):
        data[5]


def test_colours_are_zeros_between_the_points_and_their_heights(stores):
    cloud = VoteNetDataset(stores / "hdf5", use_color=True, use_height=True)[0]["point_clouds"]
    assert not cloud[:, 3:6].any()
    assert (cloud[:, 6] == cloud[:, 2]).all()


@pytest.mark.parametrize("key", range(12))
def test_the_long_turned_box_holds_its_points_through_augmentation(turned, key):
    data = VoteNetDataset(turned, use_height=True, augment=True)
    sample = data[Draw(0, key)]
    points = sample["point_clouds"][:, :3]
    [box] = votenet_boxes(sample)
    assert_boxes_fit(points, [box])
    targets = np.tile(points, 3) + sample["vote_label"]
    np.testing.assert_allclose(targets, np.tile(box[:3], (2000, 3)), atol=1e-5)
    names = ["center", "heading_class", "heading_residual", "size_class", "size_residual"]
    decoded = data.config.param2obb(*(sample[f"{name}_label"][0] for name in names))
    assert_boxes_fit(points, [decoded])

    sample = ThreeDETRDataset(turned, augment=True)[Draw(0, key)]
    angle = sample["gt_box_angles"][0]
    assert_boxes_fit(points, [[*sample["gt_box_centers"][0], *sample["gt_box_sizes"][0], -angle]])
    binned = sample["gt_angle_class_label"][0] * math.pi / 6 + sample["gt_angle_residual_label"][0]
    assert np.exp(1j * binned) == pytest.approx(np.exp(1j * angle), abs=1e-6)


def test_the_wrong_sign_would_show(turned):
    sample = VoteNetDataset(turned)[0]
    [box] = votenet_boxes(sample)
    assert np.exp(1j * box[6]) == pytest.approx(np.exp(0.5j))
    turned_the_other_way = [*box[:6], -box[6]]
    share_inside = inside(sample["point_clouds"], turned_the_other_way).mean()
    assert share_inside == pytest.approx(0.24, abs=0.04)


def test_augmentation_spans_its_ranges(turned):
    data = VoteNetDataset(turned, num_points=16, augment=True)
    placed = np.array([votenet_boxes(data[Draw(0, key)])[0] for key in range(600)])
    flipped = np.cos(placed[:, 6]) < 0
    turns = np.degrees(boxes.wrap(placed[:, 6] - np.where(flipped, math.pi - 0.5, 0.5)))
    assert flipped.mean() == pytest.approx(0.5, abs=0.07)
    assert (turns.min(), turns.max()) == pytest.approx((-30, 30), abs=0.6)
    assert (placed[:, 3].min(), placed[:, 3].max()) == pytest.approx((1.7, 2.3), abs=0.01)


@pytest.mark.parametrize("count", [700, 3000, 7000])
def test_background_points_have_no_vote(stores, count):
    sample = VoteNetDataset(stores / "walls", num_points=count, augment=True)[Draw(2, 5)]
    held = np.any([inside(sample["point_clouds"], box) for box in votenet_boxes(sample)], axis=0)
    assert (held == sample["vote_label_mask"]).all()
    assert held.mean() == pytest.approx(0.75, abs=0.05)
    assert not sample["vote_label"][~held].any()


def test_the_config_round_trips(stores):
    config = VoteNetDataset(stores / "hdf5").config
    assert (config.num_class, config.num_heading_bin, config.num_size_cluster) == (6, 12, 1)
    edges = np.arange(-25, 25) * math.pi / 12
    for angle in [*edges, *np.nextafter(edges, -99), *np.nextafter(edges, 99), -1e-20]:
        nearest, residual = config.angle2class(angle)
        back = config.class2angle(nearest, residual)
        assert 0 <= nearest < 12
        assert abs(residual) <= math.pi / 12 + 1e-12
        assert abs(back) <= math.pi
        assert np.exp(1j * back) == pytest.approx(np.exp(1j * angle))
    size = np.array([2, 0.4, 0.6])
    assert config.class2size(*config.size2class(size, config.class2type[5])) == pytest.approx(size)


def test_3detr_sample_and_config(turned):
    data = ThreeDETRDataset(turned, num_points=500)
    sample = data[0]
    assert described(sample) == {
        "point_clouds": ((500, 3), "float32"),
        "gt_box_corners": ((64, 8, 3), "float32"),
        "gt_box_centers": ((64, 3), "float32"),
        "gt_box_centers_normalized": ((64, 3), "float32"),
        "gt_box_sizes": ((64, 3), "float32"),
        "gt_box_sizes_normalized": ((64, 3), "float32"),
        "gt_box_angles": ((64,), "float32"),
        "gt_angle_class_label": ((64,), "int64"),
        "gt_angle_residual_label": ((64,), "float32"),
        "gt_box_sem_cls_label": ((64,), "int64"),
        "gt_box_present": ((64,), "float32"),
        "point_cloud_dims_min": ((3,), "float32"),
        "point_cloud_dims_max": ((3,), "float32"),
        "scan_idx": ((), "int64"),
    }
    low, span = sample["point_clouds"].min(axis=0), np.ptp(sample["point_clouds"], axis=0)
    assert sample["gt_box_centers_normalized"][0] == pytest.approx(([1, -2, 0.3] - low) / span)
    assert sample["gt_box_sizes_normalized"][0] == pytest.approx([2, 0.4, 0.6] / span)
    footprint = 1 - 2j + np.exp(0.5j) * np.array([1 + 0.2j, 1 - 0.2j, -1 - 0.2j, -1 + 0.2j] * 2)
    expected = np.column_stack([footprint.real, [0] * 4 + [-0.6] * 4, footprint.imag])
    np.testing.assert_allclose(sample["gt_box_corners"][0], expected, atol=1e-6)

    centres, sizes, angles = (
        torch.tensor(sample[name][None], requires_grad=True)
        for name in ("gt_box_centers", "gt_box_sizes", "gt_box_angles")
    )
    corners = data.config.box_parametrization_to_corners(centres, sizes, angles)
    np.testing.assert_allclose(corners.detach()[0, 0], expected, atol=1e-6)
    gradients = torch.autograd.grad(corners.square().sum(), [centres, sizes])
    assert all(gradient.any() for gradient in gradients)


def test_shapes_are_fair_samples_of_instances(stores):
    instance = fractaldb_gen.open(stores / "hdf5").instances()[9]
    points, label = ShapeDataset(stores / "hdf5", num_points=300)[9]
    assert label == 1
    assert len(rows_of(points)) > 270
    assert rows_of(points) < rows_of(instance.points)
    assert len(rows_of(points) & rows_of(instance.points[400:])) == pytest.approx(60, abs=15)
    assert ShapeDataset(stores / "hdf5")[0][0].shape == (2048, 3)


@pytest.mark.parametrize("loader", LOADERS)
def test_loaders_work_alike_on_every_store(stores, loader):
    samples = [
        loader(stores / name, augment=True)[Draw(7, 1)] for name in ("hdf5", "zarr", "recipe")
    ]
    for sample in samples[1:]:
        np.testing.assert_equal(sample, samples[0])


@pytest.mark.parametrize("loader", [VoteNetDataset, ThreeDETRDataset])
def test_too_many_objects_is_an_error_and_not_a_cut(tmp_path, loader):
    small(tmp_path, ["scenes.lambda=70", "scenes.max_objects=120", "scenes.room=30"])
    with pytest.raises(UsageError, match="holds 64"):
        loader(tmp_path)
    sample = loader(tmp_path, max_objects=120)[0]
    is_box = sample["box_label_mask" if loader is VoteNetDataset else "gt_box_present"]
    assert is_box.shape == (120,)
    assert is_box.sum() == len(fractaldb_gen.open(tmp_path).scenes()[0].boxes)


@pytest.mark.parametrize("loader", LOADERS)
@pytest.mark.parametrize("num_points", [0, -1, 10**8, 2.5, "100", True])
def test_a_bad_number_of_points_is_named(stores, loader, num_points):
    with pytest.raises(UsageError, match="num_points must be"):
        loader(stores / "hdf5", num_points=num_points)
