"""Which points of its two models an instance has, and how to fetch them quickly.

Models are stored shuffled, so any of their rows are a uniform sample. A sample is made of runs of
rows, because memory gives runs several times faster than scattered rows.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fractaldb_gen.core.arrays import Floats, Integers
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.core.lanes import prefetch
from fractaldb_gen.core.random import below, draw

RUNS = 32
MAJOR, NOISE = 0, 1
"""The two parts of an instance."""


@kernel
def sample_runs(key: int, size: int, count: int) -> Integers:
    """`count` distinct rows of a model of `size`, as (2, RUNS): the runs' starts, then their ends.

    Runs and gaps of random lengths go once around the model from a random place, so row r is also
    row r + size.
    """
    runs = np.empty((2, RUNS), np.int64)
    starts = runs[0]
    ends = runs[1]

    # First the running totals of random weights,
    run_weight = gap_weight = 0
    for n in range(RUNS):
        word = draw(key, n)
        run_root, gap_root = word & 0xFF, (word >> 8) & 0xFF
        run_weight += 1 + run_root * run_root
        starts[n] = gap_weight
        ends[n] = run_weight
        gap_weight += 1 + gap_root * gap_root

    # then those totals scaled to the rows that are taken, and to those that are skipped.
    shift = below(draw(key, RUNS), size)
    taken_before = 0
    for n in range(RUNS):
        skipped = shift + int((size - count) * starts[n] / gap_weight)
        taken = int(count * ends[n] / run_weight)
        starts[n] = skipped + taken_before
        ends[n] = skipped + taken
        taken_before = taken
    return runs


@kernel
def instance_rows(slots: Integers, key: int, size: int, noise: int) -> NDArray[np.uint32]:
    """Where an instance's points are in a flattened pool of models: major points, then noise.

    `slots` are its two models' places in the pool, and `noise` is how many points the second gives.
    """
    rows = np.empty(size, np.uint32)
    done = 0
    for part in range(2):
        count = noise if part == NOISE else size - noise
        runs = sample_runs(draw(key, part), size, count)
        model_start = slots[part] * size
        for n in range(RUNS):
            for lap in range(2):  # the run's rows before the model's end, then those past it
                first = max(runs[0, n] - lap * size, 0)
                last = min(runs[1, n] - lap * size, size)
                for i in range(last - first):
                    rows[np.uint64(done + i)] = model_start + first + i
                done += max(last - first, 0)
    return rows


@kernel
def point_at(pool: Floats, row: int) -> tuple[float, float, float]:
    """A row of all the pool's points. Unsigned indices spare Numba's test for negative ones."""
    at = np.uint64(3) * np.uint64(row)
    prefetch(pool, at + np.uint64(1024))  # the processor's own guesses stop at each page's end
    flat: Any = pool.flat  # which compiles far sooner than a `reshape`
    return flat[at], flat[at + np.uint64(1)], flat[at + np.uint64(2)]


@kernel
def gather_points(pool: Floats, slots: Integers, keys: Integers, noise: int, out: Floats) -> None:
    """Copy the points of some instances into `out`, (instances, size, 3)."""
    size = pool.shape[1]
    for k in range(len(keys)):
        rows = instance_rows(slots[k], keys[k], size, noise)
        cloud = out[k]
        for i in range(size):
            cloud[i, 0], cloud[i, 1], cloud[i, 2] = point_at(pool, rows[i])
