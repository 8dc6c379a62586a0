"""Training on part of the labels, as in the paper's section 4.5."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.random import draw, shuffled, stream
from fractaldb_gen.dataset import Scene
from fractaldb_gen.loaders.base import SceneSource
from fractaldb_gen.settings.training import Training


class Limited(Sequence[Scene]):
    """A fixed share of the scenes, and a fixed few boxes of each."""

    def __init__(self, scenes: Sequence[Scene], settings: Training) -> None:
        self.scenes = scenes
        self.most_boxes = settings.boxes_per_scene
        self.key = stream(settings.seed, "limited")
        count = max(1, round(settings.scene_share * len(scenes)))
        self.rows = shuffled(draw(self.key, -1), len(scenes))[:count]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: Any) -> Any:
        row = int(self.rows[index])
        scene = self.scenes[row]
        kept = shuffled(draw(self.key, row), len(scene.boxes))[: self.most_boxes]
        new_numbers = np.full(len(scene.boxes) + 1, -1, np.int16)  # the last is for -1
        new_numbers[kept] = np.arange(len(kept))
        objects = new_numbers[scene.objects]
        if objects.ndim == 2:  # a point that lost one of its boxes votes for another of them
            objects = np.where(objects < 0, objects.max(axis=1, keepdims=True), objects)
        per_box = {name: getattr(scene, name)[kept] for name in ("boxes", "labels", "instances")}
        return dataclasses.replace(scene, objects=objects, **per_box)


def limited(source: SceneSource, settings: Training) -> SceneSource:
    """The source with only the scenes and boxes that the settings leave to train on."""
    if settings.boxes_per_scene and settings.task not in ("detect", "grid"):
        raise UsageError("--boxes-per-scene needs --task detect.")
    if source.scenes and (settings.scene_share < 1 or settings.boxes_per_scene):
        return source._replace(scenes=Limited(source.scenes, settings))
    return source
