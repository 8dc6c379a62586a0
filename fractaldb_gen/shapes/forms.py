"""The simple closed meshes that other shapes are put together from."""

import functools
import math
from collections.abc import Sequence

import numpy as np

from fractaldb_gen.core.angles import circle
from fractaldb_gen.core.dice import Dice
from fractaldb_gen.shapes.meshes import Faces, Mesh, normalised

Outline = Sequence[tuple[float, float]]


@functools.cache
def ring_faces(rings: int, sides: int) -> Faces:
    """The faces that join rings of vertices, listed from the lowest up, and close both ends."""
    faces = []
    for start in range(0, (rings - 1) * sides, sides):
        for side in range(sides):
            left = start + side
            right = start + (side + 1) % sides
            faces += [(left, right, right + sides), (left, right + sides, left + sides)]
    top = (rings - 1) * sides
    for side in range(1, sides - 1):
        faces += [(0, side + 1, side), (top, top + side, top + side + 1)]
    return np.array(faces, np.int32)


def revolved(outline: Outline, profile: Outline) -> Mesh:
    """A convex outline in x and y, counter-clockwise, at each scale and height of a profile."""
    vertices = [(scale * x, scale * y, z) for scale, z in profile for x, y in outline]
    return normalised(np.array(vertices, np.float64), ring_faces(len(profile), len(outline)))


@functools.cache
def superquadric(upright: int, level: int, sides: int = 12) -> Mesh:
    """Barr's shape, with its two exponents in eighths: 1 is nearly square, 8 round, 16 pointed."""
    around = circle(sides, start=0.5)
    upward = [(cos, sin) for cos, sin in around if cos > 0]
    upward.sort(key=lambda cos_and_sin: cos_and_sin[1])
    outline = [(_power(cos, level), _power(sin, level)) for cos, sin in around]
    profile = [(_power(cos, upright), _power(sin, upright)) for cos, sin in upward]
    return revolved(outline, profile)


def _power(value: float, eighths: int) -> float:
    """It keeps the sign. Square roots are exact, which libm's powers are not."""
    eighth_root = math.sqrt(math.sqrt(math.sqrt(abs(value))))
    return math.copysign(math.prod([eighth_root] * eighths), value)


_SQUARE = [(1, 1), (-1, 1), (-1, -1), (1, -1)]
_QUARTERS = [(1, 0), (0, 1), (-1, 0), (0, -1)]
_STRAIGHT = [(1, -1), (1, 1)]

BOX = revolved(_SQUARE, _STRAIGHT)
TAPER = revolved(_SQUARE, [(1, -1), (0.75, 1)])
CYLINDER = revolved(circle(8, start=0.5), _STRAIGHT)
DRUM = revolved(circle(16), _STRAIGHT)  # a cylinder so wide that its corners would show
SHADE = revolved(circle(8, start=0.5), [(1, -1), (0.6, 1)])
BOWL = revolved(circle(12), [(0.55, -1), (0.9, 0.1), (1, 1)])
CUSHION = superquadric(3, 2, sides=8)
PILLOW = superquadric(6, 4, sides=8)
BALL = superquadric(8, 8, sides=8)

_EDGE = [(1, -0.82), (1, -0.3), (1, 0.3), (1, 0.82), (0.95, 0.95)]
_SOFT_SQUARE = [(c * x - s * y, s * x + c * y) for c, s in _QUARTERS for x, y in _EDGE]
_FALL = [(1, -1), (0.97, 0.45), (0.9, 0.9), (0.62, 1), (0.28, 1)]

DRAPE = revolved(_SOFT_SQUARE, _FALL)  # a cloth over a block, with enough vertices to rumple


def rumpled(form: Mesh, dice: Dice, across: float, up: float) -> Mesh:
    """The form with each vertex moved at random, by up to these shares of its half sides."""
    moves = [(dice.within(across), dice.within(across), dice.within(up)) for _ in form.vertices]
    return normalised(form.vertices + np.array(moves), form.faces)


def _sheet(corners: list[tuple[int, int, int]]) -> Mesh:
    return Mesh(np.array(corners, np.float32), np.array([(0, 1, 2), (0, 2, 3)], np.int32))


# One side of a cube each, seen only from outside it.
TOP = _sheet([(x, y, 1) for x, y in _SQUARE])
BOTTOM = _sheet([(x, y, -1) for x, y in reversed(_SQUARE)])
FRONT = _sheet([(1, y, z) for y, z in _SQUARE])
