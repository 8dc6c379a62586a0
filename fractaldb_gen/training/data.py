"""The loaders' samples, with the backbone's indices added, in batches."""

import dataclasses
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader

from fractaldb_gen.core.errors import FractalError, UsageError
from fractaldb_gen.core.random import draw, shuffled, stream
from fractaldb_gen.dataset import Scene, SceneTable
from fractaldb_gen.loaders import ShapeDataset, VoteNetDataset
from fractaldb_gen.loaders.base import MAX_OBJECTS, Loader, Sample, Source
from fractaldb_gen.loaders.shapes import SHAPE_POINTS
from fractaldb_gen.loaders.votenet import votes
from fractaldb_gen.settings.training import Training
from fractaldb_gen.store import manifest
from fractaldb_gen.training.geometry import backbone_indices, levels
from fractaldb_gen.training.network import Head
from fractaldb_gen.training.scans import open_scans

PAPER_POINTS = 40_000


class Limited(Sequence[Scene]):
    """Section 4.5's settings: a fixed share of the scenes, and a fixed few boxes of each."""

    def __init__(self, scenes: Sequence[Scene], settings: Training) -> None:
        self.scenes, self.boxes = scenes, settings.boxes_per_scene
        self.key = stream(settings.seed, "limited")
        count = max(1, round(settings.scene_share * len(scenes)))
        self.rows = shuffled(draw(self.key, -1), len(scenes))[:count]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: Any) -> Any:
        row = int(self.rows[index])
        scene = self.scenes[row]
        kept = shuffled(draw(self.key, row), len(scene.boxes))[: self.boxes]
        renumber = np.full(len(scene.boxes) + 1, -1, np.int16)  # the last is for -1
        renumber[kept] = np.arange(len(kept))
        objects = renumber[scene.objects]
        if objects.ndim == 2:  # a point that lost one of its boxes votes for another of them
            objects = np.where(objects < 0, objects.max(axis=1, keepdims=True), objects)
        per_box = {name: getattr(scene, name)[kept] for name in ("boxes", "labels", "instances")}
        return dataclasses.replace(scene, objects=objects, **per_box)


class Detections(VoteNetDataset):
    """VoteNet's samples, with votes for the seeds alone: the loss needs no others."""

    def __init__(self, source: Source, settings: Training, *, training: bool) -> None:
        self.levels, self.class_names = levels(settings), source.class_names
        self.templates = source.templates
        self.head = Head(len(source.class_names), source.heading_bins, len(source.templates))
        ours = source.scenes.settings if isinstance(source.scenes, SceneTable) else None
        if training and (settings.scene_share < 1 or settings.boxes_per_scene):
            source = source._replace(scenes=Limited(source.scenes, settings))
        super().__init__(
            source,
            num_points=settings.num_points
            or min(PAPER_POINTS, ours.points if ours else PAPER_POINTS),
            use_height=settings.height,
            augment=training and settings.augment,
            endless=training and settings.endless,
            max_objects=ours.max_objects if ours else 2 * MAX_OBJECTS,
        )

    def sample(self, index: int, key: int) -> Sample:
        view = self.view(index, key)
        indices = backbone_indices(view.cloud, self.levels)
        seeds = indices["centres"][: self.levels[1].centres]
        offsets, flags = votes(view.cloud[seeds], view.objects[seeds], view.boxes)
        points: Sample = {
            "point_clouds": view.cloud,
            "vote_label": offsets,
            "vote_label_mask": flags,
        }
        return points | indices | self.box_labels(view) | {"boxes": self.padded(view.boxes)}


class Classifications(Loader[Sample]):
    """Instances at the size, and with the height feature, that they have in scenes."""

    def __init__(self, path: Path, split: str, settings: Training, *, training: bool) -> None:
        if settings.endless or settings.scene_share < 1 or settings.boxes_per_scene:
            raise UsageError("--endless, --scene-share and --boxes-per-scene need --task detect.")
        augment = training and settings.augment
        self.shapes = ShapeDataset(
            path, split, settings.num_points or SHAPE_POINTS, augment=augment
        )
        self.levels, self.height = levels(settings), settings.height
        self.class_names, self.templates = self.shapes.class_names, np.ones((1, 3), np.float32)
        self.head = Head(len(self.class_names), 1, 1)
        super().__init__(self.shapes.instances, random=augment)

    def sample(self, index: int, key: int) -> Sample:
        points, label = self.shapes.sample(index, key)
        cloud = points / np.float32(2)
        if self.height:
            cloud = np.column_stack([cloud, cloud[:, 2] - cloud[:, 2].min()])
        sample = {"point_clouds": cloud, "label": np.array(label, np.int64)}
        return sample | backbone_indices(cloud, self.levels)


Data = Detections | Classifications


def open_data(path: Path, split: str, settings: Training, *, training: bool) -> Data:
    if settings.task == "classify":
        return Classifications(path, split, settings, training=training)
    source = Source.of(path, split) if manifest.exists(path) else open_scans(path, split)
    return Detections(source, settings, training=training)


@dataclasses.dataclass
class _Batches(torch.utils.data.Dataset[Any]):
    """Whole batches. Our errors travel as values, which keeps a worker's traceback out of them."""

    data: Data

    def __getitem__(self, draws: list[Any]) -> Any:
        try:
            return torch.utils.data.default_collate([self.data[item] for item in draws])
        except FractalError as error:
            return error


def batches(data: Data, order: Iterable[Any], size: int, workers: int, device: torch.device) -> Any:
    loader = DataLoader(
        _Batches(data),
        batch_size=None,
        sampler=torch.utils.data.BatchSampler(order, size, drop_last=False),
        num_workers=workers,
        pin_memory=device.type == "cuda",
    )
    for batch in loader:
        if isinstance(batch, FractalError):
            raise batch
        moved = {name: value.to(device, non_blocking=True) for name, value in batch.items()}
        yield {name: v.int() if v.dtype == torch.uint16 else v for name, v in moved.items()}
