"""What a point can have besides its place. To add an attribute, add a row to `ATTRIBUTES`."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fractaldb_gen.core.arrays import Array
from fractaldb_gen.core.columns import Column


class Attribute(NamedTuple):
    """One value, or a few, for each point of a scene."""

    dtype: str
    axes: dict[str, int]  # of one point's values. A single number has none.
    meaning: str
    fill: int  # for a point of which it is not known
    turns: bool = False  # with the points, as a direction does. Others stay as they are.

    def column(self, points: Column) -> Column:
        """How it is stored beside a column of points, be that of any length or of one."""
        axes = {"point": points.axes["point"], **self.axes}
        return replace(points, axes=axes, dtype=self.dtype, meaning=self.meaning, padding=self.fill)

    def filled(self, points: int) -> Array:
        """Its values for so many points of which it is not known."""
        return np.full((points, *self.axes.values()), self.fill, self.dtype)

    def turned(self, values: Array, rotation: Array) -> Array:
        """Its values once the points p have become `rotation @ p`, which may also mirror them."""
        if not self.turns:
            return values
        x, y, z = values.T
        by_axis = [a * x + b * y + c * z for a, b, c in rotation.tolist()]  # exact, unlike BLAS
        return np.stack(by_axis, axis=1).astype(self.dtype, copy=False)


ATTRIBUTES = {
    "normals": Attribute("<f4", {"xyz": 3}, "the surface's unit normal", fill=0, turns=True),
    "colours": Attribute("u1", {"rgb": 3}, "red, green and blue, from 0 to 255", fill=128),
    "intensity": Attribute("<f4", {}, "the strength of the return, from 0 to 1", fill=0),
    "rings": Attribute("<i2", {}, "the number of the LiDAR's beam", fill=-1),
}
