"""What real scans have and generated ones lack: soft shapes, heaps of things, and leaves.

Lengths are in cells, so that it suits objects of any size.
"""

import numpy as np
from numpy.random import Generator

from fractaldb_gen.core.arrays import Floats, Mask
from fractaldb_gen.core.jit import kernel

_MOST_NOISE = 0.3
_MOST_WARP = 1.0
_WARP_PITCHES = (3, 12)
_LATTICE = 8  # the knots after which a warp repeats
_MOST_HEAPS = 30
_HEAP_RADII = (1.7, 7)
_HEAP_PUSHES = ((-1.7, -1.7, 0), (1.7, 1.7, 5))
_MOST_SCATTER = 1.5  # of the points in a heap, as among leaves

_JITTER = np.random.default_rng(0).standard_normal((3, 4096), np.float32)


def worn(random: Generator, points: Floats, is_object: Mask, cell: float) -> Floats:
    """The points of a crop, moved. Objects mostly suffer less, so that their boxes stay true."""
    if not len(points):
        return points
    softness = np.where(is_object, np.float32(random.random() ** 3), np.float32(1))
    by_axis = np.multiply(points.T, 1 / cell, dtype=np.float32, order="C")
    start = random.integers(len(_JITTER[0]))
    jitter = _JITTER.take(np.arange(start, start + len(points)), axis=1, mode="wrap")
    _heap(by_axis, softness, _draw_heaps(random, by_axis), jitter)

    knots = random.standard_normal((_LATTICE,) * 3 + (3,), np.float32)
    knots *= random.uniform(0, _MOST_WARP)
    _warp(by_axis, softness, knots, np.float32(1 / random.uniform(*_WARP_PITCHES)))
    by_axis += jitter * np.float32(random.uniform(0, _MOST_NOISE))
    return np.multiply(by_axis.T, cell, dtype=np.float32, order="C")


def _draw_heaps(random: Generator, by_axis: Floats) -> Floats:
    """(heaps, 4, 3): the middle of each, which is a point, and its radii, push and scatter."""
    count = random.integers(_MOST_HEAPS + 1)
    middles = by_axis[:, random.integers(by_axis.shape[1], size=count)].T
    radii = random.uniform(*_HEAP_RADII, (count, 3))
    pushes = random.uniform(*_HEAP_PUSHES, (count, 3))
    scatters = _MOST_SCATTER * random.random((count, 1)).repeat(3, axis=1) ** 2
    return np.stack([middles, radii, pushes, scatters], axis=1, dtype=np.float32)


@kernel
def _heap(by_axis: Floats, softness: Floats, heaps: Floats, jitter: Floats) -> None:
    """Push and scatter the surface within each heap's radii, so that things seem to lie on it."""
    xs, ys, zs = by_axis[0], by_axis[1], by_axis[2]
    zero, one = np.float32(0), np.float32(1)
    shares = np.empty_like(softness)
    for heap in heaps:
        x, y, z = heap[0, 0], heap[0, 1], heap[0, 2]
        per_x, per_y, per_z = one / heap[1, 0], one / heap[1, 1], one / heap[1, 2]
        for i in range(len(xs)):
            u, v, w = (xs[i] - x) * per_x, (ys[i] - y) * per_y, (zs[i] - z) * per_z
            depth = one - u * u - v * v - w * w
            shares[i] = softness[i] * max(zero, min(one, depth + depth))
        for axis in range(3):
            push, scatter = heap[2, axis], heap[3, axis]
            for i in range(len(xs)):
                by_axis[axis, i] += shares[i] * (push + scatter * jitter[axis, i])


@kernel
def _warp(by_axis: Floats, softness: Floats, knots: Floats, rate: np.float32) -> None:
    """Move each point by a blend of the eight knots around it, of which a cell has `rate`."""
    one = np.float32(1)
    for i in range(len(softness)):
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
        by_axis[0, i] += softness[i] * move_x
        by_axis[1, i] += softness[i] * move_y
        by_axis[2, i] += softness[i] * move_z
