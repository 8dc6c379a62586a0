"""A drop-in for 3DETR's dataset and its config."""

import sys
from functools import cached_property
from typing import Any

import numpy as np

from fractaldb_gen.core import boxes
from fractaldb_gen.core.arrays import Floats
from fractaldb_gen.core.jit import inlined, kernel
from fractaldb_gen.loaders.base import Sample
from fractaldb_gen.loaders.detection import DetectionConfig, DetectionLoader


class ThreeDETRConfig(DetectionConfig):
    """3DETR's description of a dataset's classes, heading bins and boxes."""

    def __init__(self, names: list[str], bins: int, max_objects: int) -> None:
        super().__init__(names, bins)
        self.num_semcls = len(names)
        self.num_angle_bin = bins
        self.max_num_obj = max_objects

    class2angle_batch = class2anglebatch_tensor = DetectionConfig.class2angle

    def box_parametrization_to_corners(self, center: Any, size: Any, angle: Any) -> Any:
        """Corners in the camera frame, from arrays or, keeping gradients, from tensors."""
        library = np if isinstance(size, np.ndarray) else sys.modules["torch"]
        return boxes.camera_corners(center, size, angle, library)

    box_parametrization_to_corners_np = box_parametrization_to_corners


@kernel
def _extent(cloud: Floats) -> Floats:
    """The lowest and highest corner. NumPy is slow along the long axis of a narrow array."""
    low_x = high_x = cloud[0, 0]
    low_y = high_y = cloud[0, 1]
    low_z = high_z = cloud[0, 2]
    for i in range(len(cloud)):
        low_x, high_x = _widened(low_x, high_x, cloud[i, 0])
        low_y, high_y = _widened(low_y, high_y, cloud[i, 1])
        low_z, high_z = _widened(low_z, high_z, cloud[i, 2])
    return np.array(((low_x, low_y, low_z), (high_x, high_y, high_z)))


@inlined
def _widened(low: float, high: float, value: float) -> tuple[float, float]:
    """A range grown to hold a value. `min` and `max` would also look out for NaN."""
    return (value if value < low else low), (value if value > high else high)


class ThreeDETRDataset(DetectionLoader):
    """`data[i]` is 3DETR's sample, and `data.config` its dataset config."""

    @cached_property
    def config(self) -> ThreeDETRConfig:
        """What 3DETR's model, loss and evaluation need to know of the data."""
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
