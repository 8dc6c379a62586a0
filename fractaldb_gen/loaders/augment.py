"""Random flips, turns and scales, each as one 3 x 3 matrix, and the kernel that applies them."""

import math
from typing import NamedTuple

import numpy as np

from fractaldb_gen.core.arrays import Floats
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.core.random import uniform

IDENTITY = np.eye(3, dtype=np.float32)


class Augmentation(NamedTuple):
    flips: str  # the axes that are each flipped half the time
    degrees: float  # the most to turn by, either way
    scale: float  # the most to grow or shrink by
    any_axis: bool = False  # turn about a random axis, and not z

    def matrix(self, key: int) -> Floats:
        u = [uniform(key, n, -1.0, 1.0) for n in range(6)]
        height = u[0] if self.any_axis else 1.0
        ring = math.sqrt(1 - height * height)
        x, y, z = ring * math.cos(u[1] * math.pi), ring * math.sin(u[1] * math.pi), height
        angle = math.radians(self.degrees) * u[2]
        cos, sin, rest = math.cos(angle), math.sin(angle), 1 - math.cos(angle)
        turn = [
            [cos + x * x * rest, x * y * rest - z * sin, x * z * rest + y * sin],
            [y * x * rest + z * sin, cos + y * y * rest, y * z * rest - x * sin],
            [z * x * rest - y * sin, z * y * rest + x * sin, cos + z * z * rest],
        ]
        signs = [-1 if axis in self.flips and u[3 + i] < 0 else 1 for i, axis in enumerate("xyz")]
        return (np.multiply(turn, signs) * (1 + self.scale * u[5])).astype(np.float32)


SUNRGBD = Augmentation("x", 30, 0.15)
SCANNET = Augmentation("xy", 5, 0)
SHAPES = Augmentation("x", 180, 0.15)
FAC = Augmentation("xy", 180, 0.2, any_axis=True)


@kernel
def transform(points: Floats, start: int, matrix: Floats, out: Floats) -> None:
    """Fill the first three columns of `out` with moved points, in a ring from row `start` on."""
    a, b, c = matrix[0, 0], matrix[0, 1], matrix[0, 2]
    d, e, f = matrix[1, 0], matrix[1, 1], matrix[1, 2]
    g, h, i = matrix[2, 0], matrix[2, 1], matrix[2, 2]
    while len(out):
        run = points[start : start + len(out)]
        for row in range(len(run)):
            x, y, z = run[row, 0], run[row, 1], run[row, 2]
            out[row, 0] = a * x + b * y + c * z
            out[row, 1] = d * x + e * y + f * z
            out[row, 2] = g * x + h * y + i * z
        start, out = 0, out[len(run) :]
