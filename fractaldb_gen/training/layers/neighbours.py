"""PointNet++'s sampling and neighbour search for one cloud, on one core.

The backbone's indices depend on coordinates alone, so loader workers compute them and the GPU
never does. Results are exact: points are sorted into compact buckets only so that most buckets
can be skipped.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from fractaldb_gen.core.arrays import Floats, Integers
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.core.lanes import (
    WIDTH,
    Lanes,
    aligned_zeros,
    bits,
    count_bits,
    highest,
    load,
    lowest,
    peak,
    spread,
    store,
    to_float,
    where,
)

Indices = NDArray[np.int32]
Rows = NDArray[np.uint32]  # Unsigned indices spare Numba its test for negative ones.

NEAR_ORIGIN = 1e-3
"""The original's sampling passes over points whose squared length is no more than this."""

_BUCKET = 64  # points: one bit each in a word
_CELLS = 1024  # along each axis of the grid that orders the points
_ROW_BITS = 32
_SPARE = 1.4  # times the rows that should hold a ball's first hits
_ALL_LANES = 2**WIDTH - 1


class Buckets(NamedTuple):
    """A cloud in Morton order, padded with infinitely far points."""

    xyz: Floats  # (3, buckets x _BUCKET)
    rows: Indices  # of each point in the cloud
    low: Floats  # (3, buckets): corners of each bucket's box
    high: Floats


def sort_into_buckets(cloud: Floats) -> Buckets:
    """The buckets of a cloud (points, 3) or wider, whose coordinates must be finite."""
    count = _steps_for(len(cloud), _BUCKET * WIDTH) * WIDTH  # so that buckets fill whole lanes
    xyz, low, high = (aligned_zeros(3, size) for size in (count * _BUCKET, count, count))
    xyz[:, len(cloud) :] = np.inf
    low[:], high[:] = np.inf, -np.inf
    buckets = Buckets(xyz, np.zeros(count * _BUCKET, np.int32), low, high)
    _fill_buckets(cloud, np.sort(_morton_codes(cloud)), buckets)
    return buckets


@kernel
def _morton_codes(cloud: Floats) -> Integers:
    """Each point's place on a curve that fills space, in the bits above its row."""
    reach = np.float32(1e-6)
    for i in range(len(cloud)):
        reach = max(reach, max(abs(cloud[i, 0]), abs(cloud[i, 1]), abs(cloud[i, 2])))
    scale = (_CELLS // 2 - 1) / reach

    spaced = np.zeros(_CELLS, np.int64)  # each number with two zeros after each bit
    for cell in range(1, _CELLS):
        spaced[cell] = (spaced[cell >> 1] << 3) | (cell & 1)

    codes = np.empty(len(cloud), np.int64)
    for i in range(len(cloud)):
        code = 0
        for axis in range(3):
            cell = int(cloud[i, axis] * scale + _CELLS // 2) & (_CELLS - 1)
            code |= spaced[cell] << axis
        codes[i] = (code << _ROW_BITS) | i
    return codes


@kernel
def _steps_for(count: int, step: int) -> int:
    """How many steps cover `count`."""
    return (count + step - 1) // step


@kernel
def _fill_buckets(cloud: Floats, codes: Integers, buckets: Buckets) -> None:
    xyz, rows, low, high = buckets
    for start in range(0, len(cloud), _BUCKET):
        for axis in range(3):
            least, most = np.float32(np.inf), np.float32(-np.inf)
            for i in range(start, min(start + _BUCKET, len(cloud))):
                rows[i] = row = codes[i] & (2**_ROW_BITS - 1)
                xyz[axis, i] = value = cloud[row, axis]
                least = value if value < least else least
                most = value if value > most else most
            low[axis, start // _BUCKET] = least
            high[axis, start // _BUCKET] = most


@kernel
def _to_points(xyz: Floats, at: int, x: float, y: float, z: float) -> Lanes:
    """Squared distances to WIDTH points."""
    size = xyz.shape[1]
    dx = load(xyz, at) - x
    dy = load(xyz, size + at) - y
    dz = load(xyz, 2 * size + at) - z
    return dx * dx + dy * dy + dz * dz


@kernel
def _squared_gap(low: Floats, high: Floats, at: int, value: float) -> Lanes:
    outside = highest(load(low, at) - value, spread(value) - load(high, at))
    gap = highest(outside, 0.0)
    return gap * gap


@kernel
def _to_buckets(low: Floats, high: Floats, at: int, x: float, y: float, z: float) -> Lanes:
    """Squared distances to WIDTH buckets' boxes. Even as rounded, no point in them is nearer."""
    size = low.shape[1]
    along_x = _squared_gap(low, high, at, x)
    along_y = _squared_gap(low, high, size + at, y)
    along_z = _squared_gap(low, high, 2 * size + at, z)
    return along_x + along_y + along_z


@kernel
def _without_lowest_bit(word: int) -> int:
    return word & (word - 1)


@kernel
def _first_at_least(values: Floats, at: int, top: float) -> int:
    while bits(load(values, at) < top) == _ALL_LANES:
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
    farthest = np.full(low.shape[1], -1, np.float32)  # the most of `nearest` in each bucket
    farthest[: _steps_for(len(cloud), _BUCKET)] = np.inf

    chosen = np.zeros(count, np.int32)
    for n in range(1, count):
        last = chosen[n - 1]
        x, y, z = cloud[last, 0], cloud[last, 1], cloud[last, 2]
        tops = spread(-1.0)
        for first in range(0, len(farthest), WIDTH):
            # Only in these buckets can a point be nearer to the last one than to all before.
            touched = bits(_to_buckets(low, high, first, x, y, z) < load(farthest, first))
            while touched:
                bucket = first + trailing_zeros(touched)
                touched = _without_lowest_bit(touched)
                most = spread(-1.0)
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
    limit = np.float32(radius) * np.float32(radius)
    size = len(buckets.rows)
    out = np.zeros((len(centres), count), np.int32)
    near = np.empty((size // _BUCKET, 2), np.int64)
    found, ordered = np.empty(size, np.uint32), np.empty(size, np.uint32)
    marks, before = np.zeros(size // 64, np.int64), np.empty(size // 64, np.int64)
    for c in range(len(centres)):
        x, y, z = centres[c, 0], centres[c, 1], centres[c, 2]
        touched, hits = _find_near(buckets, x, y, z, limit, near)
        # In a shuffled cloud, the first `count` of many hits are almost surely below this row.
        stop = min(size, int(_SPARE * size * count / max(hits, 1)))
        listed = _list_rows(buckets.rows, near[:touched], stop, found)
        if listed < min(count, hits):
            stop = size
            listed = _list_rows(buckets.rows, near[:touched], stop, found)
        if listed:
            _sort_rows(found[:listed], marks[: _steps_for(stop, 64)], before, ordered)
            for n in range(count):
                out[c, n] = ordered[n] if n < listed else ordered[0]
    return out


@kernel
def _find_near(
    buckets: Buckets, x: float, y: float, z: float, limit: np.float32, near: Integers
) -> tuple[int, int]:
    """List in `near` where buckets start, and a bit for each of their points within the limit.

    Returns the number of those buckets, and of those points.
    """
    xyz, _, low, high = buckets
    listed = points = 0
    for first in range(0, low.shape[1], WIDTH):
        touched = bits(_to_buckets(low, high, first, x, y, z) < limit)
        while touched:
            start = (first + trailing_zeros(touched)) * _BUCKET
            touched = _without_lowest_bit(touched)
            hits = 0
            for at in range(0, _BUCKET, WIDTH):
                hits |= bits(_to_points(xyz, start + at, x, y, z) < limit) << at
            near[listed, 0], near[listed, 1] = start, hits
            listed += hits != 0
            points += count_bits(hits)
    return listed, points


@kernel
def _list_rows(rows: Indices, near: Integers, stop: int, found: Rows) -> int:
    """List in `found` the rows of the near points, as far as they are below `stop`. Counts them."""
    listed = 0
    for n in range(len(near)):
        start = near[n, 0]
        early = 0
        for at in range(0, _BUCKET, WIDTH):
            early |= bits(to_float(load(rows, start + at)) < stop) << at
        hits = near[n, 1] & early
        while hits:
            found[np.uint64(listed)] = rows[np.uint64(start + trailing_zeros(hits))]
            listed += 1
            hits = _without_lowest_bit(hits)
    return listed


@kernel
def _sort_rows(found: Rows, marks: Integers, before: Integers, ordered: Rows) -> None:
    """Sort distinct rows with no branch to guess. `marks` are zeros, with a bit for every row.

    Once all are marked, a row's rank is the number of bits below its own.
    """
    for row in found:
        marks[np.uint64(row >> 6)] |= 1 << (row & 63)
    total = 0
    for word in range(len(marks)):
        before[word] = total
        total += count_bits(marks[word])
    for row in found:
        at = np.uint64(row >> 6)
        lower_bits = (1 << (row & 63)) - 1
        ordered[np.uint64(before[at] + count_bits(marks[at] & lower_bits))] = row
    marks[:] = 0


def three_nearest(points: Floats, known: Floats) -> Indices:
    """For each point, the rows of the three nearest known points, nearest first."""
    xyz, rows = aligned_zeros(2, 3, _steps_for(len(points), WIDTH) * WIDTH)
    xyz[:, : len(points)] = points[:, :3].T
    _find_three_nearest(xyz, known, rows)
    return np.ascontiguousarray(rows[:, : len(points)].T, np.int32)


@kernel
def _find_three_nearest(xyz: Floats, known: Floats, rows: Floats) -> None:
    """Each lane has a point, and keeps the (squared distance, row) of its nearest three so far."""
    size = xyz.shape[1]
    for at in range(0, size, WIDTH):
        first = second = third = spread(np.inf), spread(0)
        for row in range(len(known)):
            distance = _to_points(xyz, at, known[row, 0], known[row, 1], known[row, 2])
            new = distance, spread(row)
            third = where(distance < second[0], second, where(distance < third[0], new, third))
            second = where(distance < first[0], first, where(distance < second[0], new, second))
            first = where(distance < first[0], new, first)
        store(rows, at, first[1])
        store(rows, size + at, second[1])
        store(rows, 2 * size + at, third[1])
