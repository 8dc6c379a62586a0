"""Furniture that holds things: chests, shelves, cabinets and bins."""

from fractaldb_gen.core.dice import Dice
from fractaldb_gen.shapes.assembly import Assembly, Range, centred, divided, inset
from fractaldb_gen.shapes.forms import BOWL, BOX, CUSHION, DRUM
from fractaldb_gen.shapes.meshes import Size

_BOARD = 0.025


def dresser(parts: Assembly, dice: Dice) -> None:
    """A chest of drawers: wide and low, or narrow and tall."""
    depth = dice.between(0.4, 0.58)
    if dice.chance(0.6):
        size = (depth, dice.between(0.95, 1.8), dice.between(0.72, 1.0))
    else:
        size = (depth, dice.between(0.6, 1.05), dice.between(0.85, 1.4))
    _chest(parts, dice, size, rows=round(size[2] / 0.24), columns=round(size[1] / 0.8))


def night_stand(parts: Assembly, dice: Dice) -> None:
    """A small chest, an open cube, or a drawer on legs."""
    size = (dice.between(0.36, 0.55), dice.between(0.4, 0.72), dice.between(0.48, 0.76))
    depth, width, height = size
    if dice.chance(0.55):
        _chest(parts, dice, size, rows=dice.count(1, 3), columns=1)
        return

    parts.add(BOX, (0, depth), centred(width), (height - dice.between(0.04, 0.2), height))
    if dice.chance(0.7):
        parts.add(BOX, (0, depth), centred(width), centred(_BOARD, dice.between(0.06, 0.2)))
    if dice.chance(0.6):
        parts.legs((0, depth), width, height, 0.04)
    else:
        _carcass(parts, size, has_back=True)


def cabinet(parts: Assembly, dice: Dice) -> None:
    """A wardrobe, a cupboard for a wall, a filing cabinet or a low unit for a television."""
    depths, widths, heights = dice.choice(
        [
            ((0.45, 0.65), (0.7, 1.8), (1.7, 2.2)),
            ((0.3, 0.38), (0.6, 1.8), (0.6, 0.95)),
            ((0.45, 0.7), (0.38, 0.9), (0.68, 1.5)),
            ((0.38, 0.52), (0.9, 1.9), (0.38, 0.6)),
        ]
    )
    size = (dice.between(*depths), dice.between(*widths), dice.between(*heights))
    _chest(parts, dice, size, rows=dice.count(1, 2), columns=round(size[1] / 0.5))


def counter(parts: Assembly, dice: Dice) -> None:
    """A kitchen's worktop, on its cupboards."""
    depth = dice.between(0.58, 0.68)
    width = dice.between(1.0, 3.0)
    height = dice.between(0.86, 0.95)
    parts.add(BOX, (0, depth - 0.11), centred(width), (0, 0.1))
    parts.add(BOX, (0, depth - 0.05), centred(width), (0.1, height - 0.04))
    parts.add(BOX, (0, depth), centred(width), (height - 0.04, height))
    _fronts(parts, depth - 0.05, centred(width), (0.1, height - 0.04), 1, round(width / 0.5))
    if dice.chance(0.5):
        parts.add(BOX, (0, 0.02), centred(width), (height, height + 0.1))


def refrigerator(parts: Assembly, dice: Dice) -> None:
    """Full height, or small enough for a worktop."""
    parts.material = "enamel"
    is_small = dice.chance(0.2)
    depth = dice.between(0.45, 0.6) if is_small else dice.between(0.62, 0.8)
    width = depth * dice.between(0.9, 1.15)
    height = dice.between(0.7, 0.9) if is_small else dice.between(1.5, 1.9)
    parts.add(BOX, (0, depth - 0.02), centred(width), (0, height))
    _fronts(parts, depth - 0.02, centred(width), (0.05, height), *dice.choice([(1, 2), (2, 1)]))
    handle = centred(0.03, dice.within(width / 2 - 0.05))
    parts.add(BOX, (depth, depth + 0.05), handle, (0.45 * height, 0.8 * height))


def garbage_bin(parts: Assembly, dice: Dice) -> None:
    """Round or square, and open or with a lid."""
    parts.material = "plastic"
    height = dice.between(0.26, 0.8)
    depth = 0.15 + height * dice.between(0.2, 0.45)
    width = depth * dice.between(1.0, 1.4)
    if dice.chance(0.6):
        parts.add(dice.choice((DRUM, BOWL, CUSHION)), (0, depth), centred(width), (0, height))
        return
    _carcass(parts, (depth, width, height), has_back=True)
    parts.add(BOX, (depth - _BOARD, depth), centred(width), (0, height))
    parts.add(BOX, (0, depth), centred(width), (0, height * dice.between(0.05, 0.7)))


def bookshelf(parts: Assembly, dice: Dice) -> None:
    """Open shelves, from nearly bare to packed with books."""
    depth = dice.between(0.25, 0.45) if dice.chance(0.85) else dice.between(0.45, 0.7)
    width = dice.between(0.6, 1.2) if dice.chance(0.78) else dice.between(1.3, 3.5)
    height = dice.between(1.5, 2.35) if dice.chance(0.7) else dice.between(0.8, 1.5)
    _carcass(parts, (depth, width, height), has_back=dice.chance(0.8))
    parts.add(BOX, (0, depth), centred(width), (height - _BOARD, height))
    bays = divided(centred(width), max(1, round(width / dice.between(0.5, 1.0))))
    for _, divider in bays[:-1]:
        parts.add(BOX, (0, depth), centred(_BOARD, divider), (0, height))

    fullness = dice.between(0.4, 1.0)
    for floor, ceiling in divided((0.06, height), round(height / dice.between(0.29, 0.42))):
        parts.add(BOX, (0, depth), centred(width), (floor - _BOARD, floor))
        for y in divided(inset(centred(width), _BOARD), min(6, round(width / 0.3))):
            if dice.chance(fullness):
                top = floor + (ceiling - floor) * dice.between(0.4, 0.88)
                parts.add(BOX, (0.03, depth * dice.between(0.55, 1.0)), y, (floor, top))


def _carcass(parts: Assembly, size: Size, has_back: bool) -> None:
    depth, width, height = size
    parts.pair(BOX, (0, depth), (width / 2 - _BOARD, width / 2), (0, height))
    if has_back:
        parts.add(BOX, (0, 0.015), centred(width), (0, height))


def _chest(parts: Assembly, dice: Dice, size: Size, rows: int, columns: int) -> None:
    """A closed body under a top that may overhang, on the floor or on feet."""
    depth, width, height = size
    feet = dice.choice((0.0, 0.0, dice.between(0.04, 0.18)))
    overhang = dice.between(0, 0.025)
    front = depth - 0.02 - overhang
    y = inset(centred(width), overhang)
    if feet:
        parts.legs((0, front), width - 2 * overhang, feet, 0.05)
    parts.add(BOX, (0, front), y, (feet, height - _BOARD))
    parts.add(BOX, (0, depth), centred(width), (height - _BOARD, height))
    _fronts(parts, front, y, (feet + 0.04, height - _BOARD), rows, columns)


def _fronts(parts: Assembly, x: float, y: Range, z: Range, rows: int, columns: int) -> None:
    """The faces of drawers or doors."""
    for row in divided(z, max(1, rows)):
        for column in divided(y, max(1, columns)):
            parts.add(BOX, (x, x + 0.018), inset(column, 0.015), inset(row, 0.012))
