"""Lorries, buses, trailers and diggers."""

from fractaldb_gen.core.dice import Dice
from fractaldb_gen.shapes.assembly import Assembly, Range, centred, divided, inset
from fractaldb_gen.shapes.forms import BOX, CUSHION, TAPER
from fractaldb_gen.shapes.street.bodywork import hull, wheels
from fractaldb_gen.shapes.street.cars import pick_up


def truck(parts: Assembly, dice: Dice) -> None:
    """A lorry or, as in nuScenes, a pick-up."""
    (pick_up if dice.chance(0.4) else _lorry)(parts, dice)


def _lorry(parts: Assembly, dice: Dice) -> None:
    length = dice.between(6.2, 10.5)
    width = dice.between(2.25, 2.6)
    roof = dice.between(2.6, 3.3)
    cab = length - dice.between(1.7, 2.3)
    parts.material = "paint"
    front = (length, 0.9 * width, 0.4, 0.55 * roof)
    hull(parts, [(cab, width, 0.5, roof), (length - 0.35, width, 0.4, roof), front], 0.92)
    parts.material = "glass"
    parts.add(BOX, (cab + 0.7, length - 0.1), centred(width + 0.01), (0.58 * roof, 0.86 * roof))
    _load(parts, dice, (0, cab - 0.15), width)
    wheels(parts, (0.25 * length, length - 1.3), width, 1.0)


def _load(parts: Assembly, dice: Dice, x: Range, width: float) -> None:
    """A chassis under a box, a tank or low sides."""
    parts.material = "metal"
    parts.add(BOX, inset(x, 0.2), centred(0.6 * width), (0.45, 1.1))
    parts.material = "paint"
    top = dice.between(1.6, 2.3) if dice.chance(0.15) else dice.between(3.0, 4.0)
    parts.add(CUSHION if dice.chance(0.12) else BOX, x, centred(width), (1.05, top))


def bus(parts: Assembly, dice: Dice) -> None:
    """A minibus, a city bus, a coach or a double-decker."""
    length = dice.between(7, 9) if dice.chance(0.15) else dice.between(10.5, 13.5)
    width = dice.between(2.45, 2.8)
    height = dice.between(4.1, 4.4) if dice.chance(0.12) else dice.between(2.9, 3.6)
    parts.material = "paint"
    for z in (0.32, 1.3), (2.4, height):
        ends = [(x, 0.88 * width, *z) for x in (0, length)]
        hull(parts, [ends[0], (0.25, width, *z), (length - 0.3, width, *z), ends[1]], 0.96)
    for start, _ in divided((0.1, length), round(length / 1.8)):
        parts.add(BOX, (start, start + 0.18), centred(0.97 * width), (1.25, 2.45))
    parts.material = "glass"
    parts.add(BOX, (0.15, length - 0.1), centred(0.93 * width), (1.25, 2.45))
    wheels(parts, (0.27 * length, 0.8 * length), width, 1.0)


def trailer(parts: Assembly, dice: Dice) -> None:
    """A lorry's, or the small one of a car."""
    if dice.chance(0.75):
        length, width = dice.between(9, 13.6), dice.between(2.45, 2.7)
        _load(parts, dice, (0, length), width)
        parts.pair(BOX, centred(0.15, 0.75 * length), (0.6, 0.75), (0, 1))
        wheels(parts, (1.6, 2.9), width, 1.0)
        return
    length, width = dice.between(1.8, 3.6), dice.between(1.4, 2.1)
    parts.material = "metal"
    parts.add(BOX, (0, length), centred(width - 0.3), (0.45, dice.between(0.8, 2.2)))
    parts.add(BOX, (length, length + 1.1), centred(0.1), (0.4, 0.5))
    wheels(parts, (0.45 * length,), width, 0.58)


def digger(parts: Assembly, dice: Dice) -> None:
    """Tracks, an engine, a cab and a bent arm."""
    length = dice.between(2.4, 4.4)
    width = 0.9 + 0.42 * length
    height = dice.between(2.4, 3.1)
    parts.material = "rubber"
    parts.pair(CUSHION, (0, length), (0.28 * width, width / 2), (0, 0.8))
    parts.material = "paint"
    parts.add(BOX, (0, 0.8 * length), centred(0.95 * width), (0.85, 0.65 * height))
    parts.add(TAPER, (0.35 * length, 0.85 * length), (0, 0.47 * width), (0.85, height))
    elbow = (length * dice.between(1.1, 1.4), -0.2, height * dice.between(0.9, 1.3))
    bucket = length * dice.between(1.4, 1.8)
    parts.rod((0.7 * length, -0.2, 1.2), elbow, 0.35)
    parts.rod(elbow, (bucket, -0.2, 0.6), 0.28)
    parts.add(TAPER, centred(0.8, bucket), centred(0.8, -0.2), (0, 0.7))
