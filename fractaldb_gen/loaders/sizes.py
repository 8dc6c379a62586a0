"""How large a dataset's scenes and boxes are, so that samples stack and templates fit."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fractaldb_gen.core.arrays import Array, Floats
from fractaldb_gen.dataset import Dataset, Scene, SceneTable
from fractaldb_gen.settings.dataset import SPLITS

_SMALLEST_TEMPLATE = 0.01  # metres. VoteNet's loss divides by a template.
_SCENES_AT_ONCE = 1024
_ENOUGH_SCENES = 100 * _SCENES_AT_ONCE


class Sizes(NamedTuple):
    """The most points and the most boxes that a scene of either split can have."""

    points: int
    boxes: int


def largest_sizes(db: Dataset) -> Sizes:
    """Of the scans that are there, or of any scene that can be generated."""
    scenes = db.scenes()
    if not scenes.traits.from_files:
        return Sizes(scenes.settings.points, scenes.settings.max_objects)

    def largest(column: str) -> int:
        return max(int(db.scenes(split).column(column).max(initial=0)) for split in SPLITS)

    return Sizes(largest("point_count"), largest("count"))


def size_templates(db: Dataset) -> Floats:
    """Each class's mean size in the training split. Without classes there is one, of a metre."""
    return mean_sizes(labelled_boxes(db.scenes("train")), max(1, len(db.class_names)))


def mean_sizes(labelled: Iterable[tuple[Array, Array]], classes: int) -> Floats:
    """Each class's mean size, (classes, 3), from boxes with their labels. Without a box, 1 m."""
    sums = np.zeros((classes, 3))
    counts = np.zeros((classes, 1))
    for boxes, labels in labelled:
        np.add.at(sums, labels, boxes[:, 3:6])
        np.add.at(counts, labels, 1)
    means = np.where(counts > 0, sums / counts.clip(1), 1)
    return means.clip(_SMALLEST_TEMPLATE).astype(np.float32)


def labelled_boxes(scenes: Sequence[Scene]) -> Iterator[tuple[Array, Array]]:
    """Boxes and their labels, enough for means. A table gives them without its points."""
    if not isinstance(scenes, SceneTable):
        yield from ((scene.boxes, scene.labels) for scene in scenes)
        return
    for start in range(0, min(len(scenes), _ENOUGH_SCENES), _SCENES_AT_ONCE):
        boxes = scenes.column("boxes", start, start + _SCENES_AT_ONCE)
        labels = scenes.column("labels", start, start + _SCENES_AT_ONCE)
        is_box = labels >= 0  # and not padding
        yield boxes[is_box], labels[is_box]
