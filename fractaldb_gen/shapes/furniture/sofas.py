"""Sofas, in many styles."""

from fractaldb_gen.core.angles import QUARTER_TURN
from fractaldb_gen.core.dice import Dice
from fractaldb_gen.shapes.assembly import SIDES, Assembly, Range, centred, divided, inset
from fractaldb_gen.shapes.forms import BOX, CUSHION, CYLINDER, DRAPE, PILLOW, rumpled


def sofa(parts: Assembly, dice: Dice) -> None:
    """Two to four seats. Some have a long seat at one end."""
    depth = dice.between(0.75, 1.05)
    width = dice.between(1.3, 2.6)
    seat = upholstered(parts, dice, depth, width, seats=round(width / dice.between(0.65, 0.85)))
    if width > 1.9 and dice.chance(0.25):
        end = dice.choice((-1, 1)) * width / 2
        y = (end, end * (1 - 1.6 / width))
        parts.add(CUSHION, (depth / 2, depth + dice.between(0.45, 0.8)), y, (0.03, seat))
    for _ in range(dice.count(0, 4)):
        side = dice.between(0.35, 0.5)
        y = centred(side, dice.within(width / 2 - 0.4))
        x = centred(0.16, dice.between(0.45, 0.6))
        parts.add(CUSHION, x, y, (seat - 0.02, seat + 0.8 * side), -dice.between(0.1, 0.25))


def upholstered(parts: Assembly, dice: Dice, depth: float, width: float, seats: int) -> float:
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


def plump_sofa(parts: Assembly, dice: Dice) -> None:
    """Overstuffed and sat in, under loose cushions and a throw."""
    depth = dice.between(0.82, 1.08)
    width = dice.between(1.5, 2.5) if dice.chance(0.85) else dice.between(1.05, 1.5)
    seat, top = dice.between(0.42, 0.52), dice.between(0.75, 1.0)
    arm = dice.between(0.16, 0.32)
    parts.material = "cloth"
    _plump_seats(parts, dice, depth, inset(centred(width), 0.8 * arm), seat, top)
    form = dice.choice((CUSHION, PILLOW))
    arm_top = seat + dice.between(0.1, 0.25)
    y = (width / 2 - arm, width / 2)
    parts.pair(CUSHION, (0.05, depth - 0.04), inset(y, 0.02), (0.02, arm_top - 0.08))
    parts.pair(form, (0.05, depth - dice.between(0, 0.1)), y, (arm_top - 0.26, arm_top))
    _strew(parts, dice, width, seat, top)


def sectional(parts: Assembly, dice: Dice) -> None:
    """Two rows of seats that meet in a corner."""
    depth, width = dice.between(0.82, 1.0), dice.between(2.1, 3.0)
    reach = dice.between(1.6, 2.5)
    seat, top = dice.between(0.4, 0.5), dice.between(0.72, 0.95)
    side = dice.choice(SIDES)
    parts.material = "cloth"
    _plump_seats(parts, dice, depth, centred(width), seat, top)
    wing = Assembly()
    _plump_seats(wing, dice, depth, centred(reach - 0.2), seat, top)
    x, y = centred(depth, reach / 2 + 0.1), centred(reach - 0.2, side * (width - depth) / 2)
    parts.askew(wing.mesh(), x, y, (0.02, top), -side * QUARTER_TURN)
    parts.add(CUSHION, (0, depth), centred(0.22, -side * width / 2), (0.02, seat + 0.18))
    _strew(parts, dice, width, seat, top)


def futon(parts: Assembly, dice: Dice) -> None:
    """A folded mattress or thin cushions on an open frame, as waiting rooms also have."""
    depth, width = dice.between(0.62, 1.0), dice.between(1.2, 2.1)
    seat, top = dice.between(0.38, 0.48), dice.between(0.72, 0.95)
    pad, recline = dice.between(0.1, 0.2), depth * dice.between(0.1, 0.3)
    has_arms = dice.chance(0.65)
    parts.legs((0.05, depth - 0.05), width + 0.1, seat + (0.17 if has_arms else -pad), 0.06)
    if has_arms:
        parts.pair(BOX, (0, depth), centred(0.08, width / 2 + 0.02), centred(0.04, seat + 0.18))
    parts.add(CUSHION, (recline, depth), centred(width), (seat - pad, seat))
    parts.add(CUSHION, (recline, recline + pad), centred(width), (seat - pad, top), -recline)
    parts.material = "cloth"
    if dice.chance(0.5):
        _strew(parts, dice, width, seat, top)


def _plump_seats(
    parts: Assembly, dice: Dice, depth: float, y: Range, seat: float, top: float
) -> None:
    parts.add(CUSHION, (0.03, depth - 0.03), inset(y, -0.05), (0.02, seat - 0.1))
    parts.add(CUSHION, (0.04, 0.27), inset(y, -0.08), (0.02, top - dice.between(0, 0.15)), -0.04)
    form = dice.choice((CUSHION, PILLOW))
    thickness, recline = dice.between(0.22, 0.36), dice.between(0.08, 0.22)
    for place in divided(y, max(1, round((y[1] - y[0]) / dice.between(0.55, 0.9)))):
        wider = inset(place, -0.03)
        parts.add(rumpled(CUSHION, dice, 0.04, 0.15), (0.25, depth), wider, (seat - 0.2, seat))
        back = rumpled(form, dice, 0.1, 0.1)
        parts.add(back, (0.2, 0.2 + thickness), wider, (seat - 0.08, top), -recline)


def _strew(parts: Assembly, dice: Dice, width: float, seat: float, top: float) -> None:
    """Cushions toward the ends, and at times a throw over the back or a heap on the seat."""
    for _ in range(dice.choice((0, 1, 2, 2, 3, 5))):
        size = dice.between(0.36, 0.52)
        y = dice.choice(SIDES) * (width / 2 - 0.35) * dice.between(0.4, 1)
        x, z = centred(0.2, dice.between(0.4, 0.58)), (seat - 0.03, seat + 0.8 * size)
        parts.askew(rumpled(PILLOW, dice, 0.15, 0.15), x, centred(size, y), z, -y * 0.6)
    for chance, x, z in ((0.3, (0, 0.5), (seat, top + 0.02)), (0.3, (0.3, 0.8), (0.3, seat + 0.2))):
        if dice.chance(chance):
            span = width * dice.between(0.2, 0.55)
            y_range = centred(span, dice.within((width - span) / 2))
            parts.add(rumpled(DRAPE, dice, 0.12, 0.25), x, y_range, z)
