"""The search for categories: screen candidates on short orbits, then test the few that remain.

Candidates are numbered from 0. A candidate's number and the seed give its key, and so its system.

The screen drops most candidates after 16 to 48 steps, if their partial score is below a multiple of
sigma that depends on their number of maps. It keeps over 99% of those that would pass: 99.4% at
sigma 0.05 and 99.6% at 0.15. At sigma 0 there is no screen. Wherever rounding could decide, the
stored model itself is made and scored. Orbits run in float32, and scaling and scores in float64.
"""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from fractaldb_gen.core.arrays import Floats, Integers, Mask
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.core.lanes import WIDTH
from fractaldb_gen.core.random import draw, draws
from fractaldb_gen.settings.dataset import Categories
from fractaldb_gen.shapes.family import search_key
from fractaldb_gen.shapes.ifs import orbits
from fractaldb_gen.shapes.ifs.orbits import MAX_MAPS, MIN_MAPS

_EARLY_HURDLES = {
    2: [(48, 0.4), (128, 0.6)],
    3: [(32, 0.7), (64, 0.8)],
    4: [(24, 0.9), (64, 0.85)],
    5: [(16, 1.1), (48, 0.9)],
    6: [(16, 1.1), (48, 0.9)],
    7: [(16, 1.1), (48, 0.9)],
}
"""By map count: after so many steps, a candidate must score this multiple of sigma to go on.

A short orbit has not yet met the rare far points that widen its span, so it tends to score high,
the more so the more maps it has. That is why a multiple above 1 loses almost nothing.
"""
_LATE_HURDLES = [(256, 0.72), (512, 0.8)]  # for any map count
_WHOLE_ORBIT_MULTIPLE = 0.95  # the last hurdle. It matters where long orbits' errors are large.
_TUNED_POINTS = 4000  # the size of model that the multiples were chosen for

_BATCH = 2**18  # candidates that are screened together
_ROW_PADDING = 72  # rows of a power of 2 would all compete for the same sets of the cache
_POINTS_AT_ONCE = 2**19  # in the models that are grown together


def search(seed: int, settings: Categories, start: int, stop: int) -> Integers:
    """The numbers of the accepted candidates from `start` to `stop`, in order."""
    key = search_key(seed)
    sure = [np.empty(0, np.int64)]
    doubtful = [np.empty(0, np.int64)]
    for maps, numbers in _groups(key, start, stop):
        for steps, least_score in screen(maps, settings):
            scores = orbits.estimate(draws(key, numbers), maps, steps).scores
            numbers = numbers[np.flatnonzero(scores > least_score)]  # faster than by a mask
        whole_orbits = orbits.estimate(draws(key, numbers), maps, settings.points)
        is_sure, is_doubtful = _judge(whole_orbits, settings.sigma)
        sure.append(numbers[is_sure])
        doubtful.append(numbers[is_doubtful])

    numbers = np.concatenate(doubtful)
    scores = _exact_scores(draws(key, numbers), settings.points)
    return np.sort(np.concatenate([*sure, numbers[passes(scores, settings.sigma)]]))


def screen(maps: int, settings: Categories) -> list[tuple[int, float]]:
    """The (steps, least score) hurdles for candidates with this many maps."""
    if not settings.sigma:
        return []
    # A short model scores high itself, so its first steps lead it by less.
    sigma = settings.sigma * min(1.0, math.sqrt(settings.points / _TUNED_POINTS))
    return [
        (steps, sigma * multiple)
        for steps, multiple in _EARLY_HURDLES[maps] + _LATE_HURDLES
        if 2 * steps <= settings.points
    ]


def passes(scores: Floats, sigma: float) -> Mask:
    """Whether stored scores are above sigma, be they compared in float32 or in float64."""
    return scores > np.float32(sigma)


def _judge(whole_orbits: orbits.Estimates, sigma: float) -> tuple[Mask, Mask]:
    """Which candidates surely pass, and which are so near sigma that their models must decide."""
    scores, errors = whole_orbits
    is_sure = passes(scores - errors, sigma)
    may_pass = passes(scores + errors, sigma)
    if sigma:
        may_pass &= scores > _WHOLE_ORBIT_MULTIPLE * sigma
    return is_sure, may_pass & ~is_sure


def _exact_scores(keys: Integers, points: int) -> Floats:
    """The score of each candidate's model, as it would be stored."""
    scores = np.empty(len(keys), np.float32)
    models_at_once = max(WIDTH, _POINTS_AT_ONCE // points)
    for first in range(0, len(keys), models_at_once):
        rows = slice(first, first + models_at_once)
        _, scores[rows] = orbits.grow(orbits.draw_systems(keys[rows]), keys[rows], points)
    return scores


def _groups(key: int, start: int, stop: int) -> Iterator[tuple[int, Integers]]:
    """The candidates' numbers, in groups that each have one map count. Their memory is reused."""
    groups = np.empty((MAX_MAPS + 1, _BATCH + _ROW_PADDING), np.int64)
    for first in range(start, stop, _BATCH):
        counts = np.empty(min(_BATCH, stop - first), np.uint8)
        sizes = np.zeros(MAX_MAPS + 1, np.int64)
        _fill_groups(key, first, counts, groups, sizes)
        for maps in range(MIN_MAPS, MAX_MAPS + 1):
            yield maps, groups[maps, : sizes[maps]]


@kernel
def _fill_groups(
    key: int, first: int, counts: NDArray[np.uint8], groups: Integers, sizes: Integers
) -> None:
    for i in range(len(counts)):  # a loop of its own, which LLVM turns into vector instructions
        counts[i] = orbits.map_count(draw(key, first + i))
    for i in range(len(counts)):
        maps = counts[i]
        place = np.uint64(sizes[maps])  # unsigned, which spares Numba's test for a negative index
        groups[maps, place] = first + i
        sizes[maps] += 1
