"""What a warehouse holds, and what moves it. In metres, with a pallet's longer side along x."""

import itertools

from fractaldb_gen.core.angles import circle
from fractaldb_gen.core.dice import Dice
from fractaldb_gen.shapes.assembly import SIDES, Assembly, Range, centred, divided, inset
from fractaldb_gen.shapes.forms import BOX, CUSHION, CYLINDER, DRUM, revolved
from fractaldb_gen.shapes.workplaces.family import WorkplaceFamily

_PALLETS = {
    (1.2, 0.8, "blocks"): 11,  # EUR
    (1.2, 1.0, "blocks"): 3,  # industrial
    (1.219, 1.016, "stringers"): 3,  # North American
    (1.1, 1.1, "stringers"): 1,  # Asian
    (1.2, 0.8, "feet"): 1,  # plastic
    (0.8, 0.6, "blocks"): 1,  # half
}
_TOTES = {(0.4, 0.3): 2, (0.6, 0.4): 6, (0.8, 0.6): 2}
_BOARD = 0.022
_TOLERANCE = 0.003


def pallet(parts: Assembly, dice: Dice) -> None:
    """A deck on nine blocks, three stringers or nine feet, with open pockets between them."""
    length, width, base = dice.weighted(_PALLETS)
    x, y = centred(length + dice.within(_TOLERANCE)), centred(width + dice.within(_TOLERANCE))
    if base == "blocks":
        parts.material = "wood"
        for runner, block in itertools.product(_spread(y, 3, 0.11), _spread(x, 3, 0.145)):
            parts.add(BOX, block, runner, (_BOARD, 0.1))
        for runner in _spread(y, 3, 0.11):
            parts.add(BOX, x, runner, (0, _BOARD))
        for bearer in _spread(x, 3, 0.145):
            parts.add(BOX, bearer, y, (0.1, 0.1 + _BOARD))
        for board in _spread(y, 7 if width > 0.9 else 5, min(0.125, width / 6)):
            parts.add(BOX, x, board, (0.1 + _BOARD, 0.1 + 2 * _BOARD))
    elif base == "stringers":
        parts.material = "wood"
        for board in _spread(x, dice.choice((3, 5)), 0.11):
            parts.add(BOX, board, y, (0, 0.016))
        for stringer in _spread(y, 3, 0.038):
            parts.add(BOX, x, stringer, (0.016, 0.105))
        for board in _spread(x, 7, dice.between(0.1, 0.14)):
            parts.add(BOX, board, y, (0.105, 0.121))
    else:
        parts.material = "plastic"
        for foot_x, foot_y in itertools.product(_spread(x, 3, 0.16), _spread(y, 3, 0.12)):
            parts.add(BOX, foot_x, foot_y, (0, 0.1))
        parts.add(BOX, x, y, (0.1, dice.between(0.13, 0.16)))


def crate(parts: Assembly, dice: Dice) -> None:
    """A plastic tote, open or with a lid, or a crate of wooden slats."""
    if dice.chance(0.7):
        parts.material = "plastic"
        length, width = dice.weighted(_TOTES)
        height = dice.between(0.12, 0.42)
        courses, wall = [(0.02, height - 0.01)], 0.015
    else:
        parts.material = "wood"
        length = dice.between(0.5, 1.2)
        width, height = min(length * dice.between(0.6, 0.9), 0.8), dice.between(0.3, 0.8)
        slats = dice.count(3, 4)
        courses, wall = _spread((0.02, height - 0.01), slats, 0.7 * height / slats), 0.04

    x, y = centred(length), centred(width)
    parts.add(BOX, x, y, (0, 0.02))
    for z in courses:
        parts.pair(BOX, x, (y[1] - wall, y[1]), z)
        for end in _spread(x, 2, wall):
            parts.add(BOX, end, inset(y, wall), z)
    for post in _spread(x, 2, 0.05):
        parts.pair(BOX, post, (y[1] - 0.05, y[1]), (0.02, height - 0.01))
    if dice.chance(0.3):
        parts.add(BOX, x, y, (height - 0.01, height))


def load(parts: Assembly, dice: Dice) -> None:
    """All that one pallet carries: layers of cartons or sacks, or a block that is wrapped."""
    x = centred(dice.between(0.85, 1.18))
    y = centred(dice.between(0.62, 0.79) if dice.chance(0.75) else dice.between(0.8, 0.99))
    height = dice.between(0.35, 1.6)
    style = dice.weighted({"cartons": 5, "wrapped": 4, "sacks": 1})
    parts.material = "plastic" if style == "wrapped" else "paper"
    layers = divided((0, height), min(4, 1 + int(height / dice.between(0.3, 0.55))))
    if style == "wrapped":
        for z in layers:
            parts.add(BOX, inset(x, dice.between(0, 0.03)), inset(y, dice.between(0, 0.03)), z)
        return

    places = list(itertools.product(divided(x, dice.count(2, 3)), divided(y, 2)))
    missing = dice.choice((0, 0, dice.count(1, len(places) - 1))) if len(layers) > 1 else 0
    for z in layers:
        for along, across in places[missing if z is layers[-1] else 0 :]:
            gap = dice.between(0.002, 0.015)
            parts.add(
                CUSHION if style == "sacks" else BOX, inset(along, gap), inset(across, gap), z
            )


def drum(parts: Assembly, dice: Dice) -> None:
    """Of steel with two hoops, or a barrel of plastic."""
    diameter = dice.between(0.57, 0.6) if dice.chance(0.6) else dice.between(0.3, 0.5)
    if dice.chance(0.65):
        parts.material = "paint"
        hoops = [(0.96, 0.31), (1, 0.33), (0.96, 0.35), (0.96, 0.65), (1, 0.67), (0.96, 0.69)]
        profile = [(0.96, 0.0), *hoops, (0.96, 1.0)]
    else:
        parts.material = "plastic"
        profile = [(0.86, 0.0), (1, 0.2), (1, 0.8), (0.84, 1.0)]
    z = (0, diameter * dice.between(1.45, 1.6))
    parts.add(revolved(circle(12), profile), centred(diameter), centred(diameter), z)


def forklift(parts: Assembly, dice: Dice) -> None:
    """A counterbalanced truck, with its forks toward the front."""
    length, width = dice.between(1.8, 2.4), dice.between(1.0, 1.25)
    roof, edge = dice.between(2.0, 2.2), width / 2
    parts.material = "paint"
    parts.add(BOX, (-length, -0.15), centred(width - 0.1), (0.15, 0.7))
    parts.add(CUSHION, (-length, -0.55 * length), centred(width), (0.4, 1.2))
    parts.material = "metal"
    for x in (-0.7 * length, -0.25):
        parts.pair(BOX, centred(0.06, x), (edge - 0.11, edge - 0.05), (0.7, roof))
    parts.add(BOX, (-0.72 * length, -0.2), centred(width - 0.1), (roof, roof + 0.04))
    parts.pair(BOX, (-0.15, 0), (0.25, 0.35), (0.1, dice.between(2.0, 2.8)))
    lift = dice.between(0.03, 0.3)
    parts.add(BOX, (0, 0.05), centred(0.9), (lift, lift + 0.5))
    parts.pair(BOX, (0.05, 1.15), (0.17, 0.28), (lift, lift + 0.04))
    parts.material = "rubber"
    for x, side in itertools.product((0.35 - length, -0.45), SIDES):
        parts.rod((x, side * (edge - 0.2), 0.26), (x, side * edge, 0.26), 0.52, DRUM)


def trolley(parts: Assembly, dice: Dice) -> None:
    """A platform on wheels, with a handle, and at times a second shelf."""
    x, width = centred(dice.between(0.8, 1.25)), dice.between(0.5, 0.8)
    handle, edge = dice.between(0.85, 1.05), width / 2
    parts.material = "metal"
    parts.add(BOX, x, centred(width), (0.16, 0.2))
    has_shelf = dice.chance(0.4)
    for post in _spread(x, 2, 0.03)[: 2 if has_shelf else 1]:
        parts.pair(BOX, post, (edge - 0.03, edge), (0.2, handle))
    parts.add(BOX, x if has_shelf else (x[0], x[0] + 0.03), centred(width), (handle - 0.03, handle))
    parts.material = "rubber"
    for end, side in itertools.product(inset(x, 0.12), SIDES):
        parts.rod(
            (end, side * (edge - 0.1), 0.08), (end, side * (edge - 0.05), 0.08), 0.16, CYLINDER
        )


def _spread(whole: Range, count: int, size: float) -> list[Range]:
    """Ranges of one size at equal steps, from one end to the other."""
    step = (whole[1] - whole[0] - size) / (count - 1)
    return [(whole[0] + n * step, whole[0] + n * step + size) for n in range(count)]


class Freight(WorkplaceFamily):
    """What a robot in a warehouse must pick up or keep clear of."""

    name = "freight"
    place = "warehouse"
    kinds = ("pallet", "crate", "load", "drum", "person")
