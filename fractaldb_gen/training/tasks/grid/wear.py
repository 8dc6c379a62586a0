"""What real scans have and generated ones lack: soft shapes, heaps of things, and missing parts.

Lengths are in cells, so that it suits objects of any size.
"""

import numpy as np
from numpy.random import Generator

from fractaldb_gen.core.arrays import Array, Floats
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.detection.grid import Grid

_MOST_NOISE = 0.4
_MOST_WARP = 1.0
_WARP_PITCHES = (4, 12)
_LATTICE = 8  # the knots after which a warp repeats
_MOST_HEAPS = 40
_HEAP_RADII = (1.7, 6)
_HEAP_PUSHES = ((-1.7, -1.7, 0), (1.7, 1.7, 4))
_FLOOR_ERROR = 0.3  # slices
_NO_FLOOR = 0.03  # of the crops, in which the scan begins above the floor
_MOST_HIDDEN = 7  # slices

_JITTER = np.random.default_rng(0).standard_normal((3, 4096), np.float32)


def cropped(points: Floats, origin: Array, matrix: Array, shift: Array, side: float) -> Floats:
    """The points, moved by `matrix` about `origin` and by `shift`, that then lie in the square."""
    out = np.empty((len(points), 3), np.float32)
    affine = np.column_stack([matrix, shift - matrix @ origin]).astype(np.float32)
    return out[: _crop(points, affine, np.float32(side), out)]


@kernel
def _crop(points: Floats, affine: Floats, side: np.float32, out: Floats) -> int:
    count = 0
    for i in range(len(points)):
        row = np.uint64(count)
        x, y, z = points[i, 0], points[i, 1], points[i, 2]
        for a in range(3):
            out[row, a] = affine[a, 0] * x + affine[a, 1] * y + affine[a, 2] * z + affine[a, 3]
        count += (
            (out[row, 0] >= 0) & (out[row, 0] < side) & (out[row, 1] >= 0) & (out[row, 1] < side)
        )
    return count


def worn(random: Generator, points: Floats, boxes: Array, grid: Grid) -> tuple[Floats, Array]:
    """A crop's points and boxes. The boxes change only with the floor."""
    floor = random.normal(0, _FLOOR_ERROR) * grid.slice_height
    if random.random() < _NO_FLOOR:
        floor = random.uniform(0, _MOST_HIDDEN) * grid.slice_height
        points = points.compress(points[:, 2] > floor, axis=0)
    if not len(points):
        return points, boxes

    by_axis = np.multiply(points.T, 1 / grid.cell, dtype=np.float32, order="C")
    _heap(by_axis, _draw_heaps(random, by_axis))
    knots = random.standard_normal((_LATTICE,) * 3 + (3,), np.float32)
    knots *= random.uniform(0, _MOST_WARP)
    jitter = _JITTER * np.float32(random.uniform(0, _MOST_NOISE))
    out = np.empty_like(points)
    _warp(by_axis, knots, np.float32(1 / random.uniform(*_WARP_PITCHES)), jitter, out)

    out *= grid.cell
    out[:, 2] -= floor
    return out, boxes - [0, 0, floor, 0, 0, 0, 0]


def _draw_heaps(random: Generator, by_axis: Floats) -> Floats:
    """(heaps, 3, 3): the middle of each, which is one of the points, its radii, and its push."""
    count = random.integers(_MOST_HEAPS + 1)
    middles = by_axis[:, random.integers(by_axis.shape[1], size=count)].T
    radii = random.uniform(*_HEAP_RADII, (count, 3))
    pushes = random.uniform(*_HEAP_PUSHES, (count, 3))
    return np.stack([middles, radii, pushes], axis=1, dtype=np.float32)


@kernel
def _heap(by_axis: Floats, heaps: Floats) -> None:
    """Push the surface within each heap's radii, so that things seem to lie on it."""
    xs, ys, zs = by_axis[0], by_axis[1], by_axis[2]
    zero, one = np.float32(0), np.float32(1)
    for heap in heaps:
        x, y, z = heap[0, 0], heap[0, 1], heap[0, 2]
        per_x, per_y, per_z = one / heap[1, 0], one / heap[1, 1], one / heap[1, 2]
        push_x, push_y, push_z = heap[2, 0], heap[2, 1], heap[2, 2]
        for i in range(len(xs)):
            u, v, w = (xs[i] - x) * per_x, (ys[i] - y) * per_y, (zs[i] - z) * per_z
            depth = one - u * u - v * v - w * w
            share = max(zero, min(one, depth + depth))
            xs[i] += share * push_x
            ys[i] += share * push_y
            zs[i] += share * push_z


@kernel
def _warp(by_axis: Floats, knots: Floats, rate: np.float32, jitter: Floats, out: Floats) -> None:
    """Move each point by a blend of the eight knots around it, of which a cell has `rate`."""
    one = np.float32(1)
    for i in range(len(out)):
        x, y, z = by_axis[0, i] * rate, by_axis[1, i] * rate, by_axis[2, i] * rate
        a, b, c = np.floor(x), np.floor(y), np.floor(z)
        move_x = move_y = move_z = np.float32(0)
        for corner in range(8):
            da, db, dc = corner & 1, corner >> 1 & 1, corner >> 2
            share = x - a if da else one - (x - a)
            share *= y - b if db else one - (y - b)
            share *= z - c if dc else one - (z - c)
            u, v, w = (int(a) + da) % _LATTICE, (int(b) + db) % _LATTICE, (int(c) + dc) % _LATTICE
            move_x += share * knots[u, v, w, 0]
            move_y += share * knots[u, v, w, 1]
            move_z += share * knots[u, v, w, 2]
        n = i % 4096
        out[i, 0] = by_axis[0, i] + move_x + jitter[0, n]
        out[i, 1] = by_axis[1, i] + move_y + jitter[1, n]
        out[i, 2] = by_axis[2, i] + move_z + jitter[2, n]
