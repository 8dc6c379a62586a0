"""Iterated function systems and their orbits, a vector of systems at a time.

A *system* is a (7, 13) float32 array with a row for each map: [A t] by rows, then the map's
probability. A *pack* holds WIDTH systems, one in each lane of a vector: it is (7, 13, WIDTH).
A *trace* holds the points of a pack's orbits: it is (steps, 3, WIDTH).
"""

from typing import NamedTuple

import numpy as np

from fractaldb_gen.core.arrays import Floats, Integers
from fractaldb_gen.core.jit import inlined, kernel
from fractaldb_gen.core.lanes import (
    WIDTH,
    Lanes,
    aligned_zeros,
    halves,
    highest,
    load,
    lowest,
    spread,
    store,
    where,
)
from fractaldb_gen.core.random import below, draw, draw_lanes, shuffled, skip_lanes, uniform_lanes

MIN_MAPS, MAX_MAPS = 2, 7
ESCAPE = 1e6
"""An orbit that passes this in any coordinate has diverged."""

_COEFFICIENTS = 12  # of a map. Its probability follows them.
_COLUMNS = _COEFFICIENTS + 1

# Distances in a flattened pack: from one map to the next, and from a map to its probability.
_MAP_STRIDE = _COLUMNS * WIDTH
_PROBABILITY = _COEFFICIENTS * WIDTH

_JUST_BELOW_ZERO = -1e-37
"""Comparing with this, and not as `>= 0`, lets LLVM load a map straight into the lanes it wins."""

_MULTIPLIER = 0xADB4A92D  # of a linear congruential generator, whose top bits pick the maps

_Map = tuple[Lanes, ...]  # the twelve coefficients


class Estimates(NamedTuple):
    """Scores from float32 sums, which cost far less than making the models."""

    scores: Floats  # -1 for an orbit that diverged
    errors: Floats  # the most that each can differ from its model's score


def estimate(keys: Integers, maps: int, steps: int) -> Estimates:
    """The scores of the candidates' first `steps` points. All have `maps` maps."""
    return _run(keys, maps, steps, _empty_pack(), _empty_trace(0), draw_first=True)


def draw_systems(keys: Integers) -> Floats:
    """The system of each candidate, (len(keys), 7, 13)."""
    systems = np.zeros((len(keys), MAX_MAPS, _COLUMNS), np.float32)
    counts = np.array([map_count(key) for key in keys.tolist()])
    for maps in np.unique(counts).tolist():
        rows = np.flatnonzero(counts == maps)
        for first in range(0, len(rows), WIDTH):
            group = rows[first : first + WIDTH]
            pack = _empty_pack()
            _run(keys[group], maps, 0, pack, _empty_trace(0), draw_first=True)
            systems[group] = pack.transpose(2, 0, 1)[: len(group)]
    return systems


def grow(systems: Floats, keys: Integers, points: int) -> tuple[Floats, Floats]:
    """Each system's model, (points, 3), and score. A diverging or constant orbit scores NaN."""
    models = np.zeros((len(keys), points, 3), np.float32)
    scores = np.full(len(keys), np.nan, np.float32)
    pack = _empty_pack()
    trace = _empty_trace(points)
    for first in range(0, len(keys), WIDTH):
        rows = slice(first, first + WIDTH)
        group = systems[rows]
        pack[..., : len(group)] = group.transpose(1, 2, 0)
        _run(keys[rows], _most_maps(group), points, pack, trace, draw_first=False)
        _normalise(trace, keys[rows], models[rows], scores[rows])
    return models, scores


@kernel
def map_count(key: int) -> int:
    """How many maps the candidate with this key has."""
    return MIN_MAPS + below(draw(key, 0), MAX_MAPS - MIN_MAPS + 1)


@kernel
def score(model: Floats) -> float:
    """min(Var x, Var y, Var z) of a centred model, summed in float64 in a fixed order."""
    sum_x = sum_y = sum_z = 0.0
    square_x = square_y = square_z = 0.0
    for i in range(len(model)):
        x, y, z = np.float64(model[i, 0]), np.float64(model[i, 1]), np.float64(model[i, 2])
        sum_x, sum_y, sum_z = sum_x + x, sum_y + y, sum_z + z
        square_x, square_y, square_z = square_x + x * x, square_y + y * y, square_z + z * z
    count = len(model)
    scatter_x = _scatter(sum_x, square_x, count)
    scatter_y = _scatter(sum_y, square_y, count)
    scatter_z = _scatter(sum_z, square_z, count)
    return min(min(scatter_x, scatter_y), scatter_z) / count  # type: ignore[no-any-return]


@inlined
def _scatter(total: Lanes, total_of_squares: Lanes, count: int) -> Lanes:
    """The variance of `count` values, times `count`. It takes numbers as well as lanes."""
    return total_of_squares - total * total / count


def _empty_pack() -> Floats:
    return aligned_zeros(MAX_MAPS, _COLUMNS, WIDTH)


def _empty_trace(steps: int) -> Floats:
    return aligned_zeros(steps, 3, WIDTH)


def _most_maps(systems: Floats) -> int:
    """How many rows it takes to reach every map that these systems can pick."""
    is_used = systems[:, :, _COEFFICIENTS].any(axis=0)
    return int(np.flatnonzero(is_used).max(initial=0)) + 1


def _run(
    keys: Integers, maps: int, steps: int, pack: Floats, trace: Floats, draw_first: bool
) -> Estimates:
    """Run an orbit for each key.

    With `draw_first` each key draws its own system. Without, the systems are those in `pack`.
    `pack` and `trace` are left with the systems and orbits of the last WIDTH keys.
    """
    padded = np.concatenate([keys, np.zeros(-len(keys) % WIDTH, np.int64)])
    scores, errors = np.empty((2, len(padded)), np.float32)
    _run_packs(padded, maps, steps, pack.ravel(), trace.ravel(), draw_first, scores, errors)
    return Estimates(scores[: len(keys)], errors[: len(keys)])


@kernel
def _run_packs(
    keys: Integers,
    maps: int,
    steps: int,
    pack: Floats,
    trace: Floats,
    draw_first: bool,
    scores: Floats,
    errors: Floats,
) -> None:
    for first in range(0, len(keys), WIDTH):
        key_low, key_high = halves(load(keys, first))
        if draw_first:
            _draw_pack(key_low, key_high, maps, pack)
        variance, least, most = _run_pack(key_low, key_high, maps, pack, steps, trace)
        span = most - least
        reach = highest(most, least * -1.0)
        scaled_variance = variance * 4.0 / (span * span)  # a model is scaled to a span of 2
        store(scores, first, where(spread(ESCAPE) < reach, spread(-1.0), scaled_variance))
        store(errors, first, _rounding_error(reach / span, steps))


@inlined
def _rounding_error(reach_in_spans: Lanes, steps: int) -> Lanes:
    """The most that an estimate can be off by, given the orbit's largest absolute coordinate.

    A float32 sum of n terms is off by at most n / 2**24 of their absolute sum. So a variance is off
    by 4 n / 2**24 of the largest square, and a score by 4 / span**2 times that. 16 more steps
    allow for all other rounding.
    """
    return reach_in_spans * reach_in_spans * ((steps + 16) / 2**20)


@inlined
def _draw_pack(key_low: Lanes, key_high: Lanes, maps: int, pack: Floats) -> None:
    """Coefficients uniform in [-1, 1), and probabilities in proportion to |det A|."""
    total = spread(0.0)
    for row in range(maps):
        row_key_low = skip_lanes(key_low, _COEFFICIENTS * row)
        for column in range(_COEFFICIENTS):
            word = draw_lanes(row_key_low, key_high, column)
            store(pack, row * _MAP_STRIDE + column * WIDTH, uniform_lanes(word, 2.0) - 1.0)
        weight = _absolute_determinant(_load_map(pack, row))
        store(pack, row * _MAP_STRIDE + _PROBABILITY, weight)
        total = total + weight
    for row in range(maps):
        at = row * _MAP_STRIDE + _PROBABILITY
        store(pack, at, load(pack, at) / total)


@inlined
def _absolute_determinant(affine: _Map) -> Lanes:
    a, b, c, _, d, e, f, _, g, h, i, _ = affine
    determinant = a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g)
    return highest(determinant, determinant * -1.0)


@kernel
def _load_map(pack: Floats, row: int) -> _Map:
    at = row * _MAP_STRIDE
    return (
        load(pack, at),
        load(pack, at + WIDTH),
        load(pack, at + 2 * WIDTH),
        load(pack, at + 3 * WIDTH),
        load(pack, at + 4 * WIDTH),
        load(pack, at + 5 * WIDTH),
        load(pack, at + 6 * WIDTH),
        load(pack, at + 7 * WIDTH),
        load(pack, at + 8 * WIDTH),
        load(pack, at + 9 * WIDTH),
        load(pack, at + 10 * WIDTH),
        load(pack, at + 11 * WIDTH),
    )


@kernel
def _run_pack(
    key_low: Lanes, key_high: Lanes, maps: int, pack: Floats, steps: int, trace: Floats
) -> tuple[Lanes, Lanes, Lanes]:
    """Run the orbits from the origin, into `trace` unless it is empty.

    Returns the least variance along an axis, and the least and the greatest coordinate.
    """
    increment = key_high | 1
    state = draw_lanes(key_low, key_high, _COEFFICIENTS * MAX_MAPS)  # the first draw left unused
    state = state * _MULTIPLIER + increment
    # Each chance is drawn a step early, so that no step waits for its own. The idle `lowest`
    # keeps LLVM from undoing that.
    next_chance = lowest(uniform_lanes(state, 1.0), 1.0)
    x = y = z = spread(0.0)
    sum_x = sum_y = sum_z = square_x = square_y = square_z = spread(0.0)
    least, most = spread(np.inf), spread(-np.inf)
    for step in range(steps):
        state = state * _MULTIPLIER + increment
        chance, next_chance = next_chance, uniform_lanes(state, 1.0)
        x, y, z = _apply(_pick_map(pack, maps, chance), x, y, z)
        sum_x, sum_y, sum_z = sum_x + x, sum_y + y, sum_z + z
        square_x, square_y, square_z = square_x + x * x, square_y + y * y, square_z + z * z
        least = lowest(lowest(x, y), lowest(z, least))
        most = highest(highest(x, y), highest(z, most))
        if trace.size:
            store(trace, 3 * step * WIDTH, x)
            store(trace, (3 * step + 1) * WIDTH, y)
            store(trace, (3 * step + 2) * WIDTH, z)

    scatter_x = _scatter(sum_x, square_x, steps)
    scatter_y = _scatter(sum_y, square_y, steps)
    scatter_z = _scatter(sum_z, square_z, steps)
    return lowest(lowest(scatter_x, scatter_y), scatter_z) / steps, least, most


@inlined
def _pick_map(pack: Floats, maps: int, chance: Lanes) -> _Map:
    """The map that a number in [0, 1) picks in each lane.

    It goes from the last map down, so that rounding never lands on an unused one.
    """
    row = maps - 1
    picked = _load_map(pack, row)
    while row:
        chance = chance - load(pack, row * _MAP_STRIDE + _PROBABILITY)
        row -= 1
        picked = where(spread(_JUST_BELOW_ZERO) < chance, _load_map(pack, row), picked)
    return picked


@inlined
def _apply(affine: _Map, x: Lanes, y: Lanes, z: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """A (x, y, z) + t. The brackets fix the order of rounding, and so the stored bits."""
    xx, xy, xz, shift_x, yx, yy, yz, shift_y, zx, zy, zz, shift_z = affine
    return (
        (xx * x + xy * y) + (xz * z + shift_x),
        (yx * x + yy * y) + (yz * z + shift_y),
        (zx * x + zy * y) + (zz * z + shift_z),
    )


@kernel
def _normalise(trace: Floats, keys: Integers, models: Floats, scores: Floats) -> None:
    """Turn each lane's orbit into a model, centred, scaled and shuffled, and score it.

    The rows of an orbit that diverged or stood still are left as they are.
    """
    low, high = _bounds(trace)
    for lane in range(len(keys)):
        bottom = np.float64(min(low[0, lane], low[1, lane], low[2, lane]))
        top = np.float64(max(high[0, lane], high[1, lane], high[2, lane]))
        if not -ESCAPE <= bottom < top <= ESCAPE:
            continue
        model = models[lane]
        order = shuffled(draw(keys[lane], 1), len(trace))
        scale = 2 / (top - bottom)
        centre_x = (np.float64(low[0, lane]) + high[0, lane]) / 2
        centre_y = (np.float64(low[1, lane]) + high[1, lane]) / 2
        centre_z = (np.float64(low[2, lane]) + high[2, lane]) / 2
        for step in range(len(trace)):
            row = order[step]
            model[row, 0] = (trace[step, 0, lane] - centre_x) * scale
            model[row, 1] = (trace[step, 1, lane] - centre_y) * scale
            model[row, 2] = (trace[step, 2, lane] - centre_z) * scale
        scores[lane] = score(model)


@inlined
def _bounds(trace: Floats) -> tuple[Floats, Floats]:
    """The least and the greatest coordinates of the orbits, each (3, WIDTH)."""
    low = np.empty((3, WIDTH), np.float32)
    high = np.empty((3, WIDTH), np.float32)
    for axis in range(3):
        least, most = spread(np.inf), spread(-np.inf)
        for step in range(len(trace)):
            value = load(trace, (3 * step + axis) * WIDTH)
            least = lowest(value, least)
            most = highest(value, most)
        store(low, axis * WIDTH, least)
        store(high, axis * WIDTH, most)
    return low, high
