"""Beds, with their bedding. The head is at the back."""

from fractaldb_gen.core.dice import Dice
from fractaldb_gen.shapes.assembly import SIDES, Assembly, centred, divided, inset
from fractaldb_gen.shapes.forms import BALL, BOX, CUSHION, DRAPE, PILLOW, rumpled


def bed(parts: Assembly, dice: Dice) -> None:
    """Single to king-size, made or unmade, and now and then a bunk bed."""
    length = dice.between(1.88, 2.15)
    width = dice.choice((0.95, 1.0, 1.38, 1.4, 1.55, 1.6, 1.9)) + dice.within(0.07)
    top = dice.between(0.36, 0.72)
    clearance = dice.choice((0.0, 0.0, dice.between(0.08, 0.25)))
    x = (0.05, length)
    if clearance:
        parts.legs(x, width, clearance, 0.06)
    parts.add(BOX, inset(x, 0.02), centred(width - 0.03), (clearance, top - 0.12))
    parts.add(CUSHION, x, centred(width), (top - 0.28, top))
    _bedding(parts, dice, length, width, top)

    if width < 1.1 and dice.chance(0.12):
        upper = top + dice.between(0.85, 1.05)
        parts.legs((0, length + 0.05), width + 0.1, upper + 0.25, 0.06)
        parts.add(BOX, x, centred(width), (upper - 0.22, upper))
    elif dice.chance(0.75):
        _board(parts, dice, (-0.03, 0.05), width, top + dice.between(0.2, 0.75))
        if dice.chance(0.35):
            _board(parts, dice, (length, length + 0.06), width, top + dice.between(-0.1, 0.25))


def _bedding(parts: Assembly, dice: Dice, length: float, width: float, top: float) -> None:
    if dice.chance(0.75):  # a cover that hangs over the sides
        x = (dice.between(0.1, 0.7), length + 0.04)
        hem = max(0.02, top - dice.between(0.25, 0.6))
        parts.add(CUSHION, x, centred(width + dice.between(0.06, 0.18)), (hem, top + 0.05))
    for _ in range(dice.choice((0, 2, 4, 8))):  # folds and heaps
        x = centred(dice.between(0.3, 0.9), dice.between(0.8, length - 0.45))
        y = centred(dice.between(0.3, 0.8), dice.within(width / 2 - 0.4))
        parts.add(BALL, x, y, (top - 0.1, top + dice.between(0.07, 0.2)))

    for row in range(dice.choice((0, 1, 1, 1, 2, 2))):
        is_upright = dice.chance(0.5)
        back = 0.08 + 0.2 * row
        for place in divided(centred(width), 1 if width < 1.2 else 2):
            y = inset(place, dice.between(0.02, 0.15))
            if is_upright:
                z = (top, top + dice.between(0.28, 0.48))
                parts.add(CUSHION, (back + 0.17, back + 0.37), y, z, lean=-0.17)
            else:
                z = (top - 0.02, top + dice.between(0.13, 0.22) + 0.07 * row)
                parts.add(CUSHION, (back, back + 0.48), y, z)


def _board(parts: Assembly, dice: Dice, x: tuple[float, float], width: float, top: float) -> None:
    """A headboard or a footboard: solid, or bars between two posts."""
    span = width + dice.between(0.0, 0.14)
    if dice.chance(0.7):
        parts.add(dice.choice((BOX, BOX, CUSHION)), x, centred(span), (0, top))
        return
    parts.pair(BOX, x, (span / 2 - 0.06, span / 2), (0, top + dice.between(0, 0.12)))
    parts.add(BOX, x, centred(span), (top - 0.08, top))
    for start, end in divided(centred(span), 6):
        parts.add(BOX, inset(x, 0.015), centred(0.05, (start + end) / 2), (0.25, top))


def quilted_bed(parts: Assembly, dice: Dice) -> None:
    """Its quilt falls softly over the sides. Some are a mere mattress on the floor."""
    length = dice.between(1.9, 2.2)
    width = dice.choice((0.95, 1.0, 1.05, 1.38, 1.42, 1.55, 1.6, 1.7, 1.95)) + dice.within(0.06)
    top = dice.between(0.45, 0.75) if dice.chance(0.88) else dice.between(0.22, 0.45)
    clearance = dice.choice((0.0, top * dice.between(0.15, 0.45)))
    if clearance:
        parts.legs((0.05, length - 0.05), width - 0.08, clearance, 0.06)
    if dice.chance(0.55):
        _board(parts, dice, (-0.05, 0.03), width, top + dice.between(0.15, 0.7))
        if dice.chance(0.3):
            _board(parts, dice, (length, length + 0.07), width, top + dice.between(-0.15, 0.25))
    parts.material = "cloth"
    parts.add(CUSHION, (0, length - 0.04), centred(width - 0.05), (clearance, top - 0.04))
    _quilt(parts, dice, length, width, top)
    for row in range(dice.choice((0, 1, 1, 1, 2, 2, 3))):
        for y in divided(centred(width), max(1, round(width / 0.75) + dice.choice((0, 0, row)))):
            _pillow(parts, dice, 0.05 + 0.2 * row, inset(y, dice.between(0, 0.08)), top)


def daybed(parts: Assembly, dice: Dice) -> None:
    """A single bed with a board at each end, and cushions along one side."""
    length, width = dice.between(1.9, 2.05), dice.between(0.9, 1.05)
    top = dice.between(0.42, 0.65)
    rail = top + dice.between(0.15, 0.45)
    side = dice.choice(SIDES)
    parts.add(BOX, (0, length), centred(width - 0.06), (dice.choice((0, 0.2)), top - 0.08))
    for x in ((-0.05, 0.0), (length, length + 0.05)):
        _board(parts, dice, x, width, rail)
    parts.material = "cloth"
    _quilt(parts, dice, length, width, top)
    _pillow(parts, dice, 0.03, centred(0.7), top)
    for x in divided((0.3, length), 3):
        if dice.chance(0.5):
            y = centred(0.2, side * (width / 2 - 0.12))
            parts.add(rumpled(PILLOW, dice, 0.15, 0.15), x, y, (top - 0.03, top + 0.35))


def _quilt(parts: Assembly, dice: Dice, length: float, width: float, top: float) -> None:
    """Smooth or slept in, with what has been thrown on it."""
    disorder = dice.choice((0.2, 0.4, 1.0))
    hem = max(0.0, top - dice.between(0.25, 0.8))
    x = (dice.choice((0.0, dice.between(0.2, 0.8))), length + 0.04)
    quilt = rumpled(DRAPE, dice, 0.04, 0.1 * disorder / (top - hem))
    y = centred(width + dice.between(0.05, 0.2))
    parts.add(quilt, x, y, (hem, top + 0.03 + 0.08 * disorder))
    for _ in range(round(disorder * dice.between(0, 5))):
        x = centred(dice.between(0.3, 0.9), dice.between(0.7, length - 0.45))
        y = centred(dice.between(0.3, 0.7), dice.within(width / 2 - 0.35))
        z = (top - 0.08, top + dice.between(0.1, 0.3))
        parts.askew(rumpled(PILLOW, dice, 0.25, 0.35), x, y, z, dice.within(1.5))


def _pillow(parts: Assembly, dice: Dice, back: float, y: tuple[float, float], top: float) -> None:
    form = rumpled(PILLOW, dice, 0.12, 0.12)
    if dice.chance(0.5):
        z = (top - 0.03, top + dice.between(0.25, 0.45))
        parts.add(form, (back + 0.15, back + 0.42), y, z, lean=-0.18)
    else:
        z = (top - 0.03, top + dice.between(0.14, 0.26))
        parts.askew(form, (back, back + 0.5), y, z, dice.within(0.2))
