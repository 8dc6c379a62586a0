"""Tables, in many styles."""

from fractaldb_gen.core.dice import Dice
from fractaldb_gen.shapes.assembly import Assembly, centred, inset
from fractaldb_gen.shapes.forms import BOX, CYLINDER, DRAPE, DRUM, SHADE, rumpled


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


def long_table(parts: Assembly, dice: Dice) -> None:
    """For a feast, a meeting or a reading room."""
    depth, width = dice.between(0.75, 1.35), dice.between(1.7, 3.1)
    height = dice.between(0.72, 0.8)
    form = dice.choice((BOX, BOX, BOX, DRUM))
    parts.add(form, (0, depth), centred(width), (height - dice.between(0.03, 0.1), height))
    if form is BOX and dice.chance(0.65):
        span = width - dice.between(0.08, 0.5)
        parts.legs(inset((0, depth), 0.04), span, height - 0.02, dice.between(0.04, 0.1))
    else:
        y = centred(dice.between(0.05, 0.3), 0.28 * width)
        parts.pair(BOX, centred(0.45 * depth, depth / 2), y, (0, height - 0.02))


def end_table(parts: Assembly, dice: Dice) -> None:
    """Small, for the end of a sofa or for a café."""
    depth = dice.between(0.42, 0.68)
    width = min(0.74, depth * dice.between(1.0, 1.3))
    height = dice.between(0.48, 0.76)
    is_round = dice.chance(0.35)
    underside = height - (0.03 if is_round else dice.between(0.03, 0.14))
    parts.add(DRUM if is_round else BOX, (0, depth), centred(width), (underside, height))
    if is_round:
        _pedestal(parts, dice, depth, underside)
        return
    parts.legs((0, depth), width, underside, dice.between(0.03, 0.06))
    if dice.chance(0.4):
        parts.add(BOX, (0, depth), centred(width), centred(0.03, 0.15))


def low_table(parts: Assembly, dice: Dice) -> None:
    """A coffee table, or one for children."""
    depth, height = dice.between(0.55, 0.9), dice.between(0.4, 0.63)
    width = depth * dice.between(1.3, 2.1)
    parts.add(BOX, (0, depth), centred(width), (height - dice.between(0.03, 0.12), height))
    parts.legs(inset((0, depth), 0.03), width - 0.08, height - 0.02, dice.between(0.03, 0.09))


def clothed_table(parts: Assembly, dice: Dice) -> None:
    """Its cloth hangs in folds: a little way, or to the floor."""
    depth, height = dice.between(0.7, 1.2), dice.between(0.73, 0.8)
    width = depth * dice.between(1.0, 2.0)
    parts.legs(inset((0, depth), 0.1), width - 0.2, height - 0.05, 0.06)
    parts.material = "cloth"
    hem = height - dice.choice((0.15, 0.2, 0.25, 0.35, 0.7))
    parts.add(rumpled(DRAPE, dice, 0.03, 0.0), (0, depth), centred(width), (hem, height))


def display_table(parts: Assembly, dice: Dice) -> None:
    """A shop's, with its stock on a shelf below."""
    depth, width = dice.between(0.6, 1.0), dice.between(1.1, 2.2)
    height = dice.between(0.65, 0.92)
    parts.add(BOX, (0, depth), centred(width), (height - 0.08, height))
    parts.legs((0, depth), width, height - 0.04, 0.07)
    parts.add(BOX, inset((0, depth), 0.06), centred(width - 0.2), (0.08, dice.between(0.15, 0.5)))
