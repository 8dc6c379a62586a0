"""Pairs of overlapping views, for PointContrast and Contrastive Scene Contexts."""

import math

import numpy as np

from fractaldb_gen.core.arrays import Array, Mask
from fractaldb_gen.core.random import stream, uniform
from fractaldb_gen.dataset import Scene
from fractaldb_gen.formats.exporters.base import Exporter, Results, with_columns

_GREY = (128, 128, 128)
_NO_LABEL = 0  # CSC reads a label as 1000 times a class of NYU40, plus an instance


class PointContrast(Exporter):
    """A view is the two thirds of the points on one side of the room, like a scan's frame."""

    point_bytes = 16
    adapter = "pointcontrast"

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
    attributes = ("colours",)
    adapter = "csc"

    def columns(self, scene: Scene, view: Mask) -> Array:
        colours = _GREY if scene.colours is None else scene.colours.compress(view, axis=0).T
        return with_columns(super().columns(scene, view), *colours, _NO_LABEL)

    def finish(self, results: Results) -> None:
        super().finish(results)
        self.write_text("splits/overlap30.txt", "".join(results["train"]))
