"""FractalNoiseMix: an instance is most of one model, and a little of another."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fractaldb_gen.core.arrays import Floats, Integers
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.core.lanes import prefetch
from fractaldb_gen.core.random import below, draw, permuted

_RUNS = 32
_OUTLINE = 48  # points in each of six directions

Fetch = Callable[[Integers], tuple[Floats, Integers]]
"""Given rows of a table: an array that holds their items, and each one's place in it."""


class Mixes(NamedTuple):
    """Some instances, as the recipes for their points."""

    pool: Floats  # (clouds, points, 3)
    slots: Integers  # (instances, 2): the major cloud and the noise cloud in `pool`
    keys: Integers
    noise: int  # points from the noise cloud


@dataclass(frozen=True)
class InstanceSource:
    """One split's instances, as scenes use them."""

    clouds: Fetch
    outlines: Fetch  # of the same clouds
    size: int  # points in a cloud
    noise: int

    def __len__(self) -> int:
        raise NotImplementedError

    def labels(self, rows: Integers) -> Integers:
        raise NotImplementedError

    def parents(self, rows: Integers) -> tuple[Integers, Integers]:
        """Each instance's major and noise cloud, which without noise are the same, and its key."""
        raise NotImplementedError

    def mixes(self, rows: Integers) -> Mixes:
        parents, keys = self.parents(rows)
        return Mixes(*self.clouds(parents), keys, self.noise)

    def points(self, rows: Integers, out: Floats | None = None) -> Floats:
        out = np.empty((len(rows), self.size, 3), np.float32) if out is None else out
        _mix_points(*self.mixes(rows), out)
        return out

    def bounds(self, rows: Integers) -> Floats:
        """The lowest and highest corner of each instance, (instances, 2, 3)."""
        parents, keys = self.parents(rows)
        bounds, unsure = _bounds(*self.outlines(parents), keys, self.noise, self.size)
        for k in unsure.nonzero()[0]:
            axes = self.points(rows[k : k + 1])[0].T.copy()
            bounds[k] = axes.min(axis=1), axes.max(axis=1)
        return bounds


@dataclass(frozen=True)
class MixedInstances(InstanceSource):
    """Generated instances. Each depends on its category and index, and not on the table's size."""

    key: int
    categories: int  # all, which serve as noise
    used: int  # the first so many have instances
    per_category: int

    def __len__(self) -> int:
        return self.used * self.per_category

    def labels(self, rows: Integers) -> Integers:
        return rows // self.per_category

    def parents(self, rows: Integers) -> tuple[Integers, Integers]:
        others = self.categories - 1 if self.noise else 0
        return _parents(self.key, rows, self.per_category, others)


@dataclass(frozen=True)
class StoredInstances(InstanceSource):
    """Imported instances, each a cloud of its own."""

    categories: Integers

    def __len__(self) -> int:
        return len(self.categories)

    def labels(self, rows: Integers) -> Integers:
        return self.categories[rows]

    def parents(self, rows: Integers) -> tuple[Integers, Integers]:
        return rows.repeat(2).reshape(-1, 2), rows


@kernel
def _parents(key: int, rows: Integers, per_category: int, others: int) -> tuple[Integers, Integers]:
    parents, keys = np.empty((len(rows), 2), np.int64), np.empty(len(rows), np.int64)
    for i in range(len(rows)):
        other = category = rows[i] // per_category
        family, index = draw(key, category), rows[i] % per_category
        if others:
            other = permuted(draw(family, 0), others, index % others)
            other += other >= category
        parents[i, 0], parents[i, 1], keys[i] = category, other, draw(family, 1 + index)
    return parents, keys


@kernel
def _sample(key: int, size: int, count: int) -> Integers:
    """`count` distinct rows of a cloud, as the starts and ends of runs: row r is also r + size.

    Clouds are stored shuffled, so any rows are a uniform sample of the points. These are runs and
    gaps of random lengths around the cloud, from a random start: memory gives runs several times
    faster than scattered rows.
    """
    runs = np.empty((2, _RUNS), np.int64)
    taken = skipped = 0  # running weights
    for n in range(_RUNS):
        word = draw(key, n)
        taken += 1 + (word & 0xFF) ** 2
        runs[0, n], runs[1, n] = skipped, taken
        skipped += 1 + (word >> 8 & 0xFF) ** 2
    shift, done = below(draw(key, _RUNS), size), 0
    for n in range(_RUNS):
        offset = shift + int((size - count) * runs[0, n] / skipped)
        total = int(count * runs[1, n] / taken)
        runs[0, n], runs[1, n], done = offset + done, offset + total, total
    return runs


@kernel
def members(slots: Integers, key: int, size: int, noise: int) -> NDArray[np.uint32]:
    """Where an instance's points are in the flattened pool: major points, then noise points."""
    rows, done = np.empty(size, np.uint32), 0
    for part in range(2):
        runs, base = (
            _sample(draw(key, part), size, noise if part else size - noise),
            slots[part] * size,
        )
        for n in range(2 * _RUNS):  # each run before the cloud's end, then past it
            lap = size * (n & 1)
            first, last = max(runs[0, n >> 1] - lap, 0), min(runs[1, n >> 1] - lap, size)
            for i in range(last - first):
                rows[np.uint64(done + i)] = base + first + i
            done += max(last - first, 0)
    return rows


@kernel
def point(flat: Floats, row: int) -> tuple[float, float, float]:
    """A row of flattened (n, 3) points. Unsigned indices spare Numba's test for negative ones."""
    at = np.uint64(3) * np.uint64(row)
    prefetch(flat, at + np.uint64(1024))  # the processor's own guesses stop at each page's end
    return flat[at], flat[at + np.uint64(1)], flat[at + np.uint64(2)]


@kernel
def _mix_points(pool: Floats, slots: Integers, keys: Integers, noise: int, out: Floats) -> None:
    size, flat = pool.shape[1], pool.reshape(-1)
    for k in range(len(keys)):
        rows, cloud = members(slots[k], keys[k], size, noise), out[k]
        for i in range(size):
            cloud[i, 0], cloud[i, 1], cloud[i, 2] = point(flat, rows[i])


@kernel
def outline(cloud: Floats) -> Floats:
    """Toward -x, -y, -z, x, y and z: how far the outermost points reach, and their rows.

    An instance's box follows from these few, so laying out a scene touches no other point.
    """
    out = np.empty((6, min(_OUTLINE, len(cloud)), 2), np.float32)
    for side in range(6):
        best, axis, sign = out[side], side % 3, np.float32(2 * (side // 3) - 1)
        for row in range(len(cloud)):
            reach, at = sign * cloud[row, axis], min(row, len(best) - 1)
            if row < len(best) or reach > best[at, 0]:
                while at and reach > best[at - 1, 0]:
                    best[at, 0], best[at, 1], at = best[at - 1, 0], best[at - 1, 1], at - 1
                best[at, 0], best[at, 1] = reach, row
    return out


@kernel
def _bounds(
    outlines: Floats, slots: Integers, keys: Integers, noise: int, size: int
) -> tuple[Floats, NDArray[np.bool_]]:
    """Also which instances have none of some side's outermost points, and need a full look."""
    out, unsure = np.empty((len(keys), 2, 3), np.float32), np.empty(len(keys), np.bool_)
    for k in range(len(keys)):
        major, extra = (
            _sample(draw(keys[k], 0), size, size - noise),
            _sample(draw(keys[k], 1), size, noise),
        )
        unsure[k] = False
        for side in range(6):
            reach = np.float32(-np.inf)
            for part in range(2 if noise else 1):
                runs, best = extra if part else major, outlines[slots[k, part], side]
                for i in range(len(best)):
                    row, held = int(best[i, 1]), best[i, 0] <= reach
                    row += size * (row < runs[0, 0])
                    for n in range(_RUNS):
                        held |= (runs[0, n] <= row) & (row < runs[1, n])
                    if held:
                        reach = max(reach, best[i, 0])
                        break
                else:
                    unsure[k] = True
            out[k, side // 3, side % 3] = reach if side >= 3 else -reach
    return out, unsure
