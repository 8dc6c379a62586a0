"""What each export format provides."""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fractaldb_gen.core.arrays import Array
from fractaldb_gen.dataset import Dataset, Scene
from fractaldb_gen.settings.dataset import SPLITS

GREY = 0.5
"""The colour of every point, for consumers that want one."""


class Batch(NamedTuple):
    """Items of one kind, and the function that writes one of them, given its split and index."""

    label: str
    write: Callable[[str, int], Any]
    items: Mapping[str, Sequence[int]]  # by split
    item_bytes: int


class Exporter:
    """`scene` runs in workers. What it returns reaches `finish`, in order, by split."""

    point_bytes: int  # on disk, for each point of a scene
    next_step: str  # with {to} for the folder

    def __init__(self, db: Dataset, limit: int | None) -> None:
        self.db, self.limit, self.folder = db, limit, Path()

    def scene_rows(self) -> dict[str, range]:
        return {split: range(len(self.db.scenes(split)))[: self.limit] for split in SPLITS}

    def batches(self) -> list[Batch]:
        """Also the place to refuse a dataset that the consumer cannot hold."""
        size = self.point_bytes * self.db.scenes().settings.points
        return [Batch("scenes", self._write_scene, self.scene_rows(), size)]

    def scene(self, split: str, index: int, scene: Scene) -> Any:
        raise NotImplementedError

    def finish(self, results: dict[str, list[Any]]) -> None:
        """Write the files that describe the whole export."""

    def path(self, name: str) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def write_text(self, name: str, text: str) -> None:
        self.path(name).write_text(text, "utf-8")

    def write_classes(self, names: list[str] | None = None) -> None:
        """Names stay data: no generated code holds one."""
        self.write_text("classes.json", json.dumps(names or self.db.class_names, indent=0) + "\n")

    def serial(self, split: str, index: int) -> str:
        """An id for formats whose splits share a folder."""
        return f"{index + (split == 'val') * len(self.db.scenes('train')):06d}"

    def _write_scene(self, split: str, index: int) -> Any:
        return self.scene(split, index, self.db.scenes(split)[index])


def with_columns(points: Array, *values: float) -> Array:
    """Points with constant columns added."""
    out = np.empty((len(points), 3 + len(values)), np.float32)
    for column, value in enumerate([*points.T, *values]):  # faster than one copy of short rows
        out[:, column] = value
    return out
