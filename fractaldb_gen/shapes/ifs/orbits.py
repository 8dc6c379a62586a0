"""Iterated function systems and their orbits, eight systems at a time.

A *system* is a (7, 13) float32 array with a row for each map: [A t] by rows, then the map's
probability. A *pack* holds eight systems with the lane as its last axis.
"""

import numpy as np
from numpy.typing import NDArray

from fractaldb_gen.core.arrays import Floats, Integers
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.core.lanes import WIDTH, Lanes, highest, load, lowest, spread, store, where
from fractaldb_gen.core.random import below, draw, draw_lanes, shuffled, unit_lanes

MIN_MAPS, MAX_MAPS = 2, 7
ESCAPE = 1e6
"""An orbit that passes this in any coordinate has diverged."""

_ROW = 13 * WIDTH
_PROBABILITY = 12 * WIDTH


@kernel
def _load_map(pack: Floats, j: int) -> tuple[Lanes, ...]:
    at, w = j * _ROW, WIDTH
    # fmt: off
    return (
        load(pack, at), load(pack, at + w), load(pack, at + 2 * w), load(pack, at + 3 * w),
        load(pack, at + 4 * w), load(pack, at + 5 * w), load(pack, at + 6 * w),
        load(pack, at + 7 * w), load(pack, at + 8 * w), load(pack, at + 9 * w),
        load(pack, at + 10 * w), load(pack, at + 11 * w),
    )
    # fmt: on


@kernel
def _draw_pack(low: Lanes, high: Lanes, maps: int, pack: Floats) -> None:
    total = spread(0.0)
    for j in range(maps):
        for k in range(12):
            number = unit_lanes(draw_lanes(low, high, 12 * j + k)) * 2.0 - 1.0
            store(pack, j * _ROW + k * WIDTH, number)
        a, b, c, _, d, e, f, _, g, h, i, _ = _load_map(pack, j)
        det = a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g)
        weight = highest(det, det * -1.0)
        store(pack, j * _ROW + _PROBABILITY, weight)
        total = total + weight
    for j in range(maps):
        store(pack, j * _ROW + _PROBABILITY, load(pack, j * _ROW + _PROBABILITY) / total)


@kernel
def _run_pack(low: Lanes, high: Lanes, maps: int, pack: Floats, steps: int, trace: Floats) -> Lanes:
    """Run the orbits, into `trace` (steps, 3, WIDTH) unless it is empty, and estimate scores."""
    state, increment = draw_lanes(low, high, 12 * MAX_MAPS), high | 1
    x = y = z = sum_x = sum_y = sum_z = square_x = square_y = square_z = spread(0.0)
    least, most = spread(np.inf), spread(-np.inf)
    for step in range(steps):
        state = state * 0xADB4A92D + increment  # an LCG: only its strong top bits are used
        u = unit_lanes(state)
        m, j = _load_map(pack, maps - 1), maps - 1
        while j:  # from the last map down, so that rounding never lands on an unused one
            u = u - load(pack, j * _ROW + _PROBABILITY)
            j -= 1
            m = where(u < 0.0, m, _load_map(pack, j))
        x, y, z = (
            (m[0] * x + m[1] * y) + (m[2] * z + m[3]),
            (m[4] * x + m[5] * y) + (m[6] * z + m[7]),
            (m[8] * x + m[9] * y) + (m[10] * z + m[11]),
        )
        sum_x, sum_y, sum_z = sum_x + x, sum_y + y, sum_z + z
        square_x, square_y, square_z = square_x + x * x, square_y + y * y, square_z + z * z
        least = lowest(lowest(x, y), lowest(z, least))
        most = highest(highest(x, y), highest(z, most))
        if trace.size:
            store(trace, 3 * step * WIDTH, x)
            store(trace, (3 * step + 1) * WIDTH, y)
            store(trace, (3 * step + 2) * WIDTH, z)
    variance = lowest(
        lowest(square_x - sum_x * sum_x / steps, square_y - sum_y * sum_y / steps),
        square_z - sum_z * sum_z / steps,
    )
    span = most - least
    return where(span < 2 * ESCAPE, variance / steps * 4.0 / (span * span), spread(-1.0))


@kernel
def _key_lanes(keys: Integers, first: int, halves: NDArray[np.uint32]) -> tuple[Lanes, Lanes]:
    """The two halves of WIDTH keys. Past the end, the last key fills the spare lanes."""
    for lane in range(WIDTH):
        key = keys[min(first + lane, len(keys) - 1)]
        halves[lane], halves[WIDTH + lane] = key & 0xFFFFFFFF, (key >> 32) & 0xFFFFFFFF
    return load(halves, 0), load(halves, WIDTH)


@kernel
def map_count(key: int) -> int:
    return MIN_MAPS + below(draw(key, 0), MAX_MAPS - MIN_MAPS + 1)


@kernel
def _run(keys: Integers, maps: int, steps: int, pack: Floats, trace: Floats, fresh: bool) -> Floats:
    """Run each key's own system if `fresh`, else those in `pack`. Both buffers keep the last."""
    scores = np.empty(len(keys) + WIDTH, np.float32)
    halves = np.empty(2 * WIDTH, np.uint32)
    for first in range(0, len(keys), WIDTH):
        low, high = _key_lanes(keys, first, halves)
        if fresh:
            _draw_pack(low, high, maps, pack)
        store(scores, first, _run_pack(low, high, maps, pack, steps, trace))
    return scores[: len(keys)]


def _empty_pack() -> Floats:
    return np.zeros((MAX_MAPS, 13, WIDTH), np.float32)


def estimate_scores(keys: Integers, maps: int, steps: int) -> Floats:
    """Roughly, the score of each candidate's first `steps` points. All have `maps` maps."""
    no_trace = np.empty((0, 3, WIDTH), np.float32)
    return _run(keys, maps, steps, _empty_pack(), no_trace, True)


def draw_systems(keys: Integers) -> Floats:
    """The system of each candidate, (len(keys), 7, 13)."""
    systems = np.zeros((len(keys), MAX_MAPS, 13), np.float32)
    counts = np.array([map_count(key) for key in keys.tolist()])
    for maps in np.unique(counts).tolist():
        rows = np.flatnonzero(counts == maps)
        for first in range(0, len(rows), WIDTH):
            group, pack = rows[first : first + WIDTH], _empty_pack()
            _run(keys[group], maps, 0, pack, np.empty((0, 3, WIDTH), np.float32), True)
            systems[group] = pack.transpose(2, 0, 1)[: len(group)]
    return systems


@kernel
def _normalise(trace: Floats, keys: Integers, models: Floats, scores: Floats) -> None:
    """Turn each lane's orbit into a model: centred, scaled and shuffled."""
    low, high = np.empty((3, WIDTH), np.float32), np.empty((3, WIDTH), np.float32)
    for axis in range(3):
        least, most = spread(np.inf), spread(-np.inf)
        for step in range(len(trace)):
            value = load(trace, (3 * step + axis) * WIDTH)
            least, most = lowest(value, least), highest(value, most)
        store(low, axis * WIDTH, least)
        store(high, axis * WIDTH, most)
    for lane in range(len(keys)):
        bottom = np.float64(min(low[0, lane], low[1, lane], low[2, lane]))
        top = np.float64(max(high[0, lane], high[1, lane], high[2, lane]))
        if not -ESCAPE <= bottom < top <= ESCAPE:
            continue
        model, order = models[lane], shuffled(draw(keys[lane], 1), len(trace))
        for axis in range(3):
            centre, scale = (np.float64(low[axis, lane]) + high[axis, lane]) / 2, 2 / (top - bottom)
            for step in range(len(trace)):
                model[order[step], axis] = (trace[step, axis, lane] - centre) * scale
        scores[lane] = score(model)


@kernel
def score(model: Floats) -> float:
    """min(Var x, Var y, Var z) of a centred model, summed in float64 in a fixed order."""
    sum_x = sum_y = sum_z = square_x = square_y = square_z = 0.0
    for i in range(len(model)):
        x, y, z = np.float64(model[i, 0]), np.float64(model[i, 1]), np.float64(model[i, 2])
        sum_x, sum_y, sum_z = sum_x + x, sum_y + y, sum_z + z
        square_x, square_y, square_z = square_x + x * x, square_y + y * y, square_z + z * z
    n = len(model)
    least = min(square_x - sum_x * sum_x / n, square_y - sum_y * sum_y / n)
    return min(least, square_z - sum_z * sum_z / n) / n


def grow(systems: Floats, keys: Integers, points: int) -> tuple[Floats, Floats]:
    """The model and score of each system. A diverging or constant orbit scores NaN."""
    models = np.zeros((len(keys), points, 3), np.float32)
    scores = np.full(len(keys), np.nan, np.float32)
    pack, trace = _empty_pack(), np.empty((points, 3, WIDTH), np.float32)
    for first in range(0, len(keys), WIDTH):
        rows = slice(first, first + WIDTH)
        pack[..., : len(keys[rows])] = systems[rows].transpose(1, 2, 0)
        maps = int(np.flatnonzero(systems[rows, :, 12].any(axis=0)).max(initial=0)) + 1
        _run(keys[rows], maps, points, pack, trace, False)
        _normalise(trace, keys[rows], models[rows], scores[rows])
    return models, scores
