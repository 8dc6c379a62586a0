"""Which meshes a view may see, by their boxes alone."""

import numpy as np

from fractaldb_gen.core.arrays import Array, Mask
from fractaldb_gen.core.jit import inlined, kernel
from fractaldb_gen.core.vectors import Vector, dot
from fractaldb_gen.scenes.sensors.rays import ACROSS, UP


@kernel
def into_view(maps: Array, pose: Array, field: Array, reach: float) -> tuple[Array, Mask]:
    """Each mesh's map into the view's frame, and whether its box may be seen."""
    to_views = np.empty((len(maps), 3, 4))
    may_be_seen = np.empty(len(maps), np.bool_)
    for thing in range(len(maps)):
        _compose(pose, maps[thing], to_views[thing])
        may_be_seen[thing] = _may_be_seen(to_views[thing], field, reach)
    return to_views, may_be_seen


@inlined
def _compose(pose: Array, to_world: Array, to_view: Array) -> None:
    for row in range(3):
        axis = (pose[0, row], pose[1, row], pose[2, row])
        for column in range(4):
            to_view[row, column] = dot(axis, _column(to_world, column))
        to_view[row, 3] -= dot(axis, _column(pose, 3))


@kernel
def _column(matrix: Array, column: int) -> Vector:
    return matrix[0, column], matrix[1, column], matrix[2, column]


@kernel
def _may_be_seen(to_view: Array, field: Array, reach: float) -> bool:
    """False if a mapped cube is wholly past a side of the view, or out of reach."""
    sides = (
        (-1.0, field[ACROSS, 0], 0.0),
        (1.0, -field[ACROSS, 1], 0.0),
        (0.0, field[UP, 0], -1.0),
        (0.0, -field[UP, 1], 1.0),
    )
    for outward in sides:
        if _least_along(to_view, outward) > 0:
            return False
    return _least_along(to_view, (0.0, 1.0, 0.0)) <= reach


@kernel
def _least_along(to_view: Array, direction: Vector) -> float:
    least = dot(direction, _column(to_view, 3))
    for column in range(3):
        least -= abs(dot(direction, _column(to_view, column)))
    return least
