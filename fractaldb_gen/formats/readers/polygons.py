"""Cut the polygons of a mesh into triangles."""

from typing import Any

import mapbox_earcut
import numpy as np
import trimesh

from fractaldb_gen.core.arrays import Array, Mask
from fractaldb_gen.formats.readers.geometry import check_corners

_SLIVER = 1e-6  # of a polygon's area: a fold as small as this comes from rounding


def triangulate(points: Array, polygons: Any) -> Array:
    """(triangles, 3) that cover `polygons`, which is a sequence of sequences of rows of `points`.

    A polygon becomes a fan around its first corner, unless that would reach outside it.
    """
    if isinstance(polygons, np.ndarray) and polygons.shape[1:] == (3,):
        return polygons.astype(np.int64)

    sides = np.array([len(polygon) for polygon in polygons])
    folded = np.zeros(len(polygons), bool)
    for count in np.unique(sides[sides > 3]):
        rows = np.flatnonzero(sides == count)
        corners = np.array([polygons[row] for row in rows], np.int64)
        check_corners(corners, points)
        folded[rows] = _fan_folds(points[corners].astype(np.float64))

    fans = trimesh.geometry.triangulate_quads([polygons[row] for row in np.flatnonzero(~folded)])
    ears = [_clip_ears(points, np.array(polygons[row], np.int64)) for row in np.flatnonzero(folded)]
    return np.concatenate([fans.reshape(-1, 3), *ears])


def _fan_normals(corners: Array) -> Array:
    """(..., sides - 2, 3): the normal of each triangle of a fan, twice as long as its area."""
    spokes = corners[..., 1:, :] - corners[..., :1, :]
    return np.cross(spokes[..., :-1, :], spokes[..., 1:, :])


def _fan_folds(corners: Array) -> Mask:
    """For each of (polygons, sides, 3), whether a triangle of its fan faces backwards."""
    normals = _fan_normals(corners)
    whole = normals.sum(axis=1, keepdims=True)
    facing = (normals * whole).sum(axis=2)
    folds: Mask = facing.min(axis=1) < -_SLIVER * facing.sum(axis=1)
    return folds


def _clip_ears(points: Array, polygon: Array) -> Array:
    """Triangulate a concave polygon as it is seen along the axis nearest to its normal."""
    corners = points[polygon].astype(np.float64)
    normal = _fan_normals(corners).sum(axis=0)
    outline = np.ascontiguousarray(np.delete(corners, abs(normal).argmax(), axis=1))
    ring_ends = np.array([len(polygon)], np.uint32)
    triangles: Array = polygon[mapbox_earcut.triangulate_float64(outline, ring_ends)]
    return triangles.reshape(-1, 3)
