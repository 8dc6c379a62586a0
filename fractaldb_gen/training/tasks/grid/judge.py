"""The small network that tells whether a cloud lies on its side or is at a wrong scale."""

import math

import numpy as np
from numpy.random import Generator
from torch import Tensor, nn

from fractaldb_gen.core.arrays import Floats
from fractaldb_gen.core.axes import from_upright
from fractaldb_gen.detection.levelling import Level
from fractaldb_gen.detection.overview import FEET, VERDICTS, overview
from fractaldb_gen.training.batches import Sample
from fractaldb_gen.training.tasks.grid.draws import Distortion, log_uniform

_LAYERS = [(1, 16, 2), (16, 32, 2), (32, 48, 2), (48, 48, 1)]  # inputs, outputs and stride
_POINTS = (500, 20_000)  # in a sample
_WRONG_FACTORS = (2.7, 30)  # by which things are too large or too small
_IN_FEET = 0.6  # of those that are too large. It is the slightest mistake, and a common one.
_WEDGES = 0.2  # of the samples, as a sweep may be cut to a camera's view
_WEDGE_ANGLES = (1.2, 3.2)  # radians
_DISTORTION = Distortion(growth=0.25, stretch=0.1, askew=0.5, tilt=0.1)
_LOW = 5  # cells above the floor. A scan may have few points there.


class Judge(nn.Module):
    """From overviews (count, x, y, z), a logit for each of the `VERDICTS`."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential()
        for inputs, outputs, stride in _LAYERS:
            convolution = nn.Conv3d(inputs, outputs, 3, stride, 1, bias=False)
            self.layers.extend([convolution, nn.BatchNorm3d(outputs), nn.ReLU(inplace=True)])
        self.last = nn.Linear(outputs, len(VERDICTS))

    def forward(self, overviews: Tensor) -> Tensor:
        logits: Tensor = self.last(self.layers(overviews[:, None]).mean((2, 3, 4)))
        return logits.float()


def judge_sample(random: Generator, points: Floats, level: Level, cell: float) -> Sample:
    """An `overview` of shuffled points after they were given a random `verdict`."""
    points = level.points_from_scan(points[: round(log_uniform(random, *_POINTS))])
    points = _draw_part(random, points, cell)

    matrix = _DISTORTION.draw(random).T
    label = random.integers(len(VERDICTS))
    if VERDICTS[label] == "large":
        matrix *= FEET if random.random() < _IN_FEET else log_uniform(random, *_WRONG_FACTORS)
    elif VERDICTS[label] == "small":
        matrix /= log_uniform(random, *_WRONG_FACTORS)
    else:
        matrix = from_upright(matrix, VERDICTS[label])
    return {"overview": overview(points @ matrix.astype(np.float32), cell), "verdict": label}


def _draw_part(random: Generator, points: Floats, cell: float) -> Floats:
    """Of shuffled points: fewer of the low ones, and at times only a wedge from their middle."""
    is_kept = points[:, 2] > random.uniform(-_LOW, _LOW) * cell
    is_kept[: round(random.random() ** 2 * len(points))] = True
    if random.random() < _WEDGES:
        bearings = np.arctan2(points[:, 1], points[:, 0]) + random.uniform(0, math.tau)
        is_kept &= bearings % math.tau < random.uniform(*_WEDGE_ANGLES)
    return points.compress(is_kept, axis=0) if is_kept.any() else points
