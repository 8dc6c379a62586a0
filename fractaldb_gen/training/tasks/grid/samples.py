"""Crops of levelled scenes to train on, and whole scenes to score."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from fractaldb_gen.core.arrays import Array, Floats, Integers
from fractaldb_gen.core.inside import hold_at_least
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.dataset import Scene, SceneTable
from fractaldb_gen.detection.extents import between
from fractaldb_gen.detection.grid import STRIDE
from fractaldb_gen.detection.levelling import Level, find_level, sample_of
from fractaldb_gen.detection.tiles import LEAST_POINTS
from fractaldb_gen.loaders.base import SceneLoader
from fractaldb_gen.settings.training import Training
from fractaldb_gen.training.backbones.top_down import TopDown, grid_of
from fractaldb_gen.training.batches import Sample, collate
from fractaldb_gen.training.data import Split
from fractaldb_gen.training.tasks.boxes import boxed_source
from fractaldb_gen.training.tasks.grid import head
from fractaldb_gen.training.tasks.grid.classes import Classes
from fractaldb_gen.training.tasks.grid.judge import judge_sample, log_uniform
from fractaldb_gen.training.tasks.limits import limited

_CROPS = 4  # of each scene, which takes longer to make than a crop
_CROPS_PER_OVERVIEW = 2
_SWEEP = 100_000  # points, from which a scene has twice as many
_CUT = 0.25  # of the crops of a wide scene, in which the scan ends, as a user may have cut it
_LEVELLED = 16_384  # points, among which a floor is sought
_SCATTERED = 1024  # points, which show where a sweep reaches
_ONE_TILE = 0.9  # the share of them near a crop from which the whole scene's floor serves
_ASKEW = 0.2  # of the crops, whose walls are not along the axes
_ANYWHERE = 0.2  # of the crops, which are not aimed at an object
_AFIELD = 0.3  # of a sweep's crops, which may be of any part of it, however sparse
_FEWEST_KEPT = 0.15  # of a scene's points
_GROWTH, _STRETCH = 0.08, 0.08  # logarithms
_MOST_NOISE = 0.3  # cells
_FLOOR_ERROR = 0.45  # slices
_TILT = 0.015  # radians that levelling may leave
_LEAST_POINTS = 3  # in a box that is learnt


class _Site(NamedTuple):
    """A levelled frame, and the floors of the pictures that detecting would take in it."""

    level: Level
    floors: Array


class WholeScenes(SceneLoader):
    """The scenes as they are."""

    def __init__(self, split: Split) -> None:
        source = boxed_source(split)
        self.classes = Classes(split.data, source.class_names)
        self.labels = self.classes.labels
        super().__init__(source, None, random=False, endless=False)

    def sample(self, index: int, key: int) -> Sample:
        scene = self.classes.relabelled(self.scene(index, key))
        return {"points": scene.points, "boxes": scene.boxes, "labels": scene.labels}


class Crops(SceneLoader):
    """A sample has crops of a scene with the head's targets, and overviews of it for the judge.

    Generated data is endless.
    """

    def __init__(self, split: Split, settings: Training) -> None:
        source = limited(boxed_source(split), settings)
        self.settings = settings
        self.grid = grid_of(settings)
        self.side = settings.crop or 0.0
        self.of_sweeps = bool(source.largest and source.largest.points >= _SWEEP)
        self.crops = 2 * _CROPS if self.of_sweeps else _CROPS
        self.classes = Classes(split.data, source.class_names)
        self.labels = self.classes.labels
        can_generate = isinstance(source.scenes, SceneTable) and source.scenes.can_generate
        endless = settings.endless or can_generate
        super().__init__(source, None, random=True, endless=endless)

    def scene(self, index: int, key: int) -> Scene:
        return self.classes.relabelled(super().scene(index, key))

    def sample(self, index: int, key: int) -> Sample:
        scene = self.scene(index, key)
        random = np.random.default_rng(key % 2**64)
        whole = self._site(scene.points[:_LEVELLED])  # they are shuffled
        crops = [self._crop(random, scene, whole) for _ in range(self.crops)]
        overviews = [
            judge_sample(random, scene.points, whole.level, self.grid.cell)
            for _ in range(self.crops // _CROPS_PER_OVERVIEW)
        ]
        return collate(crops, TopDown) | collate(overviews, TopDown)

    def _site(self, points: Floats) -> _Site:
        level = find_level(points, along_walls=True)
        return _Site(level, np.array(self.grid.floors(level.points_from_scan(sample_of(points)))))

    def _site_around(self, aim: Array, scene: Scene, whole: _Site) -> _Site:
        """A wide scene is levelled tile by tile, as it is for detecting."""
        points = scene.points[:_LEVELLED]
        reach = self.grid.tiling.side / 2
        is_near = (abs(points[:, 0] - aim[0]) < reach) & (abs(points[:, 1] - aim[1]) < reach)
        is_own_tile = LEAST_POINTS <= is_near.sum() < _ONE_TILE * len(points)
        return self._site(points.compress(is_near, axis=0)) if is_own_tile else whole

    def _crop(self, random: Generator, scene: Scene, whole: _Site) -> Sample:
        augment = self.settings.augment
        is_afield = self.of_sweeps and random.random() < _AFIELD
        aim = _draw_afield(random, scene, self.side) if is_afield else _draw_aim(random, scene)
        level, floors = site = self._site_around(aim, scene, whole)
        [aim] = level.points_from_scan(aim[None])
        lowest, highest = self.grid.heights
        floors = floors[(lowest < aim[2] - floors) & (aim[2] - floors < highest)]
        aim[2] = random.choice(floors) if len(floors) else 0

        matrix = _draw_matrix(random) if augment else np.eye(3)
        target = self.side * random.uniform(0.3, 0.7, 3)
        target[2] = random.normal(0, _FLOOR_ERROR * self.grid.slice_height)
        shift = target - matrix @ aim

        share = log_uniform(random, _FEWEST_KEPT, 1) if augment else 1
        some = scene.points[: math.ceil(share * len(scene.points))]
        to_crop = matrix @ level.axes
        points = _in_square(some, to_crop, shift - to_crop @ level.origin, self.side)
        if augment and site is not whole and random.random() < _CUT:
            points = _cut_near(random, points, target, self.side / 8)
        if augment:
            noise = random.uniform(0, _MOST_NOISE) * self.grid.cell
            points += noise * random.standard_normal(points.shape, np.float32)

        boxes = _mapped(level.boxes_from_scan(scene.boxes), matrix, shift)
        learnt = self._shown(boxes, points)
        step = STRIDE * self.grid.cell
        side = round(self.side / step)
        truth = head.targets(boxes[learnt], scene.labels[learnt], side, step, self.grid.tiers)
        return {"cloud": TopDown.prepare(points, self.settings), **truth}

    def _shown(self, boxes: Array, points: Floats) -> Integers:
        """The rows of the boxes that a crop shows. One whose foot is cut off is another's."""
        lowest, highest = self.grid.heights
        is_shown = (abs(boxes[:, :2] - self.side / 2) < self.side / 2).all(axis=1)
        if self.grid.stacked:
            is_shown &= boxes[:, 2] - boxes[:, 5] / 2 > lowest
        rows = np.flatnonzero(is_shown)
        points = between(points, 2, lowest, highest)
        return rows[hold_at_least(boxes[rows], points, _LEAST_POINTS)]


def _draw_aim(random: Generator, scene: Scene) -> Array:
    """The centre of an object, with one chance for each class, or at times any point."""
    if not len(scene.boxes) or random.random() < _ANYWHERE:
        return np.asarray(random.choice(scene.points))
    _, classes, counts = np.unique(scene.labels, return_inverse=True, return_counts=True)
    return np.asarray(random.choice(scene.boxes[:, :3], p=1 / counts[classes] / len(counts)))


def _draw_afield(random: Generator, scene: Scene, side: float) -> Array:
    """A point, with one chance for each square of the ground that has some.

    Most points are near the sensor, and most of what looks like an object is not.
    """
    points = scene.points[:_SCATTERED]
    _, firsts = np.unique(points[:, 0] // side + 1j * (points[:, 1] // side), return_index=True)
    return np.asarray(points[random.choice(firsts)])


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


def _cut_near(random: Generator, points: Floats, place: Array, reach: float) -> Floats:
    """The points on one side of a line that passes within `reach` of a place."""
    angle = random.uniform(0, math.tau)
    outward = np.array([math.cos(angle), math.sin(angle), 0], np.float32)
    limit = place @ outward + random.uniform(-reach / 2, reach)
    return points.compress(points @ outward < limit, axis=0)


def _draw_matrix(random: Generator) -> Array:
    """A stretch along the walls, a mirror half the time, a turn by about some quarters, a tilt."""
    stretches = np.exp(random.uniform(-_GROWTH, _GROWTH) + random.uniform(-_STRETCH, _STRETCH, 3))
    stretches[0] *= 1 if random.random() < 0.5 else -1
    is_askew = random.random() < _ASKEW
    quarters = random.uniform(0, 4) if is_askew else random.normal(random.integers(4), 0.03)
    cos, sin = math.cos(quarters * math.pi / 2), math.sin(quarters * math.pi / 2)
    slopes = random.normal(0, _TILT, 2)
    matrix: Array = np.array([[cos, -sin, 0], [sin, cos, 0], [*slopes, 1]]) * stretches
    return matrix


def _mapped(boxes: Array, matrix: Array, shift: Array) -> Array:
    """Boxes after their points. A stretch shears a box that is askew, which is neglected."""
    cos, sin = np.cos(boxes[:, 6]), np.sin(boxes[:, 6])
    ahead, left = matrix[:2, :2] @ [cos, sin], matrix[:2, :2] @ [-sin, cos]
    growths = np.column_stack([np.hypot(*ahead), np.hypot(*left), np.full(len(cos), matrix[2, 2])])
    centres = boxes[:, :3] @ matrix.T + shift
    return np.column_stack([centres, boxes[:, 3:6] * growths, np.arctan2(ahead[1], ahead[0])])
