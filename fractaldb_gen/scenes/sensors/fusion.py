"""What fusing many frames into one surface does to a view: it smooths it, and leaves holes."""

import functools
from typing import Any

import numpy as np

from fractaldb_gen.core.arrays import Array, Floats
from fractaldb_gen.core.jit import borrowing
from fractaldb_gen.core.random import fractions, stream, uniform
from fractaldb_gen.core.vectors import Vector, cross, dot, minus, times, vector_at
from fractaldb_gen.scenes.sensors.rays import Rays

_PULL = np.float32(0.6)  # of the way to its neighbours' plane that a point moves
_APART = np.float32(0.12)  # metres from that plane, beyond which they are on another surface

_SIDE = 64  # cells of the pattern of holes, which then repeats. A power of 2.
_CELL = 0.07  # metres
_BLURS = 5  # with more, holes are fewer and larger


def smoothed(ranges: Floats, rays: Rays, most: float) -> Floats:
    """Ranges with less noise, and with creases and corners rounded by up to `most` metres."""
    out = ranges.copy()
    _smooth(ranges, rays.directions, rays.columns, most, out)
    return out


def gather_losses(key: int, ranges: Floats, rays: Rays, pose: Array, kept: Floats) -> None:
    """Turn each ray's chance of being `kept` into 0 or 1, by the place that it met.

    Frames fill in one another's speckles. What is left are patches, which every view with this
    key loses alike.
    """
    cells = np.zeros(len(kept), np.uint32)
    _find_cells(key, ranges, rays.directions, pose, cells)
    _keep_or_lose(_pattern(), cells, kept)


@borrowing
def _smooth(ranges: Floats, directions: Floats, columns: int, most: float, out: Floats) -> None:
    """Move each point along its ray, toward the plane of its four neighbours. A plane stays."""
    one, row, limit = np.uint64(1), np.uint64(columns), np.float32(most)
    for ray in range(row, np.uint64(len(ranges) - columns)):
        left = _point(directions, ray - one, ranges[ray - one])
        right = _point(directions, ray + one, ranges[ray + one])
        below = _point(directions, ray - row, ranges[ray - row])
        above = _point(directions, ray + row, ranges[ray + row])
        normal = cross(minus(right, left), minus(above, below))
        offset = (dot(normal, left) + dot(normal, below)) / np.float32(2)
        gap = offset / dot(normal, _point(directions, ray, np.float32(1))) - ranges[ray]
        shift = min(max(_PULL * gap, -limit), limit)
        out[ray] = ranges[ray] + (shift if abs(gap) < _APART else np.float32(0))


@borrowing
def _point(directions: Floats, ray: Any, reach: Any) -> Vector:
    return reach * directions[0, ray], reach * directions[1, ray], reach * directions[2, ray]


@borrowing
def _find_cells(key: int, ranges: Floats, directions: Floats, pose: Array, cells: Array) -> None:
    """The row in `_pattern` of the place that each ray met. The key shifts the pattern."""
    for axis in range(3):
        along = times(vector_at(pose, axis), 1 / _CELL)
        start = pose[axis, 3] / _CELL + uniform(key, axis, 0.0, float(_SIDE))
        for ray in range(len(cells)):
            reach = ranges[ray] if ranges[ray] < np.inf else np.float32(0)
            cell = np.int32(np.floor(start + dot(along, _point(directions, ray, reach))))
            cells[ray] = _SIDE * cells[ray] + (cell & (_SIDE - 1))


@borrowing
def _keep_or_lose(pattern: Array, cells: Array, kept: Floats) -> None:
    for ray in range(len(cells)):
        kept[ray] = pattern[cells[ray]] < np.float32(256) * kept[ray]


@functools.cache
def _pattern() -> Array:
    """Bytes that change slowly from cell to cell, and take each value equally often."""
    values = fractions(stream(0, "holes"), 0, _SIDE**3).reshape(_SIDE, _SIDE, _SIDE)
    for axis in _BLURS * [0, 1, 2]:
        values = np.roll(values, 1, axis) + values + np.roll(values, -1, axis)
    pattern = np.empty(values.size, np.uint8)
    pattern[values.argsort(axis=None, kind="stable")] = np.arange(values.size) * 256 // values.size
    return pattern
