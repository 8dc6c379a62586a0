"""Desks, in many styles. Whoever sits at one is before its front."""

from fractaldb_gen.core.dice import Dice
from fractaldb_gen.shapes.assembly import SIDES, Assembly, centred, divided, inset
from fractaldb_gen.shapes.forms import BOX
from fractaldb_gen.shapes.furniture.shelves import fill_shelf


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


def pedestal_desk(parts: Assembly, dice: Dice) -> None:
    """Large and closed, with drawers on one side or both."""
    depth, width = dice.between(0.62, 0.95), dice.between(1.3, 2.25)
    _on_drawers(parts, dice, depth, width, dice.between(0.73, 0.8))


def hutch_desk(parts: Assembly, dice: Dice) -> None:
    """Under shelves of its own, which are full."""
    depth, width = dice.between(0.52, 0.72), dice.between(0.85, 1.65)
    height, top = dice.between(0.73, 0.78), dice.between(1.1, 1.75)
    _on_drawers(parts, dice, depth, width, height)
    x = (0, dice.between(0.24, 0.34))
    parts.pair(BOX, x, (width / 2 - 0.02, width / 2), (height, top))
    for z in divided((height, top), round((top - height) / 0.4)):
        parts.add(BOX, x, centred(width), (z[1] - 0.025, z[1]))
        fill_shelf(parts, dice, x, centred(width - 0.04), z, dice.between(0.3, 0.9))


def corner_desk(parts: Assembly, dice: Dice) -> None:
    """With a wing that comes forward at one end."""
    depth, width = dice.between(0.55, 0.75), dice.between(1.4, 2.0)
    height, reach = dice.between(0.72, 0.78), dice.between(1.0, 1.6)
    _on_drawers(parts, dice, depth, width, height)
    end = dice.choice(SIDES) * width / 2
    y = (end, end * (1 - dice.between(0.9, 1.2) / width))
    parts.add(BOX, (depth, reach), y, (height - 0.04, height))
    parts.add(BOX, (reach - dice.choice((0.03, 0.4)), reach), y, (0, height))


def school_desk(parts: Assembly, dice: Dice) -> None:
    """For one pupil, with a box for books under its top."""
    depth, width = dice.between(0.42, 0.6), dice.between(0.58, 0.85)
    height = dice.between(0.62, 0.78)
    parts.add(BOX, (0, depth), centred(width), (height - 0.03, height))
    parts.material = "metal"
    parts.legs(inset((0, depth), 0.02), width - 0.04, height - 0.03, 0.03)
    if dice.chance(0.7):
        parts.add(BOX, (0.03, depth - 0.05), centred(width - 0.1), (height - 0.15, height - 0.03))


def _on_drawers(parts: Assembly, dice: Dice, depth: float, width: float, height: float) -> None:
    x = inset((0, depth), 0.025)
    parts.add(BOX, (0, depth), centred(width), (height - 0.04, height))
    parts.add(BOX, x, centred(width - 0.05), (height - dice.between(0.05, 0.15), height))
    drawers = dice.choice((-1, 1, 0) if width > 1.3 else (-1, 1))  # 0 is for both sides
    for side in SIDES:
        end = side * (width / 2 - 0.02)
        thickness = dice.between(0.32, 0.45) if drawers in (side, 0) else 0.035
        parts.add(BOX, x, (end, end - side * thickness), (0, height - 0.04))
    if dice.chance(0.7):
        parts.add(BOX, (0.03, 0.05), centred(width - 0.05), (dice.between(0, 0.35), height))
