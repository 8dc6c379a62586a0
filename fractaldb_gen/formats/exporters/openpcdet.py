"""OpenPCDet's custom dataset."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import yaml

from fractaldb_gen.core import boxes
from fractaldb_gen.core.arrays import Array
from fractaldb_gen.dataset import Scene
from fractaldb_gen.formats.exporters import openpcdet_configs as configs
from fractaldb_gen.formats.exporters.base import Exporter, Results, with_columns
from fractaldb_gen.formats.exporters.extent import Extent
from fractaldb_gen.loaders.scans import labelled_boxes, size_templates


class _Written(NamedTuple):
    serial: str
    points: Extent
    boxes: Extent


class OpenPCDet(Exporter):
    """A file of points and one of labels for each scene, and configs that fit them."""

    is_for_detection = True
    point_bytes = 16
    adapter = "openpcdet"

    @cached_property
    def names(self) -> list[str]:
        """Label lines are split at spaces, so names have underscores, and stay distinct."""
        names: dict[str, None] = {}
        for name in self.db.class_names:
            word = "_".join(name.split())
            while not word or word in names:
                word += "_"
            names[word] = None
        return list(names)

    def write_scene(self, split: str, index: int, scene: Scene) -> _Written:
        serial = self.serial(split, index)
        np.save(self.path(f"points/{serial}.npy"), with_columns(scene.points, 0))
        lines = []
        for box, label in zip(scene.boxes, scene.labels, strict=True):
            words = [*map(str, box), self.names[label]]
            lines.append(" ".join(words) + "\n")
        self.write_text(f"labels/{serial}.txt", "".join(lines))
        corners = boxes.corners(scene.boxes)
        return _Written(serial, Extent.of_points(scene.points), Extent.of_points(corners))

    def finish(self, results: Results) -> None:
        for split, written in results.items():
            lines = (f"{one.serial}\n" for one in written)
            self.write_text(f"ImageSets/{split}.txt", "".join(lines))
        self.write_classes(self.names)

        scenes = [one for written in results.values() for one in written]
        of_boxes = Extent.around(one.boxes for one in scenes)
        if of_boxes.radius:  # or there is nothing to train on
            self._write_configs(Extent.around(one.points for one in scenes), of_boxes)

    def _write_configs(self, of_points: Extent, of_boxes: Extent) -> None:
        sizes = size_templates(self.db).astype(float).round(3)
        limits, voxel = configs.range_and_voxel(of_points, of_boxes, sizes)
        points = self.db.scenes().settings.points
        centerpoint = configs.centerpoint(self.names, limits, voxel, points)
        self._write_yaml("centerpoint.yaml", centerpoint)
        if len(self.names) <= configs.MOST_ANCHORED_CLASSES:
            self._write_yaml("second.yaml", configs.second(centerpoint, sizes, self._bottoms()))

    def _bottoms(self) -> Array:
        """Each class's mean height of a box's underside."""
        sums, counts = np.zeros((2, len(self.names)))
        for placed, labels in labelled_boxes(self.db.scenes("train")):
            np.add.at(sums, labels, placed[:, 2] - placed[:, 5] / 2)
            np.add.at(counts, labels, 1)
        bottoms: Array = (sums / counts.clip(1)).round(3)
        return bottoms

    def _write_yaml(self, name: str, config: configs.Config) -> None:
        self.write_text(name, yaml.safe_dump(config, sort_keys=False, default_flow_style=None))
