"""What each kind of room has in it, in edition 1."""

import math

from fractaldb_gen.scenes.layouts.room.furnishing import Room
from fractaldb_gen.scenes.layouts.site import ahead_of, near, standing
from fractaldb_gen.scenes.world import Thing
from fractaldb_gen.shapes.assembly import SIDES, centred, divided

_LOW = (0.0, 0.62)
_TABLE_HIGH = (0.66, 1.1)
_TALL = (0.9, 2.3)
_WALL_UNIT = (0.58, 1.0)

_SMALL_THINGS = ("trinket", "trinket", "pile", "heap")
_ON_A_DESK = ("trinket", "pile", "pile", "screen", "screen", "lamp", "carton")
_ON_A_CHEST = ("trinket", "trinket", "pile", "lamp", "heap", "carton", "television")


def bedroom(room: Room) -> None:
    """A bed between night stands, dressers, and at times a desk."""
    dice = room.dice
    bed = room.against_wall("bed", corner=0.25)
    night_stand = room.pick("night_stand")
    for side in SIDES:
        if dice.chance(0.8):
            stand = room.beside(bed, night_stand, side, gap=dice.between(0.01, 0.2))
            if dice.chance(0.7):
                room.on_top(stand, ["lamp"])
            room.on_top(stand, _SMALL_THINGS, most=2)
    if dice.chance(0.4):
        room.on_top(bed, ("heap", "heap", "pile", "carton"), most=3)
    for _ in range(dice.choice((1, 1, 2))):
        room.on_top(room.against_wall("dresser"), _ON_A_CHEST, most=4)
    if dice.chance(0.35):
        _workplace(room, room.against_wall("desk"))
    _sometimes_by_walls(room, {"bookshelf": 0.25, "cabinet": 0.3, "chair": 0.3, "bed": 0.08})


def living_room(room: Room) -> None:
    """Seats around a low table, and a television."""
    dice = room.dice
    sofa = room.against_wall("sofa") if dice.chance(0.8) else room.anywhere("sofa", margin=0.4)
    table = None
    if dice.chance(0.75):
        table = room.facing(
            sofa, room.pick("table", _LOW), dice.between(0.25, 0.6), dice.within(0.2)
        )
        room.on_top(table, _SMALL_THINGS, most=3)
    for side in SIDES:
        if dice.chance(0.25):
            end = room.pick(dice.choice(("night_stand", "floor lamp")))
            room.beside(sofa, end, side, gap=dice.between(0.03, 0.2))
    for quarter in (0, 1, 3):
        if dice.chance(0.4):
            seat = room.pick(dice.choice(("chair", "sofa")))
            room.facing(table, seat, dice.between(0.4, 0.9), 0, dice.within(0.4), quarter)
    if dice.chance(0.3):
        room.on_top(sofa, ["heap"], most=2)
    if dice.chance(0.6):
        room.on_top(room.against_wall("cabinet", _LOW), ["television"])
    if dice.chance(0.25):
        _dining_set(room)
    _sometimes_by_walls(room, {"sofa": 0.3, "bookshelf": 0.5, "chair": 0.3, "table": 0.2})


def dining_room(room: Room) -> None:
    """A table with its chairs, and a sideboard."""
    _dining_set(room)
    _sometimes_by_walls(room, {"cabinet": 0.6, "chair": 0.3, "bookshelf": 0.2, "counter": 0.2})


def kitchen(room: Room) -> None:
    """Runs of counters under wall units, and often a table."""
    dice = room.dice
    for _ in range(dice.count(1, 3)):
        counter = room.against_wall("counter", corner=0.7)
        room.on_top(counter, ("trinket", "trinket", "carton"), most=5)
        neighbour = room.pick(dice.choice(("refrigerator", "sink", "counter")))
        room.beside(counter, neighbour, dice.choice(SIDES), gap=0.01)
        if counter and dice.chance(0.7):
            unit = room.pick("cabinet", _WALL_UNIT)
            ahead = (unit.size[0] - counter.box.depth) / 2
            room.put_if_free(unit, near(counter.box, unit.size, ahead, 0, bottom=1.42))
    if dice.chance(0.6):
        _dining_set(room)
    _sometimes_by_walls(room, {"refrigerator": 0.5, "garbagebin": 0.5})


def office(room: Room) -> None:
    """Desks with their chairs, and shelves."""
    dice = room.dice
    for _ in range(dice.count(1, 3)):
        desk = room.against_wall("desk") if dice.chance(0.8) else room.anywhere("desk", margin=0.5)
        _workplace(room, desk)
        if dice.chance(0.35):
            _workplace(room, room.beside(desk, room.pick("desk"), dice.choice(SIDES), gap=0.02))
    for _ in range(dice.count(0, 2)):
        _shelves(room, room.against_wall("bookshelf"))
    if dice.chance(0.25):
        _dining_set(room)
    if dice.chance(0.5):
        room.anywhere("chair")
    _sometimes_by_walls(room, {"cabinet": 0.6, "chair": 0.4, "garbagebin": 0.5, "sofa": 0.1})


def bathroom(room: Room) -> None:
    """A toilet and a sink, and most often a bathtub."""
    dice = room.dice
    tub = room.against_wall("bathtub", corner=1) if dice.chance(0.8) else None
    if tub and dice.chance(0.5):
        curtain = room.pick("shower_curtain")
        left = dice.choice(SIDES) * (tub.box.width - curtain.size[1]) / 2
        bottom = dice.between(0.1, 0.35)
        spot = near(tub.box, curtain.size, tub.box.depth / 2 - 0.05, left, bottom=bottom)
        room.put_clear_of(tub, curtain, spot, retreat=ahead_of(tub.box, 0.24))
    toilet = room.against_wall("toilet", corner=0)
    sink = room.beside(toilet, room.pick("sink"), dice.choice(SIDES), dice.between(0.1, 0.4))
    room.on_top(sink or room.against_wall("sink"), ["trinket"], most=4)
    _sometimes_by_walls(room, {"garbagebin": 0.5, "cabinet": 0.15})


def classroom(room: Room) -> None:
    """Also a canteen or a meeting room: like tables in rows, with like chairs."""
    dice = room.dice
    kind = dice.choice(("table", "table", "desk"))
    table = room.pick(kind, _TABLE_HIGH)
    has_one_side = kind == "desk" or dice.chance(0.3)
    step_x = table.size[0] + (dice.between(0.9, 1.3) if has_one_side else dice.between(1.5, 2.2))
    step_y = table.size[1] + dice.between(0.3, 1.3)
    half_x, half_y = room.half_floor
    columns = min(3, int(2 * half_x / step_x))
    rows = min(2, int(2 * half_y / step_y))
    tables = [
        room.put_if_free(table, standing(table.size, x * step_x, y * step_y, dice.within(0.05)))
        for x in _from_middle(columns)
        for y in _from_middle(rows)
    ]
    _seat_around(room, tables, quarters=(0,) if has_one_side else (0, 2))
    _sometimes_by_walls(room, {"bookshelf": 0.5, "cabinet": 0.5, "desk": 0.4, "garbagebin": 0.4})


def library(room: Room) -> None:
    """Also a shop or a store room."""
    for _ in range(room.dice.count(2, 3)):
        _shelves(room, room.against_wall("bookshelf", _TALL))
    stack = room.anywhere("bookshelf", _TALL, margin=0.5) if room.dice.chance(0.7) else None
    aisle = room.dice.between(0.8, 1.3)
    for _ in range(room.dice.count(1, 3)):
        stack = room.facing(stack, room.pick("bookshelf", _TALL), aisle, skew=math.pi)
    if room.dice.chance(0.6):
        _dining_set(room)
    _sometimes_by_walls(room, {"chair": 0.4, "desk": 0.3, "sofa": 0.2})


def _from_middle(count: int) -> list[float]:
    return [n - (count - 1) / 2 for n in range(count)]


def _workplace(room: Room, desk: Thing | None) -> None:
    if desk and room.dice.chance(0.85):
        along = room.dice.within(desk.box.width / 5)
        room.seat(desk, room.pick("chair"), along, untidiness=0.6)
    room.on_top(desk, _ON_A_DESK, most=7)


def _dining_set(room: Room) -> None:
    table = room.anywhere("table", _TABLE_HIGH, margin=0.55)
    _seat_around(room, [table], quarters=(0, 2, 1, 3) if room.dice.chance(0.6) else (0, 2))


def _seat_around(room: Room, tables: list[Thing | None], quarters: tuple[int, ...]) -> None:
    """Like chairs along these sides of each table, and a few things on it."""
    dice = room.dice
    chair = room.pick("chair", (0.65, 1.25))
    elbow_room = chair.size[1] + dice.between(0.06, 0.3)
    untidiness = dice.choice((0.0, 0.2, 0.6))
    for table in filter(None, tables):
        for quarter in quarters:
            side = table.box.depth if quarter % 2 else table.box.width
            for start, end in divided(centred(side), max(1, math.floor(side / elbow_room))):
                if dice.chance(0.9):
                    room.seat(table, chair, (start + end) / 2, untidiness, quarter)
        if dice.chance(0.7):
            room.on_top(table, _SMALL_THINGS, most=4)


def _shelves(room: Room, first: Thing | None) -> None:
    """Continue a bookshelf with more of its like."""
    side = room.dice.choice(SIDES)
    last = first
    for _ in range(room.dice.choice((0, 0, 1, 2))):
        last = room.beside(last, room.pick("bookshelf", _TALL), side, gap=0.02)


def _sometimes_by_walls(room: Room, chances: dict[str, float]) -> None:
    for kind, chance in chances.items():
        if room.dice.chance(chance):
            thing = room.against_wall(kind)
            if room.dice.chance(0.15 if kind == "chair" else 0.6):
                room.on_top(thing, _SMALL_THINGS, most=3)
