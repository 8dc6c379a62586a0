"""Furniture that holds things: chests, cabinets and bins."""

from fractaldb_gen.core.dice import Dice
from fractaldb_gen.shapes.assembly import Assembly, Range, centred, divided, inset
from fractaldb_gen.shapes.forms import BOWL, BOX, CUSHION, DRUM, PILLOW, rumpled
from fractaldb_gen.shapes.meshes import Size

BOARD = 0.025


def dresser(parts: Assembly, dice: Dice) -> None:
    """A chest of drawers: wide and low, or narrow and tall."""
    depth = dice.between(0.4, 0.58)
    if dice.chance(0.6):
        size = (depth, dice.between(0.95, 1.8), dice.between(0.72, 1.0))
    else:
        size = (depth, dice.between(0.6, 1.05), dice.between(0.85, 1.4))
    chest(parts, dice, size, rows=round(size[2] / 0.24), columns=round(size[1] / 0.8))


def deep_dresser(parts: Assembly, dice: Dice) -> None:
    """A heavy chest of drawers, which may have one ajar, or clothes hanging from it."""
    depth = dice.between(0.47, 0.63)
    if dice.chance(0.6):
        width, height = dice.between(0.8, 1.85), dice.between(0.74, 1.0)
    else:
        width, height = dice.between(0.65, 1.05), dice.between(0.9, 1.45)
    rows, columns = round(height / 0.24), round(width / 0.7)
    chest(parts, dice, (depth, width, height), rows, columns)
    y = inset(dice.choice(divided(centred(width), columns)), 0.04)
    z = dice.choice(divided((0.12, height - 0.04), rows))
    if dice.chance(0.25):
        parts.add(BOX, (0.2, depth + dice.between(0.03, 0.12)), y, z)
    if dice.chance(0.2):
        parts.material = "cloth"
        hanging = (z[1] - dice.between(0.12, 0.5) * z[1], z[1])
        parts.add(rumpled(PILLOW, dice, 0.2, 0.2), centred(0.14, depth), inset(y, 0.1), hanging)


def bedside_chest(parts: Assembly, dice: Dice) -> None:
    """A broad night stand, to match a heavy dresser."""
    size = (dice.between(0.42, 0.58), dice.between(0.52, 0.8), dice.between(0.56, 0.78))
    chest(parts, dice, size, rows=dice.count(2, 3), columns=1)


def wall_unit(parts: Assembly, dice: Dice) -> None:
    """A row of a kitchen's upper cupboards."""
    size = (dice.between(0.3, 0.38), dice.between(0.8, 2.4), dice.between(0.6, 0.95))
    parts.add(BOX, (0, size[0]), centred(size[1]), (0, size[2]))
    fronts(parts, size[0], centred(size[1]), (0, size[2]), 1, round(size[1] / 0.45))


def china_cabinet(parts: Assembly, dice: Dice) -> None:
    """A sideboard under a shallower cupboard."""
    depth, width = dice.between(0.42, 0.6), dice.between(0.9, 1.8)
    waist, height = dice.between(0.75, 0.92), dice.between(1.8, 2.15)
    chest(parts, dice, (depth, width, waist), rows=1, columns=round(width / 0.5))
    parts.add(BOX, (0, 0.03), centred(width), (waist, height))
    parts.add(BOX, (0, 0.33), centred(width), (waist + dice.choice((0.0, 0.4)), height))


def night_stand(parts: Assembly, dice: Dice) -> None:
    """A small chest, an open cube, or a drawer on legs."""
    size = (dice.between(0.36, 0.55), dice.between(0.4, 0.72), dice.between(0.48, 0.76))
    depth, width, height = size
    if dice.chance(0.55):
        chest(parts, dice, size, rows=dice.count(1, 3), columns=1)
        return

    parts.add(BOX, (0, depth), centred(width), (height - dice.between(0.04, 0.2), height))
    if dice.chance(0.7):
        parts.add(BOX, (0, depth), centred(width), centred(BOARD, dice.between(0.06, 0.2)))
    if dice.chance(0.6):
        parts.legs((0, depth), width, height, 0.04)
    else:
        carcass(parts, size, has_back=True)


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
    chest(parts, dice, size, rows=dice.count(1, 2), columns=round(size[1] / 0.5))


def counter(parts: Assembly, dice: Dice) -> None:
    """A kitchen's worktop, on its cupboards."""
    depth = dice.between(0.58, 0.68)
    width = dice.between(1.0, 3.0)
    height = dice.between(0.86, 0.95)
    parts.add(BOX, (0, depth - 0.11), centred(width), (0, 0.1))
    parts.add(BOX, (0, depth - 0.05), centred(width), (0.1, height - 0.04))
    parts.add(BOX, (0, depth), centred(width), (height - 0.04, height))
    fronts(parts, depth - 0.05, centred(width), (0.1, height - 0.04), 1, round(width / 0.5))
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
    fronts(parts, depth - 0.02, centred(width), (0.05, height), *dice.choice([(1, 2), (2, 1)]))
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
    carcass(parts, (depth, width, height), has_back=True)
    parts.add(BOX, (depth - BOARD, depth), centred(width), (0, height))
    parts.add(BOX, (0, depth), centred(width), (0, height * dice.between(0.05, 0.7)))


def carcass(parts: Assembly, size: Size, has_back: bool) -> None:
    """Two sides, and perhaps a back."""
    depth, width, height = size
    parts.pair(BOX, (0, depth), (width / 2 - BOARD, width / 2), (0, height))
    if has_back:
        parts.add(BOX, (0, 0.015), centred(width), (0, height))


def chest(parts: Assembly, dice: Dice, size: Size, rows: int, columns: int) -> None:
    """A closed body under a top that may overhang, on the floor or on feet."""
    depth, width, height = size
    feet = dice.choice((0.0, 0.0, dice.between(0.04, 0.18)))
    overhang = dice.between(0, 0.025)
    front = depth - 0.02 - overhang
    y = inset(centred(width), overhang)
    if feet:
        parts.legs((0, front), width - 2 * overhang, feet, 0.05)
    parts.add(BOX, (0, front), y, (feet, height - BOARD))
    parts.add(BOX, (0, depth), centred(width), (height - BOARD, height))
    fronts(parts, front, y, (feet + 0.04, height - BOARD), rows, columns)


def fronts(parts: Assembly, x: float, y: Range, z: Range, rows: int, columns: int) -> None:
    """The faces of drawers or doors."""
    for row in divided(z, max(1, rows)):
        for column in divided(y, max(1, columns)):
            parts.add(BOX, (x, x + 0.018), inset(column, 0.015), inset(row, 0.012))
