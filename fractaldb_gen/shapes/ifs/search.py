"""The search for categories: screen candidates on short orbits, then test the few that remain."""

import math

import numpy as np
from numpy.typing import NDArray

from fractaldb_gen.core.arrays import Floats, Integers
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.core.lanes import WIDTH
from fractaldb_gen.core.random import draw, stream
from fractaldb_gen.settings.dataset import Categories
from fractaldb_gen.shapes.ifs import orbits
from fractaldb_gen.shapes.ifs.orbits import MAX_MAPS, MIN_MAPS

_EARLY = {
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
_LATE = [(256, 0.72), (512, 0.8)]
_TUNED_POINTS = 4000
_BATCH = 1 << 18


def screen(maps: int, settings: Categories) -> list[tuple[int, float]]:
    """The (steps, least score) hurdles for candidates with this many maps."""
    if not settings.sigma:
        return []
    # A short model scores high itself, so its first steps lead it by less.
    floor = settings.sigma * min(1.0, math.sqrt(settings.points / _TUNED_POINTS))
    hurdles = [(steps, floor * factor) for steps, factor in _EARLY[maps] + _LATE]
    early = [hurdle for hurdle in hurdles if 2 * hurdle[0] <= settings.points]
    return [*early, (settings.points, 0.95 * settings.sigma)]


@kernel
def _group_by_maps(key: int, start: int, stop: int, groups: Integers) -> Integers:
    """Put each candidate's number and key in the group of its map count. Returns their sizes."""
    sizes = np.zeros(MAX_MAPS + 1, np.int64)
    for number in range(start, stop):
        candidate = draw(key, number)
        maps = np.uint64(orbits.map_count(candidate))
        at = np.uint64(sizes[maps])
        groups[maps, 0, at], groups[maps, 1, at] = number, candidate
        sizes[maps] += 1
    return sizes


def candidate_keys(seed: int, numbers: Integers) -> Integers:
    key = stream(seed, "categories")
    return np.array([draw(key, number) for number in numbers.tolist()], np.int64)


def passes(scores: Floats, sigma: float) -> NDArray[np.bool_]:
    """Whether stored scores are above sigma, be they compared in float32 or in float64."""
    return scores > np.float32(sigma)


def search(seed: int, settings: Categories, start: int, stop: int) -> Integers:
    """The numbers of the accepted candidates from `start` to `stop`, in order."""
    accepted = []
    step = max(WIDTH, 2**19 // settings.points)
    groups = np.empty((MAX_MAPS + 1, 2, _BATCH + 72), np.int64)  # rows differ in cache set
    for first in range(start, stop, _BATCH):
        sizes = _group_by_maps(stream(seed, "categories"), first, min(first + _BATCH, stop), groups)
        for maps in range(MIN_MAPS, MAX_MAPS + 1):
            numbers, keys = groups[maps, :, : sizes[maps]]
            for steps, floor in screen(maps, settings):
                kept = np.flatnonzero(orbits.estimate_scores(keys, maps, steps) > floor)
                numbers, keys = numbers[kept], keys[kept]
            for at in range(0, len(keys), step):
                some = keys[at : at + step]
                _, scores = orbits.grow(orbits.draw_systems(some), some, settings.points)
                accepted.append(numbers[at : at + step][passes(scores, settings.sigma)])
    return np.sort(np.concatenate([np.empty(0, np.int64), *accepted]))
