"""What each room of an office, a school or a shop has in it."""

import math

from fractaldb_gen.scenes.layouts.room import groups
from fractaldb_gen.scenes.layouts.room.furnishing import ANY, Room
from fractaldb_gen.scenes.layouts.room.groups import FOR_ADULTS, NARROW, TABLE_HIGH, TALL, WIDE
from fractaldb_gen.scenes.layouts.site import Piece
from fractaldb_gen.shapes.assembly import SIDES

_LONG = (1.7, math.inf)  # widths


def office(room: Room) -> None:
    """Desks, some in an L, with shelves and files."""
    dice = room.dice
    for _ in range(dice.count(1, 3)):
        is_free_standing = dice.chance(0.25)
        if is_free_standing:
            desk = room.anywhere("desk", margin=0.5, widths=WIDE)
        else:
            desk = room.against_wall("desk", corner=0.5, widths=WIDE)
        other, side = room.sized("desk", ANY, WIDE), dice.choice(SIDES)
        if dice.chance(0.25):
            groups.load(room, room.wing(desk, other, side), groups.ON_A_CHEST, most=6)
        elif dice.chance(0.3):
            groups.workplace(room, room.beside(desk, other, side, gap=0.02))
        groups.workplace(room, desk)
        if is_free_standing:
            visitor = room.pick("chair", FOR_ADULTS)
            room.facing(desk, visitor, 0.3, dice.within(0.5), dice.within(0.5), quarter=2)
        elif dice.chance(0.3):
            room.over(desk, room.pick("wall shelf"), bottom=dice.between(1.3, 1.6))
    groups.by_walls(room, {"bookshelf": 0.7, "cabinet": 0.6})
    if dice.chance(0.12):
        room.against_wall("bookshelf", (0.7, 1.4), bottom=dice.between(0.8, 1.1))
    if dice.chance(0.2):
        groups.dining_set(room)
    if dice.chance(0.4):
        room.anywhere("chair", FOR_ADULTS)
    groups.by_walls(room, {"bookshelf": 0.3, "cabinet": 0.4, "chair": 0.4, "garbagebin": 0.5})
    groups.by_walls(room, {"sofa": 0.12, "copier": 0.15, "table": 0.2, "radiator": 0.2})
    _boards(room)


def open_office(room: Room) -> None:
    """Also a computer room: rows of desks, which may have partitions."""
    dice = room.dice
    gaps = (dice.between(1.1, 1.8), dice.choice((0.02, 0.02, 0.8)))
    screen = room.pick("partition") if dice.chance(0.5) else None
    for desk in groups.in_rows(room, room.sized("desk", (0.0, 0.9), WIDE), gaps, most=6):
        if screen:
            screen = screen._replace(size=(screen.size[0], desk.box.width, screen.size[2]))
            room.facing(desk, screen, gap=0.01, quarter=2)
        groups.workplace(room, desk)
    groups.by_walls(room, {"cabinet": 0.8, "copier": 0.5, "bookshelf": 0.3, "desk": 0.5})
    _boards(room)


def meeting_room(room: Room) -> None:
    """A long table, and spare chairs along a wall."""
    dice = room.dice
    table = room.anywhere("table", TABLE_HIGH, margin=0.6, widths=_LONG)
    groups.seat_around(room, [table], quarters=(0, 2, 1, 3))
    _row_of_chairs(room)
    groups.by_walls(room, {"cabinet": 0.4, "table": 0.3, "easel": 0.2, "garbagebin": 0.3})
    if dice.chance(0.3):
        room.against_wall("television", bottom=1.1, corner=0)
    _boards(room)


def classroom(room: Room) -> None:
    """Pupils' desks or tables in rows, or small tables for small children."""
    dice = room.dice
    style = dice.weighted({"desks": 4, "tables": 3, "infants": 3})
    if style == "desks":
        gaps = (dice.between(0.65, 1.1), dice.choice((0.02, 0.4, 0.6)))
        desks = groups.in_rows(room, room.sized("desk", ANY, NARROW), gaps, most=12)
        groups.seat_around(room, desks, quarters=(0,), heights=(0.6, 0.9))
    elif style == "tables":
        gaps = (dice.between(0.9, 1.3), dice.between(0.02, 0.9))
        tables = groups.in_rows(room, room.sized("table", TABLE_HIGH, WIDE), gaps, most=6)
        groups.seat_around(room, tables, quarters=(0,))
    else:
        gaps = (dice.between(1.2, 2.0), dice.between(0.8, 1.4))
        tables = groups.in_rows(room, room.sized("table", (0.48, 0.64), WIDE), gaps, most=4)
        groups.seat_around(room, tables, quarters=(0, 2, 1), heights=(0.0, 0.7))
    for _ in range(2):
        groups.by_walls(room, {"bookshelf": 0.4, "cabinet": 0.5, "desk": 0.3, "counter": 0.25})
    groups.by_walls(room, {"easel": 0.4, "trolley": 0.3, "garbagebin": 0.4, "radiator": 0.3})
    _boards(room)


def cafe(room: Room) -> None:
    """Also a canteen: many tables, and a counter."""
    dice = room.dice
    groups.by_walls(room, {"counter": 0.7})
    gaps = (dice.between(1.2, 1.9), dice.between(0.5, 1.3))
    table = room.sized("table", TABLE_HIGH, (0.55, dice.choice((0.95, 1.9))))
    tables = groups.in_rows(room, table, gaps, most=6)
    groups.seat_around(room, tables, quarters=(0, 2, 1, 3) if gaps[1] > 1 else (0, 2))
    groups.by_walls(room, {"sofa": 0.2, "bench": 0.3, "refrigerator": 0.3, "garbagebin": 0.5})


def library(room: Room) -> None:
    """Also a bookshop: walls of books, and between them stacks or laden tables."""
    dice = room.dice
    for _ in range(dice.count(2, 4)):
        room.against_wall("bookshelf", TALL, corner=0.6, widths=dice.choice((_LONG, _LONG, ANY)))
    style = dice.weighted({"stacks": 3, "displays": 2, "reading": 3})
    gaps = (dice.between(0.8, 1.4), dice.between(0.8, 1.3))
    if style == "stacks":
        stack = max((room.sized("bookshelf", TALL, (1.5, 3.7)) for _ in range(2)), key=_depth)
        groups.in_rows(room, stack, gaps, most=4)
    elif style == "displays":
        for table in groups.in_rows(room, room.sized("table", TABLE_HIGH, WIDE), gaps, most=4):
            room.on_top(table, ("papers", "papers", "carton"), most=8)
    else:
        groups.dining_set(room)
        groups.dining_set(room)
    groups.by_walls(room, {"chair": 0.4, "desk": 0.3, "sofa": 0.15, "trolley": 0.3, "counter": 0.2})


def lounge(room: Room) -> None:
    """Also a waiting room or a furniture shop."""
    for _ in range(2):
        groups.sitting_area(room)
    _row_of_chairs(room)
    groups.by_walls(room, {"counter": 0.3, "table": 0.3, "bench": 0.2, "stairs": 0.1, "piano": 0.1})


def _depth(piece: Piece) -> float:
    return piece.size[0]


def _row_of_chairs(room: Room) -> None:
    dice = room.dice
    chair = room.pick("chair", FOR_ADULTS)
    spot = room.spot_by_wall(chair) if dice.chance(0.6) else None
    last = room.put(chair, spot) if spot else None
    side, gap = dice.choice(SIDES), dice.between(0.02, 0.25)
    for _ in range(dice.count(1, 4)):
        last = room.beside(last, chair, side, gap)


def _boards(room: Room) -> None:
    for _ in range(room.dice.count(0, 2)):
        room.against_wall("board", bottom=room.dice.between(0.85, 1.1), corner=0)
