"""Triangle meshes: the surfaces that sensors see."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fractaldb_gen.core.arrays import Array, Floats, Integers
from fractaldb_gen.core.jit import inlined, kernel
from fractaldb_gen.core.random import uniform
from fractaldb_gen.core.vectors import cross, dot, minus, vector_at

Faces = NDArray[np.int32]
Size = tuple[float, float, float]

_THINNEST = 1e-3  # of a mesh's longest side: even a flat one has a box


class Parts(tuple[tuple[str, int], ...]):
    """The material of each part of a mesh, with its count of faces."""

    @cached_property
    def runs(self) -> list[tuple[str, int]]:
        """The same, with neighbours of one material as one. A street has a tenth as many."""
        by_material = groupby(self, itemgetter(0))
        return [(name, sum(count for _, count in parts)) for name, parts in by_material]


class Mesh(NamedTuple):
    """A surface that fills the cube [-1, 1], to be stretched to fill any box."""

    vertices: Floats  # (vertices, 3), with z up and any front toward +x
    faces: Faces  # (faces, 3), counter-clockwise when seen from outside
    size: Size = (2.0, 2.0, 2.0)  # of the box that it was made in
    materials: Parts = Parts()  # if known

    @property
    def triangles(self) -> Faces:
        """Its faces, each from one side only."""
        return self.faces


class TwoSidedMesh(Mesh):
    """A surface with no known outside. The second half of its faces is the first, reversed."""

    @property
    def triangles(self) -> Faces:
        return self.faces[: len(self.faces) // 2]


def normalised(vertices: Array, faces: Faces) -> Mesh:
    """The mesh of these vertices, whatever their place and size."""
    in_cube, size = _fill_cube(vertices)
    return Mesh(in_cube, faces, size)


def two_sided(vertices: Array, triangles: Faces) -> Mesh:
    """The same for a surface that may be open, and wound in any way."""
    faces = np.concatenate([triangles, triangles[:, ::-1]])
    return TwoSidedMesh(*normalised(vertices, faces))


@kernel
def _fill_cube(vertices: Array) -> tuple[Floats, Size]:
    low = np.full(3, np.inf)
    high = np.full(3, -np.inf)
    for i in range(len(vertices)):
        for axis in range(3):
            low[axis] = min(low[axis], vertices[i, axis])
            high[axis] = max(high[axis], vertices[i, axis])

    least = _THINNEST * max(high[0] - low[0], high[1] - low[1], high[2] - low[2])
    size = np.empty(3)
    in_cube = np.empty((len(vertices), 3), np.float32)
    for axis in range(3):
        size[axis] = max(high[axis] - low[axis], least)
        for i in range(len(vertices)):
            in_cube[i, axis] = (2 * vertices[i, axis] - low[axis] - high[axis]) / size[axis]
    return in_cube, (size[0], size[1], size[2])


class Meshes(NamedTuple):
    """Several meshes for a kernel. A mesh's faces count from its first vertex.

    They are packed end to end, but for the two-sided ones, which are too large to copy.
    """

    vertices: Floats
    faces: Faces
    vertex_starts: Integers  # (meshes + 1,): rows in `vertices`
    packed_starts: Integers  # rows in `faces`
    face_starts: Integers  # among the faces of all meshes, packed or not
    members: Sequence[Mesh]
    unpacked: list[int]  # rows in `members`

    @classmethod
    def of(cls, meshes: Sequence[Mesh]) -> "Meshes":
        unpacked = [row for row, mesh in enumerate(meshes) if type(mesh) is TwoSidedMesh]
        if not unpacked:
            packed = _pack(meshes)
            return cls(*packed, packed[-1], meshes, unpacked)
        packed = _pack([_NOTHING if type(mesh) is TwoSidedMesh else mesh for mesh in meshes])
        return cls(*packed, _starts([mesh.faces for mesh in meshes]), meshes, unpacked)

    def joined(self, maps: Array) -> tuple[Array, Faces]:
        """The vertices and faces of one surface, after each mesh's map [A t], (meshes, 3, 4)."""
        return _join(*(_pack(self.members) if self.unpacked else self[:4]), maps)


_NOTHING = Mesh(np.empty((0, 3), np.float32), np.empty((0, 3), np.int32))


def _pack(meshes: Sequence[Mesh]) -> tuple[Floats, Faces, Integers, Integers]:
    vertices, faces, *_ = zip(*meshes, strict=True)
    return np.concatenate(vertices), np.concatenate(faces), _starts(vertices), _starts(faces)


def _starts(arrays: Sequence[Array]) -> Integers:
    return np.array([0, *map(len, arrays)]).cumsum()


@kernel
def _join(
    vertices: Floats,
    faces: Faces,
    vertex_starts: Integers,
    face_starts: Integers,
    maps: Array,
) -> tuple[Array, Faces]:
    moved = np.empty(vertices.shape)
    renumbered = np.empty_like(faces)
    for k in range(len(maps)):
        for i in range(vertex_starts[k], vertex_starts[k + 1]):
            moved[i, 0], moved[i, 1], moved[i, 2] = mapped(maps[k], vertices, i)
        for face in range(face_starts[k], face_starts[k + 1]):
            for corner in range(3):
                renumbered[face, corner] = faces[face, corner] + vertex_starts[k]
    return moved, renumbered


@inlined
def mapped(matrix: Array, vertices: Floats, i: int) -> tuple[float, float, float]:
    """Vertex `i` after the map [A t]."""
    x, y, z = vertices[i, 0], vertices[i, 1], vertices[i, 2]
    return (
        matrix[0, 0] * x + matrix[0, 1] * y + matrix[0, 2] * z + matrix[0, 3],
        matrix[1, 0] * x + matrix[1, 1] * y + matrix[1, 2] * z + matrix[1, 3],
        matrix[2, 0] * x + matrix[2, 1] * y + matrix[2, 2] * z + matrix[2, 3],
    )


@kernel
def face_normals(vertices: Array, faces: Faces) -> Floats:
    """Outward unit vectors. A face with no area has zero."""
    normals = np.zeros((len(faces), 3), np.float32)
    for face in range(len(faces)):
        a = vector_at(vertices, faces[face, 0])
        b = vector_at(vertices, faces[face, 1])
        c = vector_at(vertices, faces[face, 2])
        normal = cross(minus(b, a), minus(c, a))
        length = math.sqrt(dot(normal, normal))
        if length:
            for axis in range(3):
                normals[face, axis] = normal[axis] / length
    return normals


@kernel
def sample_surface(key: int, vertices: Array, faces: Faces, points: Floats) -> Integers:
    """Fill `points` from the surface, evenly by area and in random order. Returns their faces."""
    area_through = np.empty(len(faces))
    area = 0.0
    for face in range(len(faces)):
        a = vector_at(vertices, faces[face, 0])
        b = vector_at(vertices, faces[face, 1])
        c = vector_at(vertices, faces[face, 2])
        normal = cross(minus(b, a), minus(c, a))
        area += math.sqrt(dot(normal, normal))
        area_through[face] = area

    chosen = np.empty(len(points), np.int64)
    for i in range(len(points)):
        face = _first_above(area_through, uniform(key, 3 * i, 0.0, area))
        toward_b = uniform(key, 3 * i + 1, 0.0, 1.0)
        toward_c = uniform(key, 3 * i + 2, 0.0, 1.0)
        if toward_b + toward_c > 1:  # the other half of the parallelogram
            toward_b, toward_c = 1 - toward_b, 1 - toward_c
        a = vector_at(vertices, faces[face, 0])
        b = vector_at(vertices, faces[face, 1])
        c = vector_at(vertices, faces[face, 2])
        for axis in range(3):
            along_edges = toward_b * (b[axis] - a[axis]) + toward_c * (c[axis] - a[axis])
            points[i, axis] = a[axis] + along_edges
        chosen[i] = face
    return chosen


@inlined
def _first_above(rising: Array, value: float) -> int:
    """A bisection without branches, which random values would make impossible to predict."""
    first = 0
    length = len(rising)
    while length > 1:
        half = length // 2
        first += half if rising[np.uint64(first + half - 1)] <= value else 0
        length -= half
    return first


@kernel
def top_at(vertices: Floats, faces: Faces, x: float, y: float) -> float:
    """The height at which something dropped at x and y meets the surface, or -inf."""
    top = -np.inf
    for face in range(len(faces)):
        a = minus(vector_at(vertices, faces[face, 0]), (x, y, 0.0))
        b = minus(vector_at(vertices, faces[face, 1]), (x, y, 0.0))
        c = minus(vector_at(vertices, faces[face, 2]), (x, y, 0.0))
        share_a, share_b, share_c = cross(b, c)[2], cross(c, a)[2], cross(a, b)[2]
        whole = share_a + share_b + share_c
        if min(share_a, share_b, share_c) >= 0 and whole > 0:
            top = max(top, (share_a * a[2] + share_b * b[2] + share_c * c[2]) / whole)
    return top
