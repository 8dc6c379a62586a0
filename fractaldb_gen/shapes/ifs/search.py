"""The search for categories: screen candidates on short orbits, then test the few that remain.

Candidates are numbered from 0. A candidate's number and the seed give its key, and so its system.
"""

import math

import numpy as np

from fractaldb_gen.core.arrays import Floats, Integers, Mask
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.core.lanes import WIDTH
from fractaldb_gen.core.random import draw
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
_WHOLE_ORBIT_MULTIPLE = 0.95  # below 1, as an estimate in float32 may fall short of the score
_TUNED_POINTS = 4000  # the size of model that the multiples were chosen for

_BATCH = 2**18  # candidates that are screened together
_ROW_PADDING = 72  # rows of a power of 2 would all compete for the same sets of the cache
_POINTS_AT_ONCE = 2**19  # in the models that are grown together


def search(seed: int, settings: Categories, start: int, stop: int) -> Integers:
    """The numbers of the accepted candidates from `start` to `stop`, in order."""
    key = search_key(seed)
    accepted = [np.empty(0, np.int64)]
    groups = np.empty((MAX_MAPS + 1, 2, _BATCH + _ROW_PADDING), np.int64)
    for first in range(start, stop, _BATCH):
        sizes = _group_by_maps(key, first, min(first + _BATCH, stop), groups)
        for maps in range(MIN_MAPS, MAX_MAPS + 1):
            numbers, keys = groups[maps, :, : sizes[maps]]
            for steps, least_score in screen(maps, settings):
                kept = np.flatnonzero(orbits.estimate_scores(keys, maps, steps) > least_score)
                numbers, keys = numbers[kept], keys[kept]
            accepted.append(numbers[passes(_exact_scores(keys, settings.points), settings.sigma)])
    return np.sort(np.concatenate(accepted))


def screen(maps: int, settings: Categories) -> list[tuple[int, float]]:
    """The (steps, least score) hurdles for candidates with this many maps."""
    if not settings.sigma:
        return []
    # A short model scores high itself, so its first steps lead it by less.
    sigma = settings.sigma * min(1.0, math.sqrt(settings.points / _TUNED_POINTS))
    hurdles = [
        (steps, sigma * multiple)
        for steps, multiple in _EARLY_HURDLES[maps] + _LATE_HURDLES
        if 2 * steps <= settings.points
    ]
    return [*hurdles, (settings.points, _WHOLE_ORBIT_MULTIPLE * settings.sigma)]


def passes(scores: Floats, sigma: float) -> Mask:
    """Whether stored scores are above sigma, be they compared in float32 or in float64."""
    return scores > np.float32(sigma)


def _exact_scores(keys: Integers, points: int) -> Floats:
    """The score of each candidate's model, as it would be stored."""
    scores = np.empty(len(keys), np.float32)
    models_at_once = max(WIDTH, _POINTS_AT_ONCE // points)
    for first in range(0, len(keys), models_at_once):
        rows = slice(first, first + models_at_once)
        _, scores[rows] = orbits.grow(orbits.draw_systems(keys[rows]), keys[rows], points)
    return scores


@kernel
def _group_by_maps(key: int, start: int, stop: int, groups: Integers) -> Integers:
    """Put each candidate's number in `groups[maps, 0]` and its key in `groups[maps, 1]`.

    Returns the size of each group. Unsigned indices spare Numba's test for negative ones.
    """
    sizes = np.zeros(MAX_MAPS + 1, np.int64)
    for number in range(start, stop):
        candidate_key = draw(key, number)
        maps = np.uint64(orbits.map_count(candidate_key))
        place = np.uint64(sizes[maps])
        groups[maps, 0, place] = number
        groups[maps, 1, place] = candidate_key
        sizes[maps] += 1
    return sizes
