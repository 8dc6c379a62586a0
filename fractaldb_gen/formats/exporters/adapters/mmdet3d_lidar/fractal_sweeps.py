"""This export as a dataset of MMDetection3D, in a LiDAR's frame."""

import json
from pathlib import Path
from typing import ClassVar

import numpy as np
from mmdet3d.datasets import Det3DDataset
from mmdet3d.registry import DATASETS
from mmdet3d.structures import LiDARInstance3DBoxes

NAMES = json.loads(Path(__file__).with_name("classes.json").read_bytes())


@DATASETS.register_module()
class FractalSweeps(Det3DDataset):
    """SUN RGB-D's class would turn the boxes by 90 degrees into this frame, and not the points."""

    METAINFO: ClassVar[dict] = {"classes": tuple(NAMES), "box_type_3d": "LiDAR"}  # for the metric

    def parse_ann_info(self, info: dict) -> dict:
        nothing = {"gt_bboxes_3d": np.zeros((0, 7)), "gt_labels_3d": np.zeros(0, np.int64)}
        labels = super().parse_ann_info(info) or nothing
        placed = LiDARInstance3DBoxes(labels["gt_bboxes_3d"], origin=(0.5, 0.5, 0.5))
        return dict(labels, gt_bboxes_3d=placed)
