"""A surface for a model that has only points: thin slabs that cover them and overlap.

A ray would pass between the points themselves. So they are split into small groups, and each
group gets the flattest slab that holds it, made a little wider to close the gaps to the next.

Under 1 ray in 1,000 passes through a box, a cylinder or a ball of 4,000 points, and a curved
outline grows by a few percent. A fractal's noise points have no surface.
"""

import math

import numpy as np

from fractaldb_gen.core.arrays import Array, Floats
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.core.vectors import Vector, cross, dot, minus, times, vector_at
from fractaldb_gen.shapes.forms import BOX
from fractaldb_gen.shapes.meshes import Mesh, Meshes, normalised

VERSION = 1
"""Datasets record it. It must rise if the same points ever get another surface."""

_MOST_POINTS = 8000  # more would make no finer slabs
_PROBES = 64  # points whose nearest neighbours tell the spacing
_GROUP_SIDE = 7.0  # in spacings
_LEAST_GROUP_SIDE = 0.2  # of a model whose longest side is 2
_OVERLAP = 1.0  # in spacings
_TRIANGLES = 12  # whose normals are tried for a slab
_THINNEST = 1e-3


def surface_of(model: Floats) -> Mesh:
    """The mesh of a model whose points are in random order. It keeps within their bounds."""
    slabs = _slabs(model[:_MOST_POINTS].copy())
    vertices, faces = Meshes.of([BOX] * len(slabs)).joined(slabs)
    return normalised(vertices.clip(model.min(axis=0), model.max(axis=0)), faces)


@kernel
def _slabs(points: Floats) -> Array:
    """The map [A t] from a cube to each slab. Groups are halved until they are small."""
    spacing = _spacing(points)
    largest_side = max(_GROUP_SIDE * spacing, _LEAST_GROUP_SIDE)
    slabs = np.empty((len(points), 3, 4))
    count = 0
    waiting = [(0, len(points))]
    while waiting:
        start, end = waiting.pop()
        group = points[start:end]
        axis, low, high = _longest_side(group)
        if high - low > largest_side:
            middle = start + _split(group, axis, (low + high) / 2)
            waiting.append((start, middle))
            waiting.append((middle, end))
        else:
            _fit_slab(group, _OVERLAP * spacing, slabs[count])
            count += 1
    return slabs[:count]


@kernel
def _spacing(points: Floats) -> float:
    """The side of the square of surface that each point stands for."""
    probes = min(_PROBES, len(points))
    total = 0.0
    for probe in range(probes):
        nearest = np.inf
        for i in range(len(points)):
            step = minus(vector_at(points, i), vector_at(points, probe))
            square = dot(step, step)
            if 0 < square < nearest:  # a cloud that was short of points repeats them
                nearest = square
        total += math.sqrt(nearest)
    return 2 * total / probes  # as for points that are strewn at random


@kernel
def _extent(group: Floats, direction: Vector) -> tuple[float, float]:
    low, high = np.inf, -np.inf
    for i in range(len(group)):
        reach = dot(vector_at(group, i), direction)
        low, high = min(low, reach), max(high, reach)
    return low, high


@kernel
def _axis(number: int) -> Vector:
    return 1.0 if number == 0 else 0.0, 1.0 if number == 1 else 0.0, 1.0 if number == 2 else 0.0


@kernel
def _longest_side(group: Floats) -> tuple[int, float, float]:
    """Its axis, and its two ends."""
    longest = (0, 0.0, 0.0)
    for axis in range(3):
        low, high = _extent(group, _axis(axis))
        if high - low > longest[2] - longest[1]:
            longest = (axis, low, high)
    return longest


@kernel
def _split(group: Floats, axis: int, border: float) -> int:
    """Move the points below the border to the front, and return their number."""
    below = 0
    for i in range(len(group)):
        if group[i, axis] < border:
            for each in range(3):
                group[i, each], group[below, each] = group[below, each], group[i, each]
            below += 1
    return below


@kernel
def _fit_slab(group: Floats, overlap: float, slab: Array) -> None:
    normal = _thinnest_direction(group)
    most_level = 0  # the axis nearest to the slab's plane, so that edges stay straight
    for axis in range(3):
        if abs(normal[axis]) < abs(normal[most_level]):
            most_level = axis
    across = _unit(cross(normal, _axis(most_level)))
    directions = (cross(across, normal), across, normal)

    slab[:] = 0
    for column in range(3):
        low, high = _extent(group, directions[column])
        half_side = (high - low) / 2 + (_THINNEST if column == 2 else overlap)
        for row in range(3):
            slab[row, column] = directions[column][row] * half_side
            slab[row, 3] += directions[column][row] * (low + high) / 2


@kernel
def _thinnest_direction(group: Floats) -> Vector:
    """An axis, unless the normal of some three points is much better. So corners stay square."""
    best = _axis(2)
    least = np.inf
    for axis in range(3):
        low, high = _extent(group, _axis(axis))
        if high - low < least:
            best, least = _axis(axis), high - low

    least /= 2
    for n in range(min(len(group) - 2, _TRIANGLES)):
        a, b, c = vector_at(group, n), vector_at(group, n + 1), vector_at(group, n + 2)
        normal = _unit(cross(minus(b, a), minus(c, a)))
        low, high = _extent(group, normal)
        if math.isfinite(normal[0]) and high - low < least:
            best, least = normal, high - low
    return best


@kernel
def _unit(vector: Vector) -> Vector:
    return times(vector, 1 / math.sqrt(dot(vector, vector)))
