"""Bookshelves, and what stands on them."""

from fractaldb_gen.core.dice import Dice
from fractaldb_gen.shapes.assembly import Assembly, Range, centred, divided, inset
from fractaldb_gen.shapes.forms import BOX, SHADE
from fractaldb_gen.shapes.furniture.storage import BOARD, carcass
from fractaldb_gen.shapes.meshes import Size


def bookshelf(parts: Assembly, dice: Dice) -> None:
    """Open shelves, from nearly bare to packed with books."""
    depth = dice.between(0.25, 0.45) if dice.chance(0.85) else dice.between(0.45, 0.7)
    width = dice.between(0.6, 1.2) if dice.chance(0.78) else dice.between(1.3, 3.5)
    height = dice.between(1.5, 2.35) if dice.chance(0.7) else dice.between(0.8, 1.5)
    carcass(parts, (depth, width, height), has_back=dice.chance(0.8))
    parts.add(BOX, (0, depth), centred(width), (height - BOARD, height))
    bays = divided(centred(width), max(1, round(width / dice.between(0.5, 1.0))))
    for _, divider in bays[:-1]:
        parts.add(BOX, (0, depth), centred(BOARD, divider), (0, height))

    fullness = dice.between(0.4, 1.0)
    for floor, ceiling in divided((0.06, height), round(height / dice.between(0.29, 0.42))):
        parts.add(BOX, (0, depth), centred(width), (floor - BOARD, floor))
        for y in divided(inset(centred(width), BOARD), min(6, round(width / 0.3))):
            if dice.chance(fullness):
                top = floor + (ceiling - floor) * dice.between(0.4, 0.88)
                parts.add(BOX, (0.03, depth * dice.between(0.55, 1.0)), y, (floor, top))


def bookcase(parts: Assembly, dice: Dice) -> None:
    """For a home or an office. Some have cupboards below."""
    depth = dice.between(0.28, 0.48)
    width = dice.between(0.6, 1.25) if dice.chance(0.7) else dice.between(1.25, 2.4)
    height = dice.between(1.4, 2.3)
    plinth = dice.between(0.6, 0.85) if dice.chance(0.18) else dice.between(0.03, 0.12)
    _shelving(parts, dice, (depth, width, height), plinth)


def low_shelves(parts: Assembly, dice: Dice) -> None:
    """Up to the hip or the chest."""
    size = (dice.between(0.28, 0.45), dice.between(0.6, 1.7), dice.between(0.78, 1.35))
    _shelving(parts, dice, size, plinth=0.06)


def wall_of_books(parts: Assembly, dice: Dice) -> None:
    """Many bays that are built as one."""
    size = (dice.between(0.3, 0.55), dice.between(2.0, 5.5), dice.between(1.9, 2.8))
    _shelving(parts, dice, size, plinth=dice.between(0.08, 0.3))


def library_stack(parts: Assembly, dice: Dice) -> None:
    """It stands free, with books on both sides."""
    size = (dice.between(0.55, 0.85), dice.between(1.5, 3.6), dice.between(1.4, 2.45))
    _shelving(parts, dice, size, plinth=0.12, is_two_sided=True)


def _shelving(
    parts: Assembly, dice: Dice, size: Size, plinth: float, is_two_sided: bool = False
) -> None:
    depth, width, height = size
    carcass(parts, size, has_back=not is_two_sided and dice.chance(0.8))
    parts.add(BOX, (0, depth), centred(width), (0, plinth))
    for _, divider in divided(centred(width), max(1, round(width / dice.between(0.7, 1.1))))[:-1]:
        parts.add(BOX, (0, depth), centred(BOARD, divider), (0, height))
    if is_two_sided:
        parts.add(BOX, centred(BOARD, depth / 2), centred(width), (0, height))

    fullness = dice.between(0.75, 1.0) if width > 2 else dice.between(0.5, 1.0)
    shelves = round((height - plinth) / dice.between(0.28, 0.42))
    for z in divided((plinth, height), shelves):
        parts.add(BOX, (0, depth), centred(width), (z[1] - BOARD, z[1]))
        x = (0.0 if is_two_sided else 0.02, depth)
        fill_shelf(parts, dice, x, inset(centred(width), BOARD), z, fullness)


def fill_shelf(parts: Assembly, dice: Dice, x: Range, y: Range, z: Range, fullness: float) -> None:
    """Runs of books, flat piles and ornaments, in this share of a shelf's length."""
    material, parts.material = parts.material, "paper"
    (back, front), (floor, ceiling) = x, z
    length = y[1] - y[0]
    for place in divided(y, max(1, round(length / (0.22 + 0.05 * length)))):
        if not dice.chance(fullness):
            continue
        reach = (back + dice.between(0, 0.05), front - dice.between(0, 0.12))
        what = dice.weighted({"books": 7, "pile": 2, "ornament": 1})
        share = dice.between(0.2, 0.5) if what == "pile" else dice.between(0.55, 0.9)
        top = floor + share * (ceiling - floor)
        if what == "ornament":
            parts.add(SHADE, centred(0.14, reach[1] - 0.1), inset(place, 0.04), (floor, top))
        else:
            parts.add(BOX, reach, place, (floor, top))
    parts.material = material
