"""What is built into a room, or fixed to its walls."""

from fractaldb_gen.core.dice import Dice
from fractaldb_gen.shapes.assembly import SIDES, Assembly, centred, divided, inset
from fractaldb_gen.shapes.forms import BOX, CUSHION, SHADE, rumpled


def radiator(parts: Assembly, dice: Dice) -> None:
    """With fins, or boxed in."""
    parts.material = "enamel"
    depth, width = dice.between(0.1, 0.28), dice.between(0.6, 1.8)
    height = dice.between(0.5, 0.9)
    for y in divided(centred(width), dice.choice((1, 8))):
        parts.add(BOX, (0, depth), inset(y, 0.015), (0, height))


def fireplace(parts: Assembly, dice: Dice) -> None:
    """A mantelpiece over a hearth."""
    parts.material = "brick"
    depth, width = dice.between(0.15, 0.4), dice.between(1.2, 1.8)
    height = dice.between(1.1, 1.4)
    parts.pair(BOX, (0, depth), (0.4, width / 2), (0, height))
    parts.add(BOX, (0, depth), centred(width), (0.75, height))
    parts.add(BOX, (0, depth + 0.08), centred(width + 0.12), (height - 0.06, height))
    parts.add(BOX, (0, depth + 0.3), centred(width), (0, dice.between(0.02, 0.25)))


def stairs(parts: Assembly, dice: Dice) -> None:
    """They climb along a wall, behind a handrail."""
    depth, steps, side = dice.between(0.8, 1.0), dice.count(6, 11), dice.choice(SIDES)
    for n in range(steps):
        y, top = (side * 0.26 * n, side * 0.26 * (n + 1)), 0.18 * (n + 1)
        parts.add(BOX, (0, depth), y, (0, top))
        if top < 1.4:
            parts.add(BOX, (depth - 0.04, depth), centred(0.04, y[0]), (top, top + 0.85))


def open_door(parts: Assembly, dice: Dice) -> None:
    """Its leaf alone."""
    parts.add(BOX, (0, 0.04), centred(dice.between(0.7, 0.9)), (0, 2.03))


def partition(parts: Assembly, dice: Dice) -> None:
    """The wall of a cubicle."""
    parts.material = "cloth"
    parts.add(BOX, (0, 0.06), centred(dice.between(0.9, 1.8)), (0, dice.between(1.1, 1.75)))


def board(parts: Assembly, dice: Dice) -> None:
    """For writing or for notices, over a tray."""
    parts.material = "enamel"
    width = dice.between(0.9, 2.8)
    parts.add(BOX, (0, 0.03), centred(width), (0, dice.between(0.8, 1.2)))
    parts.add(BOX, (0, 0.08), centred(width), (0, 0.03))


def gallery(parts: Assembly, dice: Dice) -> None:
    """Posters, notes and small frames, hung close together."""
    parts.material = "paper"
    for y in divided(centred(dice.between(0.8, 2.0)), dice.count(2, 4)):
        for z in divided((0, dice.between(0.5, 1.0)), dice.count(1, 2)):
            parts.add(BOX, (0, dice.between(0.01, 0.06)), inset(y, 0.04), inset(z, 0.04))


def towels(parts: Assembly, dice: Dice) -> None:
    """Or coats and bags, hanging in folds."""
    parts.material = "cloth"
    for n in range(dice.count(1, 3)):
        x, z = (0, dice.between(0.08, 0.25)), (-dice.between(0.4, 1.1), dice.within(0.05))
        parts.add(rumpled(CUSHION, dice, 0.3, 0.1), x, centred(0.38, 0.3 * n), z)


def pendant(parts: Assembly, dice: Dice) -> None:
    """A lamp that hangs from the ceiling."""
    parts.material = "metal"
    shade = dice.between(0.25, 0.6)
    parts.add(SHADE, centred(shade), centred(shade), (0, dice.between(0.12, 0.3)))
    parts.add(BOX, centred(0.02), centred(0.02), (0, dice.between(0.3, 0.9)))
