"""The flat patches of a cloud, whatever its scale and density."""

import math

import numpy as np

from fractaldb_gen.core.arrays import Array, Integers
from fractaldb_gen.core.jit import kernel

_MOST_POINTS = 32  # in a patch
_LEAST_POINTS = 8
_MOST_THICKNESS = 0.3  # of a flat patch, as a share of its width
_LEAST_WIDTH = 0.15  # as a share of its length: one ring of a LiDAR lies in many planes


def flat_patches(points: Array) -> tuple[Array, Array, Array]:
    """Their centres, their unit normals, and the share of the points that each has."""
    points = points.astype(np.float64, order="C")
    ends = _sort_into_patches(points)
    centres, normals = np.zeros((2, len(ends), 3))
    counts = np.zeros(len(ends))
    _fit_planes(points, ends, centres, normals, counts)
    is_flat = counts > 0
    return centres[is_flat], normals[is_flat], counts[is_flat] / len(points)


@kernel
def _sort_into_patches(points: Array) -> Integers:
    """Halve the points again and again, in place. Returns the row at which each patch ends."""
    ends = np.empty(len(points), np.int64)
    waiting = np.empty(len(points), np.int64)  # the ends of the runs that may need halving
    waiting[0] = len(points)
    start = found = depth = 0
    while depth >= 0:
        end = waiting[depth]
        middle = start + _halve(points[start:end]) if end - start > _MOST_POINTS else end
        if start < middle < end:
            depth += 1
            waiting[depth] = middle
        else:
            ends[found] = start = end
            found += 1
            depth -= 1
    return ends[:found]


@kernel
def _halve(points: Array) -> int:
    """Put first the points below the mean along the widest axis, and count them."""
    widest, most_variance, limit = 0, -1.0, 0.0
    for axis in range(3):
        total = squares = 0.0
        for i in range(len(points)):
            offset = points[i, axis] - points[0, axis]
            total += offset
            squares += offset * offset
        variance = squares - total * total / len(points)
        if variance > most_variance:
            widest, most_variance, limit = axis, variance, points[0, axis] + total / len(points)

    below = 0
    for i in range(len(points)):
        is_below = points[i, widest] < limit
        for axis in range(3):  # swapping every row is faster than a branch
            points[i, axis], points[below, axis] = points[below, axis], points[i, axis]
        below += is_below
    return below


@kernel
def _fit_planes(
    points: Array, ends: Integers, centres: Array, normals: Array, counts: Array
) -> None:
    """A patch that is not flat keeps its count of 0."""
    scatter = np.empty((3, 3))
    for patch in range(len(ends)):
        own = points[ends[patch - 1] if patch else 0 : ends[patch]]
        centre = centres[patch]
        for a in range(3):
            for i in range(len(own)):
                centre[a] += own[i, a] / len(own)
            for b in range(a + 1):
                total = 0.0
                for i in range(len(own)):
                    total += (own[i, a] - centre[a]) * (own[i, b] - centre[b])
                scatter[a, b] = scatter[b, a] = total

        thickness, width, length = least_axis(scatter, normals[patch])
        is_flat = thickness < _MOST_THICKNESS**2 * width and width > _LEAST_WIDTH**2 * length
        if is_flat and len(own) >= _LEAST_POINTS:
            counts[patch] = len(own)


@kernel
def least_axis(matrix: Array, out: Array) -> tuple[float, float, float]:
    """Fill `out` with the eigenvector of a symmetric (3, 3) matrix's least eigenvalue.

    That is the greatest of its adjugate, and so needs no LAPACK, whose bits differ between
    machines. Returns estimates of the three eigenvalues, in rising order.
    """
    adjugate = np.empty((3, 3))
    longest = 0
    for a in range(3):
        for b in range(3):
            i, j, k, m = (a + 1) % 3, (a + 2) % 3, (b + 1) % 3, (b + 2) % 3
            adjugate[a, b] = matrix[i, k] * matrix[j, m] - matrix[i, m] * matrix[j, k]
        if adjugate[a, a] > adjugate[longest, longest]:
            longest = a

    x, y, z = adjugate[longest, 0], adjugate[longest, 1], adjugate[longest, 2]
    for _ in range(3):
        for a in range(3):
            out[a] = adjugate[a, 0] * x + adjugate[a, 1] * y + adjugate[a, 2] * z
        size = math.sqrt(out[0] * out[0] + out[1] * out[1] + out[2] * out[2])
        x, y, z = out[0] / size, out[1] / size, out[2] / size
    out[0], out[1], out[2] = x, y, z

    total = matrix[0, 0] + matrix[1, 1] + matrix[2, 2]
    determinant = 0.0
    for a in range(3):
        determinant += matrix[0, a] * adjugate[0, a]
    return determinant / size, size / total, total
