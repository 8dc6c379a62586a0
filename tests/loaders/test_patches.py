"""What is replaced in VoteNet and 3DETR. Those are not here, so their modules are stand-ins."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest
import shapely
import torch

from fractaldb_gen.core import boxes
from fractaldb_gen.loaders import patch_3detr, patch_votenet
from fractaldb_gen.loaders.patches.giou import generalized_iou

LONG = [1, -2, 0.3, 2, 0.4, 0.6]


def corners(placed):
    """3DETR's, of one scene's boxes."""
    placed = torch.as_tensor(placed)[None]
    return boxes.camera_corners(placed[..., :3], placed[..., 3:6], -placed[..., 6], torch)


def random_boxes(seed, count):
    low, high = [-1, -1, 0, 0.1, 0.1, 0.1, -np.pi], [1, 1, 1, 3, 2, 2, np.pi]
    return np.random.default_rng(seed).uniform(low, high, (count, 7))


def plain_giou(found, truth):
    pair = boxes.corners(np.array([found, truth]))
    first, second = map(shapely.Polygon, pair[:, :4, :2])
    height = max(0, pair[:, 4, 2].min() - pair[:, 0, 2].max())
    shared = first.intersection(second).area * height
    union = found[3:6].prod() + truth[3:6].prod() - shared
    along = (pair[..., 0] + 1j * pair[..., 1]) * np.exp(-1j * truth[6])
    enclosing = np.ptp(along.real) * np.ptp(along.imag) * np.ptp(pair[..., 2])
    return shared / union + union / enclosing - 1


def test_the_giou_is_that_of_polygons_at_any_yaw():
    found, truth = random_boxes(0, 30), random_boxes(1, 20)
    expected = [[plain_giou(one, other) for other in truth] for one in found]
    actual = generalized_iou(corners(found).float(), corners(truth).float())[0]
    assert actual.numpy() == pytest.approx(np.array(expected), abs=1e-5)


def test_a_box_scores_1_with_itself_and_a_third_when_half_a_length_along():
    for yaw in np.linspace(-np.pi, np.pi, 25):
        box = np.float32([*LONG, yaw])
        moved = box + np.float32([np.cos(yaw), np.sin(yaw), 0, 0, 0, 0, 0])
        gious = generalized_iou(corners(np.stack([box, moved])), corners(box[None]))
        assert gious.flatten().tolist() == pytest.approx([1, 1 / 3], abs=1e-5)


def test_the_gious_gradients():
    found, truth = torch.tensor(random_boxes(2, 4), requires_grad=True), corners(random_boxes(3, 3))
    assert torch.autograd.gradcheck(lambda placed: generalized_iou(corners(placed), truth), found)


@pytest.fixture
def stock(monkeypatch):
    """Both codebases, patched. Their functions return the options that they are given."""
    eval_det = SimpleNamespace(eval_det_cls=lambda found, truth: (None, None, (found, truth)))
    modules = {
        "ap_helper": SimpleNamespace(parse_predictions=lambda _, options: options),
        "criterion": SimpleNamespace(),
        "eval_det": eval_det,
        "utils.ap_calculator": SimpleNamespace(get_ap_config_dict=dict),
        "utils.eval_det": eval_det,
    }
    for name, module in modules.items():
        monkeypatch.setitem(sys.modules, name, module)
    patch_votenet()
    patch_3detr()
    return modules


@pytest.mark.parametrize("count", [0, 1])
def test_3detrs_padding_has_no_giou_and_spoils_no_gradient(stock, count):
    found = corners([[*LONG, 2.0]]).repeat(2, 1, 1, 1).requires_grad_()
    truth = torch.zeros(2, 3, 8, 3)
    truth[0, 0] = found[0, 0].detach()
    giou = stock["criterion"].generalized_box3d_iou
    gious = giou(found, truth, torch.tensor([count, 0]), rotated_boxes=False, needs_grad=True)
    assert gious.flatten().tolist() == pytest.approx([count, 0, 0, 0, 0, 0], abs=1e-5)
    assert torch.autograd.grad(gious.sum(), found)[0].isfinite().all()


@pytest.mark.parametrize(("classes", "is_copied"), [(40, True), (41, False)])
def test_a_box_is_copied_for_each_class_only_if_they_are_few(stock, classes, is_copied):
    config = SimpleNamespace(num_class=classes, num_semcls=classes)
    options = {"dataset_config": config, "per_class_proposal": True}
    assert stock["ap_helper"].parse_predictions({}, options)["per_class_proposal"] == is_copied
    of_3detr = stock["utils.ap_calculator"].get_ap_config_dict(**options)
    assert of_3detr["per_class_proposal"] == is_copied


@pytest.mark.parametrize("module", ["ap_helper", "utils.ap_calculator"])
def test_the_classes_with_a_true_box_are_scored_and_no_other(stock, module):
    found = {0: [("chair", "a", 0.9), ("absent", "b", 0.8)]}
    truth = {0: [("chair", "c")], 1: [("missed", "d")]}
    *_, scored = stock[module].eval_det_multiprocessing(found, truth)
    assert scored == {"chair": ({0: [("a", 0.9)]}, {0: ["c"]}), "missed": ({}, {1: ["d"]})}
