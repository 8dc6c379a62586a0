"""Whether two surfaces pass through each other, and how far one must move so that they do not."""

import math

import numpy as np

from fractaldb_gen.core.arrays import Array, Floats
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.core.vectors import Vector, cross, dot, minus, times
from fractaldb_gen.scenes.world import Box, Thing, box_maps
from fractaldb_gen.shapes.meshes import Faces, Mesh, mapped

_STEPS = 6  # of a retreat
_CONTACT = 1e-3  # metres by which a thing may sink into what it touches
_LOW, _HIGH = 3, 4  # rows of a triangle, after its corners: those of its bounds

Triangle = tuple[Vector, Vector, Vector]


def retreat_needed(mesh: Mesh, box: Box, other: Thing, retreat: Vector) -> float:
    """The least share of a move that takes a mesh clear of another's surface. inf if none does."""
    if box.z - box.height / 2 > other.box.z + other.box.height / 2 - _CONTACT:
        return 0.0
    boxes = np.array((*box, *other.box), np.float64).reshape(2, 7)
    fixed = other.mesh
    return _retreat_needed(
        mesh.vertices, mesh.triangles, fixed.vertices, fixed.triangles, boxes, *retreat
    )


@kernel
def _retreat_needed(
    vertices: Floats,
    faces: Faces,
    fixed_vertices: Floats,
    fixed_faces: Faces,
    boxes: Array,
    x: float,
    y: float,
    z: float,
) -> float:
    for side in range(3, 6):
        boxes[0, side] = max(boxes[0, side] - 2 * _CONTACT, boxes[0, side] / 2)
    maps = box_maps(boxes)
    move = (x, y, z)
    fixed = _triangles_near(fixed_vertices, fixed_faces, maps[1], maps[0], move)
    if not len(fixed):
        return 0.0
    moving = _triangles_near(vertices, faces, maps[0], maps[1], times(move, -1.0))
    for step in range(_STEPS + 1):
        if not _cross(moving, fixed, times(move, step / _STEPS)):
            return step / _STEPS
    return math.inf


@kernel
def _triangles_near(
    vertices: Floats, faces: Faces, own: Array, other: Array, move: Vector
) -> Array:
    """(n, 5, 3): the faces, after their `own` map, that the `other` map's cube moves near."""
    low, high = np.empty(3), np.empty(3)
    for axis in range(3):
        reach = abs(other[axis, 0]) + abs(other[axis, 1]) + abs(other[axis, 2])
        low[axis] = other[axis, 3] - reach + min(move[axis], 0.0)
        high[axis] = other[axis, 3] + reach + max(move[axis], 0.0)

    placed = np.empty(vertices.shape)
    beyond = np.empty(len(vertices), np.uint8)  # a bit for each side that a vertex is past
    for i in range(len(vertices)):
        x, y, z = mapped(own, vertices, i)
        placed[i, 0], placed[i, 1], placed[i, 2] = x, y, z
        below = (x < low[0]) | (y < low[1]) << 1 | (z < low[2]) << 2
        above = (x > high[0]) | (y > high[1]) << 1 | (z > high[2]) << 2
        beyond[i] = below | above << 3

    triangles = np.empty((len(faces), 5, 3))
    count = 0
    for face in range(len(faces)):
        a, b, c = np.uint32(faces[face, 0]), np.uint32(faces[face, 1]), np.uint32(faces[face, 2])
        if beyond[a] & beyond[b] & beyond[c]:
            continue
        for axis in range(3):
            corners = (placed[a, axis], placed[b, axis], placed[c, axis])
            for n, value in enumerate((*corners, min(corners), max(corners))):
                triangles[count, n, axis] = value
        count += 1
    return triangles[:count]


@kernel
def _cross(moving: Array, fixed: Array, shift: Vector) -> bool:
    """Whether two sets of triangles cross, once the first is shifted."""
    whole = np.empty((1, 5, 3))  # the bounds of all that moves
    for axis in range(3):
        lowest, highest = math.inf, -math.inf
        for i in range(len(moving)):
            lowest, highest = (
                min(lowest, moving[i, _LOW, axis]),
                max(highest, moving[i, _HIGH, axis]),
            )
        whole[0, _LOW, axis], whole[0, _HIGH, axis] = lowest, highest

    for k in range(len(fixed)):
        low, high = minus(_row(fixed, k, _LOW), shift), minus(_row(fixed, k, _HIGH), shift)
        if not _overlaps(whole, 0, low, high):
            continue
        for i in range(len(moving)):
            if _overlaps(moving, i, low, high):
                one, other = _corners(fixed, k, shift), _corners(moving, i, (0.0, 0.0, 0.0))
                if _pierces(one, other) or _pierces(other, one):
                    return True
    return False


@kernel
def _overlaps(triangles: Array, i: int, low: Vector, high: Vector) -> bool:
    """Whether a triangle's bounds overlap these. Height parts the most, so it comes first."""
    its_low, its_high = _row(triangles, i, _LOW), _row(triangles, i, _HIGH)
    return (
        (its_low[2] < high[2] and its_high[2] > low[2])
        and (its_low[0] < high[0] and its_high[0] > low[0])
        and (its_low[1] < high[1] and its_high[1] > low[1])
    )


@kernel
def _row(triangles: Array, i: int, row: int) -> Vector:
    n, r = np.uint64(i), np.uint64(row)
    return triangles[n, r, 0], triangles[n, r, 1], triangles[n, r, 2]


@kernel
def _corners(triangles: Array, i: int, origin: Vector) -> Triangle:
    a, b, c = _row(triangles, i, 0), _row(triangles, i, 1), _row(triangles, i, 2)
    return minus(a, origin), minus(b, origin), minus(c, origin)


@kernel
def _pierces(one: Triangle, other: Triangle) -> bool:
    """Whether an edge of one triangle passes through the other."""
    normal = cross(minus(other[1], other[0]), minus(other[2], other[0]))
    for n in range(3):
        start, end = one[n], one[(n + 1) % 3]
        if dot(normal, minus(start, other[0])) * dot(normal, minus(end, other[0])) >= 0:
            continue  # both ends are on one side
        along = minus(end, start)
        a, b, c = minus(other[0], start), minus(other[1], start), minus(other[2], start)
        turns = (dot(along, cross(a, b)), dot(along, cross(b, c)), dot(along, cross(c, a)))
        if min(turns) >= 0 or max(turns) <= 0:
            return True
    return False
