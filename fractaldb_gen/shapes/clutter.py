"""Things that fill rooms, and that no box is ever drawn around. In metres."""

from fractaldb_gen.core.dice import Dice
from fractaldb_gen.shapes.assembly import Assembly, centred, divided
from fractaldb_gen.shapes.forms import BALL, BOWL, BOX, CUSHION, CYLINDER, SHADE
from fractaldb_gen.shapes.traffic import Traffic

VERSION = 1
"""Datasets record it. It must rise if the same key ever gives another mesh."""


def clutter_parts() -> dict[str, int]:
    """The name and version of each part that makes clutter. Its people are those of traffic."""
    return {"set of clutter": VERSION, "family traffic": Traffic.version}


def trinket(parts: Assembly, dice: Dice) -> None:
    """A bottle, a vase, a bowl or a small box."""
    parts.material = "plastic"
    depth = dice.between(0.06, 0.2)
    width = depth * dice.between(1, 1.6)
    form = dice.choice((BOX, BOX, CYLINDER, SHADE, BALL))
    parts.add(form, (0, depth), centred(width), (0, dice.between(0.06, 0.32)))


def pile(parts: Assembly, dice: Dice) -> None:
    """Books or papers."""
    parts.material = "paper"
    thickness = dice.between(0.02, 0.08)
    layers = dice.count(1, 3)
    for z in divided((0, layers * thickness), layers):
        parts.add(BOX, centred(0.22, dice.within(0.04)), centred(0.3, dice.within(0.05)), z)


def carton(parts: Assembly, dice: Dice) -> None:
    """A box, a printer, a basket or a pouffe."""
    parts.material = "paper"
    form = dice.choice((BOX, BOX, BOX, CUSHION, BOWL))
    width = dice.between(0.25, 0.6)
    parts.add(form, (0, dice.between(0.2, 0.45)), centred(width), (0, dice.between(0.15, 0.45)))


def heap(parts: Assembly, dice: Dice) -> None:
    """Clothes, a bag or toys."""
    for _ in range(dice.count(1, 3)):
        x = centred(dice.between(0.2, 0.4), dice.within(0.1))
        y = centred(dice.between(0.2, 0.45), dice.within(0.15))
        parts.add(BALL, x, y, (0, dice.between(0.08, 0.35)), lean=dice.within(0.1))


def jumble(parts: Assembly, dice: Dice) -> None:
    """What has no name: toys, luggage, a pram or a machine."""
    parts.material = "plastic"
    reach = dice.between(0.15, 0.4)
    height = dice.between(0.4, 1.3)
    for _ in range(dice.count(3, 6)):
        start = (dice.within(reach / 2), dice.within(reach), 0.0)
        end = (dice.within(reach / 2), dice.within(reach), height * dice.between(0.3, 1))
        parts.rod(start, end, dice.between(0.03, 0.4), dice.choice((BOX, BALL, CUSHION)))


def coats(parts: Assembly, dice: Dice) -> None:
    """Clothes or towels on hooks."""
    count = dice.count(1, 3)
    for y in divided(centred(0.35 * count), count):
        parts.add(CUSHION, (0, dice.between(0.06, 0.25)), y, (-dice.between(0.4, 1.0), 0))


def lamp(parts: Assembly, dice: Dice, heights: tuple[float, float] = (0.35, 0.75)) -> None:
    """A foot, a stem and a shade."""
    parts.material = "metal"
    height = dice.between(*heights)
    shade = dice.between(0.2, 0.42)
    stem = dice.between(0.03, 0.16) if height < 1 else 0.03
    parts.add(BOX, centred(0.6 * shade), centred(0.6 * shade), (0, 0.03))
    parts.add(CYLINDER, centred(stem), centred(stem), (0, height - 0.1))
    parts.material = "cloth"
    parts.add(SHADE, centred(shade), centred(shade), (height - 0.65 * shade, height))


def floor_lamp(parts: Assembly, dice: Dice) -> None:
    lamp(parts, dice, heights=(1.3, 1.85))


def screen(parts: Assembly, dice: Dice, widths: tuple[float, float] = (0.32, 0.62)) -> None:
    parts.material = "glass"
    width = dice.between(*widths)
    foot = dice.between(0.02, 0.15)
    thickness = dice.between(0.04, 0.08) if dice.chance(0.85) else 0.35
    parts.add(BOX, centred(0.2), centred(0.45 * width), (0, 0.02))
    parts.add(BOX, centred(0.04), centred(0.08), (0, foot))
    parts.add(BOX, centred(thickness), centred(width), (foot, foot + 0.62 * width))


def television(parts: Assembly, dice: Dice) -> None:
    screen(parts, dice, widths=(0.6, 1.25))


def plant(parts: Assembly, dice: Dice) -> None:
    parts.material = "brick"
    height = dice.between(0.4, 1.6)
    pot = 0.12 + 0.15 * height
    parts.add(BOWL, centred(pot), centred(pot), (0, pot))
    parts.material = "leaves"
    for _ in range(9):
        tip = (dice.within(1.3 * pot), dice.within(1.3 * pot), height * dice.between(0.6, 1))
        parts.rod((0, 0, pot / 2), tip, dice.between(0.02, 0.08))


def wall_shelf(parts: Assembly, dice: Dice) -> None:
    depth = dice.between(0.15, 0.3)
    width = dice.between(0.5, 1.4)
    parts.add(BOX, (0, depth), centred(width), (0, 0.03))
    for y in divided(centred(width), 5):
        if dice.chance(0.6):
            parts.add(BOX, (0, depth * dice.between(0.4, 1)), y, (0, dice.between(0.1, 0.3)))


def panel(parts: Assembly, dice: Dice) -> None:
    """A radiator, a whiteboard, a mirror or a towel."""
    parts.material = "enamel"
    width = dice.between(0.4, 1.6)
    parts.add(BOX, (0, dice.between(0.03, 0.18)), centred(width), (0, dice.between(0.5, 0.9)))
