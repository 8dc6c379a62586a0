"""What each room of a home has in it."""

from fractaldb_gen.scenes.layouts.room import groups
from fractaldb_gen.scenes.layouts.room.furnishing import Room
from fractaldb_gen.scenes.layouts.room.groups import LOW, ON_A_CHEST, SMALL_THINGS, TALL, load
from fractaldb_gen.scenes.layouts.site import Piece, ahead_of, near, rule
from fractaldb_gen.scenes.world import Thing
from fractaldb_gen.shapes.assembly import SIDES
from fractaldb_gen.shapes.forms import BOX

_SINGLE = (0.0, 1.35)  # widths of a bed


def bedroom(room: Room) -> None:
    """A bed between night stands, dressers, and at times a desk."""
    dice = room.dice
    bed = room.against_wall("bed", corner=0.2)
    _night_stands(room, bed, chance=0.8)
    if dice.chance(0.15):
        room.facing(bed, room.pick(dice.choice(("bench", "ottoman"))), gap=0.12)
    for _ in range(dice.choice((1, 1, 2, 2))):
        _dresser(room)
    if dice.chance(0.3):
        load(room, room.against_wall("cabinet", (1.6, 2.3)), ("carton", "clothes"), most=2)
    groups.by_walls(room, {"desk": 0.3, "bookshelf": 0.2, "chair": 0.3, "sofa": 0.05, "cot": 0.04})
    groups.by_walls(room, {"clothes rack": 0.12, "radiator": 0.2, "basket": 0.3})


def childs_room(room: Room) -> None:
    """Also a student's: single beds along the walls, a desk, and much else."""
    dice = room.dice
    for _ in range(dice.choice((1, 1, 2))):
        if dice.chance(0.5):
            _night_stands(room, room.against_wall("bed", corner=0.7, widths=_SINGLE), chance=0.6)
        else:
            load(room, room.along_wall("bed", _SINGLE), ("clothes", "heap", "bag"), most=3)
    groups.by_walls(room, {"desk": 0.8})
    if dice.chance(0.8):
        _dresser(room)
    groups.by_walls(room, {"bookshelf": 0.5, "basket": 0.4, "clothes rack": 0.15, "trolley": 0.2})


def living_room(room: Room) -> None:
    """Seats around a low table, and a television."""
    dice = room.dice
    groups.by_walls(room, {"fireplace": 0.2, "stairs": 0.05})
    groups.sitting_area(room)
    if dice.chance(0.6):
        stand = room.against_wall("cabinet", LOW)
        room.on_top(stand, ["television"])
        load(room, stand, SMALL_THINGS, most=3)
    if dice.chance(0.2):
        groups.dining_set(room)
    groups.by_walls(room, {"sofa": 0.3, "bookshelf": 0.5, "chair": 0.3, "table": 0.2, "desk": 0.15})
    groups.by_walls(room, {"piano": 0.08, "cabinet": 0.25, "radiator": 0.2, "ottoman": 0.15})


def dining_room(room: Room) -> None:
    """A table with its chairs, and a sideboard."""
    groups.dining_set(room)
    groups.by_walls(room, {"cabinet": 0.7, "chair": 0.3, "bookshelf": 0.2, "counter": 0.2})
    groups.by_walls(room, {"table": 0.15, "radiator": 0.2, "trolley": 0.1, "bench": 0.1})


def kitchen(room: Room) -> None:
    """Runs of counters, and most often a table."""
    dice = room.dice
    groups.kitchen_run(room)
    if dice.chance(0.8):
        groups.dining_set(room)
    else:
        island = room.anywhere("counter", margin=0.6)
        groups.seat_around(room, [island], quarters=(2,))
    if dice.chance(0.6):
        groups.kitchen_run(room)
    groups.by_walls(room, {"refrigerator": 0.5, "garbagebin": 0.5, "trolley": 0.15})


def open_plan(room: Room) -> None:
    """Kitchen, dining room and living room in one."""
    groups.kitchen_run(room)
    groups.dining_set(room)
    living_room(room)


def bathroom(room: Room) -> None:
    """A toilet and a sink, and most often a bathtub."""
    dice = room.dice
    if dice.chance(0.8):
        _bathtub(room)
    toilet = room.against_wall("toilet", corner=0)
    sink = room.beside(toilet, room.pick("sink"), dice.choice(SIDES), dice.between(0.08, 0.35))
    sink = sink or room.against_wall("sink")
    load(room, sink, ("trinket", "odds and ends"), most=4)
    if dice.chance(0.7):
        room.over(sink, room.pick("mirror"), bottom=1.15)
    if dice.chance(0.25):
        room.over(toilet, room.pick(dice.choice(("wall shelf", "towels"))), bottom=1.1)
    for _ in range(dice.count(0, 2)):
        room.against_wall("towels", bottom=dice.between(0.4, 0.9), corner=0)
    groups.by_walls(room, {"garbagebin": 0.5, "basket": 0.15, "stove": 0.05})
    if dice.chance(0.1):
        room.against_wall("cabinet", TALL)


@rule("bathtub")
def _bathtub(room: Room) -> None:
    """Most often between two walls, and behind a curtain that hangs in it or before it."""
    dice = room.dice
    tub = room.against_wall("bathtub", corner=1)
    if not tub:
        return
    if dice.chance(0.6):
        end = Piece(BOX, (tub.box.depth, 0.1, room.ceiling), room.segment("wall"))
        for side in SIDES:
            room.beside(tub, end, side, gap=0.005)
    if dice.chance(0.7):
        curtain = room.pick("shower_curtain")
        left = dice.choice(SIDES) * (tub.box.width - curtain.size[1]) / 2
        bottom = dice.between(0.1, 0.45)
        spot = near(tub.box, curtain.size, tub.box.depth / 2 - 0.05, left, bottom=bottom)
        room.put_clear_of(tub, curtain, spot, retreat=ahead_of(tub.box, 0.24))


@rule("night stands")
def _night_stands(room: Room, bed: Thing | None, chance: float) -> None:
    dice = room.dice
    piece = room.pick("night_stand")
    for side in SIDES:
        if dice.chance(chance):
            stand = room.beside(bed, piece, side, gap=dice.between(0.01, 0.18))
            if dice.chance(0.65):
                room.on_top(stand, ["lamp"])
            load(room, stand, SMALL_THINGS, most=3)


@rule("dresser")
def _dresser(room: Room) -> None:
    """Under a mirror or a television."""
    dresser = room.against_wall("dresser")
    if dresser and room.dice.chance(0.5):
        crown = room.pick(room.dice.choice(("mirror", "television")))
        if crown.size[1] < dresser.box.width:
            room.over(dresser, crown, bottom=dresser.box.height)
    load(room, dresser, ON_A_CHEST, most=7)
