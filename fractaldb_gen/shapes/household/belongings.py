"""What people leave on their furniture and floors."""

from fractaldb_gen.core.dice import Dice
from fractaldb_gen.shapes.assembly import Assembly, centred, divided
from fractaldb_gen.shapes.forms import BALL, BOWL, BOX, CUSHION, CYLINDER, PILLOW, SHADE, rumpled


def odds_and_ends(parts: Assembly, dice: Dice) -> None:
    """A huddle of bottles, jars, frames and small boxes."""
    parts.material = "plastic"
    for y in divided(centred(dice.between(0.25, 0.6)), dice.count(2, 5)):
        x = centred(dice.between(0.05, 0.16), dice.within(0.08))
        form = dice.choice((BOX, BOX, BOX, SHADE))
        parts.askew(form, x, y, (0, dice.between(0.04, 0.3)), dice.within(0.6))


def papers(parts: Assembly, dice: Dice) -> None:
    """Untidy piles of books and files, side by side."""
    parts.material = "paper"
    tallest = dice.choice((0.06, 0.15, 0.35))
    for n in range(dice.count(2, 4)):
        x, y = centred(0.3, dice.within(0.08)), centred(0.22, 0.2 * n)
        parts.askew(BOX, x, y, (0, dice.between(0.01, tallest)), dice.within(0.5))


def computer(parts: Assembly, dice: Dice) -> None:
    """A screen behind its keyboard, or an open laptop."""
    parts.material = "plastic"
    if dice.chance(0.3):
        y = centred(dice.between(0.28, 0.4))
        parts.add(BOX, (0, 0.24), y, (0, 0.025))
        parts.add(BOX, (0, 0.015), y, (0, 0.23), lean=-0.07)
        return
    width = dice.between(0.38, 0.62)
    parts.add(BOX, (0.27, 0.42), centred(0.44), (0, 0.03))
    parts.add(BOX, (0, 0.1), centred(0.14), (0, 0.15))
    parts.add(BOX, (0.08, 0.14), centred(width), (0.1, 0.1 + 0.65 * width))
    if dice.chance(0.3):
        parts.add(BOX, (0, 0.4), centred(0.18, width / 2 + 0.12), (0, 0.4))


def appliance(parts: Assembly, dice: Dice) -> None:
    """A printer, a microwave or an old television."""
    parts.material = "plastic"
    depth, width = dice.between(0.3, 0.48), dice.between(0.35, 0.65)
    height = dice.between(0.18, 0.5)
    parts.add(BOX, (0, depth), centred(width), (0, 0.75 * height))
    parts.add(BOX, (0, depth * dice.between(0.5, 1)), centred(0.9 * width), (0, height))


def flowers(parts: Assembly, dice: Dice) -> None:
    """In a vase."""
    parts.material = "enamel"
    vase, bunch = dice.between(0.12, 0.3), dice.between(0.2, 0.45)
    parts.add(CYLINDER, centred(0.12), centred(0.12), (0, vase))
    parts.material = "leaves"
    leaves = rumpled(BALL, dice, 0.45, 0.45)
    parts.add(leaves, centred(bunch), centred(bunch), (0.8 * vase, vase + bunch))


def mirror(parts: Assembly, dice: Dice) -> None:
    """It stands on a dresser, or hangs."""
    width = dice.between(0.5, 1.2)
    parts.add(BOX, (0, 0.05), centred(width), (0, dice.between(0.6, 1.1)))


def clothes(parts: Assembly, dice: Dice) -> None:
    """Dropped in a heap."""
    parts.material = "cloth"
    for _ in range(dice.count(1, 2)):
        x = centred(dice.between(0.25, 0.45), dice.within(0.08))
        y = centred(dice.between(0.3, 0.6), dice.within(0.15))
        parts.add(rumpled(PILLOW, dice, 0.3, 0.3), x, y, (0, dice.between(0.08, 0.3)))


def bag(parts: Assembly, dice: Dice) -> None:
    """A rucksack, a sack or a suitcase."""
    parts.material = "cloth"
    height = dice.between(0.3, 0.75)
    form = rumpled(dice.choice((CUSHION, PILLOW)), dice, dice.between(0, 0.2), 0.1)
    x, y = centred(dice.between(0.18, 0.35)), centred(dice.between(0.3, 0.55))
    parts.add(form, x, y, (0, height), lean=dice.within(0.08))


def basket(parts: Assembly, dice: Dice) -> None:
    """Brimming with washing or toys."""
    parts.material = "plastic"
    depth, width = dice.between(0.3, 0.45), dice.between(0.35, 0.65)
    height = dice.between(0.25, 0.65)
    parts.add(dice.choice((BOWL, BOX, CYLINDER)), centred(depth), centred(width), (0, height))
    parts.material = "cloth"
    z = (height - 0.12, height + dice.between(0.03, 0.25))
    parts.add(rumpled(PILLOW, dice, 0.25, 0.3), centred(depth), centred(width), z)


def cartons(parts: Assembly, dice: Dice) -> None:
    """A crooked stack."""
    parts.material = "paper"
    top = 0.0
    for _ in range(dice.count(2, 4)):
        bottom, top = top, top + dice.between(0.15, 0.4)
        x = centred(dice.between(0.28, 0.48), dice.within(0.04))
        y = centred(dice.between(0.3, 0.62), dice.within(0.06))
        parts.askew(BOX, x, y, (bottom, top), dice.within(0.25))


def leafy_plant(parts: Assembly, dice: Dice) -> None:
    """A ragged crown over a pot."""
    parts.material = "brick"
    height = dice.between(0.6, 1.9)
    crown = dice.between(0.35, 0.8)
    parts.add(BOWL, centred(0.3), centred(0.3), (0, 0.3))
    parts.material = "leaves"
    parts.add(BOX, centred(0.03), centred(0.03), (0, 0.7 * height))
    for z in divided((0.35 * height, height), 3):
        x, y = (centred(crown * dice.between(0.5, 1), dice.within(0.1)) for _ in range(2))
        parts.add(rumpled(BALL, dice, 0.5, 0.6), x, y, z)
