"""The ways in which a shape can rest on a level surface, and how likely each is.

It lands on a face of its convex hull, with the chance of the solid angle that the face has from
the centre of mass. It then tips from face to face, until that centre is above the one it is on.
But people put things down more often than they drop them, so one that can stand as it was modelled
does so a third of the time besides.
"""

from typing import TYPE_CHECKING

import numpy as np

from fractaldb_gen.core.arrays import Array, Integers
from fractaldb_gen.core.random import fractions
from fractaldb_gen.shapes.posed_instances import Poses
from fractaldb_gen.stages.triangles import MOST_POSES

if TYPE_CHECKING:
    from scipy.spatial import ConvexHull

_ALIKE = np.cos(np.radians(20))  # faces so near in direction are one pose, as on a ball or a can
_STANDING = np.cos(np.radians(5))  # within this of how it was modelled, a shape keeps its front
_PUT_DOWN = 50  # times, for each hundred that a shape is dropped
_AS_TIGHT = 1.02  # a footprint's rectangle with so much more area is no worse
_TURNS = 180  # edges of a footprint that are tried as a side of its rectangle, from the longest
_DIRECTIONS = 300
_THINNEST = 2e-3  # of a shape whose longest side is 2
_BALANCED = 1e-9  # the centre is above a face, if it is no farther outside


def upright_only(points: Array) -> Poses:
    """The poses of a shape that always stands as it was modelled."""
    poses = Poses(
        np.zeros((MOST_POSES, 3, 3), np.float32),
        np.zeros((MOST_POSES, 2, 3), np.float32),
        np.zeros(MOST_POSES, np.int32),
    )
    poses.poses[0] = np.eye(3)
    poses.pose_bounds[0] = points.min(axis=0), points.max(axis=0)
    poses.pose_shares[0] = 100
    return poses


def resting_poses(points: Array, centre: Array) -> Poses:
    """Those of a shape with this centre of mass. In each, its footprint's rectangle is least."""
    hull = _hull(points)
    corners = hull.points[hull.vertices]
    outermost = _outermost(corners)
    downs, chances = _likeliest(hull.equations[:, :3], _final_chances(hull, centre))

    poses = upright_only(points)
    can_stand = any(-down[2] > _STANDING for down in downs)
    poses.pose_shares[0] = _PUT_DOWN if can_stand else 0
    poses.pose_shares[1 : 1 + len(chances)] = np.rint(100 * chances / chances.sum())
    for number, down in enumerate(downs, 1):
        rotation = _resting_on(down, outermost)
        turned = rotation @ corners.T
        low, high = turned.min(axis=1), turned.max(axis=1)
        poses.poses[number] = rotation
        poses.pose_bounds[number] = low, np.maximum(high, low + _THINNEST)
    return poses


def _hull(points: Array) -> "ConvexHull":
    """In any dimension. A flat shape, which has none, is given a little thickness."""
    from scipy.spatial import ConvexHull, QhullError

    try:
        return ConvexHull(points)
    except QhullError:
        _, axes = np.linalg.eigh(np.cov(points.T))
        steps = _THINNEST / 2 * np.concatenate([axes.T[:-1], -axes.T[:-1]])
        return ConvexHull(np.concatenate([points + step for step in steps]))


def _outermost(corners: Array) -> Array:
    """Enough of a hull's corners to show its footprints: the farthest in many directions."""
    if len(corners) <= _DIRECTIONS:
        return corners
    directions = fractions(0, 0, 3 * _DIRECTIONS).reshape(-1, 3) - 0.5
    rows: Integers = np.unique((directions @ corners.T).argmax(axis=1))
    return corners[rows]


def _final_chances(hull: "ConvexHull", centre: Array) -> Array:
    """For each face of a hull: the chance that a fall ends on it."""
    corners = hull.points[hull.simplices] - centre
    ends = _next_faces(corners, hull.equations[:, :3], hull.neighbors)
    for _ in range(len(ends).bit_length()):  # each round doubles the tips that are followed
        ends = ends[ends]
    return np.bincount(ends, _solid_angles(corners), len(ends)) / (4 * np.pi)


def _next_faces(corners: Array, normals: Array, neighbours: Integers) -> Integers:
    """The face that each tips onto, or itself. Its neighbour `k` lies opposite its corner `k`."""
    starts = np.roll(corners, -1, axis=1)
    outward = np.cross(np.roll(corners, -2, axis=1) - starts, normals[:, None])
    outward /= np.linalg.norm(outward, axis=2, keepdims=True).clip(min=1e-300)
    outward *= np.sign((outward * (starts - corners)).sum(axis=2, keepdims=True))
    overhang = -(outward * starts).sum(axis=2)  # of the centre, beyond each edge
    own = np.arange(len(corners))
    tips = overhang.max(axis=1) > _BALANCED
    return np.where(tips, neighbours[own, overhang.argmax(axis=1)], own)


def _solid_angles(corners: Array) -> Array:
    """Of triangles from the origin, by Van Oosterom and Strackee's formula."""
    units = corners / np.linalg.norm(corners, axis=2, keepdims=True)
    cosines = (units * np.roll(units, 1, axis=1)).sum(axis=(1, 2))
    angles: Array = 2 * np.arctan2(abs(np.linalg.det(units)), 1 + cosines)
    return angles


def _likeliest(normals: Array, chances: Array) -> tuple[list[Array], Array]:
    """The downward direction of each pose, and its chance with that of the faces near it."""
    order = np.argsort(-chances, kind="stable")[: np.count_nonzero(chances)]
    normals, chances = normals[order], chances[order]
    downs, sums = [], []
    while len(normals):
        is_alike = normals @ normals[0] > _ALIKE
        downs.append(normals[0])
        sums.append(chances[is_alike].sum())
        normals, chances = normals[~is_alike], chances[~is_alike]
    kept = np.argsort(sums, kind="stable")[::-1][: MOST_POSES - 1]
    return [downs[n] for n in kept], np.array(sums)[kept]


def _resting_on(down: Array, corners: Array) -> Array:
    """The rotation that takes a direction to -z, and lays a hull's least rectangle along x."""
    up = -down
    ahead = np.eye(3)[int(abs(up[0]) > 0.7)]  # the shape's x, or its y if x is steep
    ahead -= up * (ahead @ up)
    ahead /= np.linalg.norm(ahead)
    level = np.array([ahead, np.cross(up, ahead)])

    footprint = corners @ level.T
    turn = _tightest_turn(footprint)
    depth, width = np.ptp(turn @ footprint.T, axis=1)
    if width > depth and up[2] < _STANDING:  # so that poses which look alike have one heading
        turn = np.array([turn[1], -turn[0]])
    return np.vstack([turn @ level, up])


def _tightest_turn(footprint: Array) -> Array:
    """(2, 2): a turn of at most 45 degrees, after which the rectangle around it is least."""
    hull = _hull(footprint)
    outline = hull.points[hull.vertices]
    edges = np.roll(outline, 1, axis=0) - outline
    x, y = edges[np.argsort(-np.hypot(*edges.T), kind="stable")[:_TURNS]].T
    angles = np.append(0.0, (np.arctan2(y, x) + np.pi / 4) % (np.pi / 2) - np.pi / 4)
    cos, sin = np.cos(angles), np.sin(angles)
    turns = np.array([[cos, sin], [-sin, cos]]).transpose(2, 0, 1)
    areas = np.ptp(turns @ outline.T, axis=2).prod(axis=1)
    turn: Array = turns[0 if areas[0] <= _AS_TIGHT * areas.min() else areas.argmin()]
    return turn
