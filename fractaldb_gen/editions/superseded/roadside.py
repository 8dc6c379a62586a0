"""The poles, trees and bushes of edition 1. Lengths are in metres."""

from fractaldb_gen.core.dice import Dice
from fractaldb_gen.shapes.assembly import Assembly, centred, divided
from fractaldb_gen.shapes.forms import BALL, BOX, CUSHION, CYLINDER, DRUM


def pole(parts: Assembly, dice: Dice) -> None:
    """A street lamp, or a post with a sign."""
    parts.material = "metal"
    is_lamp = dice.chance(0.5)
    height = dice.between(5, 9) if is_lamp else dice.between(2.2, 3.5)
    thickness = dice.between(0.12, 0.25) if is_lamp else 0.07
    parts.add(CYLINDER, centred(thickness), centred(thickness), (0, height))
    if not is_lamp:
        parts.add(BOX, (0, 0.06), centred(0.6), (height - 0.6, height))


def tree(parts: Assembly, dice: Dice) -> None:
    trunk = dice.between(0.2, 0.55)
    fork = dice.between(2.2, 3.5)
    parts.add(CYLINDER, centred(trunk), centred(trunk), (0, fork + 1))
    parts.material = "leaves"
    for _ in range(5):
        side = dice.between(1.2, 2.6)
        x, y = centred(side, dice.within(0.9)), centred(side, dice.within(0.9))
        parts.add(BALL, x, y, centred(side, fork + side / 2 + dice.between(0, 2)))


def bush(parts: Assembly, dice: Dice) -> None:
    parts.material = "leaves"
    height = dice.between(0.6, 2.0)
    for y in divided(centred(dice.between(1, 4)), 3):
        form = dice.choice((BALL, CUSHION, DRUM))
        x = centred(dice.between(0.7, 1.3))
        parts.add(form, x, (y[0] - 0.3, y[1] + 0.3), (0, height * dice.between(0.7, 1)))
