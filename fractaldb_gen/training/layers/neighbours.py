"""PointNet++'s sampling and neighbour search for one cloud, on one core.

The backbone's indices depend on coordinates alone, so loader workers compute them and the GPU
never does. Results are exact: points are sorted into compact buckets only so that most buckets
can be skipped.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from fractaldb_gen.core.arrays import Floats
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.core.lanes import WIDTH, Lanes, bits, highest, load, lowest, peak, spread, store

Indices = NDArray[np.int32]

NEAR_ORIGIN = 1e-3
"""The original's sampling passes over points whose squared length is no more than this."""

_BUCKET = 64  # points: one bit each in a word


class Buckets(NamedTuple):
    """A cloud in Morton order, padded with infinitely far points."""

    xyz: Floats  # (3, buckets x _BUCKET)
    rows: Indices  # of each point in the cloud
    low: Floats  # (3, buckets): corners of each bucket's box
    high: Floats


def sort_into_buckets(cloud: Floats) -> Buckets:
    return Buckets(*_fill_buckets(cloud, np.sort(_morton_codes(cloud))))


@kernel
def _morton_codes(cloud: Floats) -> NDArray[np.int64]:
    """Each point's place on a curve that fills space, above its row."""
    reach = np.float32(1e-6)
    for i in range(len(cloud)):
        reach = max(reach, max(abs(cloud[i, 0]), abs(cloud[i, 1]), abs(cloud[i, 2])))
    spaced = np.zeros(1024, np.int64)  # two zeros after each bit
    for cell in range(1, 1024):
        spaced[cell] = spaced[cell >> 1] << 3 | cell & 1
    codes, scale = np.empty(len(cloud), np.int64), 511 / reach
    for i in range(len(cloud)):
        code = 0
        for axis in range(3):
            code |= spaced[int(cloud[i, axis] * scale + 512) & 1023] << axis
        codes[i] = code << 32 | i
    return codes


@kernel
def _fill_buckets(
    cloud: Floats, codes: NDArray[np.int64]
) -> tuple[Floats, Indices, Floats, Floats]:
    count = -(-len(cloud) // (_BUCKET * WIDTH)) * WIDTH
    xyz, rows = (
        np.full((3, count * _BUCKET), np.inf, np.float32),
        np.zeros(count * _BUCKET, np.int32),
    )
    low, high = np.full((3, count), np.inf, np.float32), np.full((3, count), -np.inf, np.float32)
    for start in range(0, len(cloud), _BUCKET):
        for axis in range(3):
            least, most = np.float32(np.inf), np.float32(-np.inf)
            for i in range(start, min(start + _BUCKET, len(cloud))):
                rows[i] = row = codes[i] & 0xFFFFFFFF
                xyz[axis, i] = value = cloud[row, axis]
                least, most = value if value < least else least, value if value > most else most
            low[axis, start // _BUCKET], high[axis, start // _BUCKET] = least, most
    return xyz, rows, low, high


@kernel
def _to_points(xyz: Floats, at: int, x: float, y: float, z: float) -> Lanes:
    """Squared distances to WIDTH points."""
    size = xyz.shape[1]
    dx, dy, dz = load(xyz, at) - x, load(xyz, size + at) - y, load(xyz, 2 * size + at) - z
    return dx * dx + dy * dy + dz * dz


@kernel
def _gap(low: Floats, high: Floats, at: int, value: float) -> Lanes:
    gap = highest(highest(load(low, at) - value, spread(value) - load(high, at)), 0.0)
    return gap * gap


@kernel
def _to_buckets(low: Floats, high: Floats, at: int, x: float, y: float, z: float) -> Lanes:
    """Squared distances to WIDTH buckets' boxes. Even as rounded, no point in them is nearer."""
    size = low.shape[1]
    return (
        _gap(low, high, at, x) + _gap(low, high, size + at, y) + _gap(low, high, 2 * size + at, z)
    )


@kernel
def _first_at_least(values: Floats, at: int, top: float) -> int:
    while bits(load(values, at) < top) == 2**WIDTH - 1:
        at += WIDTH
    return at + trailing_zeros(~bits(load(values, at) < top))  # type: ignore[no-any-return]


@kernel
def farthest_points(cloud: Floats, buckets: Buckets, count: int) -> Indices:
    """Rows of `count` points, from row 0 on each as far as can be from those before it."""
    xyz, rows, low, high = buckets
    nearest = np.empty(len(rows), np.float32)  # squared distance to the chosen; -1 if never chosen
    for i in range(len(rows)):
        length = xyz[0, i] * xyz[0, i] + xyz[1, i] * xyz[1, i] + xyz[2, i] * xyz[2, i]
        nearest[i] = np.inf if NEAR_ORIGIN < length < np.inf else -1
    farthest = np.full(low.shape[1], -1, np.float32)  # in each bucket
    farthest[: -(-len(cloud) // _BUCKET)] = np.inf
    chosen = np.zeros(count, np.int32)
    for n in range(1, count):
        x, y, z = cloud[chosen[n - 1], 0], cloud[chosen[n - 1], 1], cloud[chosen[n - 1], 2]
        tops = spread(-1.0)
        for first in range(0, len(farthest), WIDTH):
            touched = bits(_to_buckets(low, high, first, x, y, z) < load(farthest, first))
            while touched:
                bucket, most = first + trailing_zeros(touched), spread(-1.0)
                touched &= touched - 1
                for step in range(_BUCKET // WIDTH):
                    at = bucket * _BUCKET + step * WIDTH
                    distance = lowest(_to_points(xyz, at, x, y, z), load(nearest, at))
                    store(nearest, at, distance)
                    most = highest(most, distance)
                farthest[bucket] = peak(most)
            tops = highest(tops, load(farthest, first))
        top = peak(tops)
        if top >= 0:
            bucket = _first_at_least(farthest, 0, top)
            chosen[n] = rows[_first_at_least(nearest, _BUCKET * bucket, top)]
    return chosen


@kernel
def ball_query(buckets: Buckets, centres: Floats, radius: float, count: int) -> Indices:
    """For each centre, the first `count` rows within the radius, padded with the first of them."""
    xyz, rows, low, high = buckets
    limit = np.float32(radius) * np.float32(radius)
    out = np.zeros((len(centres), count), np.int32)
    marks = np.empty(len(rows) // 64, np.int64)  # a bit for each row: reading them back sorts them
    for c in range(len(centres)):
        x, y, z = centres[c, 0], centres[c, 1], centres[c, 2]
        marks[:] = 0
        for first in range(0, low.shape[1], WIDTH):
            touched = bits(_to_buckets(low, high, first, x, y, z) < limit)
            while touched:
                start, hits = (first + trailing_zeros(touched)) * _BUCKET, 0
                touched &= touched - 1
                for at in range(0, _BUCKET, WIDTH):
                    hits |= bits(_to_points(xyz, start + at, x, y, z) < limit) << at
                while hits:
                    row = np.uint32(rows[np.uint64(start + trailing_zeros(hits))])
                    marks[np.uint64(row >> 6)] |= 1 << (row & 63)
                    hits &= hits - 1
        found = 0
        for word in range(len(marks)):
            hits = marks[word]
            while hits and found < count:
                out[c, found] = 64 * word + trailing_zeros(hits)
                hits, found = hits & (hits - 1), found + 1
            if found == count:
                break
        out[c, found:] = out[c, 0]
    return out


@kernel
def three_nearest(points: Floats, known: Floats) -> Indices:
    """For each point, the rows of the three nearest known points, nearest first."""
    xyz = np.full((3, -(-len(known) // WIDTH) * WIDTH), np.inf, np.float32)
    for i in range(len(known)):
        xyz[0, i], xyz[1, i], xyz[2, i] = known[i, 0], known[i, 1], known[i, 2]
    out, distances = np.empty((len(points), 3), np.int32), np.empty(WIDTH, np.float32)
    for p in range(len(points)):
        a = b = c = 0
        to_a = to_b = to_c = np.float32(np.inf)
        for at in range(0, xyz.shape[1], WIDTH):
            lanes = _to_points(xyz, at, points[p, 0], points[p, 1], points[p, 2])
            store(distances, 0, lanes)
            nearer = bits(lanes < to_c)
            while nearer:
                lane = trailing_zeros(nearer)
                nearer &= nearer - 1
                if distances[lane] < to_c:
                    c, to_c = at + lane, distances[lane]
                if to_c < to_b:
                    b, to_b, c, to_c = c, to_c, b, to_b
                if to_b < to_a:
                    a, to_a, b, to_b = b, to_b, a, to_a
        out[p, 0], out[p, 1], out[p, 2] = a, b, c
    return out
