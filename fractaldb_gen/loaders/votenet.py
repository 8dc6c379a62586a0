"""A drop-in for VoteNet's dataset and DatasetConfig."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fractaldb_gen.core import boxes
from fractaldb_gen.core.arrays import Array, Floats, Integers, Objects
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.loaders.base import DetectionLoader, Sample, View

FAR_AWAY = 1e4
"""The centre of a padding box. VoteNet's objectness loss would take 0 for an object."""


class Classes:
    """The class names and heading bins that VoteNet's and 3DETR's configs share."""

    def __init__(self, names: list[str], bins: int) -> None:
        self.class2type = dict(enumerate(names))
        self.type2class = {name: label for label, name in enumerate(names)}
        self._bins = bins

    def angle2class(self, angle: float) -> tuple[int, float]:
        nearest, residual = boxes.to_bins(angle, self._bins)
        return int(nearest), float(residual)

    def class2angle(self, pred_cls: Any, residual: Any, to_label_format: bool = True) -> Any:
        """A heading, which is clockwise. It takes numbers, arrays and tensors."""
        heading = boxes.from_bins(pred_cls, residual * (self._bins > 1), self._bins)
        return boxes.wrap(heading) if to_label_format else heading


class DatasetConfig(Classes):
    def __init__(self, names: list[str], heading_bins: int, templates: Array) -> None:
        super().__init__(names, heading_bins)
        self.num_class, self.num_heading_bin = len(names), heading_bins
        self.num_size_cluster, self.mean_size_arr = len(templates), np.array(templates, np.float64)
        self.type_mean_size = {
            name: self.mean_size_arr[self.size_class(label)] for label, name in enumerate(names)
        }

    def size_class(self, label: Any) -> Any:
        return label * (self.num_size_cluster > 1)

    def size2class(self, size: Array, type_name: str) -> tuple[int, Array]:
        return self.size_class(self.type2class[type_name]), size - self.type_mean_size[type_name]

    def class2size(self, pred_cls: Any, residual: Any) -> Array:
        return self.mean_size_arr[pred_cls] + residual  # type: ignore[no-any-return]

    def param2obb(
        self,
        center: Array,
        heading_class: Any,
        heading_residual: Any,
        size_class: Any,
        size_residual: Array,
    ) -> Array:
        """Our seven numbers, for one box or for arrays of them."""
        yaw = boxes.yaw_of(np.asarray(self.class2angle(heading_class, heading_residual)))
        size = self.class2size(size_class, size_residual)
        return np.concatenate([center, size, yaw[..., None]], axis=-1)


@kernel
def _votes(cloud: Floats, owners: Objects, centres: Floats) -> tuple[Floats, Integers]:
    votes, flags = np.empty((len(cloud), 9), np.float32), np.empty(len(cloud), np.int64)
    for i in range(len(cloud)):
        flags[i] = owners[i, 0] >= 0
        flag, x, y, z = np.float32(owners[i, 0] >= 0), cloud[i, 0], cloud[i, 1], cloud[i, 2]
        dx = dy = dz = np.float32(0)
        for slot in range(3):
            if slot == 0 or owners.shape[1] > 1:
                k = np.uint64(max(owners[i, slot], 0))
                dx, dy, dz = centres[k, 0] - x, centres[k, 1] - y, centres[k, 2] - z
            votes[i, 3 * slot], votes[i, 3 * slot + 1] = dx * flag, dy * flag
            votes[i, 3 * slot + 2] = dz * flag
    return votes, flags


def votes(cloud: Floats, objects: Objects, placed: Floats) -> tuple[Floats, NDArray[np.int64]]:
    """For each point, the way to its box's centre, three times, and whether it has a box."""
    centres = np.zeros((len(placed) + 1, 3), np.float32)  # a row to read even without boxes
    centres[:-1] = placed[:, :3]
    return _votes(cloud, objects.reshape(len(cloud), -1), centres)


class VoteNetDataset(DetectionLoader):
    """`data[i]` is VoteNet's sample, and `data.config` its DatasetConfig."""

    @cached_property
    def config(self) -> DatasetConfig:
        source = self.source
        return DatasetConfig(source.class_names, source.heading_bins, source.templates)

    def sample(self, index: int, key: int) -> Sample:
        view = self.view(index, key)
        offsets, flags = votes(view.cloud, view.objects, view.boxes)
        points: Sample = {
            "point_clouds": view.cloud,
            "vote_label": offsets,
            "vote_label_mask": flags,
        }
        return points | self.box_labels(view) | {"scan_idx": np.array(index, np.int64)}

    def box_labels(self, view: View) -> Sample:
        heading = boxes.heading_of(view.boxes[:, 6])
        nearest, residual = boxes.to_bins(heading, self.config.num_heading_bin)
        template = self.config.size_class(view.labels)
        return {
            "center_label": self.padded(view.boxes[:, :3], fill=FAR_AWAY),
            "heading_class_label": self.padded(nearest, np.int64),
            "heading_residual_label": self.padded(residual),
            "size_class_label": self.padded(template, np.int64),
            "size_residual_label": self.padded(
                view.boxes[:, 3:6] - self.source.templates[template]
            ),
            "sem_cls_label": self.padded(view.labels, np.int64),
            "box_label_mask": self.padded(np.ones(len(view.boxes))),
        }
