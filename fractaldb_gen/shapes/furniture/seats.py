"""Chairs, in many styles."""

from fractaldb_gen.core.angles import circle, cos_sin
from fractaldb_gen.core.dice import Dice
from fractaldb_gen.shapes.assembly import SIDES, Assembly, Range, centred, divided, inset
from fractaldb_gen.shapes.forms import BOX, CUSHION, DRUM, PILLOW, rumpled
from fractaldb_gen.shapes.furniture.sofas import upholstered

_STAR = circle(5)


def dining_chair(parts: Assembly, dice: Dice) -> None:
    """Of wood, with a solid or an open back."""
    depth = dice.between(0.4, 0.54)
    width = dice.between(0.4, 0.56)
    seat = dice.between(0.42, 0.5)
    top = dice.between(0.76, 1.06)
    wood = dice.between(0.02, 0.05)
    is_padded = dice.chance(0.4)
    pad = dice.between(0.06, 0.13) if is_padded else dice.between(0.02, 0.05)
    parts.add(CUSHION if is_padded else BOX, (0, depth), centred(width), (seat - pad, seat))
    parts.legs((0, depth), width, seat - pad / 2, wood)
    if dice.chance(0.3):
        parts.pair(BOX, (0, depth), (width / 2 - wood, width / 2), centred(wood, 0.18))

    recline = dice.between(0.02, 0.14)
    if dice.chance(0.35):
        parts.add(CUSHION if is_padded else BOX, (0, pad), centred(width), (seat, top), -recline)
    else:
        _open_back(parts, dice, width, (seat, top), wood, recline)
    if dice.chance(0.25):
        _arms(parts, dice, depth, width, seat)


def _open_back(
    parts: Assembly,
    dice: Dice,
    width: float,
    z: tuple[float, float],
    wood: float,
    recline: float,
) -> None:
    """Two posts and a top rail, with slats, a second rail or nothing below it."""
    seat, top = z
    parts.pair(BOX, (0, wood), (width / 2 - wood, width / 2), z, -recline)
    rail = dice.between(0.06, 0.28)
    parts.add(BOX, (-recline, wood - recline), centred(width), (top - rail, top))
    if dice.chance(0.5):
        slats = dice.count(1, 4)
        for bay in divided(inset(centred(width), wood), slats):
            parts.add(BOX, (0, 0.02), inset(bay, 0.1 / slats), z, -recline)
    elif dice.chance(0.6):
        x = centred(wood, (wood - recline) / 2)
        parts.add(BOX, x, centred(width), centred(0.07, (seat + top - rail) / 2))


def _arms(parts: Assembly, dice: Dice, depth: float, width: float, seat: float) -> None:
    y = (width / 2, width / 2 + dice.between(0.03, 0.07))
    top = seat + dice.between(0.17, 0.25)
    front = depth * dice.between(0.7, 0.95)
    parts.pair(BOX, (0, front), y, (top - 0.035, top))
    parts.pair(BOX, (front - 0.08, front - 0.04), y, (seat - 0.04, top))


def office_chair(parts: Assembly, dice: Dice) -> None:
    """It swivels on five feet."""
    depth = dice.between(0.45, 0.56)
    width = dice.between(0.44, 0.55)
    seat = dice.between(0.44, 0.56)
    reach = dice.between(0.27, 0.34)
    for cos, sin in _STAR:
        parts.rod((depth / 2, 0, 0.12), (depth / 2 + reach * cos, reach * sin, 0.03), 0.05)
    parts.add(BOX, centred(0.05, depth / 2), centred(0.05), (0.1, seat - 0.05))
    parts.add(CUSHION, (0, depth), centred(width), (seat - dice.between(0.06, 0.12), seat))

    back = (seat + dice.between(0.0, 0.16), dice.between(0.82, 1.2))
    back_width = width * dice.between(0.8, 1.02)
    thickness = dice.between(0.05, 0.12)
    parts.add(CUSHION, centred(thickness), centred(back_width), back, -dice.between(0.02, 0.15))
    parts.add(BOX, (-0.05, 0), centred(0.08), (seat - 0.08, back[0] + 0.1))
    if dice.chance(0.65):
        _arms(parts, dice, depth, width, seat)


def armchair(parts: Assembly, dice: Dice) -> None:
    """A sofa for one."""
    upholstered(parts, dice, dice.between(0.6, 0.9), dice.between(0.62, 0.95), seats=1)


def stool(parts: Assembly, dice: Dice) -> None:
    """For a table or a bar."""
    side = dice.between(0.34, 0.44)
    seat = dice.between(0.45, 0.76)
    parts.add(dice.choice((DRUM, CUSHION)), (0, side), centred(side), (seat - 0.06, seat))
    parts.legs(inset((0, side), 0.03), side - 0.06, seat - 0.03, 0.035)
    if dice.chance(0.6):
        parts.add(BOX, (0, 0.03), centred(side), (seat, seat + dice.between(0.15, 0.35)), -0.04)


def shell_chair(parts: Assembly, dice: Dice, scales: Range = (0.95, 1.08)) -> None:
    """A thin seat and back on splayed tubes, as schools, halls and canteens have."""
    scale = dice.between(*scales)
    depth, width = scale * dice.between(0.38, 0.46), scale * dice.between(0.4, 0.5)
    seat, top = scale * 0.45, scale * dice.between(0.74, 0.88)
    splay = dice.between(0.0, 0.06)
    parts.material = "metal"
    for side in SIDES:
        y = side * (width / 2 - 0.02)
        parts.rod((depth - 0.05, y, seat), (depth, y + side * splay / 2, 0), 0.025)
        parts.rod((0.05, y, seat), (-splay, y + side * splay / 2, 0), 0.025)
        parts.rod((0.02, y, seat), (-0.05, y, top - 0.05), 0.025)
    parts.material = "plastic"
    parts.add(CUSHION, (0, depth), centred(width), (seat - 0.04, seat + 0.01))
    bottom = dice.choice((seat, dice.between(seat + 0.08, top - 0.14)))
    _curved_back(parts, -0.06, width, (bottom, top), 0.025, bend=dice.between(0.1, 0.5))
    if dice.chance(0.15):
        _arms(parts, dice, depth, width, seat)


def childs_chair(parts: Assembly, dice: Dice) -> None:
    """A shell chair at three quarters of the size."""
    shell_chair(parts, dice, scales=(0.65, 0.88))


def spindle_chair(parts: Assembly, dice: Dice) -> None:
    """A bowed rail on a fan of spindles, over a rounded seat."""
    side = dice.between(0.42, 0.52)
    seat, top = dice.between(0.43, 0.48), dice.between(0.8, 1.08)
    recline = dice.between(0.05, 0.14)
    parts.add(dice.choice((DRUM, CUSHION)), (0, side), centred(side), (seat - 0.05, seat))
    parts.legs(inset((0, side), 0.03), side - 0.04, seat - 0.02, 0.035)
    for start, end in divided(centred(side - 0.04), dice.count(3, 6)):
        y = (start + end) / 2
        parts.rod((0.04, 0.85 * y, seat), (0.02 - recline, y, top - 0.04), dice.between(0.02, 0.04))
    _curved_back(parts, -recline, side, (top - dice.between(0.05, 0.16), top), 0.03, bend=0.35)


def parsons_chair(parts: Assembly, dice: Dice) -> None:
    """Padded all over, with a high back, and at times a skirt."""
    depth, width = dice.between(0.46, 0.56), dice.between(0.44, 0.54)
    seat, top = dice.between(0.45, 0.52), dice.between(0.88, 1.1)
    parts.legs((0, depth), width - 0.02, seat - 0.1, 0.045)
    parts.material = "cloth"
    parts.add(CUSHION, (0, depth), centred(width), (dice.choice((0.03, 0.3, 0.34, 0.38)), seat))
    back = (0, dice.between(0.06, 0.12))
    form = dice.choice((BOX, CUSHION, PILLOW))
    parts.add(form, back, centred(width), (seat - 0.12, top), -dice.between(0.04, 0.13))


def tub_chair(parts: Assembly, dice: Dice) -> None:
    """Its padded back curves round into its arms."""
    side = dice.between(0.55, 0.76)
    seat, top = dice.between(0.4, 0.48), dice.between(0.7, 1.05)
    feet = dice.between(0.03, 0.3)
    parts.legs(inset((0, side), 0.07), side - 0.14, feet + 0.03, 0.04)
    parts.material = "cloth"
    parts.add(CUSHION, (0.03, side), centred(side - 0.06), (feet, seat))
    _curved_back(parts, 0, side - 0.08, (feet, top), dice.between(0.06, 0.13), bend=0.7)
    arm = (side / 2 - dice.between(0.06, 0.12), side / 2)
    parts.pair(CUSHION, (0.12, side - 0.04), arm, (feet, seat + dice.between(0.12, 0.24)))


def draped_chair(parts: Assembly, dice: Dice) -> None:
    """With a coat over its back, or washing on its seat."""
    dice.choice((dining_chair, office_chair, spindle_chair))(parts, dice)
    parts.material = "cloth"
    if dice.chance(0.65):
        z = (dice.between(0.25, 0.6), dice.between(0.88, 1.02))
        parts.add(rumpled(CUSHION, dice, 0.2, 0.1), (-0.12, 0.08), centred(0.52), z, -0.04)
    else:
        z = (0.42, dice.between(0.6, 0.8))
        parts.add(rumpled(PILLOW, dice, 0.2, 0.3), (0.02, 0.46), centred(0.44), z)


def _curved_back(
    parts: Assembly, x: float, width: float, z: Range, thickness: float, bend: float
) -> None:
    """Three boards, of which the outer two turn forward by `bend` radians."""
    cos, sin = cos_sin(bend)
    third = width / (1 + 2 * cos)
    parts.add(BOX, (x, x + thickness), centred(third + 0.02), z)
    for side in SIDES:
        along = centred(thickness, x + (thickness + sin * third) / 2)
        parts.askew(BOX, along, centred(third, side * third * (1 + cos) / 2), z, -side * bend)
