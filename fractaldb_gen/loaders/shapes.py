"""Single instances, for pre-training by classification."""

import numpy as np

from fractaldb_gen.core.arrays import Floats
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.random import draw, shuffled
from fractaldb_gen.loaders.arguments import point_count
from fractaldb_gen.loaders.augment import IDENTITY, SHAPES, transform
from fractaldb_gen.loaders.base import Loader, Root, opened

SHAPE_POINTS = 2048


class ShapeDataset(Loader[tuple[Floats, int]]):
    """`data[i]` is a random sample of an instance's points, (num_points, 3), and its category."""

    def __init__(
        self,
        root: Root,
        split: str = "train",
        num_points: int = SHAPE_POINTS,
        *,
        augment: bool = False,
    ) -> None:
        db = opened(root)
        if db.settings.holds_scans:
            raise UsageError(
                "ShapeDataset needs single objects, and a dataset of imported scans holds only "
                "whole scenes. `fractaldb-gen import shapes` brings in meshes or clouds of objects."
            )
        self.instances = db.instances(split)
        self.class_names = db.class_names
        self.num_points = point_count(num_points) or SHAPE_POINTS
        self.augment = augment
        super().__init__(self.instances, random=augment)

    def sample(self, index: int, key: int) -> tuple[Floats, int]:
        instance = self.instances[index]
        rows = shuffled(draw(key, -1), len(instance.points))[: self.num_points]
        points = np.empty((self.num_points, 3), np.float32)
        matrix = SHAPES.matrix(key) if self.augment else IDENTITY
        transform(instance.points.take(rows, axis=0), 0, matrix, points)
        return points, instance.category
