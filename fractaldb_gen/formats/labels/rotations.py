"""Boxes that a label tool may turn about any axis, as boxes that turn about the up axis alone."""

import math
from dataclasses import replace
from typing import NamedTuple

import msgspec
import numpy as np

from fractaldb_gen.core import axes
from fractaldb_gen.core.arrays import Array
from fractaldb_gen.formats.labels.base import MAX_RADIANS, BoxLabels, LabelFile, from_rows

MAX_TILT_DEGREES = 30


class Vector(msgspec.Struct):
    """Three numbers as label tools write them in JSON."""

    x: float
    y: float
    z: float

    def array(self) -> Array:
        return np.array([self.x, self.y, self.z], np.float64)


class Standing(NamedTuple):
    """A box that has been stood upright."""

    numbers: list[float]  # seven, in the file's frame
    tilt: float  # the degrees by which it leaned


def labels_of(boxes: list[Standing], names: list[str], read_as: str) -> BoxLabels:
    """A file's labels, which remember how far their boxes leaned."""
    labels = from_rows([box.numbers for box in boxes], names, read_as)
    return replace(labels, tilts=tuple(box.tilt for box in boxes))


def rotation(order: str, radians: Array) -> Array:
    """The product of turns about single axes: the order "zyx" gives Rz Ry Rx."""
    product = np.eye(3)
    for axis in order:
        angle = radians["xyz".index(axis)]
        cos, sin = math.cos(angle), math.sin(angle)
        about_z = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
        product = product @ np.roll(about_z, "zxy".index(axis), axis=(0, 1))
    return product


def from_radians(angles: Vector) -> Array:
    """Rx Ry Rz, as the tools that run in a browser have it."""
    largest = np.abs(angles.array()).max()
    if largest > 2 * MAX_RADIANS:  # they do not wrap an angle that is dragged on
        raise ValueError(
            f"it has a rotation of {largest:g}, which looks like degrees. Give radians"
        )
    return rotation("xyz", angles.array())


def standing_box(centre: Array, size: Array, turn: Array, file: LabelFile) -> Standing:
    """The upright form of a box whose axes are the columns of `turn`.

    A small tilt is dropped, and a box that lies on its side swaps its sizes.
    """
    if not size.min() > 0:
        raise ValueError(f"a box has a side of {size.min():g}")
    up = file.up
    if file.levelling is not None:
        turn = file.levelling @ turn
    # Our axes are the file's in another order, so the box's edges are taken in that order too.
    edges = axes.to_upright(axes.to_upright(turn, up).T, up)
    sides = abs(axes.to_upright(size[None], up)[0])

    vertical = int(abs(edges[:, 2]).argmax())
    tilt = math.degrees(math.acos(min(1.0, abs(edges[vertical, 2]))))
    if tilt > MAX_TILT_DEGREES:
        raise ValueError(
            f"a box leans by {tilt:.0f} degrees from the up axis {up}, and the limit is "
            f"{MAX_TILT_DEGREES}. Check --up",
        )
    forward, across = (edge for edge in range(3) if edge != vertical)
    yaw = math.atan2(edges[forward, 1], edges[forward, 0])
    own_size = abs(axes.from_upright(sides[None, [forward, across, vertical]], up)[0])
    return Standing([*centre, *own_size, yaw], tilt)
