"""A drop-in for 3DETR's dataset and its config."""

import sys
from functools import cached_property
from typing import Any

import numpy as np

from fractaldb_gen.core import boxes
from fractaldb_gen.core.arrays import Floats
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.loaders.base import DetectionLoader, Sample
from fractaldb_gen.loaders.votenet import Classes


class ThreeDETRConfig(Classes):
    def __init__(self, names: list[str], bins: int, max_objects: int) -> None:
        super().__init__(names, bins)
        self.num_semcls, self.num_angle_bin, self.max_num_obj = len(names), bins, max_objects

    class2angle_batch = class2anglebatch_tensor = Classes.class2angle

    def box_parametrization_to_corners(self, center: Any, size: Any, angle: Any) -> Any:
        """Corners in the camera frame, from arrays or, keeping gradients, from tensors."""
        library = np if isinstance(size, np.ndarray) else sys.modules["torch"]
        return boxes.camera_corners(center, size, angle, library)

    box_parametrization_to_corners_np = box_parametrization_to_corners


@kernel
def _extent(cloud: Floats) -> Floats:
    """The lowest and highest corner. NumPy is slow along the long axis of a narrow array."""
    x0, y0, z0 = x1, y1, z1 = cloud[0, 0], cloud[0, 1], cloud[0, 2]
    for i in range(len(cloud)):
        x, y, z = cloud[i, 0], cloud[i, 1], cloud[i, 2]
        x0, y0, z0 = x if x < x0 else x0, y if y < y0 else y0, z if z < z0 else z0
        x1, y1, z1 = x if x > x1 else x1, y if y > y1 else y1, z if z > z1 else z1
    return np.array(((x0, y0, z0), (x1, y1, z1)))


class ThreeDETRDataset(DetectionLoader):
    """`data[i]` is 3DETR's sample, and `data.config` its dataset config."""

    @cached_property
    def config(self) -> ThreeDETRConfig:
        return ThreeDETRConfig(self.source.class_names, self.source.heading_bins, self.max_objects)

    def sample(self, index: int, key: int) -> Sample:
        view = self.view(index, key)
        low, high = _extent(view.cloud)
        span = np.maximum(high - low, 1e-6)
        centres, sizes = view.boxes[:, :3], view.boxes[:, 3:6]
        heading = boxes.wrap(boxes.heading_of(view.boxes[:, 6].astype(np.float64)))
        nearest, residual = boxes.to_bins(heading, self.config.num_angle_bin)
        return {
            "point_clouds": view.cloud,
            "gt_box_corners": self.padded(boxes.camera_corners(centres, sizes, heading)),
            "gt_box_centers": self.padded(centres),
            "gt_box_centers_normalized": self.padded((centres - low) / span),
            "gt_box_sizes": self.padded(sizes),
            "gt_box_sizes_normalized": self.padded(sizes / span),
            "gt_box_angles": self.padded(heading),
            "gt_angle_class_label": self.padded(nearest, np.int64),
            "gt_angle_residual_label": self.padded(residual),
            "gt_box_sem_cls_label": self.padded(view.labels, np.int64),
            "gt_box_present": self.padded(np.ones(len(centres))),
            "scan_idx": np.array(index, np.int64),
            "point_cloud_dims_min": low,
            "point_cloud_dims_max": high,
        }
