"""Pairs of overlapping views, for PointContrast and Contrastive Scene Contexts."""

import math

import numpy as np

from fractaldb_gen.core.arrays import Array, Mask
from fractaldb_gen.core.random import stream, uniform
from fractaldb_gen.dataset import Scene
from fractaldb_gen.formats.exporters.base import Exporter, Results, with_columns

_GREY = (128, 128, 128)
_NO_CLASS = 255  # the label that CSC ignores


class PointContrast(Exporter):
    """A view is the two thirds of the points on one side of the room, like a scan's frame."""

    point_bytes = 16
    next_step = "In PointContrast: data.dataset_root_dir={to} data.scannet_match_dir=train.txt"

    def write_scene(self, split: str, index: int, scene: Scene) -> str:
        angle = uniform(stream(self.db.manifest.seed, "pairs", split), index, 0.0, math.tau)
        along = scene.points[:, 0] * math.cos(angle) + scene.points[:, 1] * math.sin(angle)
        ordered = np.sort(along)
        third = len(along) // 3
        views = [along <= ordered[-1 - third], along >= ordered[third]]

        names = [f"{split}/{index:06d}_{side}.npz" for side in (0, 1)]
        for name, view in zip(names, views, strict=True):
            self.write_npz(name, pcd=self.columns(scene, view))

        shared = np.count_nonzero(views[0] & views[1])
        overlap = shared / max(np.count_nonzero(view) for view in views)
        return f"{names[0]} {names[1]} {overlap:.4f}\n"

    def columns(self, scene: Scene, view: Mask) -> Array:
        """The rows of one view's file."""
        return scene.points.compress(view, axis=0)

    def finish(self, results: Results) -> None:
        for split, lines in results.items():
            self.write_text(f"{split}.txt", "".join(lines))


class SceneContexts(PointContrast):
    """The same pairs, with a colour and a label for each point."""

    point_bytes = 38
    next_step = (
        "In CSC's pre-training: use {to} as the data folder, and train.txt as its pair list."
    )

    def columns(self, scene: Scene, view: Mask) -> Array:
        points = super().columns(scene, view)
        if scene.segments is None:
            return with_columns(points, *_GREY, 0)
        segments = scene.segments[view]
        if len(self.db.segment_names) <= _NO_CLASS:  # otherwise that is a class, and none stays -1
            segments = np.where(segments < 0, _NO_CLASS, segments)
        return with_columns(points, *_GREY, segments)
