"""MMDetection3D: points, JSON info files, a dataset class, and configs for rooms and streets."""

import json
import math
from functools import cached_property
from typing import Any

import numpy as np

from fractaldb_gen.core import boxes
from fractaldb_gen.dataset import Scene
from fractaldb_gen.formats.exporters.anchors import MOST_ANCHORED_CLASSES, mean_bottoms
from fractaldb_gen.formats.exporters.base import (
    Exporter,
    Results,
    unit_colours,
    with_columns,
)
from fractaldb_gen.formats.exporters.extent import Extent, in_centimetres
from fractaldb_gen.loaders.patches.scoring import MANY_CLASSES
from fractaldb_gen.loaders.sizes import labelled_boxes, size_templates
from fractaldb_gen.settings.dataset import SPLITS

_GROWTH = 1.05  # of PointPillars' augmentation
_MARGIN = 1  # metre of points to keep beyond the boxes
_FINEST_PILLAR = 0.16  # metres, as for KITTI
_MOST_PILLARS = 640  # along a side. Every other one has two anchors of each class.
_PILLAR_STEP = 8  # the network halves the grid three times


class MMDetection3D(Exporter):
    """A scene's result is its entry in the info file, as JSON."""

    is_for_detection = True
    point_bytes = 24
    attributes = ("colours", "intensity")
    adapter = "mmdet3d"

    @cached_property
    def has_intensity(self) -> bool:
        """It is then a seventh column, after SUN RGB-D's six."""
        return "intensity" in self.carried

    @cached_property
    def suits_pillars(self) -> bool:
        return self.has_intensity and 0 < len(self.db.class_names) <= MOST_ANCHORED_CLASSES

    def carried_bytes(self) -> int:
        return 4 if self.has_intensity else 0

    def adapter_folders(self) -> list[str]:
        return ["mmdet3d", "mmdet3d_lidar"] if self.suits_pillars else ["mmdet3d"]

    def write_scene(self, split: str, index: int, scene: Scene) -> str:
        name = f"{self.serial(split, index)}.bin"
        columns = [*unit_colours(scene)]
        if scene.intensity is not None:
            columns.append(scene.intensity)
        table = with_columns(scene.points, *columns)
        self.path(f"points/{name}").write_bytes(table.data)
        labelled = zip(scene.boxes.tolist(), scene.labels.tolist(), strict=True)
        info = {
            "lidar_points": {"lidar_path": name, "num_pts_feats": table.shape[1]},
            "instances": [{"bbox_3d": box, "bbox_label_3d": label} for box, label in labelled],
        }
        return json.dumps(info)

    def finish(self, results: Results) -> None:
        names = self.db.class_names
        labels = {name: label for label, name in enumerate(names)}
        about = json.dumps({"classes": names, "categories": labels})
        for split, infos in results.items():
            text = f'{{"metainfo": {about}, "data_list": [{", ".join(infos)}]}}\n'
            self.write_text(f"fractal_infos_{split}.json", text)
        self.write_classes(names)
        self.write_facts(
            sizes=size_templates(self.db).tolist(),
            per_class_proposal=len(names) <= MANY_CLASSES,
            columns=7 if self.has_intensity else 6,
            **(self._pillar_facts() if self.suits_pillars else {}),
        )

    def _pillar_facts(self) -> dict[str, Any]:
        """A grid that holds every box after augmentation, and the height of each class's anchor."""
        runs = [run for split in SPLITS for run in labelled_boxes(self.db.scenes(split))]
        placed, labels = map(np.concatenate, zip(*runs, strict=True))
        extent = Extent.around([Extent(0, 0, 0), Extent.of_points(boxes.corners(placed))])
        width = 2 * (_GROWTH * extent.radius + _MARGIN)
        side = max(_FINEST_PILLAR, in_centimetres(width / _MOST_PILLARS))
        pillars = _PILLAR_STEP * math.ceil(width / side / _PILLAR_STEP)
        reach = round(pillars * side / 2, 2)
        low = math.floor(_GROWTH * extent.low - _MARGIN)
        high = math.ceil(_GROWTH * extent.high + _MARGIN)
        bottoms = placed[:, 2] - placed[:, 5] / 2
        return {
            "range": [-reach, -reach, low, reach, reach, high],
            "voxel": [side, side, high - low],
            "pillars": pillars,
            "bottoms": mean_bottoms(labels, bottoms, len(self.db.class_names)).tolist(),
        }
