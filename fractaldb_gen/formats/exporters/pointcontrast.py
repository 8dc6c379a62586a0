"""Pairs of overlapping views, for PointContrast and Contrastive Scene Contexts."""

import math
from typing import Any

import numpy as np

from fractaldb_gen.core.random import stream, uniform
from fractaldb_gen.dataset import Scene
from fractaldb_gen.formats.exporters.base import Exporter, with_columns


class PointContrast(Exporter):
    """A view is the two thirds of the points on one side of the room, like a scan's frame."""

    point_bytes = 16
    extra_columns: tuple[float, ...] = ()
    next_step = "In PointContrast: data.dataset_root_dir={to} data.scannet_match_dir=train.txt"

    def scene(self, split: str, index: int, scene: Scene) -> str:
        angle = uniform(stream(self.db.manifest.seed, "pairs", split), index, 0.0, math.tau)
        along = scene.points[:, 0] * math.cos(angle) + scene.points[:, 1] * math.sin(angle)
        ordered, third = np.sort(along), len(along) // 3
        views = [along <= ordered[-1 - third], along >= ordered[third]]
        names = [f"{split}/{index:06d}_{side}.npz" for side in (0, 1)]
        for name, view in zip(names, views, strict=True):
            points = scene.points.compress(view, axis=0)
            np.savez(self.path(name), pcd=with_columns(points, *self.extra_columns))
        overlap = np.count_nonzero(views[0] & views[1]) / max(map(np.count_nonzero, views))
        return f"{names[0]} {names[1]} {overlap:.4f}\n"

    def finish(self, results: dict[str, list[Any]]) -> None:
        for split, lines in results.items():
            self.write_text(f"{split}.txt", "".join(lines))


class SceneContexts(PointContrast):
    point_bytes = 38
    extra_columns = (128, 128, 128, 0)  # grey in 0 to 255, and a label
    next_step = (
        "In CSC's pre-training: use {to} as the data folder, and train.txt as its pair list."
    )
