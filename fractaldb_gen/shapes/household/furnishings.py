"""Large things that look like a class of furniture, and are none."""

from fractaldb_gen.core.dice import Dice
from fractaldb_gen.shapes.assembly import Assembly, centred, divided, inset
from fractaldb_gen.shapes.forms import BOX, CUSHION, DRUM, PILLOW, rumpled


def ottoman(parts: Assembly, dice: Dice) -> None:
    """A padded stool or chest."""
    parts.material = "cloth"
    depth = dice.between(0.4, 0.7)
    y = centred(depth * dice.between(1, 1.7))
    parts.add(dice.choice((CUSHION, PILLOW)), (0, depth), y, (0, dice.between(0.34, 0.48)))


def bench(parts: Assembly, dice: Dice) -> None:
    """Too narrow for a table."""
    depth, width = dice.between(0.28, 0.42), dice.between(0.8, 1.8)
    parts.legs((0, depth), width - 0.1, 0.4, 0.05)
    parts.add(dice.choice((BOX, CUSHION)), (0, depth), centred(width), (0.37, 0.46))


def piano(parts: Assembly, dice: Dice) -> None:
    """An upright."""
    width = dice.between(1.4, 1.55)
    parts.add(BOX, (0, 0.35), centred(width), (0, dice.between(1.0, 1.3)))
    parts.add(BOX, (0, 0.6), centred(width), (0.6, 0.75))
    parts.legs((0, 0.58), width, 0.6, 0.07)


def stove(parts: Assembly, dice: Dice) -> None:
    """Or a washing machine."""
    parts.material = "enamel"
    width, height = dice.between(0.6, 0.78), dice.between(0.86, 0.94)
    parts.add(BOX, (0, 0.66), centred(width), (0, height))
    parts.add(BOX, (0, 0.1), centred(width), (0, height + dice.between(0.02, 0.25)))


def copier(parts: Assembly, dice: Dice) -> None:
    """With a tray at its side."""
    parts.material = "plastic"
    depth, width = dice.between(0.5, 0.7), dice.between(0.55, 0.9)
    height = dice.between(0.95, 1.25)
    parts.add(BOX, (0, depth), centred(width), (0.04, height - 0.3))
    parts.add(BOX, (0, 0.6 * depth), centred(0.8 * width), (0, height))
    parts.add(BOX, (0, depth), centred(width), (height - 0.16, height - 0.04))
    parts.add(BOX, (0.1, 0.45), centred(0.3, width / 2), centred(0.03, 0.7))


def trolley(parts: Assembly, dice: Dice) -> None:
    """Trays on thin posts, with things on them."""
    parts.material = "metal"
    depth, width = dice.between(0.3, 0.5), dice.between(0.4, 0.9)
    height = dice.between(0.75, 1.15)
    parts.legs((0, depth), width, height, 0.025)
    for floor, ceiling in divided((0.1, height + 0.25), 3):
        parts.add(BOX, (0, depth), centred(width), (floor, floor + 0.04))
        y = centred(width / 2, dice.within(width / 4))
        parts.add(BOX, (0.03, depth - 0.03), y, (floor, dice.between(floor + 0.05, ceiling)))


def clothes_rack(parts: Assembly, dice: Dice) -> None:
    """Clothes on hangers, edge on."""
    parts.material = "metal"
    width, rail = dice.between(0.6, 1.6), dice.between(1.3, 1.85)
    parts.pair(BOX, centred(0.03), (width / 2 - 0.03, width / 2), (0, rail))
    parts.material = "cloth"
    for y in divided(centred(width - 0.08), round(width / 0.25)):
        z = (rail - dice.between(0.65, 1.25), rail)
        parts.add(rumpled(CUSHION, dice, 0.15, 0.05), centred(dice.between(0.4, 0.55)), y, z)


def easel(parts: Assembly, dice: Dice) -> None:
    """A board on legs."""
    width, height = dice.between(0.55, 1.0), dice.between(1.1, 1.8)
    y = (width / 2 - 0.03, width / 2)
    parts.pair(BOX, (0.47, 0.5), y, (0, height), lean=-0.24)
    parts.pair(BOX, (0, 0.03), y, (0, height), lean=0.24)
    parts.add(BOX, (0.37, 0.39), centred(width), (0.45 * height, height), lean=-0.13)


def cot(parts: Assembly, dice: Dice) -> None:
    """A baby's, with bars."""
    depth, width = dice.between(0.65, 0.78), dice.between(1.2, 1.4)
    height = dice.between(0.9, 1.1)
    parts.pair(BOX, (0, depth), (width / 2 - 0.03, width / 2), (0, height))
    parts.add(CUSHION, (0, depth), centred(width), (0.3, 0.48))
    for x in ((0, 0.02), (depth - 0.02, depth)):
        parts.add(BOX, x, centred(width), (height - 0.05, height))
        for y in divided(centred(width), 9):
            parts.add(BOX, x, inset(y, 0.045), (0.3, height))


def machine(parts: Assembly, dice: Dice) -> None:
    """A fan, a vacuum cleaner, a water cooler or an exercise bike: a body with limbs."""
    parts.material = "plastic"
    side, height = dice.between(0.25, 0.5), dice.between(0.6, 1.4)
    waist = height * dice.between(0.05, 0.7)
    parts.add(dice.choice((BOX, DRUM, CUSHION)), centred(side), centred(side), (0, waist))
    for _ in range(dice.count(1, 3)):
        x, y, z = dice.within(0.2), dice.within(0.2), height * dice.between(0.7, 1)
        parts.rod((0, 0, waist), (x, y, z), 0.05)
        head = centred(dice.between(0.1, 0.4), y)
        parts.add(PILLOW, centred(dice.between(0.1, 0.3), x), head, centred(0.25, z))
