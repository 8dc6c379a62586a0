"""Crops of levelled scenes to train on, and whole scenes to score."""

import math

import numpy as np
from numpy.random import Generator

from fractaldb_gen.core.arrays import Array, Floats, Integers
from fractaldb_gen.core.inside import hold_at_least
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.dataset import Scene, SceneTable
from fractaldb_gen.detection.grid import STRIDE
from fractaldb_gen.loaders import Draw, ResumableSampler
from fractaldb_gen.loaders.base import SceneLoader
from fractaldb_gen.settings.training import Training
from fractaldb_gen.training.backbones.top_down import TopDown, grid_of
from fractaldb_gen.training.batches import Sample, collate
from fractaldb_gen.training.data import Split
from fractaldb_gen.training.tasks.boxes import boxed_source
from fractaldb_gen.training.tasks.grid import head
from fractaldb_gen.training.tasks.grid.classes import Classes
from fractaldb_gen.training.tasks.grid.draws import Distortion, log_uniform, one_of
from fractaldb_gen.training.tasks.grid.judge import judge_sample
from fractaldb_gen.training.tasks.grid.rota import Rota, seats_for, turns_for
from fractaldb_gen.training.tasks.grid.sites import SitedScene
from fractaldb_gen.training.tasks.limits import limited

_CROPS = 4  # in a sample
_CROPS_PER_OVERVIEW = 2
_SWEEP = 100_000  # points in a scene, from which a sample has twice as many crops
_CUT = 0.25  # of the crops of a wide scene, in which the scan ends, as a user may have cut it
_AFIELD = 0.3  # of a sweep's crops, which may be of any part of it, however sparse
_FEWEST_KEPT = 0.15  # of a scene's points
_DISTORTION = Distortion(growth=0.08, stretch=0.08, askew=0.2, tilt=0.015)
_MOST_NOISE = 0.3  # cells
_JITTERS = 512  # that a crop's points take in turn, as one for each would take longer than the crop
_FLOOR_ERROR = 0.45  # slices
_LEAST_POINTS = 3  # in a box that is learnt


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
    """A sample has crops with the head's targets, and overviews for the judge.

    Its scenes follow from its position in a run. Generated data is endless.
    """

    def __init__(self, split: Split, settings: Training) -> None:
        source = limited(boxed_source(split), settings)
        self.settings = settings
        self.grid = grid_of(settings)
        self.side = settings.crop or 0.0
        most_points = source.largest.points if source.largest else 0
        self.of_sweeps = most_points >= _SWEEP
        self.crops = 2 * _CROPS if self.of_sweeps else _CROPS
        self.classes = Classes(split.data, source.class_names)
        self.labels = self.classes.labels
        can_generate = isinstance(source.scenes, SceneTable) and source.scenes.can_generate
        endless = settings.endless or can_generate

        order = ResumableSampler(max(1, len(source.scenes)), settings.seed)
        seats = seats_for(settings.batch_size, most_points)
        # An epoch of scans must have them all.
        turns = turns_for(settings.batch_size, self.crops) if endless else self.crops
        self._rota = Rota(order, self._sited, seats, turns)
        super().__init__(source, None, random=True, endless=endless)

    def __getitem__(self, index: int | Draw) -> Sample:
        if isinstance(index, Draw):
            return self.sample(index.position, index.key)
        return super().__getitem__(index)

    def scene(self, index: int, key: int) -> Scene:
        return self.classes.relabelled(super().scene(index, key))

    def sample(self, index: int, key: int) -> Sample:
        random = np.random.default_rng(key % 2**64)
        scenes = [self._rota[index * self.crops + n] for n in range(self.crops)]
        crops = [self._crop(random, scene) for scene in scenes]
        first_judged = random.integers(_CROPS_PER_OVERVIEW)
        overviews = [
            judge_sample(random, scene.points, scene.whole.level, self.grid.cell)
            for scene in scenes[first_judged::_CROPS_PER_OVERVIEW]
        ]
        return collate(crops, TopDown) | collate(overviews, TopDown)

    def _sited(self, draw: Draw) -> SitedScene:
        return SitedScene(self.scene(draw.item, draw.key), self.grid)

    def _crop(self, random: Generator, scene: SitedScene) -> Sample:
        augment = self.settings.augment
        is_afield = self.of_sweeps and random.random() < _AFIELD
        aim = scene.draw_afield(random, self.side) if is_afield else scene.draw_aim(random)
        level, floors, boxes = site = scene.site_around(aim)
        [aim] = level.points_from_scan(aim[None])
        lowest, highest = self.grid.heights
        below = [floor for floor in floors if lowest < aim[2] - floor < highest]
        aim[2] = one_of(random, below) if below else 0

        matrix = _DISTORTION.draw(random) if augment else np.eye(3)
        target = self.side * random.uniform(0.3, 0.7, 3)
        target[2] = random.normal(0, _FLOOR_ERROR * self.grid.slice_height)
        shift = target - matrix @ aim

        share = log_uniform(random, _FEWEST_KEPT, 1) if augment else 1
        noise = random.uniform(0, _MOST_NOISE) * self.grid.cell if augment else 0
        some = scene.points[: math.ceil(share * len(scene.points))]
        to_crop = matrix @ level.axes
        shifts = shift - to_crop @ level.origin + random.normal(0, noise, (_JITTERS, 3))
        points = _in_crop(some, to_crop, shifts, self.side, lowest, highest)
        if augment and site is not scene.whole and random.random() < _CUT:
            points = _cut_near(random, points, target, self.side / 8)

        boxes = _mapped(boxes, matrix, shift)
        learnt = self._shown(boxes, points)
        step = STRIDE * self.grid.cell
        side = round(self.side / step)
        truth = head.targets(boxes[learnt], scene.labels[learnt], side, step, self.grid.tiers)
        return {"cloud": TopDown.prepare(points, self.settings), **truth}

    def _shown(self, boxes: Array, points: Floats) -> Integers:
        """The rows of the boxes that a crop shows. One whose foot is cut off is another's."""
        is_shown = (abs(boxes[:, :2] - self.side / 2) < self.side / 2).all(axis=1)
        if self.grid.stacked:
            is_shown &= boxes[:, 2] - boxes[:, 5] / 2 > self.grid.heights[0]
        rows = np.flatnonzero(is_shown)
        return rows[hold_at_least(boxes[rows], points, _LEAST_POINTS)]


@kernel
def _in_crop(
    points: Floats, matrix: Array, shifts: Array, side: float, lowest: float, highest: float
) -> Floats:
    """The points after a move, but for those that it leaves outside the crop."""
    out = np.empty((len(points), 3), np.float32)
    count = np.uint64(0)
    for i in range(len(points)):
        x, y, z = points[i, 0], points[i, 1], points[i, 2]
        for a in range(3):
            turned = matrix[a, 0] * x + matrix[a, 1] * y + matrix[a, 2] * z
            out[count, a] = turned + shifts[np.uint64(i % _JITTERS), a]
        x, y, z = out[count, 0], out[count, 1], out[count, 2]
        is_inside = (x >= 0) & (x < side) & (y >= 0) & (y < side) & (z > lowest) & (z < highest)
        count += np.uint64(is_inside)  # one outside is written over
    return out[:count]


def _cut_near(random: Generator, points: Floats, place: Array, reach: float) -> Floats:
    """The points on one side of a line that passes within `reach` of a place."""
    angle = random.uniform(0, math.tau)
    outward = np.array([math.cos(angle), math.sin(angle), 0], np.float32)
    limit = place @ outward + random.uniform(-reach / 2, reach)
    return points.compress(points @ outward < limit, axis=0)


@kernel
def _mapped(boxes: Array, matrix: Array, shift: Array) -> Array:
    """Boxes after their points. A stretch shears a box that is askew, which is neglected."""
    out = np.empty((len(boxes), 7))
    for row in range(len(boxes)):
        x, y, z, length, width, height, yaw = boxes[row]
        for a in range(3):
            out[row, a] = matrix[a, 0] * x + matrix[a, 1] * y + matrix[a, 2] * z + shift[a]
        along_x, along_y = complex(matrix[0, 0], matrix[1, 0]), complex(matrix[0, 1], matrix[1, 1])
        ahead = math.cos(yaw) * along_x + math.sin(yaw) * along_y
        left = math.cos(yaw) * along_y - math.sin(yaw) * along_x
        out[row, 3], out[row, 4] = length * abs(ahead), width * abs(left)
        out[row, 5], out[row, 6] = height * matrix[2, 2], math.atan2(ahead.imag, ahead.real)
    return out
