"""A levelled cloud of any extent, in pieces that a network takes one at a time."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fractaldb_gen.core.arrays import Array, Floats, Mask
from fractaldb_gen.detection.extents import between, bounds, histogram

LEAST_POINTS = 32
"""A piece with fewer holds only strays."""

_PARTED_FROM = 6  # margins
_MOST_STRETCHES = 128  # among which a gap is sought
_NEARLY_EMPTY = 0.03


class Tiling(NamedTuple):
    """In metres."""

    side: float  # the most that a tile spans. It is over four margins.
    margin: float  # what a tile sees beyond a cut: enough for an object that lies across it


class Tile(NamedTuple):
    """Some points, and the part of the floor that they answer for."""

    points: Floats
    low: Array = np.full(2, -math.inf)
    high: Array = np.full(2, math.inf)

    def owns(self, places: Array) -> Mask:
        """Which of the places (count, 2) are in its part."""
        return np.asarray(((self.low <= places) & (places <= self.high)).all(axis=1))


def cut_up(whole: Tile, tiling: Tiling) -> Iterator[Tile]:
    """Tiles that cover the whole, beginning where it is fullest. Strays get none."""
    if len(whole.points) < LEAST_POINTS:
        return
    cut = _choose_cut(whole.points, tiling)
    if cut is None:
        yield whole
        return
    for half in sorted(_halves(whole, *cut, tiling.margin), key=lambda half: -len(half.points)):
        yield from cut_up(half, tiling)


def _choose_cut(points: Floats, tiling: Tiling) -> tuple[int, float] | None:
    """An axis and a place on it, unless the points make one tile.

    Rooms that lie apart are parted even if they would fit, since each has its own floor and walls.
    """
    ranges = bounds(points).T.tolist()
    spans = [end - start for start, end in ranges]
    longer = int(np.argmax(spans))
    for axis in longer, 1 - longer:
        if spans[axis] > _PARTED_FROM * tiling.margin:
            gap = _gap(points, axis, ranges[axis], tiling.margin)
            if gap is not None:
                return axis, gap
    if spans[longer] <= tiling.side:
        return None
    inner = spans[longer] - 2 * tiling.margin
    count = math.ceil(inner / (tiling.side - 2 * tiling.margin))
    return longer, ranges[longer][0] + tiling.margin + inner * (count // 2) / count


def _gap(points: Floats, axis: int, extent: list[float], margin: float) -> float | None:
    """The emptiest place between two fuller ones, if it is nearly empty."""
    start, end = extent
    count = min(_MOST_STRETCHES, int(2 * (end - start) / margin))
    width = (end - start) / count
    counts = histogram(points, axis, start, end, count)
    fullest_before = np.maximum.accumulate(counts)
    fullest_after = np.maximum.accumulate(counts[::-1])[::-1]
    shares = counts / np.minimum(fullest_before, fullest_after).clip(1)
    from_middle = (np.arange(len(counts)) + 0.5) * width - (end - start) / 2
    shares[abs(from_middle) > (end - start) / 2 - 2 * margin] = 1  # each half must be smaller
    best = np.lexsort([abs(from_middle), shares])[0]
    return (start + end) / 2 + float(from_middle[best]) if shares[best] < _NEARLY_EMPTY else None


def _halves(tile: Tile, axis: int, cut: float, margin: float) -> list[Tile]:
    """Each may put a centre on the other's side, so their parts overlap a little."""
    high, low = tile.high.copy(), tile.low.copy()
    high[axis], low[axis] = cut + margin / 4, cut - margin / 4
    return [
        Tile(between(tile.points, axis, -math.inf, cut + margin), tile.low, high),
        Tile(between(tile.points, axis, cut - margin, math.inf), low, tile.high),
    ]
