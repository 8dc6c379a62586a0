"""What VoteNet and 3DETR get wrong on our data, replaced in memory. No file of theirs is edited.

`export votenet` copies this package, so it imports nothing else of ours, and runs on Python 3.6.
"""

import importlib
from functools import partial
from typing import Any

from .giou import generalized_iou
from .scoring import MANY_CLASSES, score_classes


def patch_votenet() -> None:
    """Make VoteNet score any number of classes. Its folder `models` must be on `sys.path`."""
    ap_helper: Any = importlib.import_module("ap_helper")
    stock_parse = ap_helper.parse_predictions

    def parse_predictions(end_points: Any, options: Any) -> Any:
        if options["dataset_config"].num_class > MANY_CLASSES:
            options = dict(options, per_class_proposal=False)
        return stock_parse(end_points, options)

    ap_helper.parse_predictions = parse_predictions
    _patch_scoring(ap_helper, "eval_det")


def patch_3detr() -> None:
    """Make 3DETR match boxes of any yaw, and score any number of classes."""
    criterion: Any = importlib.import_module("criterion")
    criterion.generalized_box3d_iou = _generalized_box3d_iou

    ap_calculator: Any = importlib.import_module("utils.ap_calculator")
    stock_options = ap_calculator.get_ap_config_dict

    def get_ap_config_dict(dataset_config: Any, **options: Any) -> Any:
        if dataset_config.num_semcls > MANY_CLASSES:
            options["per_class_proposal"] = False
        return stock_options(dataset_config=dataset_config, **options)

    ap_calculator.get_ap_config_dict = get_ap_config_dict
    _patch_scoring(ap_calculator, "utils.eval_det")


def _patch_scoring(caller: Any, eval_det: str) -> None:
    score_class = importlib.import_module(eval_det).eval_det_cls
    caller.eval_det_multiprocessing = partial(score_classes, score_class)


def _generalized_box3d_iou(
    found: Any, truth: Any, counts: Any, rotated_boxes: bool, needs_grad: bool
) -> Any:
    """As 3DETR calls it: a scene's first `counts` true boxes are real, and the padding gets 0.

    Its own finds no overlap between boxes that are turned by more than about 40 degrees.
    """
    if not needs_grad:
        found = found.detach()
    gious = found.new_zeros((*found.shape[:2], truth.shape[1]))
    most = int(counts.max())
    is_real = counts.new_tensor(range(most)) < counts[:, None]
    gious[..., :most] = generalized_iou(found, truth[:, :most]) * is_real[:, None]
    return gious
