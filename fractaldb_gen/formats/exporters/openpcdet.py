"""OpenPCDet's custom dataset."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import yaml

from fractaldb_gen.core import boxes
from fractaldb_gen.core.arrays import Array
from fractaldb_gen.dataset import Scene
from fractaldb_gen.formats.exporters import openpcdet_configs as configs
from fractaldb_gen.formats.exporters.anchors import MOST_ANCHORED_CLASSES, mean_bottoms
from fractaldb_gen.formats.exporters.base import Exporter, Results, with_columns
from fractaldb_gen.formats.exporters.extent import Extent, far_offset
from fractaldb_gen.loaders.sizes import size_templates


class _Written(NamedTuple):
    serial: str
    points: Extent
    boxes: Extent
    move: list[float]  # what was subtracted from its coordinates
    labels: list[int]
    bottoms: list[float]  # the height of each box's underside


class OpenPCDet(Exporter):
    """A file of points and one of labels for each scene, and configs that fit them."""

    is_for_detection = True
    point_bytes = 16
    attributes = ("intensity",)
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
        points, placed, move = scene.points, scene.boxes.copy(), np.zeros(3, np.float32)
        if self.traits.from_files:  # one grid about the origin has to hold them all
            move = far_offset(points)
            points = points - move
            placed[:, :3] -= move

        intensity = 0 if scene.intensity is None else scene.intensity
        np.save(self.path(f"points/{serial}.npy"), with_columns(points, intensity))
        lines = []
        for box, label in zip(placed, scene.labels, strict=True):
            words = [*map(str, box), self.names[label]]
            lines.append(" ".join(words) + "\n")
        self.write_text(f"labels/{serial}.txt", "".join(lines))
        return _Written(
            serial,
            Extent.of_points(points),
            Extent.of_points(boxes.corners(placed)),
            move.tolist(),
            scene.labels.tolist(),
            (placed[:, 2] - placed[:, 5] / 2).tolist(),
        )

    def moves(self, written: list[_Written]) -> Array:
        return np.reshape([one.move for one in written], (-1, 3))

    def finish(self, results: Results) -> None:
        for split, written in results.items():
            lines = (f"{one.serial}\n" for one in written)
            self.write_text(f"ImageSets/{split}.txt", "".join(lines))
        self.write_classes(self.names)

        scenes = [one for written in results.values() for one in written]
        if any(one.labels for one in scenes):  # or there is nothing to train on
            self._write_configs(scenes)

    def _write_configs(self, scenes: list[_Written]) -> None:
        of_points = Extent.around(one.points for one in scenes)
        of_boxes = Extent.around(one.boxes for one in scenes)
        sizes = size_templates(self.db).astype(float).round(3)
        limits, voxel = configs.range_and_voxel(of_points, of_boxes, sizes)
        points = self.db.scenes().settings.points
        centerpoint = configs.centerpoint(self.names, limits, voxel, points)
        self._write_yaml("centerpoint.yaml", centerpoint)
        if len(self.names) <= MOST_ANCHORED_CLASSES:
            labels = [label for one in scenes for label in one.labels]
            bottoms = [bottom for one in scenes for bottom in one.bottoms]
            heights = mean_bottoms(labels, bottoms, len(self.names))
            self._write_yaml("second.yaml", configs.second(centerpoint, sizes, heights))

    def _write_yaml(self, name: str, config: configs.Config) -> None:
        self.write_text(name, yaml.safe_dump(config, sort_keys=False, default_flow_style=None))
