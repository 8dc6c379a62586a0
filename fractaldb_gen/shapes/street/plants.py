"""Plants, as loose sprays of leaves: a ray may stop at the first, go deep, or pass through."""

import math

import numpy as np

from fractaldb_gen.core.dice import Dice
from fractaldb_gen.core.vectors import Vector
from fractaldb_gen.shapes.assembly import Assembly, centred
from fractaldb_gen.shapes.forms import BOX
from fractaldb_gen.shapes.meshes import Mesh
from fractaldb_gen.shapes.street.bodywork import LUMP, POST, STRUT

_SPRAY = Mesh(
    np.array([(1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)], np.float32),
    np.array([(0, 1, 2), (0, 3, 1), (0, 2, 3), (1, 3, 2)], np.int32),
)


def bush(parts: Assembly, dice: Dice) -> None:
    """A shrub, dense or thin. Some are the size of a car."""
    depth = dice.between(0.9, 2.4)
    width = depth * dice.between(1, 2)
    height = dice.between(0.7, 2.6)
    parts.material = "leaves"
    if dice.chance(0.6):
        parts.add(LUMP, centred(0.7 * depth), centred(0.7 * width), (0, 0.75 * height))
    spray = 0.13 * math.sqrt(height * (depth + width))
    for _ in range(48):
        x, y, z = _in_shell(dice)
        _spray(parts, dice, (x * depth / 2, y * width / 2, (0.4 + 0.6 * z) * height), spray)


def hedge(parts: Assembly, dice: Dice) -> None:
    """Six metres of it, clipped or shaggy."""
    depth = dice.between(0.6, 1.5)
    height = dice.between(0.8, 2.4)
    shag = dice.between(0.05, 0.3)
    parts.material = "leaves"
    parts.add(BOX, centred(depth - 2 * shag), centred(5.8), (0, height - 1.5 * shag))
    for _ in range(64):
        x, z = depth / 2 - shag / 2, dice.between(0.2, height - shag)
        if dice.chance(0.3):
            x, z = dice.between(0, x), height - shag
        middle = (x * dice.choice((-1, 1)), dice.within(2.9), z)
        _spray(parts, dice, middle, 0.16 + 0.7 * shag)


def crown(parts: Assembly, dice: Dice) -> None:
    """A tree's leaves and boughs, round or pointed."""
    radius = dice.between(1.3, 3.6)
    height = radius * dice.between(1.5, 2.6)
    taper = dice.choice((0.0, 0.0, 0.7))
    parts.material = "wood"
    for _ in range(3):
        tip = (dice.within(0.6 * radius), dice.within(0.6 * radius), 0.7 * height)
        parts.rod((0, 0, 0), tip, 0.18, STRUT)
    parts.material = "leaves"
    for _ in range(44):
        x, y, z = _in_shell(dice)
        reach = radius * (1 - taper * (z + 1) / 2)
        _spray(parts, dice, (x * reach, y * reach, (1.1 + z) * height / 2), 0.3 * radius)


def trunk(parts: Assembly, dice: Dice) -> None:
    """A tree up to its crown."""
    girth = dice.between(0.15, 0.65)
    parts.material = "wood"
    height = dice.between(2.2, 4.2)
    parts.add(POST, centred(girth), centred(girth), (0, height), lean=dice.within(0.25))


def grass(parts: Assembly, dice: Dice) -> None:
    """A patch of tall grass or weeds."""
    height = dice.between(0.2, 1.0)
    depth = dice.between(1.2, 3)
    parts.material = "leaves"
    for _ in range(40):
        x, y = dice.within(depth / 2), dice.within(2.5)
        tip = (x + dice.within(0.2), y + dice.within(0.2), height * dice.between(0.4, 1))
        parts.rod((x, y, 0), tip, dice.between(0.08, 0.25), _SPRAY)


def _in_shell(dice: Dice) -> Vector:
    """A point in the outer part of a ball of radius 1."""
    x, y, z = dice.within(1), dice.within(1), dice.within(1)
    scale = dice.between(0.55, 1) / math.sqrt(x * x + y * y + z * z)
    return x * scale, y * scale, z * scale


def _spray(parts: Assembly, dice: Dice, middle: Vector, size: float) -> None:
    x, y, z = middle
    dx, dy, dz = dice.within(size), dice.within(size), dice.within(size)
    z = max(z, abs(dz))
    thickness = size * dice.between(0.6, 1.2)
    parts.rod((x - dx, y - dy, z - dz), (x + dx, y + dy, z + dz), thickness, _SPRAY)
