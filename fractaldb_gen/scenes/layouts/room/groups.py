"""Things that stand together in many kinds of room, and what is left lying on them."""

import math
from collections.abc import Sequence

from fractaldb_gen.scenes.layouts.room.furnishing import ANY, Room
from fractaldb_gen.scenes.layouts.site import Heights, Piece, rule, standing
from fractaldb_gen.scenes.world import Thing
from fractaldb_gen.shapes.assembly import SIDES, centred, divided

# Heights
LOW = (0.0, 0.62)
TABLE_HIGH = (0.68, 1.1)
TALL = (1.35, 3.0)
FOR_ADULTS = (0.72, 1.25)  # of a chair

# Widths
NARROW = (0.0, 0.8)
WIDE = (0.8, math.inf)

SMALL_THINGS = ("trinket", "odds and ends", "odds and ends", "pile", "clothes")
ON_A_TABLE = ("odds and ends", "odds and ends", "papers", "pile", "flowers", "trinket", "carton")
ON_A_CHEST = (*SMALL_THINGS, "odds and ends", "papers", "lamp", "flowers", "carton", "appliance")
_ON_A_DESK = ("odds and ends", "papers", "papers", "pile", "screen", "lamp", "carton", "appliance")
_UNDER_A_DESK = ("bag", "carton", "basket", "appliance")

_SIZES: dict[str, tuple[Heights, Heights]] = {  # of what stands by a wall on its own
    "chair": (FOR_ADULTS, ANY),
    "desk": (ANY, WIDE),
    "bookshelf": (ANY, (0.0, 2.4)),
}
_BARE = ("chair", "sofa", "bed", "stairs", "easel", "cot", "clothes rack", "copier", "garbagebin")


def load(room: Room, support: Thing | None, kinds: Sequence[str], most: int) -> None:
    """Leave things on a support: up to `most` in the messiest rooms."""
    if support and room.dice.chance(0.6 + room.mess / 2):
        room.on_top(support, kinds, most=math.ceil(most * room.mess))


@rule("by walls")
def by_walls(room: Room, chances: dict[str, float]) -> None:
    """Each kind with its chance, and things on it."""
    for kind, chance in chances.items():
        if room.dice.chance(chance):
            heights, widths = _SIZES.get(kind, (ANY, ANY))
            thing = room.against_wall(kind, heights, widths=widths)
            if kind == "desk":
                workplace(room, thing)
            elif kind not in _BARE:
                load(room, thing, ON_A_CHEST, most=4)


@rule("workplace")
def workplace(room: Room, desk: Thing | None) -> None:
    """A desk's chair, its computer, and what piles up on it and under it."""
    if not desk:
        return
    dice = room.dice
    if dice.chance(0.85):
        chair = room.pick("chair", FOR_ADULTS)
        room.seat(desk, chair, dice.within(desk.box.width / 5), untidiness=0.6)
    if dice.chance(0.6):
        room.on_top(desk, ["computer"])
    load(room, desk, _ON_A_DESK, most=9)
    if dice.chance(room.mess / 2):
        room.under(desk, room.pick(dice.choice(_UNDER_A_DESK)))


@rule("dining set")
def dining_set(room: Room) -> None:
    """A table among its chairs, in the open or with its back to a wall."""
    dice = room.dice
    table = room.anywhere("table", TABLE_HIGH, 0.5, WIDE) if dice.chance(0.85) else None
    table = table or room.against_wall("table", TABLE_HIGH, widths=WIDE)
    seat_around(room, [table], quarters=(0, 2, 1, 3) if dice.chance(0.65) else (0, 2))
    if table and dice.chance(0.25):
        lamp = room.pick("pendant")
        bottom = room.ceiling - lamp.size[2]
        room.put_if_free(lamp, standing(lamp.size, table.box.x, table.box.y, 0, bottom))


@rule("seat around")
def seat_around(
    room: Room,
    tables: Sequence[Thing | None],
    quarters: tuple[int, ...],
    heights: Heights = FOR_ADULTS,
) -> None:
    """Like chairs along these sides of each table, and things on it."""
    dice = room.dice
    chair = room.sized("chair", heights, widths=(0.0, 0.66))
    elbow_room = chair.size[1] + dice.between(0.06, 0.35)
    untidiness = dice.choice((0.0, 0.15, 0.5))
    for table in filter(None, tables):
        for quarter in quarters:
            side = table.box.depth if quarter % 2 else table.box.width
            for start, end in divided(centred(side), max(1, math.floor(side / elbow_room))):
                if dice.chance(0.88):
                    room.seat(table, chair, (start + end) / 2, untidiness, quarter)
        load(room, table, ON_A_TABLE, most=math.ceil(3 * table.box.width))


@rule("sitting area")
def sitting_area(room: Room) -> None:
    """A sofa between end tables, and other seats around a low table."""
    dice = room.dice
    sofa = room.against_wall("sofa") if dice.chance(0.75) else None
    sofa = sofa or room.anywhere("sofa", margin=0.3)
    if not sofa:
        return
    if dice.chance(0.2):
        room.wing(sofa, room.pick("sofa"), dice.choice(SIDES))
    middle = None
    if dice.chance(0.8):
        low = room.pick("table", (0.0, 0.56)) if dice.chance(0.85) else room.pick("ottoman")
        gap = dice.between(0.25, 0.6) - max(0.0, sofa.box.depth - 1.2)  # it enters an L
        middle = room.facing(sofa, low, gap, dice.within(0.35))
        load(room, middle, ON_A_TABLE, most=4)
    for side in SIDES:
        if dice.chance(0.45):
            end = room.sized("table", (0.48, 0.76), NARROW)
            end = end if dice.chance(0.75) else room.pick("floor lamp")
            thing = room.beside(sofa, end, side, gap=dice.between(0.03, 0.2))
            if end.size[2] < 1:
                room.on_top(thing, ("lamp", "lamp", "odds and ends", "flowers"), most=2)
    for quarter in (0, 1, 3):
        if dice.chance(0.35):
            seat = room.pick("sofa") if dice.chance(0.5) else room.sized("chair", ANY, (0.6, 1.1))
            room.facing(middle, seat, dice.between(0.4, 0.9), 0, dice.within(0.5), quarter)
    if dice.chance(room.mess / 2):
        room.on_top(sofa, ("clothes", "heap", "pile"), most=2)


@rule("kitchen run")
def kitchen_run(room: Room) -> None:
    """Counters and machines end to end under wall units, and at times round a corner."""
    dice = room.dice
    first = room.against_wall("counter", corner=0.8)
    units = [first]
    for side in SIDES:
        last = first
        for _ in range(dice.count(1, 2)):
            kind = dice.weighted({"counter": 4, "stove": 3, "refrigerator": 2, "sink": 1})
            last = room.beside(last, room.pick(kind), side, gap=0.005)
            units.append(last)
        if dice.chance(0.3):
            units.append(room.wing(first, room.pick("counter"), side))
    for unit in filter(None, units):
        if unit.box.height < 1.2:
            if dice.chance(0.8):
                upper = room.sized("cabinet", (0.58, 1.0), (0.0, unit.box.width + 0.3))
                room.over(unit, upper, bottom=dice.between(1.35, 1.5))
            load(room, unit, ("odds and ends", "odds and ends", "appliance", "trinket"), most=5)


def in_rows(room: Room, piece: Piece, gaps: tuple[float, float], most: int) -> list[Thing]:
    """Like things in a grid about the middle of the room, with these gaps ahead and beside."""
    dice = room.dice
    steps = [side + gap for side, gap in zip(piece.size, gaps, strict=False)]
    rows = max(1, min(3, int(2 * room.half_floor[0] / steps[0])))
    columns = max(1, min(most // rows, int((2 * room.half_floor[1] - 0.6) / steps[1])))
    skew = dice.choice((0.01, 0.05, 0.15)) * min(1.0, gaps[1])
    places = [(x * steps[0], y * steps[1]) for x in _about_0(rows) for y in _about_0(columns)]
    things = [
        room.put_if_free(piece, standing(piece.size, *xy, dice.within(skew))) for xy in places
    ]
    return [thing for thing in things if thing]


def _about_0(count: int) -> list[float]:
    return [n - (count - 1) / 2 for n in range(count)]
