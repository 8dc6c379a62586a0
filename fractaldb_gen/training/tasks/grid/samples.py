"""Crops of levelled scenes to train on, and whole scenes to score."""

import math

import numpy as np
from numpy.random import Generator

from fractaldb_gen.core.arrays import Array, Floats
from fractaldb_gen.core.inside import hold_at_least
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.dataset import Scene, SceneTable
from fractaldb_gen.detection.levelling import Level, find_level
from fractaldb_gen.loaders.base import SceneLoader
from fractaldb_gen.settings.training import Training
from fractaldb_gen.training.backbones.top_down import STRIDE, TopDown, grid_of
from fractaldb_gen.training.batches import Sample, collate
from fractaldb_gen.training.data import Split
from fractaldb_gen.training.tasks.boxes import boxed_source
from fractaldb_gen.training.tasks.grid import head
from fractaldb_gen.training.tasks.grid.judge import judge_sample, log_uniform
from fractaldb_gen.training.tasks.limits import limited

_CROPS = 2  # of each scene, which takes longer to make than a crop
_ASKEW = 0.2  # of the crops, whose walls are not along the axes
_ANYWHERE = 0.1  # of the crops, which are not aimed at an object
_FEWEST_KEPT = 0.15  # of a scene's points
_GROWTH, _STRETCH = 0.08, 0.08  # logarithms
_MOST_NOISE = 0.3  # cells
_FLOOR_ERROR = 0.25  # slices
_LEAST_POINTS = 3  # in a box that is learnt


class WholeScenes(SceneLoader):
    """The scenes as they are."""

    def __init__(self, split: Split) -> None:
        source = boxed_source(split)
        self.labels = split.data.labels(source.class_names)
        super().__init__(source, None, random=False, endless=False)

    def sample(self, index: int, key: int) -> Sample:
        scene = self.scene(index, key)
        return {"points": scene.points, "boxes": scene.boxes, "labels": scene.labels}


class Crops(SceneLoader):
    """A sample has crops of a scene with the head's targets, and an overview of it for the judge.

    Generated data is endless.
    """

    def __init__(self, split: Split, settings: Training) -> None:
        source = limited(boxed_source(split), settings)
        self.settings = settings
        self.grid = grid_of(settings)
        self.side = settings.crop or 0.0
        self.labels = split.data.labels(source.class_names)
        can_generate = isinstance(source.scenes, SceneTable) and source.scenes.can_generate
        endless = settings.endless or can_generate
        super().__init__(source, None, random=True, endless=endless)

    def sample(self, index: int, key: int) -> Sample:
        scene = self.scene(index, key)
        random = np.random.default_rng(key % 2**64)
        level = find_level(scene.points, along_walls=True)
        crops = collate([self._crop(random, scene, level) for _ in range(_CROPS)], TopDown)
        return crops | judge_sample(random, scene.points, level, self.grid.cell)

    def _crop(self, random: Generator, scene: Scene, level: Level) -> Sample:
        augment = self.settings.augment
        boxes = level.boxes_from_scan(scene.boxes)
        if len(boxes) and random.random() > _ANYWHERE:
            rarities = 1 / np.bincount(scene.labels)[scene.labels]  # each class has one chance
            aim = boxes[random.choice(len(boxes), p=rarities / rarities.sum()), :3]
        else:
            aim = level.points_from_scan(random.choice(scene.points, 1))[0]
        matrix = _draw_matrix(random) if augment else np.eye(3)
        shift = self.side * random.uniform(0.3, 0.7, 3) - matrix @ aim
        shift[2] = random.normal(0, _FLOOR_ERROR * self.grid.slice_height)

        share = log_uniform(random, _FEWEST_KEPT, 1) if augment else 1
        some = scene.points[: math.ceil(share * len(scene.points))]  # they are shuffled
        to_crop = matrix @ level.axes
        points = _in_square(some, to_crop, shift - to_crop @ level.origin, self.side)
        if augment:
            noise = random.uniform(0, _MOST_NOISE) * self.grid.cell
            points += noise * random.standard_normal(points.shape, np.float32)

        boxes = _mapped(boxes, matrix, shift)
        learnt = np.flatnonzero((abs(boxes[:, :2] - self.side / 2) < self.side / 2).all(axis=1))
        learnt = learnt[hold_at_least(boxes[learnt], points, _LEAST_POINTS)]
        step = STRIDE * self.grid.cell
        truth = head.targets(boxes[learnt], scene.labels[learnt], round(self.side / step), step)
        return {"cloud": TopDown.prepare(points, self.settings), **truth}


@kernel
def _in_square(points: Floats, matrix: Array, shift: Array, side: float) -> Floats:
    """The points after a move, but for those that it leaves outside the square."""
    out = np.empty((len(points), 3), np.float32)
    count = 0
    for i in range(len(points)):
        x, y, z = points[i, 0], points[i, 1], points[i, 2]
        for a in range(3):
            out[count, a] = matrix[a, 0] * x + matrix[a, 1] * y + matrix[a, 2] * z + shift[a]
        x, y = out[count, 0], out[count, 1]
        count += (x >= 0) & (x < side) & (y >= 0) & (y < side)  # one outside is written over
    return out[:count]


def _draw_matrix(random: Generator) -> Array:
    """A stretch along the walls, a mirror half the time, and a turn by about some quarters."""
    stretches = np.exp(random.uniform(-_GROWTH, _GROWTH) + random.uniform(-_STRETCH, _STRETCH, 3))
    stretches[0] *= 1 if random.random() < 0.5 else -1
    is_askew = random.random() < _ASKEW
    quarters = random.uniform(0, 4) if is_askew else random.normal(random.integers(4), 0.03)
    cos, sin = math.cos(quarters * math.pi / 2), math.sin(quarters * math.pi / 2)
    matrix: Array = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]) * stretches
    return matrix


def _mapped(boxes: Array, matrix: Array, shift: Array) -> Array:
    """Boxes after their points. A stretch shears a box that is askew, which is neglected."""
    cos, sin = np.cos(boxes[:, 6]), np.sin(boxes[:, 6])
    ahead, left = matrix[:2, :2] @ [cos, sin], matrix[:2, :2] @ [-sin, cos]
    growths = np.column_stack([np.hypot(*ahead), np.hypot(*left), np.full(len(cos), matrix[2, 2])])
    centres = boxes[:, :3] @ matrix.T + shift
    return np.column_stack([centres, boxes[:, 3:6] * growths, np.arctan2(ahead[1], ahead[0])])
