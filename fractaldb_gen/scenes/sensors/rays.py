"""The rays of a view, which lie in a grid, and the table that finds them by their slopes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fractaldb_gen.core.arrays import Array, Floats

BINS = 2048  # in the table from a slope to the columns or rows that may have it
LANES = 8  # on any CPU, since a vector also meets the rays past a triangle's columns
ACROSS, UP = 0, 1


class Rays(NamedTuple):
    """A view's directions, in its own frame: x right, y ahead and z up."""

    directions: Floats  # (3, rays + LANES): unit vectors, row by row from the bottom left
    columns: int
    field: Array  # (2, 2): the least and the most slope, across and up
    spans: NDArray[np.int32]  # (2, BINS, 2): the first and last column, or row, at each slope

    @classmethod
    def of(cls, across: Array, up: Array) -> "Rays":
        """From each ray's two slopes, x / y and z / y, as arrays (rows, columns)."""
        length = np.sqrt(across * across + 1 + up * up)
        directions = np.zeros((3, across.size + LANES), np.float32)
        directions[:, :-LANES] = np.reshape([across / length, 1 / length, up / length], (3, -1))
        field = np.array([(slopes.min() - 1e-4, slopes.max() + 1e-4) for slopes in (across, up)])
        spans = [_spans(across.T, *field[ACROSS]), _spans(up, *field[UP])]
        return cls(directions, across.shape[1], field, np.array(spans, np.int32))

    @property
    def size(self) -> int:
        return len(self.directions[0]) - LANES


def _spans(slopes: Array, least: float, most: float) -> Array:
    """For each bin of slopes: the first and the last row of `slopes` that may have one in it."""
    edges = least + (most - least) / BINS * np.arange(BINS + 1)
    margin = 1e-5  # for rounding
    highest_so_far = np.maximum.accumulate(slopes.max(axis=1))
    lowest_to_come = np.minimum.accumulate(slopes.min(axis=1)[::-1])[::-1]
    first = np.searchsorted(highest_so_far, edges[:-1] - margin)
    last = np.searchsorted(lowest_to_come, edges[1:] + margin) - 1
    return np.column_stack([first, last])
