"""Where a sensor stands for one scene, and the frame that the scene is given in."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fractaldb_gen.core.angles import cos_sin
from fractaldb_gen.core.arrays import Array
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.core.vectors import Vector
from fractaldb_gen.scenes.sensors.rays import Rays
from fractaldb_gen.scenes.sensors.returns import Noise
from fractaldb_gen.scenes.world import turned


class View(NamedTuple):
    """Where a grid of rays starts and points, in metres and radians. At yaw 0 it looks along +y."""

    x: float
    y: float
    z: float
    yaw: float
    pitch: float = 0.0  # downward
    roll: float = 0.0
    spin: float = 0.0  # a last turn, to the left about its own up, as a LiDAR's head makes


class Station(NamedTuple):
    """How one scene is taken."""

    origin: View  # of the scene's frame in the world. It has no pitch or roll.
    views: list[View]  # in the scene's frame
    rays: Rays
    noise: Noise
    drifts: Sequence[Vector] = ()  # for each view, how far from its place its points are put

    @classmethod
    def at(cls, view: View, rays: Rays, noise: Noise) -> "Station":
        """One view in the world. The scene's origin is there, with y level and ahead, and z up."""
        return cls(View(*view[:4]), [view._replace(x=0.0, y=0.0, z=0.0, yaw=0.0)], rays, noise)

    def framed(self, boxes: Array) -> Array:
        """The world's boxes in the scene's frame."""
        return _in_frame(boxes, *self.origin[:4])

    def poses(self, shake: float = 0.0) -> list[Array]:
        """Each view's right, ahead, up and origin as columns, once it is turned by `shake`."""
        return [
            _pose(x, y, z, turned(yaw + shake), pitch, roll, spin)
            for x, y, z, yaw, pitch, roll, spin in self.views
        ]


@kernel
def _in_frame(boxes: Array, x: float, y: float, z: float, yaw: float) -> Array:
    """The boxes, as seen from an origin that is moved and turned."""
    cos, sin = cos_sin(yaw)
    moved = boxes.copy()
    for k in range(len(boxes)):
        dx, dy = boxes[k, 0] - x, boxes[k, 1] - y
        moved[k, 0], moved[k, 1] = cos * dx + sin * dy, cos * dy - sin * dx
        moved[k, 2] -= z
        moved[k, 6] -= yaw
        if abs(moved[k, 6]) > math.pi:
            moved[k, 6] -= math.copysign(2 * math.pi, moved[k, 6])
    return moved


@kernel
def _pose(
    x: float, y: float, z: float, yaw: float, pitch: float, roll: float, spin: float
) -> Array:
    cos, sin = cos_sin(yaw)
    level, down = cos_sin(pitch)
    upright, aside = cos_sin(roll)
    right = (cos, sin, 0.0)
    ahead = (-sin * level, cos * level, -down)
    up = (-sin * down, cos * down, level)
    pose = np.empty((3, 4))
    for axis in range(3):
        pose[axis, 0] = upright * right[axis] + aside * up[axis]
        pose[axis, 1] = ahead[axis]
        pose[axis, 2] = upright * up[axis] - aside * right[axis]
        pose[axis, 3] = (x, y, z)[axis]
    if spin:
        cos, sin = cos_sin(spin)
        for axis in range(3):
            across, along = pose[axis, 0], pose[axis, 1]
            pose[axis, 0], pose[axis, 1] = cos * across + sin * along, cos * along - sin * across
    return pose
