"""What varies between samples: which run of points is taken, and its flip, turn and scale."""

import math
from typing import NamedTuple

import numpy as np

from fractaldb_gen.core.arrays import Array, Floats
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.core.random import below, draw, uniform

IDENTITY = np.eye(3, dtype=np.float32)


class Augmentation(NamedTuple):
    """The ranges of a random flip, turn and scale."""

    flips: str  # which of x and y are each flipped half the time
    degrees: float  # the most to turn by, either way
    scale: float  # the most to grow or shrink by
    any_axis: bool = False  # turn about a random axis, and not z

    def matrix(self, key: int) -> Floats:
        """The (3, 3) matrix that this key draws: it flips, then turns, then scales."""
        height, longitude, turn, flip_x, flip_y, growth = (
            uniform(key, n, -1.0, 1.0) for n in range(6)
        )
        axis = _direction(height if self.any_axis else 1.0, longitude * math.pi)
        rotation = _rotation(axis, math.radians(self.degrees) * turn)
        signs = [self._sign("x", flip_x), self._sign("y", flip_y), 1]
        scale = 1 + self.scale * growth
        return (np.multiply(rotation, signs) * scale).astype(np.float32)

    def _sign(self, axis: str, chance: float) -> int:
        return -1 if axis in self.flips and chance < 0 else 1


SUNRGBD = Augmentation("x", 30, 0.15)
SCANNET = Augmentation("xy", 5, 0)
SHAPES = Augmentation("x", 180, 0.15)
FAC = Augmentation("xy", 180, 0.2, any_axis=True)


def _direction(height: float, longitude: float) -> tuple[float, float, float]:
    """The point of the unit sphere at this z and this angle about z."""
    radius = math.sqrt(1 - height * height)
    return radius * math.cos(longitude), radius * math.sin(longitude), height


def _rotation(axis: tuple[float, float, float], angle: float) -> list[list[float]]:
    """Rodrigues' matrix for a turn about a unit vector."""
    x, y, z = axis
    cos, sin = math.cos(angle), math.sin(angle)
    rest = 1 - cos
    return [
        [cos + x * x * rest, x * y * rest - z * sin, x * z * rest + y * sin],
        [y * x * rest + z * sin, cos + y * y * rest, y * z * rest - x * sin],
        [z * x * rest - y * sin, z * y * rest + x * sin, cos + z * z * rest],
    ]


def first_row(key: int, size: int) -> int:
    """A random row to start a sample at. Points are stored shuffled, so any run of them is fair."""
    return below(draw(key, -1), size)


def going_round(values: Array, start: int, count: int) -> Array:
    """`count` rows from row `start` on, going back to the first row after the last."""
    if start + count <= len(values):
        return values[start : start + count]
    further_laps = (start + count - 1) // len(values)
    return np.concatenate([values[start:], *[values] * further_laps])[:count]


@kernel
def transform(points: Floats, start: int, matrix: Floats, out: Floats) -> None:
    """Fill the first three columns of `out` with moved points, going round from row `start`."""
    xx, xy, xz = matrix[0, 0], matrix[0, 1], matrix[0, 2]
    yx, yy, yz = matrix[1, 0], matrix[1, 1], matrix[1, 2]
    zx, zy, zz = matrix[2, 0], matrix[2, 1], matrix[2, 2]
    while len(out):
        run = points[start : start + len(out)]
        for row in range(len(run)):
            x, y, z = run[row, 0], run[row, 1], run[row, 2]
            out[row, 0] = xx * x + xy * y + xz * z
            out[row, 1] = yx * x + yy * y + yz * z
            out[row, 2] = zx * x + zy * y + zz * z
        start = 0
        out = out[len(run) :]
