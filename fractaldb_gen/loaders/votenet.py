"""A drop-in for VoteNet's dataset and DatasetConfig."""

from functools import cached_property
from typing import Any

import numpy as np

from fractaldb_gen.core import boxes
from fractaldb_gen.core.arrays import Array, Objects
from fractaldb_gen.dataset import Scene
from fractaldb_gen.loaders.augment import going_round
from fractaldb_gen.loaders.base import Sample
from fractaldb_gen.loaders.detection import DetectionConfig, DetectionLoader, SampledScene
from fractaldb_gen.loaders.votes import holders, votes

FAR_AWAY = 1e4
"""The centre of a padding box. VoteNet's objectness loss would take 0 for an object."""


class DatasetConfig(DetectionConfig):
    """VoteNet's description of a dataset's classes, heading bins and size templates.

    `templates` has one full size for all classes, or one for each.
    """

    def __init__(self, names: list[str], heading_bins: int, templates: Array) -> None:
        super().__init__(names, heading_bins)
        self.num_class = len(names)
        self.num_heading_bin = heading_bins
        self.num_size_cluster = len(templates)
        self.mean_size_arr = np.array(templates, np.float64)
        self.type_mean_size = {
            name: self.mean_size_arr[self.size_class(label)] for label, name in enumerate(names)
        }

    def size_class(self, label: Any) -> Any:
        """The row of a class's template. It takes numbers and arrays."""
        return label if self.num_size_cluster > 1 else label * 0

    def size2class(self, size: Array, type_name: str) -> tuple[int, Array]:
        """The row of the named class's template, and how far a size is from it."""
        return self.size_class(self.type2class[type_name]), size - self.type_mean_size[type_name]

    def class2size(self, pred_cls: Any, residual: Any) -> Array:
        """The size that `size2class` split into these two."""
        size: Array = self.mean_size_arr[pred_cls] + residual
        return size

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


class VoteNetDataset(DetectionLoader):
    """`data[i]` is VoteNet's sample, and `data.config` its DatasetConfig."""

    @cached_property
    def config(self) -> DatasetConfig:
        """What VoteNet's model, loss and evaluation need to know of the data."""
        source = self.source
        return DatasetConfig(source.class_names, source.heading_bins, source.templates)

    def sample(self, index: int, key: int) -> Sample:
        view = self.view(index, key)
        offsets, flags = votes(view.cloud, view.objects, view.boxes)
        return {
            "point_clouds": view.cloud,
            "vote_label": offsets,
            "vote_label_mask": flags,
            **self.box_labels(view),
            "scan_idx": np.array(index, np.int64),
        }

    def box_labels(self, view: SampledScene) -> Sample:
        """The arrays of a sample that have a row for each box."""
        heading = boxes.heading_of(view.boxes[:, 6])
        nearest, residual = boxes.to_bins(heading, self.config.num_heading_bin)
        template = self.config.size_class(view.labels)
        size_residual = view.boxes[:, 3:6] - self.source.templates[template]
        return {
            "center_label": self.padded(view.boxes[:, :3], fill=FAR_AWAY),
            "heading_class_label": self.padded(nearest, np.int64),
            "heading_residual_label": self.padded(residual),
            "size_class_label": self.padded(template, np.int64),
            "size_residual_label": self.padded(size_residual),
            "sem_cls_label": self.padded(view.labels, np.int64),
            "box_label_mask": self.padded(np.ones(len(view.boxes))),
        }

    def _objects(self, scene: Scene, start: int, count: int) -> Objects:
        if not self.source.traits.boxes_overlap:
            return super()._objects(scene, start, count)
        distinct = min(count, len(scene.points))
        points = going_round(scene.points, start, distinct)
        objects = going_round(scene.objects, start, distinct)
        return going_round(holders(points, objects, scene.boxes), 0, count)
