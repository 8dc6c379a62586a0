"""A kind of room, and the steps from its bare floor to a room that is lived in."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from fractaldb_gen.core.dice import Dice
from fractaldb_gen.scenes.layouts.room import openings, shell
from fractaldb_gen.scenes.layouts.room.furnishing import Room
from fractaldb_gen.scenes.layouts.site import rule
from fractaldb_gen.shapes.assembly import SIDES


class RoomKind(NamedTuple):
    """A bedroom, say."""

    furnish: Callable[[Room], None]
    sides: tuple[float, float]  # the range of each side of the floor, in metres
    share: int  # how often it is drawn, against the other kinds
    ceilings: tuple[float, float] = (2.35, 3.1)
    building: str = "home"  # a flat's rooms agree on it


def draw_kind(dice: Dice, kinds: Iterable[RoomKind]) -> RoomKind:
    """Each as often as its share says."""
    return dice.weighted({kind: kind.share for kind in kinds})


def fit_out(room: Room, kind: RoomKind, doorways: Sequence[shell.Hole] = ()) -> None:
    """Walls and windows, then furniture, then clutter. A room with no `doorways` gets doors."""
    room.mess = room.dice.between(0.25, 1.0)
    shell.add_pillars(room)
    windows = openings.cut_windows(room)
    kind.furnish(room)
    doors = doorways or openings.cut_doors(room)
    _clutter_floor(room)
    _clutter_walls(room)
    shell.close(room, [*windows, *doors])


@rule("floor clutter")
def _clutter_floor(room: Room) -> None:
    """Most of it gathers at the sides of the furniture, and along the walls."""
    dice = room.dice
    half_x, half_y = room.half_floor
    furniture = [thing for thing in room.placed if thing.box.z < thing.box.height > 0.4]
    for _ in range(round(room.mess * min(16, 3.5 * half_x * half_y))):
        kind = dice.weighted(room.edition.floor_clutter)
        where = dice.weighted({"beside": 5 if furniture else 0, "wall": 4, "anywhere": 1})
        if where == "beside":
            anchor, gap = dice.choice(furniture), dice.between(0.01, 0.15)
            room.beside(anchor, room.pick(kind), dice.choice(SIDES), gap)
        elif where == "wall":
            room.against_wall(kind)
        else:
            room.anywhere(kind)


@rule("wall clutter")
def _clutter_walls(room: Room) -> None:
    dice = room.dice
    for _ in range(dice.count(3, 6) + round(room.mess * sum(room.half_floor))):
        kind = dice.weighted(room.edition.wall_clutter)
        lowest = 0.3 if kind in ("panel", "coats", "towels") else 0.95
        room.against_wall(kind, bottom=dice.between(lowest, 1.6), corner=0)
