"""Find what each ray of a view meets first.

The rays share an origin and lie in a grid. So no tree is built and searched: each triangle is
tested against the few rows and columns that it can cover, eight rays at a time. Two triangles
that share an edge test it with the same numbers, and no ray slips between them.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fractaldb_gen.core.arrays import Array, Floats, Integers, Mask
from fractaldb_gen.core.jit import borrowing, inlined
from fractaldb_gen.core.lanes import Lanes, highest, lowest, of_width, store, where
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


_Corners = tuple[Any, Any, Any]  # unsigned rows of vertices, which spare a test for negative ones
_Span = tuple[int, int]  # the first and the last of some columns, or of some rows


class _Canvas(NamedTuple):
    """A view in the making. Triangles are numbered from 1 as they are drawn."""

    nearness: Floats  # by ray: 1 / range
    met: Floats  # by ray: the number of a triangle
    owners: NDArray[np.int32]  # by triangle
    faces: NDArray[np.int32]
    plane_distances: Floats

    @classmethod
    def blank(cls, rays: Rays, triangles: int) -> "_Canvas":
        """Most triangles are never drawn, so their rows are not cleared."""
        nearness = np.zeros(rays.size + LANES, np.float32)
        met = np.zeros(rays.size + LANES, np.float32)
        owners = np.empty(triangles + 1, np.int32)
        faces = np.empty(triangles + 1, np.int32)
        plane_distances = np.empty(triangles + 1, np.float32)
        owners[0] = faces[0] = plane_distances[0] = 0
        return cls(nearness, met, owners, faces, plane_distances)


class _Scratch(NamedTuple):
    """Room for what is worked out about one mesh at a time."""

    seen: Floats  # by vertex: x, y, z and the two slopes
    limits: NDArray[np.int32]  # by vertex and axis: a span
    on_rays: NDArray[np.int32]  # some of the faces

    @classmethod
    def of(cls, vertices: Floats, faces: Faces) -> "_Scratch":
        seen = np.empty((len(vertices), 5), np.float32)
        limits = np.empty((len(vertices), 2, 2), np.int32)
        return cls(seen, limits, np.empty(len(faces), np.int32))


def cast(meshes: Meshes, maps: Array, rays: Rays, pose: Array, reach: float) -> Hits:
    """See each mesh, after its map [A t], from a pose: [right ahead up origin] as columns.

    Meshes that lie wholly beyond `reach` are left out.
    """
    starts = meshes.face_starts
    canvas = _Canvas.blank(rays, starts[-1])
    to_views, may_be_seen = into_view(maps, pose, rays.field, reach)
    scratch = _Scratch.of(meshes.vertices, meshes.faces)
    drawn = _draw_packed(*meshes[:5], to_views, may_be_seen, rays, canvas, scratch)
    for thing in meshes.unpacked:
        if may_be_seen[thing]:
            mesh = meshes.members[thing]
            own = (mesh.vertices, mesh.triangles, True, thing, starts[thing], to_views[thing])
            scratch = _Scratch.of(mesh.vertices, mesh.triangles)
            drawn = _draw_mesh(*own, rays, canvas, scratch, drawn)

    things = np.empty(rays.size, np.int32)
    facing = np.empty(rays.size, np.float32)
    ranges = np.empty(rays.size, np.float32)
    _read_off(canvas, ranges, things, facing)
    return Hits(ranges, things, facing, canvas.met[: rays.size], canvas.faces[: drawn + 1])


@borrowing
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
    scratch: _Scratch,
) -> int:
    """Draw the meshes that lie end to end, and count the triangles drawn."""
    drawn = 0
    for thing in range(len(to_views)):
        if may_be_seen[thing]:
            drawn = _draw_mesh(
                vertices[vertex_starts[thing] : vertex_starts[thing + 1]],
                faces[packed_starts[thing] : packed_starts[thing + 1]],
                False,
                thing,
                face_starts[thing],
                to_views[thing],
                rays,
                canvas,
                scratch,
                drawn,
            )
    return drawn


@borrowing
def _draw_mesh(
    vertices: Floats,
    triangles: Faces,
    is_two_sided: bool,
    thing: int,
    first_face: int,
    to_view: Array,
    rays: Rays,
    canvas: _Canvas,
    scratch: _Scratch,
    drawn: int,
) -> int:
    """Draw the faces that are turned to the sensor, and count on from `drawn`."""
    directions, columns, field, spans = rays
    nearness, met, owners, faces, plane_distances = canvas
    seen, limits, on_rays = scratch
    _project(vertices, to_view, seen)
    _find_limits(seen, len(vertices), field, spans, limits)

    for n in range(_find_faces_on_rays(triangles, limits, on_rays)):
        face = on_rays[n]
        corners = _corners(triangles, face)
        triangle, normal, offset = _triangle(seen, corners)
        if offset > 0 and is_two_sided:  # its other side faces the sensor
            face += len(triangles)
            triangle, normal, offset = triangle[::-1], times(normal, -1.0), -offset
        if offset >= 0:  # it faces away
            continue
        across, up = _span(limits, corners, ACROSS), _span(limits, corners, UP)
        if across[0] == -_FAR_PAST:  # a corner is not ahead
            across = _clipped_span(seen, corners, ACROSS, field, spans)
            up = _clipped_span(seen, corners, UP, field, spans)
            if across[0] > across[1] or up[0] > up[1]:
                continue

        drawn += 1
        row = np.uint64(drawn)
        owners[row], faces[row] = thing, first_face + face
        plane_distances[row] = -offset / math.sqrt(dot(normal, normal))
        plane = times(normal, 1 / offset)
        _draw_triangle(triangle, plane, drawn, across, up, directions, columns, nearness, met)
    return drawn


@borrowing
def _read_off(canvas: _Canvas, ranges: Floats, things: Array, facing: Floats) -> None:
    nearness, met, owners, _, plane_distances = canvas
    for ray in range(len(things)):
        triangle = np.uint32(met[ray])
        things[ray] = owners[triangle]
        facing[ray] = plane_distances[triangle] * nearness[ray]
    for ray in range(len(things)):  # apart from the look-ups, this takes vectors
        ranges[ray] = np.float32(1) / nearness[ray]


@borrowing
def _project(vertices: Floats, to_view: Array, seen: Floats) -> None:
    """Give each vertex a row of `seen`."""
    for i in range(len(vertices)):
        x, y, z = mapped(to_view, vertices, i)
        seen[i, 0], seen[i, 1], seen[i, 2] = x, y, z
        seen[i, 3], seen[i, 4] = x / y, z / y


@borrowing
def _find_limits(seen: Floats, count: int, field: Array, spans: Array, limits: Array) -> None:
    """For each vertex, the first column, or row, that is not before it, and the last not after.

    One that is not ahead of the sensor sets no limit.
    """
    for axis in range(2):
        low, high = field[axis, 0], field[axis, 1]
        bins_per_slope = BINS / (high - low)
        for i in range(count):
            slope = seen[i, 3 + axis]
            if seen[i, 1] < _NEAREST:
                first, last = -_FAR_PAST, _FAR_PAST
            elif slope < low:
                first, last = 0, -1
            elif slope > high:
                first, last = _FAR_PAST, spans[axis, BINS - 1, 1]
            else:
                in_bin = np.uint32(min((slope - low) * bins_per_slope, BINS - 1))
                first, last = spans[axis, in_bin, 0], spans[axis, in_bin, 1]
            limits[i, axis, 0], limits[i, axis, 1] = first, last


@borrowing
def _find_faces_on_rays(faces: Faces, limits: Array, found: Array) -> int:
    """List and count those that reach a column and a row. It has no branch to be foreseen."""
    count = 0
    for face in range(len(faces)):
        corners = _corners(faces, face)
        across, up = _span(limits, corners, ACROSS), _span(limits, corners, UP)
        found[np.uint64(count)] = face
        count += (across[0] <= across[1]) & (up[0] <= up[1])
    return count


@borrowing
def _corners(faces: Faces, face: int) -> _Corners:
    row = np.uint64(face)
    return np.uint32(faces[row, 0]), np.uint32(faces[row, 1]), np.uint32(faces[row, 2])


@inlined
def _triangle(seen: Floats, corners: _Corners) -> tuple[Triangle, Vector, float]:
    """Its corners, its normal, and that normal's product with any point of it."""
    a = vector_at(seen, corners[0])
    b = vector_at(seen, corners[1])
    c = vector_at(seen, corners[2])
    normal = cross(minus(b, a), minus(c, a))
    return (a, b, c), normal, dot(normal, a)


@borrowing
def _span(limits: Array, corners: _Corners, axis: int) -> _Span:
    """The columns, or rows, that may meet a triangle."""
    a, b, c = corners
    first = min(limits[a, axis, 0], limits[b, axis, 0], limits[c, axis, 0])
    last = max(limits[a, axis, 1], limits[b, axis, 1], limits[c, axis, 1])
    return first, last


@borrowing
def _clipped_span(
    seen: Floats,
    corners: _Corners,
    axis: int,
    field: Array,
    spans: Array,
) -> _Span:
    """The same for the part of it that is ahead of the sensor, which are fewer."""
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
    across: _Span,
    up: _Span,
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
    # A `where` between old and new would become a masked store, which is slow on AMD's CPUs.
    before = load(met, ray)
    store(met, ray, before + where(old < new, spread(number) - before, spread(0)))
    store(nearness, ray, highest(old, new))


@inlined
def _along(x: Lanes, y: Lanes, z: Lanes, vector: Vector) -> Lanes:
    return x * vector[0] + y * vector[1] + z * vector[2]
