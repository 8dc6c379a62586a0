"""The search for categories as plain scalar Numba would do it: in float64, with whole orbits.

It draws the same random numbers as our search, so the two can be compared candidate by candidate.
"""

import numba
import numpy as np

from fractaldb_gen.core.random import draw, stream
from fractaldb_gen.settings.dataset import Categories
from fractaldb_gen.shapes.ifs.orbits import ESCAPE, MAX_MAPS, map_count

_LOW_BITS = 0xFFFFFFFF


def plain_search(seed: int, settings: Categories, candidates: int) -> np.ndarray:
    """The numbers of those among the first candidates that are accepted."""
    scores = _scores(stream(seed, "categories"), candidates, settings.points)
    return np.flatnonzero(scores > settings.sigma)


@numba.njit
def _scores(key: int, candidates: int, points: int) -> np.ndarray:
    scores = np.empty(candidates)
    for number in range(candidates):
        scores[number] = _score(draw(key, number), points)
    return scores


@numba.njit
def _score(key: int, points: int) -> float:
    """The least variance along an axis of an orbit scaled to a span of 2, or -1 if it diverges."""
    maps = _draw_maps(key)
    edges = _edges(maps)
    state = _word(key, 12 * MAX_MAPS)
    increment = (key >> 32) | 1
    x = y = z = 0.0
    sum_x = sum_y = sum_z = square_x = square_y = square_z = 0.0
    low, high = np.inf, -np.inf
    for _ in range(points):
        state = (state * 0xADB4A92D + increment) & _LOW_BITS
        chance = _fraction(state)
        j = 0
        for k in range(len(maps) - 1):
            j += 1 if chance < edges[k] else 0
        x, y, z = (
            maps[j, 0, 0] * x + maps[j, 0, 1] * y + maps[j, 0, 2] * z + maps[j, 0, 3],
            maps[j, 1, 0] * x + maps[j, 1, 1] * y + maps[j, 1, 2] * z + maps[j, 1, 3],
            maps[j, 2, 0] * x + maps[j, 2, 1] * y + maps[j, 2, 2] * z + maps[j, 2, 3],
        )
        low = min(low, min(x, y, z))
        high = max(high, max(x, y, z))
        if max(-low, high) > ESCAPE:
            return -1.0
        sum_x, sum_y, sum_z = sum_x + x, sum_y + y, sum_z + z
        square_x, square_y, square_z = square_x + x * x, square_y + y * y, square_z + z * z
    least = min(
        square_x - sum_x**2 / points,
        square_y - sum_y**2 / points,
        square_z - sum_z**2 / points,
    )
    return least / points * (2 / (high - low)) ** 2


@numba.njit
def _draw_maps(key: int) -> np.ndarray:
    coefficients = np.empty(12 * map_count(key))
    for n in range(len(coefficients)):
        coefficients[n] = 2 * _fraction(_word(key, n)) - 1
    return coefficients.reshape(-1, 3, 4)


@numba.njit
def _edges(maps: np.ndarray) -> np.ndarray:
    """For each map, the probability of picking a later one. It is in proportion to |det A|."""
    edges = np.empty(len(maps))
    total = 0.0
    for j in range(len(maps) - 1, -1, -1):
        edges[j] = total
        m = maps[j]
        total += abs(
            m[0, 0] * (m[1, 1] * m[2, 2] - m[1, 2] * m[2, 1])
            - m[0, 1] * (m[1, 0] * m[2, 2] - m[1, 2] * m[2, 0])
            + m[0, 2] * (m[1, 0] * m[2, 1] - m[1, 1] * m[2, 0])
        )
    return edges / total


@numba.njit
def _word(key: int, n: int) -> int:
    """One lane of `draw_lanes`."""
    z = (key + (n + 1) * 0x9E3779B9) & _LOW_BITS
    z = ((z ^ (z >> 16)) * 0x7FEB352D) & _LOW_BITS
    z = ((z ^ (z >> 15) ^ (key >> 32)) * 0x846CA68B) & _LOW_BITS
    return z ^ (z >> 16)


@numba.njit
def _fraction(word: int) -> float:
    return (word >> 8) * 2.0**-24
