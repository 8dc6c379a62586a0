"""Toilets, bathtubs and sinks."""

from fractaldb_gen.core.dice import Dice
from fractaldb_gen.shapes.assembly import Assembly, Range, centred
from fractaldb_gen.shapes.forms import BOWL, BOX, CUSHION, CYLINDER, DRUM, PILLOW, rumpled
from fractaldb_gen.shapes.furniture.storage import chest


def toilet(parts: Assembly, dice: Dice) -> None:
    """A bowl on a foot, most often before a tank, with its lid up or down."""
    parts.material = "enamel"
    depth = dice.between(0.62, 0.78)
    width = dice.between(0.35, 0.42)
    seat = dice.between(0.38, 0.46)
    tank = dice.between(0.17, 0.24)
    bowl = (tank, depth)
    parts.add(CUSHION, (0.1, depth - 0.12), centred(0.24), (0, seat - 0.1))
    parts.add(BOWL, bowl, centred(width), (seat - 0.26, seat - 0.03))
    if dice.chance(0.6):
        parts.add(DRUM, bowl, centred(width), (seat - 0.03, seat + 0.02))
    else:
        _rim(parts, (tank + 0.03, depth - 0.02), width - 0.03, (seat - 0.03, seat + 0.02), 0.07)
        parts.add(CUSHION, (tank, tank + 0.04), centred(width), (seat, seat + 0.42), lean=-0.03)

    if dice.chance(0.88):
        y = centred(dice.between(0.38, 0.52))
        z = (seat - 0.06, dice.between(0.68, 0.85))
        parts.add(dice.choice((BOX, CUSHION)), (0, tank), y, z)
    else:
        parts.add(BOX, (0, 0.06), centred(0.06), (seat - 0.1, seat + 0.3))


def bathtub(parts: Assembly, dice: Dice) -> None:
    """Built in, or on feet. Its long side is the front."""
    parts.material = "enamel"
    depth = dice.between(0.68, 0.9)
    width = dice.between(1.35, 1.8)
    height = dice.between(0.36, 0.6)
    feet = 0.1 if dice.chance(0.12) else 0.0
    if feet:
        parts.legs((0.1, depth - 0.1), width - 0.4, feet, 0.06)
    parts.add(BOX, (0, depth), centred(width), (feet, feet + 0.07))
    wall = dice.between(0.06, 0.13)
    _rim(parts, (0, depth), width, (feet, height), wall)
    end = dice.choice((-1, 1)) * (width / 2 - wall)
    parts.rod(
        (wall, 0.8 * end, height / 4), (depth - wall, 0.8 * end, height / 4), height / 2, DRUM
    )


def alcove_tub(parts: Assembly, dice: Dice) -> None:
    """Low and built in, with sloping ends. A towel or a mat may hang over its side."""
    parts.material = "enamel"
    depth = dice.between(0.7, 0.86) if dice.chance(0.88) else dice.between(0.86, 1.25)
    width = dice.between(1.35, 1.65)
    height = dice.between(0.35, 0.52)
    parts.add(BOX, (0, depth), centred(width), (0, 0.06))
    _rim(parts, (0, depth), width, (0, height), dice.between(0.06, 0.11))
    parts.pair(PILLOW, (0.02, depth - 0.02), (width / 2 - 0.3, width / 2), (0, 0.8 * height))
    if dice.chance(0.3):
        parts.material = "cloth"
        y = centred(dice.between(0.35, 0.7), dice.within(0.3))
        parts.add(rumpled(CUSHION, dice, 0.1, 0.05), (depth - 0.14, depth + 0.03), y, (0.1, height))


def sink(parts: Assembly, dice: Dice) -> None:
    """A basin with a tap, on a pedestal or a cupboard."""
    parts.material = "enamel"
    depth = dice.between(0.42, 0.58)
    height = dice.between(0.78, 0.9)
    is_on_cupboard = dice.chance(0.6)
    width = dice.between(0.6, 1.3) if is_on_cupboard else dice.between(0.45, 0.65)
    if is_on_cupboard:
        parts.add(BOX, (0, depth - 0.02), centred(width - 0.02), (0, height - 0.13))
    else:
        parts.add(CYLINDER, (0.08, 0.28), centred(0.2), (0, height - 0.2))
        parts.add(BOWL, (0, depth), centred(width), (height - 0.25, height - 0.1))
    _rim(parts, (0, depth), width, (height - 0.13, height), 0.07)
    if width > 0.7:
        parts.pair(BOX, (0, depth), (0.25, width / 2), (height - 0.13, height))
    parts.add(BOX, (0.03, 0.07), centred(0.04), (height, height + 0.14), lean=0.08)


def vanity(parts: Assembly, dice: Dice) -> None:
    """A small basin in the flat top of a cupboard, which is much like a dresser."""
    depth, width = dice.between(0.46, 0.6), dice.between(0.6, 1.7)
    height = dice.between(0.76, 0.92)
    chest(parts, dice, (depth - 0.02, width - 0.02, height - 0.1), 1, round(width / 0.4))
    parts.material = "enamel"
    _rim(parts, (0, depth), width, (height - 0.1, height), 0.1)
    parts.pair(BOX, (0, depth), (0.19, width / 2), (height - 0.1, height))
    parts.add(BOX, (0, 0.02), centred(width), (height, height + 0.1))


def _rim(parts: Assembly, x: Range, width: float, z: Range, thickness: float) -> None:
    """Four walls around a hollow."""
    back, front = x
    parts.add(BOX, (back, back + thickness), centred(width), z)
    parts.add(BOX, (front - thickness, front), centred(width), z)
    parts.pair(BOX, x, (width / 2 - thickness, width / 2), z)
