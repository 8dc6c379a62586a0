"""Take a number of points from a mesh or a cloud."""

from pathlib import Path

import numpy as np

from fractaldb_gen.core.arrays import Array
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.random import shuffled
from fractaldb_gen.formats.readers.geometry import Geometry


def sample(geometry: Geometry, key: int, count: int, path: Path) -> Array:
    """(count, 3) points in an order that `key` decides. `path` is the file to name in an error.

    A mesh is sampled by area. A cloud that is short of points repeats them.
    """
    points = geometry.points.astype(geometry.declared).astype(np.float64)
    if not len(geometry.faces):
        order = shuffled(key, len(points))
        return points[np.resize(order, count)]

    import trimesh

    mesh = trimesh.Trimesh(points, geometry.faces, process=False)
    if not mesh.area > 0:
        raise UsageError(f"{path}: its faces have no area.")
    return np.asarray(mesh.sample(count, seed=key % 2**64))
