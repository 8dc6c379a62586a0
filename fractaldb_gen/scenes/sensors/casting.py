"""Find what each ray of a view meets first.

The rays share an origin and lie in a grid. So no tree is built and searched: each triangle is
tested against the few rows and columns that it can cover, eight rays at a time. Two triangles
that share an edge test it with the same numbers, and no ray slips between them.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fractaldb_gen.core.arrays import Array, Floats, Integers, Mask
from fractaldb_gen.core.jit import inlined, kernel
from fractaldb_gen.core.lanes import Lanes, lowest, of_width, store, where
from fractaldb_gen.core.vectors import Vector, cross, dot, minus, times, vector_at
from fractaldb_gen.scenes.crossing import Triangle
from fractaldb_gen.scenes.sensors.culling import into_view
from fractaldb_gen.scenes.sensors.rays import ACROSS, BINS, LANES, UP, Rays
from fractaldb_gen.shapes.meshes import Faces, Meshes, mapped

load, spread = of_width(LANES)

_NEAREST = 1e-3  # metres ahead. A surface that is nearer is not seen.
_FAR_PAST = 2**30  # a column or row beyond any view's


class Hits(NamedTuple):
    """What each ray met."""

    ranges: Floats  # inf for nothing
    things: NDArray[np.int32]  # rows in the maps; 0 for nothing
    facing: Floats  # the cosine of the angle between the ray and the surface's normal
    met: Floats  # a row in `drawn`; 0 for nothing
    drawn: NDArray[np.int32]  # the faces that were in view, as rows in the meshes' faces

    def faces(self) -> NDArray[np.int32]:
        """The face that each ray met, which only attributes ask for."""
        return self.drawn.take(self.met.astype(np.int32))


_HitArrays = tuple[Floats, NDArray[np.int32], Floats, Floats, NDArray[np.int32]]


class _Canvas(NamedTuple):
    """A view in the making. Triangles are numbered from 1 as they are drawn."""

    nearness: Floats  # by ray: 1 / range
    met: Floats  # by ray: the number of a triangle
    owners: NDArray[np.int32]  # by triangle
    faces: NDArray[np.int32]
    plane_distances: Floats


def cast(meshes: Meshes, maps: Array, rays: Rays, pose: Array, reach: float) -> Hits:
    """See each mesh, after its map [A t], from a pose: [right ahead up origin] as columns.

    Meshes that lie wholly beyond `reach` are left out.
    """
    if not meshes.unpacked:
        return Hits(*_cast_packed(*meshes[:4], maps, rays, pose, reach))

    starts = meshes.face_starts
    canvas = _blank(rays, triangles=starts[-1])
    to_views, may_be_seen = into_view(maps, pose, rays.field, reach)
    drawn = _draw_packed(*meshes[:5], to_views, may_be_seen, rays, canvas)
    for thing in meshes.unpacked:
        if may_be_seen[thing]:
            vertices, faces, *_ = meshes.members[thing]
            own = (thing, starts[thing], to_views[thing])
            drawn = _draw_two_sided(vertices, faces, *own, rays, canvas, drawn)
    return Hits(*_read_off(canvas, drawn))


@kernel
def _cast_packed(
    vertices: Floats,
    faces: Faces,
    vertex_starts: Integers,
    face_starts: Integers,
    maps: Array,
    rays: Rays,
    pose: Array,
    reach: float,
) -> _HitArrays:
    """The steps of `cast` in one call, which saves a generated scene a twentieth of their time."""
    canvas = _blank(rays, len(faces))
    to_views, may_be_seen = into_view(maps, pose, rays.field, reach)
    meshes = (vertices, faces, vertex_starts, face_starts, face_starts)
    return _read_off(canvas, _draw_packed(*meshes, to_views, may_be_seen, rays, canvas))


@kernel
def _blank(rays: Rays, triangles: int) -> _Canvas:
    """Most triangles are never drawn, so their rows are not cleared."""
    nearness = np.zeros(rays.directions.shape[1], np.float32)
    met = np.zeros(rays.directions.shape[1], np.float32)
    owners = np.empty(triangles + 1, np.int32)
    faces = np.empty(triangles + 1, np.int32)
    plane_distances = np.empty(triangles + 1, np.float32)
    owners[0] = faces[0] = plane_distances[0] = 0
    return _Canvas(nearness, met, owners, faces, plane_distances)


@kernel
def _draw_packed(
    vertices: Floats,
    faces: Faces,
    vertex_starts: Integers,
    packed_starts: Integers,
    face_starts: Integers,
    to_views: Array,
    may_be_seen: Mask,
    rays: Rays,
    canvas: _Canvas,
) -> int:
    """Draw the faces that are turned to the sensor, and count them."""
    directions, columns, field, spans = rays
    nearness, met, owners, drawn_faces, plane_distances = canvas
    most_vertices = 0
    for thing in range(len(to_views)):  # np.diff would take 2 seconds to compile
        most_vertices = max(most_vertices, vertex_starts[thing + 1] - vertex_starts[thing])
    seen = np.empty((most_vertices, 5), np.float32)

    drawn = 0
    for thing in range(len(to_views)):
        if not may_be_seen[thing]:
            continue
        _project(vertices[vertex_starts[thing] : vertex_starts[thing + 1]], to_views[thing], seen)
        left_out = face_starts[thing] - packed_starts[thing]
        for face in range(packed_starts[thing], packed_starts[thing + 1]):
            corners = (faces[face, 0], faces[face, 1], faces[face, 2])
            triangle, normal, offset = _triangle(seen, corners)
            if offset >= 0:  # it faces away
                continue
            across = _span(seen, corners, ACROSS, field, spans)
            up = _span(seen, corners, UP, field, spans)
            if across[0] > across[1] or up[0] > up[1]:
                continue

            drawn += 1
            owners[drawn], drawn_faces[drawn] = thing, face + left_out
            plane_distances[drawn] = -offset / math.sqrt(dot(normal, normal))
            plane = times(normal, 1 / offset)
            _draw_triangle(triangle, plane, drawn, across, up, directions, columns, nearness, met)
    return drawn


@kernel
def _draw_two_sided(
    vertices: Floats,
    faces: Faces,
    thing: int,
    first_face: int,
    to_view: Array,
    rays: Rays,
    canvas: _Canvas,
    drawn: int,
) -> int:
    """Draw one mesh, and count on from `drawn`. Most of a fine one's faces fall between rays."""
    directions, columns, field, spans = rays
    nearness, met, owners, drawn_faces, plane_distances = canvas
    seen = np.empty((len(vertices), 5), np.float32)
    _project(vertices, to_view, seen)
    limits = _limits_of_vertices(seen, field, spans)

    half = len(faces) // 2
    for front in _faces_on_rays(faces[:half], limits):
        face = front
        corners = (faces[face, 0], faces[face, 1], faces[face, 2])
        triangle, normal, offset = _triangle(seen, corners)
        if offset > 0:  # so its other side faces the sensor
            face += half
            triangle, normal, offset = triangle[::-1], times(normal, -1.0), -offset
        across = _span(seen, corners, ACROSS, field, spans)
        up = _span(seen, corners, UP, field, spans)
        if offset == 0 or across[0] > across[1] or up[0] > up[1]:
            continue

        drawn += 1
        owners[drawn], drawn_faces[drawn] = thing, first_face + face
        plane_distances[drawn] = -offset / math.sqrt(dot(normal, normal))
        plane = times(normal, 1 / offset)
        _draw_triangle(triangle, plane, drawn, across, up, directions, columns, nearness, met)
    return drawn


@kernel
def _read_off(canvas: _Canvas, drawn: int) -> _HitArrays:
    nearness, met, owners, faces, plane_distances = canvas
    things = np.empty(len(met) - LANES, np.int32)
    facing = np.empty(len(things), np.float32)
    for ray in range(len(things)):
        triangle = np.uint32(met[ray])
        things[ray] = owners[triangle]
        facing[ray] = plane_distances[triangle] * nearness[ray]
    ranges = np.float32(1) / nearness[: len(things)]
    return ranges, things, facing, met[: len(things)], faces[: drawn + 1]


@inlined
def _project(vertices: Floats, to_view: Array, seen: Floats) -> None:
    """Give each vertex a row of `seen`: x, y, z and the two slopes."""
    for i in range(len(vertices)):
        x, y, z = mapped(to_view, vertices, i)
        seen[i, 0], seen[i, 1], seen[i, 2] = x, y, z
        seen[i, 3], seen[i, 4] = x / y, z / y


@inlined
def _triangle(seen: Floats, corners: tuple[int, int, int]) -> tuple[Triangle, Vector, float]:
    """Its corners, its normal, and that normal's product with any point of it."""
    a = vector_at(seen, corners[0])
    b = vector_at(seen, corners[1])
    c = vector_at(seen, corners[2])
    normal = cross(minus(b, a), minus(c, a))
    return (a, b, c), normal, dot(normal, a)


@kernel
def _limits_of_vertices(seen: Floats, field: Array, spans: Array) -> Array:
    """(vertices, 2, 2): the first column, or row, that is not before each, and the last not after.

    One that is not ahead of the sensor sets no limit.
    """
    limits = np.empty((len(seen), 2, 2), np.int32)
    for axis in range(2):
        low, high = field[axis, 0], field[axis, 1]
        bins_per_slope = BINS / (high - low)
        for i in range(len(seen)):
            slope = seen[i, 3 + axis]
            if seen[i, 1] < _NEAREST:
                first, last = -_FAR_PAST, _FAR_PAST
            elif slope < low:
                first, last = 0, -1
            elif slope > high:
                first, last = _FAR_PAST, _FAR_PAST - 1
            else:
                in_bin = np.uint64(min((slope - low) * bins_per_slope, BINS - 1))
                first, last = spans[axis, in_bin, 0], spans[axis, in_bin, 1]
            limits[i, axis, 0], limits[i, axis, 1] = first, last
    return limits


@kernel
def _faces_on_rays(faces: Faces, limits: Array) -> Integers:
    """The faces that reach both a column and a row. It has no branch, as none could be foreseen."""
    found = np.empty(len(faces), np.int64)
    count = 0
    for face in range(len(faces)):
        a, b, c = np.uint32(faces[face, 0]), np.uint32(faces[face, 1]), np.uint32(faces[face, 2])
        is_reached = True
        for axis in range(2):
            first = min(limits[a, axis, 0], limits[b, axis, 0], limits[c, axis, 0])
            last = max(limits[a, axis, 1], limits[b, axis, 1], limits[c, axis, 1])
            is_reached &= first <= last
        found[np.uint64(count)] = face
        count += is_reached
    return found[:count]


@inlined
def _span(
    seen: Floats,
    corners: tuple[int, int, int],
    axis: int,
    field: Array,
    spans: Array,
) -> tuple[int, int]:
    """The first and last column, or row, that may meet a triangle's part ahead of the sensor."""
    least, most = np.inf, -np.inf
    for n in range(3):
        corner, after = np.uint64(corners[n]), np.uint64(corners[(n + 1) % 3])
        is_ahead = seen[corner, 1] >= _NEAREST
        if is_ahead:
            slope = seen[corner, 3 + axis]
            least, most = min(least, slope), max(most, slope)
        if is_ahead != (seen[after, 1] >= _NEAREST):  # this edge passes the sensor
            share = (_NEAREST - seen[corner, 1]) / (seen[after, 1] - seen[corner, 1])
            start, end = seen[corner, 2 * axis], seen[after, 2 * axis]
            slope = (start + share * (end - start)) / _NEAREST
            least, most = min(least, slope), max(most, slope)

    low, high = field[axis, 0], field[axis, 1]
    bins_per_slope = BINS / (high - low)
    first_bin = np.uint64(min(max((least - low) * bins_per_slope, 0.0), BINS - 1))
    last_bin = np.uint64(min(max((most - low) * bins_per_slope, 0.0), BINS - 1))
    is_outside = most < low or least > high
    return spans[axis, first_bin, 0], -1 if is_outside else spans[axis, last_bin, 1]


@inlined
def _draw_triangle(
    triangle: Triangle,
    plane: Vector,
    number: int,
    across: tuple[int, int],
    up: tuple[int, int],
    directions: Floats,
    columns: int,
    nearness: Floats,
    met: Floats,
) -> None:
    """Let it meet the rays from the first to the last of some columns and rows."""
    a, b, c = triangle
    edges = (cross(c, b), cross(a, c), cross(b, a))
    for row in range(up[0], up[1] + 1):
        for ray in range(row * columns + across[0], row * columns + across[1] + 1, LANES):
            _draw(edges, plane, number, directions, ray, nearness, met)


@inlined
def _draw(
    edges: tuple[Vector, Vector, Vector],
    plane: Vector,
    number: int,
    directions: Floats,
    ray: int,
    nearness: Floats,
    met: Floats,
) -> None:
    """Let LANES rays meet a triangle, where it is nearer than all before it."""
    length = directions.shape[1]
    x = load(directions, ray)
    y = load(directions, length + ray)
    z = load(directions, 2 * length + ray)
    inward = lowest(_along(x, y, z, edges[0]), _along(x, y, z, edges[1]))
    inward = lowest(inward, _along(x, y, z, edges[2]))
    new = where(inward < 0, spread(0), _along(x, y, z, plane))
    old = load(nearness, ray)
    store(nearness, ray, where(old < new, new, old))
    store(met, ray, where(old < new, spread(number), load(met, ray)))


@inlined
def _along(x: Lanes, y: Lanes, z: Lanes, vector: Vector) -> Lanes:
    return x * vector[0] + y * vector[1] + z * vector[2]
