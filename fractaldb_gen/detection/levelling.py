"""Which way is up in a scan, where its floor is, and which way its walls run.

Floors and tops face up, and walls face sideways. So up is the direction that the most flat patches
face or are square to. `import scans --level` stores the result, so the arithmetic is exact.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from fractaldb_gen.core.angles import DEGREE, cos_sin
from fractaldb_gen.core.arrays import Array, Floats, Mask
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.core.random import fractions
from fractaldb_gen.detection.patches import flat_patches, least_axis

_SAMPLE = 4096  # points
_Z = np.array([0.0, 0.0, 1.0])

_STEEPEST = 0.8  # the slope of 39 degrees: the 35 that are promised, and an error in the scan's z
_SLOPE_STEP = 0.08
_TOLERANCE = 0.14  # the sine of the angle by which a patch may miss being level, or upright
_WALL_WEIGHT = 0.5  # a wall fixes only one of the two angles of up
_EVIDENCE = 0.015  # the share of the points that must speak for a clear tilt
_LEAST_AGREEING = 0.22  # of the flat patches
_CLEAR_TILT = 0.2  # as a slope

_PITCHES = range(-20, 106, 4)  # of a camera, in degrees downward
_NEARLY_STRAIGHT = 0.45  # the sine of the angle within which one looks about level, or down
_LEAST_UNDERFOOT = 0.1  # of the points. Seen from above, a carton's side has some.
_FAR = 1.5  # metres
_BARE = 0.6  # of the points

_LAYER = 0.04  # the thickness of a floor, as a share of the scan's height
_MOST_BENEATH = 0.03  # the share of the points that may lie under a floor, as reflections do
_LEAST_FLOOR = 0.01  # the share of the points on one
_LEAST_LAYER = 0.005  # the share of the points in a layer that is more than strays


class Level(NamedTuple):
    """A frame in a scan, with z up from the floor."""

    axes: Array  # (3, 3): its x, y and z as rows
    origin: Array  # (3,), on the floor

    def points_from_scan(self, points: Array) -> Floats:
        """(points, 3) in this frame."""
        return _moved(points, self.origin, self.axes)

    def boxes_from_scan(self, boxes: Array) -> Array:
        """(boxes, 7), upright in this frame. On a slope, a yaw is the front as seen from above."""
        x, y, up = self.axes
        cos, sin = np.cos(boxes[:, 6]), np.sin(boxes[:, 6])
        fronts = np.column_stack([cos, sin, -(up[0] * cos + up[1] * sin) / up[2]])
        yaws = np.arctan2(_along(fronts, y), _along(fronts, x))
        return np.column_stack([self.points_from_scan(boxes[:, :3]), boxes[:, 3:6], yaws])

    def rotations_in_scan(self, boxes: Array) -> Array:
        """(boxes, 3, 3), with the axes of each box as columns."""
        x, y, up = self.axes
        cos, sin = np.cos(boxes[:, 6:]), np.sin(boxes[:, 6:])
        ahead, left = cos * x + sin * y, cos * y - sin * x
        return np.stack([ahead, left, np.broadcast_to(up, ahead.shape)], axis=2)

    def boxes_to_scan(self, boxes: Array) -> Array:
        """(boxes, 7) in the scan's frame, without the tilt."""
        fronts = self.rotations_in_scan(boxes)[:, :, 0]
        yaws = np.arctan2(fronts[:, 1], fronts[:, 0])
        return np.column_stack([boxes[:, :3] @ self.axes + self.origin, boxes[:, 3:6], yaws])


def find_level(points: Array, *, steepest: float = _STEEPEST, along_walls: bool = False) -> Level:
    """The frame of a cloud (points, 3), whose floor has at most the slope `steepest`.

    Its x stays as near to the cloud's as it can, unless it is to run `along_walls`.
    """
    sample = sample_of(points)
    centres, normals, shares = flat_patches(sample)
    up = _likeliest_up(normals, shares, steepest)
    axes = axes_with(up if _is_borne_out(up, sample, normals, shares) else _Z)
    if along_walls:
        axes = _along_walls(axes, normals, shares)

    return _on_floor(axes, sample, centres, normals, shares)


def level_of_camera(points: Array) -> Level:
    """The frame of a camera's points in metres, which have x right, y down and z ahead.

    The camera may look anywhere from a little upward to straight down. x stays to its right.
    """
    sample = sample_of(points)
    centres, normals, shares = flat_patches(sample)
    fan = np.array(
        [
            _unit(roll * _SLOPE_STEP, *np.negative(cos_sin(pitch * DEGREE)))
            for pitch in _PITCHES
            for roll in range(-7, 8)
        ]
    )
    doubts = _EVIDENCE * (abs(fan[:, 0]) / _CLEAR_TILT + abs(fan[:, 2]) / 10)
    support = _support(fan, normals, shares) - doubts
    up = _fitted(fan[np.argmax(support)], normals, shares)

    # A wall straight ahead is like a floor straight below. But a true floor or a table shows with
    # it, and a camera that looks down from afar sees little but floor and tops.
    if abs(up[1]) < _NEARLY_STRAIGHT:
        looks_level = abs(fan[:, 2]) < _NEARLY_STRAIGHT
        other = _fitted(fan[looks_level][np.argmax(support[looks_level])], normals, shares)
        is_level = _are_level(normals, other)
        underfoot = -np.sign(_along(centres[is_level], other)) * shares[is_level]
        is_far = _median(sample[:, 2]) > _FAR
        is_bare = shares[_are_level(normals, up)].sum() > _BARE
        if underfoot.sum() > _LEAST_UNDERFOOT or (is_far and not is_bare):
            up = other

    x, y, z = up.tolist()
    right = _unit(1 - x * x, -x * y, -x * z)
    axes = np.array([right, np.cross(up, right), up])
    return _on_floor(axes, sample, centres, normals, shares)


def _on_floor(axes: Array, sample: Array, centres: Array, normals: Array, shares: Array) -> Level:
    """The frame with these axes whose origin is on the floor, under the middle of the points."""
    up = axes[2]
    is_level = _are_level(normals, up)
    floor = _floor(np.sort(_along(sample, up)), _along(centres[is_level], up), shares[is_level])
    middle = _median(sample[::16])  # float32 cannot hold map coordinates
    return Level(axes, middle + (floor - _along(middle[None], up)) * up)


def level_surfaces(sample: Array, thickness: float, least_share: float) -> list[float]:
    """The heights at which a levelled cloud has level patches, with the fullest first."""
    centres, normals, shares = flat_patches(sample)
    is_level = _are_level(normals, _Z)
    heights = centres[is_level, 2]
    in_layer, on_it = _layers(heights, shares[is_level], thickness)
    fullest = np.argsort(-on_it, kind="stable")[: np.count_nonzero(on_it > least_share)]
    means = in_layer @ heights / in_layer.sum(axis=1)
    return [float(mean) for mean in means[fullest]]


def sample_of(points: Array) -> Array:
    """As many of the points as show a cloud's surfaces."""
    return fair_sample(points, _SAMPLE).astype(np.float64)


def fair_sample(points: Array, most: int) -> Array:
    """A row from each of so many equal runs. Every nth row might be one ring of a LiDAR."""
    if len(points) <= most:
        return points
    places = (np.arange(most) + fractions(0, 0, most)) * (len(points) / most)
    return points.take(places.astype(np.int64), axis=0)


def _likeliest_up(normals: Array, shares: Array, steepest: float) -> Array:
    """The best of a fan of directions, then fitted to the patches that agree with it."""
    fan, doubts = _fan(steepest)
    return _fitted(fan[np.argmax(_support(fan, normals, shares) - doubts)], normals, shares)


@functools.cache
def _fan(steepest: float) -> tuple[Array, Array]:
    """Directions around z, and the support that each needs."""
    slopes = np.arange(-10, 11) * _SLOPE_STEP
    x, y = np.repeat(slopes, len(slopes)), np.tile(slopes, len(slopes))
    tilts = np.sqrt(x * x + y * y)
    fan = np.column_stack([x, y, np.ones(len(x))]) / np.sqrt(1 + tilts * tilts)[:, None]
    doubts = _EVIDENCE * np.minimum(tilts / _CLEAR_TILT, 1 + tilts)
    return fan[tilts <= steepest], doubts[tilts <= steepest]


def _fitted(rough: Array, normals: Array, shares: Array) -> Array:
    """The direction near this one that the patches agree with best."""
    up = rough.copy()
    for _ in range(3):
        least_axis(_misfit(up, normals, shares), up)
    return up if _along(up[None], rough) > 0 else -up


def _are_level(normals: Array, up: Array) -> Mask:
    return np.asarray(1 - _along(normals, up) ** 2 < _TOLERANCE**2)


def _unit(x: float, y: float, z: float) -> Array:
    unit: Array = np.array([x, y, z]) / math.sqrt(x * x + y * y + z * z)
    return unit


def _is_borne_out(up: Array, points: Array, normals: Array, shares: Array) -> bool:
    """Some patches agree with any direction, even among fractals.

    More must, the taller that the cloud would be after the turn: scans are wide and low.
    """
    agreeing = _support(up[None], normals, shares)[0]
    before, after = (_height(np.sort(_along(points[::8], axis))) for axis in (_Z, up))
    return bool(agreeing * before**2 > _LEAST_AGREEING * shares.sum() * after**2)


def _height(heights: Array) -> float:
    """Without strays, from heights in rising order."""
    strays = int(_MOST_BENEATH * len(heights))
    return float(heights[-1 - strays] - heights[strays])


@kernel
def _agreement(cosine: float) -> tuple[float, float]:
    """How far a patch counts as level, and as a wall, if its normal has this cosine with up."""
    as_level = 1 - (1 - cosine * cosine) / _TOLERANCE**2
    as_wall = 1 - cosine * cosine / _TOLERANCE**2
    return max(as_level, 0.0), _WALL_WEIGHT * max(as_wall, 0.0)


@kernel
def _support(ups: Array, normals: Array, shares: Array) -> Array:
    support = np.zeros(len(ups))
    for patch in range(len(normals)):
        x, y, z = normals[patch, 0], normals[patch, 1], normals[patch, 2]
        for i in range(len(ups)):
            as_level, as_wall = _agreement(x * ups[i, 0] + y * ups[i, 1] + z * ups[i, 2])
            support[i] += shares[patch] * (as_level + as_wall)
    return support


@kernel
def _misfit(up: Array, normals: Array, shares: Array) -> Array:
    """The quadratic form of the squared angles by which a direction near `up` misses the patches.

    `up` itself has a say, which decides what the patches leave open.
    """
    form = np.empty((3, 3))
    for a in range(3):
        for b in range(3):
            form[a, b] = _EVIDENCE * ((a == b) - up[a] * up[b])
    for patch in range(len(normals)):
        normal = normals[patch]
        as_level, as_wall = _agreement(normal[0] * up[0] + normal[1] * up[1] + normal[2] * up[2])
        for a in range(3):
            for b in range(3):
                outer = normal[a] * normal[b]
                form[a, b] += shares[patch] * (as_level * ((a == b) - outer) + as_wall * outer)
    return form


def axes_with(up: Array) -> Array:
    """The cloud's axes after the least turn that takes its z to `up`."""
    x, y, z = up.tolist()
    lean = 1 / (1 + z)
    return np.array(
        [[1 - x * x * lean, -x * y * lean, -x], [-x * y * lean, 1 - y * y * lean, -y], [x, y, z]]
    )


def _along_walls(axes: Array, normals: Array, shares: Array) -> Array:
    """Turned by up to 45 degrees. Walls that are square to each other agree in 4 x their angle."""
    x, y, up = axes
    votes = (normals @ x + 1j * (normals @ y)) ** 4
    consensus = shares @ votes
    for _ in range(2):  # things that stand askew must not pull it away from the walls
        consensus = (shares * (np.cos(np.angle(votes) - np.angle(consensus)) > 0.7)) @ votes
    angle = np.angle(consensus) / 4
    cos, sin = math.cos(angle), math.sin(angle)
    return np.array([cos * x + sin * y, cos * y - sin * x, up])


def _floor(heights: Array, level_heights: Array, shares: Array) -> float:
    """The fullest level surface with little under it. Without one, where the scan begins.

    `heights` are of the points, in rising order. The others are of the level patches.
    """
    count = len(heights)
    layer = _LAYER * _height(heights)
    beneath = np.searchsorted(heights, level_heights - layer) / count
    in_layer, on_it = _layers(level_heights, shares, layer)
    can_be_floor = (beneath <= _MOST_BENEATH) & (on_it > np.maximum(beneath, _LEAST_FLOOR))
    if can_be_floor.any():
        return float(_median(level_heights[in_layer[np.argmax(on_it * can_be_floor)]]))

    crowd = math.ceil(_LEAST_LAYER * count)
    is_crowded = heights[crowd:] - heights[:-crowd] <= layer
    return float(heights[np.argmax(is_crowded)] if is_crowded.any() else heights[0])


def _layers(heights: Array, shares: Array, thickness: float) -> tuple[Mask, Array]:
    """For each level patch: which others are in its layer, and their share of the points."""
    in_layer = abs(heights[:, None] - heights) <= thickness / 2
    return in_layer, np.where(in_layer, shares, 0).sum(axis=1)


def _median(values: Array) -> Array:
    """Along the first axis. For so few values, NumPy's own takes five times as long."""
    ordered = np.sort(values, axis=0)
    return np.asarray((ordered[(len(values) - 1) // 2] + ordered[len(values) // 2]) / 2)


def _along(vectors: Array, direction: Array) -> Array:
    """`vectors @ direction`, without BLAS."""
    x, y, z = direction
    lengths: Array = vectors[:, 0] * x + vectors[:, 1] * y + vectors[:, 2] * z
    return lengths


@kernel
def _moved(points: Array, origin: Array, axes: Array) -> Floats:
    out = np.empty((len(points), 3), np.float32)
    for i in range(len(points)):
        x, y, z = points[i, 0] - origin[0], points[i, 1] - origin[1], points[i, 2] - origin[2]
        for axis in range(3):
            out[i, axis] = axes[axis, 0] * x + axes[axis, 1] * y + axes[axis, 2] * z
    return out
