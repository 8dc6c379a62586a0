"""The cars, pedestrians and cyclists of edition 1. Lengths are in metres."""

import itertools

from fractaldb_gen.core.angles import circle
from fractaldb_gen.core.dice import Dice
from fractaldb_gen.core.vectors import Vector
from fractaldb_gen.shapes.assembly import SIDES, Assembly, centred
from fractaldb_gen.shapes.forms import BALL, BOX, CUSHION, CYLINDER, TAPER, superquadric

_CAR_BODY = superquadric(2, 2)
_RIM = circle(8)


def car(parts: Assembly, dice: Dice) -> None:
    """A saloon, a hatchback, a tall estate or a pick-up."""
    # Ranges of the length and the height, and the cabin's ends as shares of the length.
    lengths, heights, cabin = dice.weighted(
        {
            ((4.1, 4.9), (1.38, 1.5), (0.12, 0.78)): 4,
            ((3.3, 4.3), (1.42, 1.58), (0.0, 0.8)): 5,
            ((4.2, 5.0), (1.55, 1.9), (0.0, 0.76)): 3,
            ((4.8, 5.6), (1.7, 1.95), (0.36, 0.78)): 1,
        }
    )
    length = dice.between(*lengths)
    height = dice.between(*heights)
    width = 1.0 + 0.16 * length + dice.within(0.08)
    waist = height * dice.between(0.58, 0.66)
    parts.material = "paint"
    parts.add(_CAR_BODY, (0, length), centred(width), (dice.between(0.15, 0.28), waist))

    roof = (cabin[0] * length + 0.15, (cabin[1] + dice.within(0.04)) * length)
    parts.material = "glass"
    parts.add(TAPER, roof, centred(width - 0.1), (waist - 0.1, height), lean=-0.15)
    parts.material = "rubber"
    wheel = 0.42 * height
    for x in (0.19 * length, 0.82 * length):
        for side in SIDES:
            inner = (x, side * (width / 2 - 0.22), wheel / 2)
            parts.rod(inner, (x, side * width / 2, wheel / 2), wheel, CYLINDER)


def pedestrian(parts: Assembly, dice: Dice) -> None:
    """Someone who stands or walks, and may carry a bag."""
    height = dice.between(1.1, 1.5) if dice.chance(0.07) else dice.between(1.55, 1.92)
    stride = height * dice.between(0.02, 0.27)
    hips = (0.0, 0.0, 0.52 * height)
    shoulders = (dice.within(0.05), 0.0, 0.82 * height)
    feet = [(side * stride, side * 0.11, 0.0) for side in SIDES]
    hands = [(-0.7 * side * stride, side * 0.15 * height, 0.45 * height) for side in SIDES]
    _body(parts, dice, hips, shoulders, feet, hands)
    if dice.chance(0.25):
        parts.add(CUSHION, (-0.32, -0.08), centred(0.32), (0.56 * height, 0.8 * height))


def cyclist(parts: Assembly, dice: Dice) -> None:
    """A bicycle and its rider."""
    radius = dice.between(0.31, 0.36)
    hub = dice.between(0.5, 0.58)
    parts.material = "rubber"
    for x in (-hub, hub):
        rim = [(x + radius * cos, 0.0, radius + radius * sin) for cos, sin in _RIM]
        for start, end in itertools.pairwise([*rim, rim[0]]):
            parts.rod(start, end, 0.05)

    saddle = (-0.22, 0.0, dice.between(0.88, 1.02))
    bar = (hub - 0.16, 0.0, dice.between(0.92, 1.12))
    crank = (-0.06, 0.0, 0.3)
    frame = [(hub, 0.0, radius), bar, saddle, (-hub, 0.0, radius), crank, bar]
    parts.material = "paint"
    for start, end in itertools.pairwise(frame):
        parts.rod(start, end, 0.04)

    stoop = dice.between(0.05, 0.4)
    shoulders = (saddle[0] + stoop, 0.0, saddle[2] + 0.56 - 0.4 * stoop)
    feet = [(crank[0] + side * 0.12, side * 0.15, crank[2] + side * 0.12) for side in SIDES]
    hands = [(bar[0], side * 0.27, bar[2]) for side in SIDES]
    _body(parts, dice, saddle, shoulders, feet, hands)


def _body(
    parts: Assembly,
    dice: Dice,
    hips: Vector,
    shoulders: Vector,
    feet: list[Vector],
    hands: list[Vector],
) -> None:
    girth = dice.between(0.85, 1.25)
    x, _, z = shoulders
    trunk = centred(0.25 * girth, hips[0])
    parts.material = "cloth"
    parts.add(CUSHION, trunk, centred(0.38 * girth), (hips[2] - 0.08, z + 0.04), x - hips[0])
    parts.material = "skin"
    parts.add(BALL, centred(0.2, x + 0.02), centred(0.17), (z + 0.04, z + 0.3))
    parts.material = "cloth"
    for side, foot, hand in zip(SIDES, feet, hands, strict=True):
        parts.rod(foot, (hips[0], side * 0.09, hips[2]), 0.15 * girth, CYLINDER)
        parts.rod(hand, (x, side * 0.2 * girth, z), 0.085 * girth, BOX)
