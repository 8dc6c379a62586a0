"""Bicycles and motorcycles, parked or ridden."""

import itertools

from fractaldb_gen.core.angles import circle
from fractaldb_gen.core.dice import Dice
from fractaldb_gen.core.vectors import Vector
from fractaldb_gen.shapes.assembly import SIDES, Assembly, centred
from fractaldb_gen.shapes.forms import BOX
from fractaldb_gen.shapes.street.bodywork import LUMP, POST, STRUT
from fractaldb_gen.shapes.street.people import figure

PARKED = (0.0, 1.35)
RIDDEN = (1.35, 3.0)
"""The heights that tell the two apart."""

_RIM = circle(6, start=1.5)


def cyclist(parts: Assembly, dice: Dice) -> None:
    """A bicycle and its rider."""
    saddle, bar = _bicycle(parts, dice)
    turn = dice.within(0.15)
    _rider(
        parts, dice, saddle, bar, [(side * 0.1, side * 0.16, 0.3 + side * turn) for side in SIDES]
    )


def bicycle(parts: Assembly, dice: Dice) -> None:
    """As in nuScenes, it may have a rider."""
    if dice.chance(0.4):
        cyclist(parts, dice)
    else:
        _bicycle(parts, dice)


def motorcycle(parts: Assembly, dice: Dice) -> None:
    """A motorbike or a scooter, which may have a rider."""
    radius = dice.between(0.24, 0.33)
    hub = dice.between(0.62, 0.78)
    seat = dice.between(0.78, 0.88)
    bar = (hub - 0.3, 0.0, dice.between(1.0, 1.2))
    parts.material = "rubber"
    for x in (-hub, hub):
        parts.turned(POST, (x, 0, radius), [(0, 0, radius), (radius, 0, 0), (0, 0.07, 0)])
    parts.material = "paint"
    parts.add(LUMP, (-hub - 0.2, hub - 0.25), centred(dice.between(0.4, 0.6)), (0.22, seat))
    parts.rod((hub, 0, radius), bar, dice.between(0.18, 0.4), LUMP)
    parts.add(BOX, centred(0.05, bar[0]), centred(0.74), centred(0.05, bar[2]))
    if dice.chance(0.3):
        parts.add(BOX, centred(0.4, -hub), centred(0.42), (seat, seat + 0.3))
    if dice.chance(0.4):
        _rider(parts, dice, (-0.2, 0.0, seat), bar, [(0.0, side * 0.28, 0.3) for side in SIDES])


def _bicycle(parts: Assembly, dice: Dice) -> tuple[Vector, Vector]:
    """Returns the places of its saddle and its handlebar."""
    radius = dice.between(0.33, 0.37)
    hub = dice.between(0.52, 0.6)
    parts.material = "rubber"
    for x in (-hub, hub):
        rim = [(x + radius * cos, 0.0, radius + radius * sin) for cos, sin in _RIM]
        for start, end in itertools.pairwise([*rim, rim[0]]):
            parts.rod(start, end, 0.06, STRUT)

    saddle = (-0.22, 0.0, dice.between(0.88, 1.02))
    bar = (hub - 0.16, 0.0, dice.between(0.92, 1.12))
    frame = [(hub, 0.0, radius), bar, saddle, (-hub, 0.0, radius), (-0.06, 0.0, 0.3), bar]
    parts.material = "paint"
    for start, end in itertools.pairwise(frame):
        parts.rod(start, end, 0.06, STRUT)
    parts.rod((bar[0], -0.28, bar[2]), (bar[0], 0.28, bar[2]), 0.04, STRUT)
    if dice.chance(0.3):  # panniers or a basket
        parts.add(BOX, centred(0.35, -hub), centred(0.38), centred(0.3, dice.between(0.55, 0.85)))
    return saddle, bar


def _rider(parts: Assembly, dice: Dice, saddle: Vector, bar: Vector, feet: list[Vector]) -> None:
    stoop = dice.between(0.05, 0.4)
    shoulders = (saddle[0] + stoop, 0.0, saddle[2] + 0.58 - 0.4 * stoop)
    hands = [(bar[0], side * 0.27, bar[2]) for side in SIDES]
    figure(parts, dice, saddle, shoulders, feet, hands, knees_ahead=0.22)
