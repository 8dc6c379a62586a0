"""The random choices that crops and the judge's samples share."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from fractaldb_gen.core.arrays import Array
from fractaldb_gen.detection.levelling import axes_with


class Distortion(NamedTuple):
    """How far a levelled cloud may be from one that was generated."""

    growth: float  # a logarithm
    stretch: float  # likewise, of each axis on top of that
    askew: float  # the share of the clouds whose walls are not along the axes
    tilt: float  # the usual slope that levelling leaves

    def draw(self, random: Generator) -> Array:
        """A stretch along the walls, a mirror half the time, a turn by some quarters, a tilt."""
        growth = random.uniform(-self.growth, self.growth)
        stretches = np.exp(growth + random.uniform(-self.stretch, self.stretch, 3))
        stretches[0] *= 1 if random.random() < 0.5 else -1

        is_askew = random.random() < self.askew
        quarters = random.uniform(0, 4) if is_askew else random.normal(random.integers(4), 0.03)
        cos, sin = math.cos(quarters * math.pi / 2), math.sin(quarters * math.pi / 2)
        turn = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])

        up = np.array([*random.normal(0, self.tilt, 2), 1])
        matrix: Array = axes_with(up / math.hypot(*up)) @ turn * stretches
        return matrix


def log_uniform(random: Generator, low: float, high: float) -> float:
    """A number whose logarithm is uniform."""
    return math.exp(random.uniform(math.log(low), math.log(high)))


def one_of(random: Generator, choices: Sequence[Any] | Array) -> Any:
    """As `Generator.choice`, which is slower and takes no list of unlike arrays."""
    return choices[int(random.integers(len(choices)))]
