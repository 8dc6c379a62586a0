"""Chairs and sofas."""

from fractaldb_gen.core.angles import circle
from fractaldb_gen.core.dice import Dice
from fractaldb_gen.shapes.assembly import Assembly, centred, divided, inset
from fractaldb_gen.shapes.forms import BOX, CUSHION, CYLINDER, DRUM

_STAR = circle(5)


def chair(parts: Assembly, dice: Dice) -> None:
    """A dining chair, an office chair, an armchair or a stool."""
    dice.weighted({_dining_chair: 11, _office_chair: 5, _armchair: 3, _stool: 1})(parts, dice)


def _dining_chair(parts: Assembly, dice: Dice) -> None:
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


def _office_chair(parts: Assembly, dice: Dice) -> None:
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


def _armchair(parts: Assembly, dice: Dice) -> None:
    _upholstered(parts, dice, dice.between(0.6, 0.9), dice.between(0.62, 0.95), seats=1)


def _stool(parts: Assembly, dice: Dice) -> None:
    side = dice.between(0.34, 0.44)
    seat = dice.between(0.45, 0.76)
    parts.add(dice.choice((DRUM, CUSHION)), (0, side), centred(side), (seat - 0.06, seat))
    parts.legs(inset((0, side), 0.03), side - 0.06, seat - 0.03, 0.035)
    if dice.chance(0.6):
        parts.add(BOX, (0, 0.03), centred(side), (seat, seat + dice.between(0.15, 0.35)), -0.04)


def sofa(parts: Assembly, dice: Dice) -> None:
    """Two to four seats. Some have a long seat at one end."""
    depth = dice.between(0.75, 1.05)
    width = dice.between(1.3, 2.6)
    seat = _upholstered(parts, dice, depth, width, seats=round(width / dice.between(0.65, 0.85)))
    if width > 1.9 and dice.chance(0.25):
        end = dice.choice((-1, 1)) * width / 2
        y = (end, end * (1 - 1.6 / width))
        parts.add(CUSHION, (depth / 2, depth + dice.between(0.45, 0.8)), y, (0.03, seat))
    for _ in range(dice.count(0, 4)):
        side = dice.between(0.35, 0.5)
        y = centred(side, dice.within(width / 2 - 0.4))
        x = centred(0.16, dice.between(0.45, 0.6))
        parts.add(CUSHION, x, y, (seat - 0.02, seat + 0.8 * side), -dice.between(0.1, 0.25))


def _upholstered(parts: Assembly, dice: Dice, depth: float, width: float, seats: int) -> float:
    """A padded base, back and arms. Returns the height of the seat."""
    parts.material = "cloth"
    feet = dice.choice((0.0, 0.04, dice.between(0.06, 0.2)))
    seat = dice.between(0.38, 0.5)
    top = dice.between(0.68, 1.0)
    back = dice.between(0.15, 0.26) * depth
    arm = min(dice.between(0.08, 0.3), width / 5) if dice.chance(0.88) else 0.0
    form = dice.choice((BOX, CUSHION, CUSHION))
    if feet:
        parts.legs(inset((0, depth), 0.04), width - 0.08, feet, 0.05)
    parts.add(BOX, (0.05, depth - 0.02), centred(width - 0.04), (feet, seat - 0.12))
    parts.add(form, (0.05, 0.05 + back), centred(width - arm), (feet, top), -0.05)
    if arm:
        x = (0.04, depth - dice.between(0, 0.1))
        y = (width / 2 - arm, width / 2)
        arm_top = min(top, seat + dice.between(0.1, 0.28))
        parts.pair(form, x, y, (feet, arm_top))
        if dice.chance(0.25):  # rolled
            for middle in (width / 2 - arm / 2, arm / 2 - width / 2):
                z = arm_top - arm / 3
                parts.rod((x[0], middle, z), (x[1], middle, z), 1.2 * arm, CYLINDER)

    has_back_cushions = dice.chance(0.7)
    cushion_top = top + dice.between(-0.05, 0.08)
    for y in divided(inset(centred(width), arm), seats):
        parts.add(CUSHION, (back, depth), y, (seat - 0.17, seat))
        if has_back_cushions:
            parts.add(CUSHION, (back + 0.05, back + 0.25), y, (seat - 0.03, cushion_top), -0.15)
    return seat
