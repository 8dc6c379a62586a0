"""The part of a scene that is worth looking at, and the side to look from."""

import math
from typing import NamedTuple

import numpy as np

from fractaldb_gen.core import boxes
from fractaldb_gen.core.arrays import Array
from fractaldb_gen.dataset import Scene
from fractaldb_gen.detection.levelling import fair_sample
from fractaldb_gen.loaders.detection import floor_of

_GLANCE = 5000  # points
_STRAYS = 0.02  # of the points, at each end of each axis
_SURROUNDINGS = np.array([2.5, 2.5, 1])  # around the objects, in lengths of one
_UNDER_THE_TOP = 0.8  # of the cloud's height
_LEAST_SIDE = 0.1  # metres
_ROOM = 15  # metres


class Framing(NamedTuple):
    low: Array  # (3,)
    high: Array
    floor: float  # or the frame's bottom, if that is far above
    cut: float  # the height above which a ceiling or a tree hides more than it shows
    turn: float  # in degrees, counter-clockwise from looking along y
    tilt: float  # in degrees, down from level

    def holds(self, points: Array) -> Array:
        return np.asarray(((self.low <= points) & (points <= self.high)).all(axis=1))


def framing(scene: Scene, placed: Array) -> Framing:
    """The boxes `placed`, and as much of the cloud's bulk as lies near them."""
    points = fair_sample(scene.points, _GLANCE)
    low, high = np.quantile(points, [_STRAYS, 1 - _STRAYS], axis=0)
    cut = low[2] + _UNDER_THE_TOP * (high[2] - low[2])
    if len(placed):
        corners = boxes.corners(placed).reshape(-1, 3)
        first, last = corners.min(axis=0), corners.max(axis=0)
        cut = last[2]
        reach = _SURROUNDINGS * np.median(placed[:, 3:6].max(axis=1))
        low, high = low.clip(first - reach, first), high.clip(last, last + reach)
    high = np.maximum(high, low + _LEAST_SIDE)
    floor = float(floor_of(points[:, 2])) if is_scan(scene) else 0.0
    return Framing(low, high, max(floor, low[2] - _LEAST_SIDE), cut, *_angles(points, high - low))


def is_scan(scene: Scene) -> bool:
    """Whether a sensor saw it, real or simulated."""
    return scene.name is not None or scene.viewpoints is not None


def _angles(points: Array, sides: Array) -> tuple[float, float]:
    """A cloud that lies to one side of the origin was seen from there, and is clearest so."""
    x, y = np.median(points[:, :2], axis=0)
    if np.mean(points[:, :2] @ (x, y) > 0) < 1 - _STRAYS:
        return (20 if sides[0] >= sides[1] else -70), 48  # with its length across the view
    return math.degrees(math.atan2(-x, y)) + 12, 28 if sides.max() < _ROOM else 38
