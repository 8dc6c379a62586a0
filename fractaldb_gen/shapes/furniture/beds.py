"""Beds, with their bedding. The head is at the back."""

from fractaldb_gen.core.dice import Dice
from fractaldb_gen.shapes.assembly import Assembly, centred, divided, inset
from fractaldb_gen.shapes.forms import BALL, BOX, CUSHION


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
