"""What is set in a wall or hangs before one."""

from fractaldb_gen.core.dice import Dice
from fractaldb_gen.shapes.assembly import Assembly, centred, divided
from fractaldb_gen.shapes.forms import BOX, CYLINDER

_FRAME = 0.07


def door(parts: Assembly, dice: Dice) -> None:
    """A closed door in its frame."""
    width = dice.between(0.8, 1.1)
    height = dice.between(2.0, 2.2)
    depth = dice.between(0.08, 0.14)
    _frame(parts, depth, width, height)
    leaf = dice.between(0.04, depth - 0.02)
    parts.add(BOX, (0, leaf), centred(width), (0, height))
    handle = centred(0.1, dice.choice((-1, 1)) * (width / 2 - 0.17))
    parts.add(BOX, (leaf, leaf + 0.05), handle, centred(0.04, 1.0))


def window(parts: Assembly, dice: Dice) -> None:
    """A frame with bars, and often a blind. Glass returns nothing to a sensor, so it has none."""
    parts.material = "enamel"
    width = dice.between(0.6, 2.2)
    height = dice.between(0.8, 1.5)
    depth = dice.between(0.1, 0.25)
    _frame(parts, depth, width, height)
    parts.add(BOX, (0, depth), centred(width), (0, 0.05))
    for _, bar in divided(centred(width), round(width / dice.between(0.5, 1.0)))[:-1]:
        parts.add(BOX, (0, 0.05), centred(0.05, bar), (0, height))
    if dice.chance(0.5):
        parts.add(BOX, (0, 0.05), centred(width), centred(0.05, height / 2))
    if dice.chance(0.7):
        hem = dice.choice((0.0, 0.0, dice.between(0.2, 0.7) * height))
        parts.add(BOX, centred(0.02, depth * dice.between(0.4, 0.9)), centred(width), (hem, height))


def blinded_window(parts: Assembly, dice: Dice) -> None:
    """A deep window, wholly behind slats."""
    parts.material = "enamel"
    width, height = dice.between(0.7, 2.6), dice.between(1.0, 1.7)
    depth = dice.between(0.12, 0.35)
    _frame(parts, depth, width, height)
    parts.add(BOX, (0, depth), centred(width), (0, 0.05))
    parts.add(BOX, (0, 0.01), centred(width), (0, height))
    x = (0.01, depth * dice.between(0.2, 0.7))
    for bottom, _ in divided((0, height), 8):
        parts.add(BOX, x, centred(width), (bottom, bottom + height / 12), lean=0.02)


def _frame(parts: Assembly, depth: float, width: float, height: float) -> None:
    parts.pair(BOX, (0, depth), (width / 2 - _FRAME, width / 2), (0, height))
    parts.add(BOX, (0, depth), centred(width), (height - _FRAME, height))


def picture(parts: Assembly, dice: Dice) -> None:
    """A canvas, which may lean out from its hook."""
    parts.material = "paper"
    width = dice.between(0.25, 1.1)
    height = min(1.1, width * dice.between(0.6, 1.4))
    thickness = dice.between(0.02, 0.05)
    parts.add(BOX, (0, thickness), centred(width), (0, height), lean=dice.between(0, 0.03))


def curtain(parts: Assembly, dice: Dice) -> None:
    """Drawn or gathered, to the sill or to the floor."""
    _pleats(parts, dice, dice.between(0.4, 2.2), dice.between(1.3, 2.3))


def shower_curtain(parts: Assembly, dice: Dice) -> None:
    """Across part of a bathtub, or all of it."""
    _pleats(parts, dice, dice.between(0.35, 1.5), dice.between(1.6, 1.9))


def _pleats(parts: Assembly, dice: Dice, width: float, height: float) -> None:
    parts.material = "cloth"
    fold = dice.between(0.05, 0.13)
    parts.add(BOX, centred(0.01), centred(width), (0, height))
    for y in divided(centred(width), min(8, round(width / 0.15))):
        parts.add(CYLINDER, centred(fold, dice.within(0.03)), y, (0, height))
