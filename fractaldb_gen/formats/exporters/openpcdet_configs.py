"""OpenPCDet's stock detectors, fitted to a dataset's classes and extent."""

import math
from typing import Any

import numpy as np

from fractaldb_gen.core.arrays import Array
from fractaldb_gen.formats.exporters.extent import Extent, in_centimetres

Config = dict[str, Any]

_GROWTH = 0.05  # of the augmentation
_SIDE_MARGIN, _HEIGHT_MARGIN = 5, 2  # metres of points to keep beyond the farthest box
_LAYERS = 40  # of voxels along z, which the backbone folds into 256 features
_COLUMN_STEP = 16  # the network halves the grid four times
_MOST_COLUMNS = 1600
_STRIDE = 8  # columns along a cell of the head
_MOST_PEAKS = 500  # that CenterPoint takes among the cells. It fails if there are fewer cells.
_VOXELS_ACROSS = 16  # a class of middling width, so that it spans two cells of the head
_FINEST, _COARSEST = 0.02, 0.1


def range_and_voxel(points: Extent, boxes: Extent, sizes: Array) -> tuple[list[float], list[float]]:
    """A grid that holds every box after augmentation, and the points that are near enough."""
    radius = np.clip(points.radius, boxes.radius, boxes.radius + _SIDE_MARGIN) * (1 + _GROWTH)
    low = np.clip(points.low, boxes.low - _HEIGHT_MARGIN, boxes.low)
    high = np.clip(points.high, boxes.high, boxes.high + _HEIGHT_MARGIN)
    slack = 0.1 + _GROWTH * max(abs(low), abs(high))

    wanted = np.clip(np.median(sizes[:, :2].min(axis=1)) / _VOXELS_ACROSS, _FINEST, _COARSEST)
    side = in_centimetres(max(wanted, 2 * radius / _MOST_COLUMNS))
    reach = math.ceil(2 * radius / side / _COLUMN_STEP) * _COLUMN_STEP * side / 2
    floor = -in_centimetres(slack - low)
    layer = in_centimetres((high + slack - floor) / _LAYERS)
    limits = [-reach, -reach, floor, reach, reach, floor + _LAYERS * layer]
    return [round(limit, 2) for limit in limits], [side, side, layer]


def centerpoint(names: list[str], limits: list[float], voxel: list[float], points: int) -> Config:
    cells = round((limits[3] - limits[0]) / voxel[0] / _STRIDE) ** 2
    head = {
        "CLASS_NAMES_EACH_HEAD": [names],
        "TARGET_ASSIGNER_CONFIG": {"NUM_MAX_OBJS": 1000},
        "POST_PROCESSING": {
            "POST_CENTER_LIMIT_RANGE": limits,
            "MAX_OBJ_PER_SAMPLE": min(cells, _MOST_PEAKS),
        },
    }
    return {
        "_BASE_CONFIG_": "cfgs/waymo_models/centerpoint.yaml",
        "CLASS_NAMES": names,
        "DATA_CONFIG": _data(limits, voxel, points),
        "MODEL": {"DENSE_HEAD": head},
    }


def second(centre_based: Config, sizes: Array, bottoms: Array) -> Config:
    """On the same data, with an anchor for each class: its mean box, at its mean height."""
    anchors = [
        {
            "class_name": name,
            "anchor_sizes": [size],
            "anchor_rotations": [0, 1.57],
            "anchor_bottom_heights": [bottom],
            "align_center": False,
            "feature_map_stride": _STRIDE,
            "matched_threshold": 0.5,
            "unmatched_threshold": 0.35,
        }
        for name, size, bottom in zip(
            centre_based["CLASS_NAMES"], sizes.tolist(), bottoms.tolist(), strict=True
        )
    ]
    return centre_based | {
        "_BASE_CONFIG_": "cfgs/custom_models/second.yaml",
        "MODEL": {
            "DENSE_HEAD": {"ANCHOR_GENERATOR_CONFIG": anchors},
            "POST_PROCESSING": {"NMS_CONFIG": {"NMS_THRESH": 0.1}},
        },
    }


def _data(limits: list[float], voxel: list[float], points: int) -> Config:
    """What differs from the stock custom dataset."""
    augmentations = [
        {"NAME": "random_world_flip", "ALONG_AXIS_LIST": ["x", "y"]},
        {"NAME": "random_world_rotation", "WORLD_ROT_ANGLE": [-math.pi / 4, math.pi / 4]},
        {"NAME": "random_world_scaling", "WORLD_SCALE_RANGE": [1 - _GROWTH, 1 + _GROWTH]},
    ]
    steps = [
        {"NAME": "mask_points_and_boxes_outside_range", "REMOVE_OUTSIDE_BOXES": True},
        {"NAME": "shuffle_points", "SHUFFLE_ENABLED": {"train": True, "test": False}},
        {
            "NAME": "transform_points_to_voxels",
            "VOXEL_SIZE": voxel,
            "MAX_POINTS_PER_VOXEL": 5,
            "MAX_NUMBER_OF_VOXELS": {"train": points, "test": points},
        },
    ]
    return {
        "_BASE_CONFIG_": "cfgs/dataset_configs/custom_dataset.yaml",
        "DATASET": "FractalDataset",
        "POINT_CLOUD_RANGE": limits,
        "DATA_AUGMENTOR": {"AUG_CONFIG_LIST": augmentations},
        "DATA_PROCESSOR": steps,
    }
