"""Tables and desks."""

from fractaldb_gen.core.dice import Dice
from fractaldb_gen.shapes.assembly import SIDES, Assembly, centred, divided, inset
from fractaldb_gen.shapes.forms import BOX, CYLINDER, DRUM, SHADE


def table(parts: Assembly, dice: Dice) -> None:
    """For dining or meetings, or low for a living room. Square, long, round or oval."""
    if dice.chance(0.28):
        height = dice.between(0.36, 0.56)
        depth = dice.between(0.45, 0.8)
        width = depth * dice.between(1.0, 2.2)
    else:
        height = dice.between(0.7, 0.79) if dice.chance(0.93) else dice.between(0.85, 1.05)
        depth = dice.between(0.6, 1.2)
        width = depth * dice.choice((1.0, dice.between(1.2, 2.0), dice.between(1.4, 2.6)))

    underside = height - dice.between(0.02, 0.06)
    is_round = dice.chance(0.4 if width < 1.3 * depth else 0.12)
    form = DRUM if is_round else BOX
    parts.add(form, (0, depth), centred(width), (underside, height))
    if dice.chance(0.1):  # a cloth hangs from it
        parts.add(form, (0, depth), centred(width), (height * dice.between(0.5, 0.8), underside))

    base = dice.weighted({"legs": 6, "pedestal": 5 if is_round else 1, "trestles": 1})
    if base == "pedestal":
        _pedestal(parts, dice, depth, underside)
    elif base == "trestles":
        y = centred(0.05, width / 2 * dice.between(0.55, 0.75))
        parts.pair(BOX, centred(depth * dice.between(0.1, 0.7), depth / 2), y, (0, underside))
        parts.pair(BOX, centred(0.75 * depth, depth / 2), y, (0, 0.05))
    else:
        share = 0.68 if is_round else dice.between(0.82, 1.0)
        x = centred(share * depth, depth / 2)
        span = share * width if is_round else width - (1 - share) * depth
        parts.legs(x, span, underside, dice.between(0.03, 0.09))
        if dice.chance(0.55):  # an apron
            parts.add(BOX, x, centred(span), (underside - dice.between(0.05, 0.11), underside))
        if height < 0.6 and dice.chance(0.45):
            parts.add(BOX, x, centred(span), centred(0.03, dice.between(0.08, 0.2)))


def _pedestal(parts: Assembly, dice: Dice, depth: float, height: float) -> None:
    column = dice.between(0.06, 0.25)
    foot = depth * dice.between(0.45, 0.7)
    parts.add(CYLINDER, centred(column, depth / 2), centred(column), (0, height))
    parts.add(SHADE, centred(foot, depth / 2), centred(foot), (0, dice.between(0.03, 0.1)))


def desk(parts: Assembly, dice: Dice) -> None:
    """A top on drawers, panels or legs, with room for knees at the front."""
    depth = dice.between(0.5, 0.85)
    width = dice.between(0.9, 1.9)
    height = dice.between(0.71, 0.79)
    underside = height - dice.between(0.025, 0.05)
    parts.add(BOX, (0, depth), centred(width), (underside, height))

    for side in SIDES:
        end = side * (width / 2 - 0.01)
        support = dice.weighted({"drawers": 4 if width > 1.1 else 1, "panel": 3, "legs": 3})
        if support == "drawers":
            y = (end, end - side * dice.between(0.3, 0.45))
            parts.add(BOX, (0.02, depth - 0.02), y, (dice.choice((0, 0, 0.12)), underside))
        if support == "panel":
            parts.add(BOX, (0.02, depth - 0.02), (end, end - side * 0.03), (0, underside))
        else:
            for x in (0.04, depth - 0.04):
                parts.add(BOX, centred(0.04, x), (end, end - side * 0.04), (0, underside))
    if dice.chance(0.5):  # a panel that hides the knees
        parts.add(BOX, (0.03, 0.05), centred(width - 0.04), (dice.between(0, 0.45), underside))
    if dice.chance(0.4):  # a drawer or a tray for a keyboard
        parts.add(BOX, (0.2, depth - 0.02), centred(0.6 * width), (underside - 0.1, underside))
    if dice.chance(0.15):
        _hutch(parts, dice, width, height)


def _hutch(parts: Assembly, dice: Dice, width: float, height: float) -> None:
    x = (0, dice.between(0.22, 0.33))
    top = height + dice.between(0.3, 0.85)
    parts.pair(BOX, x, (width / 2 - 0.02, width / 2), (height, top))
    parts.add(BOX, (0, 0.02), centred(width), (height, top))
    for _, shelf in divided((height, top), dice.count(1, 2)):
        parts.add(BOX, x, inset(centred(width), 0.02), (shelf - 0.025, shelf))
