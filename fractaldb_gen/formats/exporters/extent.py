"""How far the exported scenes reach, which decides a consumer's range and voxels."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from fractaldb_gen.core.arrays import Array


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
