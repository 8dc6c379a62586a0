"""How far the exported scenes reach, which decides a consumer's range and voxels."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from fractaldb_gen.core.arrays import Array, Floats

_NEAREST_RETURN = 10  # metres. A sensor at the origin sees something that is nearer than this.


class Extent(NamedTuple):
    """An upright cylinder about the origin, which a turn about z or a flip leaves as it is."""

    radius: float
    low: float
    high: float

    @classmethod
    def of_points(cls, points: Array) -> "Extent":
        """The least that holds (..., 3) points."""
        x, y, z = points.reshape(-1, 3).T
        if not len(z):
            return cls.around([])
        return cls(float(np.sqrt((x * x + y * y).max())), float(z.min()), float(z.max()))

    @classmethod
    def around(cls, extents: Iterable["Extent"]) -> "Extent":
        """The least that holds them all. For none it is inside out, and so adds nothing."""
        radius, low, high = 0.0, np.inf, -np.inf
        for extent in extents:
            radius = max(radius, extent.radius)
            low = min(low, extent.low)
            high = max(high, extent.high)
        return cls(radius, low, high)


def in_centimetres(metres: float) -> float:
    """Rounded up."""
    return math.ceil(100 * metres) / 100


def width_of(points: Array) -> float:
    """The diagonal of a cloud's footprint, wherever it lies."""
    x, y, _ = points.T
    return float(np.hypot(np.ptp(x), np.ptp(y)))


def far_offset(points: Floats) -> Floats:
    """Zero for a scan that may be in its sensor's frame, which a detector will meet again.

    For any other, the whole metres from the origin to the middle of its floor.
    """
    x, y, z = points.T
    if (x * x + y * y + z * z).min() <= _NEAREST_RETURN**2:
        return np.zeros(3, np.float32)
    return np.round([(x.min() + x.max()) / 2, (y.min() + y.max()) / 2, z.min()])
