"""A picture without its long bare stretches, which are most of a far part of a sweep."""

from typing import NamedTuple

import numpy as np

from fractaldb_gen.core.arrays import Array, Integers
from fractaldb_gen.core.jit import kernel

_KEPT_AROUND = 2  # bands beside one in which something stands


class Folded(NamedTuple):
    """What is left of a picture, and how many cells were left out before each band of it."""

    picture: Array
    skipped_x: Integers
    skipped_y: Integers

    def skipped(self, places: Integers) -> Array:
        """(count, 2), before some of the squares in which the bands cross, numbered row by row."""
        x, y = np.divmod(places, len(self.skipped_y))
        return np.column_stack([self.skipped_x[x], self.skipped_y[y]])


def folded(picture: Array, standing: Array, band: int, multiple: int) -> Folded:
    """Leave out bands of so many rows or columns, far from the cells `standing`, (count, 2).

    The sides of the picture stay multiples of `multiple`.
    """
    rows, columns = (
        _kept(standing[:, axis], picture.shape[axis], band, multiple) for axis in (0, 1)
    )
    by_band = picture.reshape(len(picture) // band, band, picture.shape[1] // band, -1)
    left = by_band.take(rows, axis=0).take(columns, axis=2)
    return Folded(
        left.reshape(band * len(rows), band * len(columns), -1),
        *(band * (kept - np.arange(len(kept))) for kept in (rows, columns)),
    )


def _kept(standing: Array, cells: int, band: int, multiple: int) -> Integers:
    """The bands nearest to those in which something stands, or to the picture's edges."""
    count = cells // band
    distances = np.minimum(np.arange(1, count + 1), np.arange(count, 0, -1))
    _lower(distances, standing, band)

    kept = distances <= _KEPT_AROUND
    while band * kept.sum() % multiple:
        kept[np.argmin(distances + count * kept)] = True
    return np.flatnonzero(kept)


@kernel
def _lower(distances: Integers, standing: Array, band: int) -> None:
    """Lower each band's distance to that from the nearest in which something stands."""
    for cell in standing:
        if 0 <= cell < band * len(distances):
            distances[int(cell / band)] = 0
    for k in range(1, len(distances)):
        distances[k] = min(distances[k], distances[k - 1] + 1)
        distances[-1 - k] = min(distances[-1 - k], distances[-k] + 1)
