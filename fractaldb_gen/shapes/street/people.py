"""People on foot, and the figure that riders share with them."""

from collections.abc import Sequence

from fractaldb_gen.core.dice import Dice
from fractaldb_gen.core.vectors import Vector
from fractaldb_gen.shapes.assembly import SIDES, Assembly, centred
from fractaldb_gen.shapes.forms import BOX, TAPER
from fractaldb_gen.shapes.street.bodywork import LUMP


def pedestrian(parts: Assembly, dice: Dice) -> None:
    """A child or an adult who stands, strolls or strides, perhaps with a coat or a bag."""
    height = dice.between(1.1, 1.5) if dice.chance(0.07) else dice.between(1.55, 1.92)
    is_walking = dice.chance(0.7)
    stride = dice.choice(SIDES) * height * (dice.between(0.08, 0.26) if is_walking else 0.03)
    hips = (0.0, 0.0, 0.52 * height)
    shoulders = (dice.between(-0.03, 0.12), 0.0, height - 0.29)
    feet = [(side * stride, side * dice.between(0.08, 0.18), 0.0) for side in SIDES]
    hands = [(-0.7 * side * stride, side * 0.16 * height, 0.46 * height) for side in SIDES]
    if dice.chance(0.3):  # with a phone or a cup
        hands[0] = (0.33, -0.12, height * dice.between(0.6, 0.85))
    figure(parts, dice, hips, shoulders, feet, hands)

    if dice.chance(0.25):  # a coat or a skirt
        parts.add(TAPER, centred(0.36), centred(0.44), (0.3 * height, 0.6 * height))
    if dice.chance(0.2):
        parts.add(LUMP, (-0.35, -0.08), centred(0.34), (0.55 * height, 0.82 * height))
    elif dice.chance(0.2):
        x, y, z = hands[1]
        parts.add(BOX, centred(0.36, x), centred(0.14, y), (z - 0.4, z - 0.05))


def figure(
    parts: Assembly,
    dice: Dice,
    hips: Vector,
    shoulders: Vector,
    feet: Sequence[Vector],
    hands: Sequence[Vector],
    knees_ahead: float = 0.06,
) -> None:
    """A body through these joints. Feet and hands are listed from the right."""
    girth = dice.between(0.85, 1.25)
    x, _, z = shoulders
    parts.material = "skin"
    parts.add(LUMP, centred(0.21, x + 0.02), centred(0.18), (z + 0.03, z + 0.29))
    parts.material = "cloth"
    trunk = centred(0.3 * girth, hips[0])
    parts.add(LUMP, trunk, centred(0.4 * girth), (hips[2] - 0.14, z + 0.06), x - hips[0])
    for side, foot, hand in zip(SIDES, feet, hands, strict=True):
        _limb(parts, (hips[0], side * 0.09, hips[2]), foot, knees_ahead, 0.14 * girth)
        _limb(parts, (x, side * 0.19 * girth, z - 0.03), hand, -0.07, 0.085 * girth)


def _limb(parts: Assembly, start: Vector, end: Vector, bend: float, thickness: float) -> None:
    x, y, z = ((a + b) / 2 for a, b in zip(start, end, strict=True))
    parts.rod(start, (x + bend, y, z), thickness)
    parts.rod((x + bend, y, z), end, 0.8 * thickness)
