"""Abstract solids: blocks, slabs and posts, often with a mirror's symmetry."""

import math

from fractaldb_gen.core.angles import cos_sin
from fractaldb_gen.core.dice import Dice
from fractaldb_gen.shapes.assembly import SIDES, Assembly, centred
from fractaldb_gen.shapes.family import MeshFamily
from fractaldb_gen.shapes.forms import BOX, CYLINDER, DRUM, SHADE, TAPER, superquadric
from fractaldb_gen.shapes.meshes import Mesh

_PART_COUNTS = {1: 2, 2: 4, 3: 5, 4: 5, 5: 4, 6: 3, 7: 2}
_EXPONENTS = (1, 2, 4, 8, 8, 12)  # of superquadrics, in eighths


class Solids(MeshFamily):
    """A category is a list of parts. Its instances move and resize them, and leave some out."""

    def mesh(self, number: int, key: int) -> Mesh:
        design = _Design(Dice(self.key_of(number)), Dice(key))
        is_mirrored = design.category.chance(0.7)
        parts = Assembly()
        for n in range(design.category.weighted(_PART_COUNTS)):
            add = design.category.weighted({_block: 4, _slab: 4, _posts: 2, _tilted_block: 2})
            is_kept = n < 2 or design.instance.chance(0.8)
            target = parts if is_kept else Assembly()  # so that later parts keep their draws
            add(target, design, is_mirrored)
        return parts.mesh()


class _Design:
    """Numbers that the category chooses, and that each instance changes a little."""

    def __init__(self, category: Dice, instance: Dice) -> None:
        self.category = category
        self.instance = instance

    def length(self, low: float, high: float) -> float:
        return self.category.between(low, high) * self.instance.between(0.75, 1.25)

    def place(self, reach: float) -> float:
        return self.category.within(reach) + self.instance.within(0.06)

    def form(self) -> Mesh:
        if self.category.chance(0.35):
            return superquadric(self.category.choice(_EXPONENTS), self.category.choice(_EXPONENTS))
        return self.category.choice((BOX, BOX, BOX, DRUM, DRUM, TAPER, SHADE))


def _block(parts: Assembly, design: _Design, is_mirrored: bool) -> None:
    sides = [design.length(0.25, 1.0) for _ in range(3)]
    _add_upright(parts, design, sides, is_mirrored)


def _slab(parts: Assembly, design: _Design, is_mirrored: bool) -> None:
    sides = [design.length(0.5, 1.1) for _ in range(3)]
    sides[design.category.choice((0, 1, 2, 2))] = design.length(0.03, 0.12)
    _add_upright(parts, design, sides, is_mirrored)


def _add_upright(parts: Assembly, design: _Design, sides: list[float], is_mirrored: bool) -> None:
    """The thinner a part is along an axis, the farther from the middle it may be."""
    x, y, z = (centred(side, design.place(0.55 - 0.35 * side)) for side in sides)
    add = parts.pair if is_mirrored else parts.add
    add(design.form(), x, y, z)


def _posts(parts: Assembly, design: _Design, _is_mirrored: bool) -> None:
    form = design.category.choice((BOX, CYLINDER))
    thickness = design.length(0.04, 0.16)
    x = design.length(0.15, 0.45)
    y = centred(thickness, design.length(0.15, 0.45))
    z = (-design.length(0.4, 0.7), design.length(0.0, 0.5))
    for end in design.category.choice((SIDES, SIDES, (-1,), (0,))):
        parts.pair(form, centred(thickness, end * x), y, z)


def _tilted_block(parts: Assembly, design: _Design, is_mirrored: bool) -> None:
    form = design.form()
    middle = (design.place(0.3), 0.0 if is_mirrored else design.place(0.3), design.place(0.3))
    cos, sin = cos_sin(design.place(math.pi / 2))
    depth, width, height = (design.length(0.08, 0.5) for _ in range(3))
    axes = [(depth * cos, 0.0, -depth * sin), (0.0, width, 0.0), (height * sin, 0.0, height * cos)]
    parts.turned(form, middle, axes)
