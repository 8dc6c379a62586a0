"""What stands beside a road. The front of each faces it, so a fence runs along y."""

from fractaldb_gen.core.angles import circle
from fractaldb_gen.core.dice import Dice
from fractaldb_gen.shapes.assembly import Assembly, centred, divided
from fractaldb_gen.shapes.forms import BOX, CYLINDER, TAPER, revolved
from fractaldb_gen.shapes.street.bodywork import POST, STRUT

_RUN = centred(6.0)  # of a fence, before it is stretched to its place
_CONE = revolved(circle(6), [(1, -1), (0.2, 1)])
_FLARED = revolved([(1, 1), (-1, 1), (-1, -1), (1, -1)], [(0.7, -1), (1, 1)])


def wall(parts: Assembly, dice: Dice) -> None:
    """Of brick, perhaps with piers."""
    height = dice.between(0.5, 2.2)
    parts.material = "brick"
    parts.add(BOX, centred(dice.between(0.15, 0.35)), _RUN, (0, height))
    if dice.chance(0.5):
        top = height + dice.between(0.1, 0.7)
        for start, _ in divided(_RUN, 2):
            parts.add(BOX, centred(0.45), (start, start + 0.45), (0, top))


def fence(parts: Assembly, dice: Dice) -> None:
    """Boards or railings with gaps between them, perhaps on a low wall."""
    height = dice.between(0.9, 2.0)
    if dice.chance(0.4):
        parts.material = "brick"
        parts.add(BOX, centred(0.25), _RUN, (0, dice.between(0.3, 0.7)))
    parts.material = "fence"
    cover = dice.between(0.12, 0.85)
    for start, end in divided(_RUN, 18):
        parts.add(STRUT, centred(0.04), (start, start + cover * (end - start)), (0, height))
    for z in (0.3 * height, 0.88 * height):
        parts.add(BOX, centred(0.05), _RUN, centred(0.06, z))


def rails(parts: Assembly, dice: Dice) -> None:
    """Bars between posts, as around a field or along a kerb."""
    height = dice.between(0.9, 1.5)
    parts.material = "fence"
    for start, _ in divided(_RUN, 3):
        parts.add(STRUT, centred(0.1), (start, start + 0.1), (0, height))
    bar = dice.between(0.03, 0.14)
    for _, top in divided((0.15, height), dice.count(2, 4)):
        parts.add(BOX, centred(0.04), _RUN, (top - bar, top))


def guard_rail(parts: Assembly, dice: Dice) -> None:
    height = dice.between(0.8, 0.95)
    parts.material = "metal"
    parts.add(BOX, (0, 0.08), _RUN, (height - 0.32, height))
    for start, _ in divided(_RUN, 3):
        parts.add(STRUT, (-0.12, 0), (start, start + 0.1), (0, height - 0.05))


def pole(parts: Assembly, dice: Dice) -> None:
    """A street lamp, a traffic light, or a post with a sign."""
    kind = dice.choice(("lamp", "lamp", "light", "sign", "sign"))
    height = dice.between(4.5, 9) if kind == "lamp" else dice.between(2.2, 3.6)
    thickness = 0.08 if kind == "sign" else dice.between(0.12, 0.25)
    parts.material = "metal"
    parts.add(POST, centred(thickness), centred(thickness), (0, height))
    if kind == "lamp":
        parts.add(BOX, (-0.2, 0.5), centred(0.25), (height - 0.15, height))
    elif kind == "light":
        parts.add(BOX, centred(0.32), (0, 0.35), (height - 0.95, height))
    else:  # it faces along the road
        parts.material = "enamel"
        side = dice.between(0.4, 0.8)
        parts.add(BOX, centred(side), (0, 0.06), (height - side * dice.between(0.8, 1.5), height))


def bollard(parts: Assembly, dice: Dice) -> None:
    """Or a hydrant, or a parking meter."""
    side = dice.between(0.08, 0.3)
    parts.material = "metal"
    parts.add(POST, centred(side), centred(side), (0, dice.between(0.6, 1.4)))


def signboard(parts: Assembly, dice: Dice) -> None:
    width = dice.between(0.9, 3.5)
    foot = dice.between(0.3, 1.8)
    parts.material = "enamel"
    parts.add(BOX, centred(0.1), centred(width), (foot, foot + dice.between(0.8, 2.2)))
    parts.pair(STRUT, centred(0.08), centred(0.08, 0.4 * width), (0, foot))


def bins(parts: Assembly, dice: Dice) -> None:
    """One on its own, or a row of them."""
    side = dice.between(0.45, 0.75) if dice.chance(0.7) else dice.between(1.0, 1.4)
    form = dice.choice((_FLARED, _FLARED, CYLINDER))
    parts.material = "plastic"
    for n in range(dice.choice((1, 1, 2, 3))):
        height = 0.65 + side * dice.between(0.5, 0.7)
        parts.add(form, centred(side, dice.within(0.1)), centred(side, 1.1 * n * side), (0, height))


def cabinet(parts: Assembly, dice: Dice) -> None:
    """For cables, parcels or tickets."""
    parts.material = "metal"
    depth, width = dice.between(0.3, 0.9), dice.between(0.5, 2.0)
    parts.add(BOX, centred(depth), centred(width), (0, dice.between(0.9, 2.1)))


def bench(parts: Assembly, dice: Dice) -> None:
    width = dice.between(1.4, 2.2)
    parts.add(BOX, (0, 0.5), centred(width), (0.4, 0.46))
    parts.add(BOX, (0, 0.05), centred(width), (0.55, dice.between(0.8, 0.95)))
    parts.pair(BOX, (0, 0.5), centred(0.06, 0.4 * width), (0, 0.4))


def shelter(parts: Assembly, dice: Dice) -> None:
    """At a bus stop."""
    depth, width = dice.between(1.2, 1.7), dice.between(2.8, 5)
    height = dice.between(2.2, 2.6)
    parts.material = "metal"
    parts.legs((0, depth), width, height, 0.08)
    parts.add(BOX, (0, depth), centred(width), (height - 0.12, height))
    parts.add(BOX, (0, depth), centred(0.15, width / 2), (0.2, height - 0.3))
    parts.add(BOX, (0.1, 0.5), centred(0.6 * width), (0.42, 0.48))
    parts.material = "glass"
    parts.add(BOX, (0, 0.03), centred(width), (0.2, height - 0.2))


def skip(parts: Assembly, dice: Dice) -> None:
    """For rubble, or a stack of goods. It has the size of a car, and lies along x as one does."""
    parts.material = "metal"
    length, width = dice.between(2.2, 5.5), dice.between(1.4, 2.3)
    form = dice.choice((_FLARED, _FLARED, BOX))
    parts.add(form, centred(length), centred(width), (0, dice.between(0.9, 1.9)))


def barrier(parts: Assembly, dice: Dice) -> None:
    """Of concrete, or of boards on feet. As in nuScenes, its long side is its width."""
    width = dice.between(1.6, 3.2)
    height = dice.between(0.8, 1.15)
    foot = centred(dice.between(0.4, 0.62))
    parts.material = "plastic"
    if dice.chance(0.65):
        parts.add(TAPER, foot, centred(width), (0, 0.3))
        parts.add(BOX, centred(0.22), centred(width), (0, height))
        return
    parts.pair(BOX, foot, centred(0.2, 0.42 * width), (0, 0.1))
    parts.pair(STRUT, centred(0.06), centred(0.06, 0.42 * width), (0, height))
    for top in (0.5 * height, height):
        parts.add(BOX, centred(0.04), centred(width), (top - 0.25, top))


def cone(parts: Assembly, dice: Dice) -> None:
    height = dice.between(0.5, 1.1)
    foot = centred(dice.between(0.32, 0.48))
    parts.material = "plastic"
    parts.add(BOX, foot, foot, (0, 0.04))
    parts.add(_CONE, centred(0.28), centred(0.28), (0, height))
