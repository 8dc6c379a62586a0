"""FractalNoiseMix: an instance is most of one model, and a little of another."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from fractaldb_gen.compiled import kernel
from fractaldb_gen.compiled.lanes import prefetch
from fractaldb_gen.generate.orbits import Floats, Integers
from fractaldb_gen.generate.random import below, draw, permuted

_RUNS = 32

Fetch = Callable[[Integers], tuple[Floats, Integers]]
"""Given rows of a table of clouds: an array that holds them, and each one's place in it."""


class Mixes(NamedTuple):
    """Some instances, as the recipes for their points."""

    pool: Floats  # (clouds, points, 3)
    slots: Integers  # (instances, 2): the major cloud and the noise cloud in `pool`
    keys: Integers
    noise: int  # points from the noise cloud


class InstanceSource(Protocol):
    """One split's instances, as scenes use them: generated or imported."""

    def __len__(self) -> int: ...

    def mixes(self, rows: Integers) -> Mixes: ...

    def labels(self, rows: Integers) -> Integers: ...


@dataclass(frozen=True)
class MixedInstances:
    """Generated instances. Each depends on its category and index, and not on the table's size."""

    key: int
    models: Fetch
    categories: int  # all, which serve as noise
    used: int  # the first so many have instances
    per_category: int
    noise: int

    def __len__(self) -> int:
        return self.used * self.per_category

    def labels(self, rows: Integers) -> Integers:
        return rows // self.per_category

    def parents(self, rows: Integers) -> tuple[Integers, Integers]:
        """Each instance's (category, noise category or -1), and its key."""
        others = self.categories - 1 if self.noise else 0
        return _parents(self.key, rows, self.per_category, others)  # type: ignore[no-any-return]

    def mixes(self, rows: Integers) -> Mixes:
        parents, keys = self.parents(rows)
        pool, slots = self.models(parents if self.noise else parents[:, [0, 0]])
        return Mixes(pool, slots, keys, self.noise)


@dataclass(frozen=True)
class StoredInstances:
    """Imported instances, whose points are used as they are."""

    clouds: Fetch
    categories: Integers

    def __len__(self) -> int:
        return len(self.categories)

    def labels(self, rows: Integers) -> Integers:
        return self.categories[rows]

    def mixes(self, rows: Integers) -> Mixes:
        return Mixes(*self.clouds(np.stack([rows, rows], axis=1)), rows, 0)


@kernel
def _parents(key: int, rows: Integers, per_category: int, others: int) -> tuple[Integers, Integers]:
    parents, keys = np.empty((len(rows), 2), np.int64), np.empty(len(rows), np.int64)
    for i in range(len(rows)):
        category, index = rows[i] // per_category, rows[i] % per_category
        family, other = draw(key, category), -1
        if others:
            other = permuted(draw(family, 0), others, index % others)
            other += other >= category
        parents[i, 0], parents[i, 1], keys[i] = category, other, draw(family, 1 + index)
    return parents, keys


@kernel
def _sample(key: int, size: int, base: int, out: NDArray[np.uint32]) -> None:
    """Fill `out` with distinct rows of the cloud that starts at `base`.

    Clouds are stored shuffled, so any rows are a uniform sample of the points. These are runs and
    gaps of random lengths around the cloud, from a random start: memory gives runs several times
    faster than scattered rows.
    """
    marks = np.zeros((_RUNS + 1, 2), np.int64)  # the running weights of the runs and of the gaps
    for n in range(_RUNS):
        word = draw(key, n)
        marks[n + 1, 0] = marks[n, 0] + 1 + (word & 0xFF) ** 2
        marks[n + 1, 1] = marks[n, 1] + 1 + (word >> 8 & 0xFF) ** 2
    shift, done = below(draw(key, _RUNS), size), 0
    for n in range(_RUNS):
        run = out[done : len(out) * marks[n + 1, 0] // marks[_RUNS, 0]]
        first = shift + done + (size - len(out)) * marks[n, 1] // marks[_RUNS, 1]
        for i in range(len(run)):
            run[i] = first + i
        done += len(run)
    for i in range(len(out)):
        out[i] += np.uint32(base - size if out[i] >= np.uint32(size) else base)


@kernel
def members(slots: Integers, key: int, size: int, noise: int) -> NDArray[np.uint32]:
    """Where an instance's points are in the flattened pool: major points, then noise points."""
    rows = np.empty(size, np.uint32)
    _sample(draw(key, 0), size, slots[0] * size, rows[: size - noise])
    _sample(draw(key, 1), size, slots[1] * size, rows[size - noise :])
    return rows


@kernel
def mix_points(pool: Floats, slots: Integers, keys: Integers, noise: int, out: Floats) -> None:
    """Fill `out`, (instances, points, 3), with the points of each instance."""
    size, flat = pool.shape[1], pool.reshape(-1)
    for k in range(len(keys)):
        rows, cloud = members(slots[k], keys[k], size, noise), out[k]
        for i in range(size):
            cloud[i, 0], cloud[i, 1], cloud[i, 2] = point(flat, rows[i])


@kernel
def mix_bounds(pool: Floats, slots: Integers, keys: Integers, noise: int) -> Floats:
    """The lowest and highest corner of each instance, (instances, 2, 3)."""
    size, flat = pool.shape[1], pool.reshape(-1)
    out = np.empty((len(keys), 2, 3), np.float32)
    for k in range(len(keys)):
        rows = members(slots[k], keys[k], size, noise)
        x0, y0, z0 = x1, y1, z1 = point(flat, rows[0])
        for i in range(size):
            x, y, z = point(flat, rows[i])
            x0, y0, z0 = x if x < x0 else x0, y if y < y0 else y0, z if z < z0 else z0
            x1, y1, z1 = x if x > x1 else x1, y if y > y1 else y1, z if z > z1 else z1
        out[k, 0, 0], out[k, 0, 1], out[k, 0, 2] = x0, y0, z0
        out[k, 1, 0], out[k, 1, 1], out[k, 1, 2] = x1, y1, z1
    return out


@kernel
def point(flat: Floats, row: int) -> tuple[float, float, float]:
    """A row of flattened (n, 3) points. Unsigned indices spare Numba's test for negative ones."""
    at = np.uint64(3) * np.uint64(row)
    prefetch(flat, at + np.uint64(1024))  # the processor's own guesses stop at each page's end
    return flat[at], flat[at + np.uint64(1)], flat[at + np.uint64(2)]
