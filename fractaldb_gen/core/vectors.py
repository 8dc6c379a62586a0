"""Three numbers as a tuple, which a kernel keeps in registers."""

import numpy as np

from fractaldb_gen.core.arrays import Array
from fractaldb_gen.core.jit import kernel

Vector = tuple[float, float, float]


@kernel
def vector_at(vectors: Array, i: int) -> Vector:
    """A row as three float64 numbers."""
    row = np.uint64(i)
    return np.float64(vectors[row, 0]), np.float64(vectors[row, 1]), np.float64(vectors[row, 2])


@kernel
def minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@kernel
def times(a: Vector, factor: float) -> Vector:
    return a[0] * factor, a[1] * factor, a[2] * factor


@kernel
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]
