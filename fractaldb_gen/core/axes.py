"""Turns between a file's axes and ours, where z is up."""

import numpy as np

from fractaldb_gen.core.arrays import Array

_TO_Z_UP = {
    "x": "y z x",
    "y": "x -z y",
    "z": "x y z",
    "-x": "y -z -x",
    "-y": "x z -y",
    "-z": "x -y -z",
}
"""For each up axis, the axes that become x, y and z. Each is a turn, and never a mirror."""

OTHER_UPS = [up for up in _TO_Z_UP if up != "z"]

_TO_FACING_X = {"x": "x y z", "y": "y -x z", "-x": "-x -y z", "-y": "-y x z"}
"""The same for each way that an upright shape may face."""


def to_facing_x(vectors: Array, front: str) -> Array:
    """(rows, 3) turned about z, so that the axis `front` becomes x."""
    columns, signs = _columns_and_signs(_TO_FACING_X[front])
    return vectors[:, columns] * signs


def to_upright(vectors: Array, up: str) -> Array:
    """(rows, 3) along our axes, of the same along those of a file whose up axis is `up`."""
    columns, signs = _columns_and_signs(_TO_Z_UP[up])
    return vectors[:, columns] * signs


def from_upright(vectors: Array, up: str) -> Array:
    """The reverse of `to_upright`."""
    columns, signs = _columns_and_signs(_TO_Z_UP[up])
    return (vectors * signs)[:, np.argsort(columns)]


def direction(axis: str) -> Array:
    """The unit vector of an axis such as "-y"."""
    [column], [sign] = _columns_and_signs(axis)
    vector: Array = sign * np.eye(3)[column]
    return vector


def nearest(vector: Array) -> str:
    """The axis that a vector points most along."""
    return max(_TO_Z_UP, key=lambda axis: float(direction(axis) @ vector))


def _columns_and_signs(turn: str) -> tuple[list[int], list[int]]:
    axes = turn.split()
    columns = ["xyz".index(axis[-1]) for axis in axes]
    signs = [-1 if axis.startswith("-") else 1 for axis in axes]
    return columns, signs
