"""Whether one thing can rest on another."""

from fractaldb_gen.core.arrays import Floats
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.core.vectors import cross, minus, vector_at
from fractaldb_gen.shapes.meshes import Faces, Mesh

_LEVEL = 0.95  # of the way from a box's middle to its top or bottom: a lid may be sunk a little
_BROAD, _WHOLE = 0.5, 0.7  # shares of a footprint. A circle has 0.78.


def has_flat_top(mesh: Mesh) -> bool:
    """Whether nearly all the top of its box is surface, as with a carton or a drum."""
    share, _ = _flat_end(mesh.vertices, mesh.faces, 1.0, 0.0, 0.0)
    return share >= _WHOLE


def bears_at(mesh: Mesh, x: float, y: float) -> bool:
    """Whether much of the top of its box is surface, and so is this place in its cube."""
    share, is_covered = _flat_end(mesh.vertices, mesh.faces, 1.0, x, y)
    return share >= _BROAD and is_covered


def is_broadest_on_top(mesh: Mesh) -> bool:
    """Whether it has as much surface at its top as at its bottom, as a pallet in use has."""
    top, bottom = (_flat_end(mesh.vertices, mesh.faces, end, 0.0, 0.0)[0] for end in (1.0, -1.0))
    return top >= bottom


def sits_on_its_middle(mesh: Mesh) -> bool:
    """Whether it touches the ground under its centre, and so needs nothing under its corners."""
    _, is_covered = _flat_end(mesh.vertices, mesh.faces, -1.0, 0.0, 0.0)
    return is_covered


@kernel
def _flat_end(vertices: Floats, faces: Faces, end: float, x: float, y: float) -> tuple[float, bool]:
    """The share of the cube's top (1) or bottom (-1) that faces cover, and whether x, y is in it.

    The faces may be wound either way, or both.
    """
    upward = downward = 0.0
    is_covered = False
    for face in range(len(faces)):
        a = minus(vector_at(vertices, faces[face, 0]), (x, y, 0.0))
        b = minus(vector_at(vertices, faces[face, 1]), (x, y, 0.0))
        c = minus(vector_at(vertices, faces[face, 2]), (x, y, 0.0))
        if min(end * a[2], end * b[2], end * c[2]) < _LEVEL:
            continue
        turns = (cross(b, c)[2], cross(c, a)[2], cross(a, b)[2])
        area = (turns[0] + turns[1] + turns[2]) / 2
        upward += max(area, 0.0)
        downward += max(-area, 0.0)
        if area and (min(turns) >= 0 or max(turns) <= 0):
            is_covered = True
    return max(upward, downward) / 4, is_covered
