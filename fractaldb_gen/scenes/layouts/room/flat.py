"""A flat or a suite of offices: rooms that open off a corridor, or off one large room."""

from typing import NamedTuple

from fractaldb_gen.core.dice import Dice
from fractaldb_gen.scenes.edition import Edition
from fractaldb_gen.scenes.layouts.room import groups, openings
from fractaldb_gen.scenes.layouts.room.furnishing import Room
from fractaldb_gen.scenes.layouts.room.kinds import RoomKind, draw_kind, fit_out
from fractaldb_gen.scenes.layouts.room.shell import Hole
from fractaldb_gen.scenes.layouts.site import standing
from fractaldb_gen.scenes.world import Box, Thing
from fractaldb_gen.settings.dataset import Scenes
from fractaldb_gen.settings.layouts import SiteSettings
from fractaldb_gen.shapes.assembly import SIDES, centred
from fractaldb_gen.shapes.forms import BOX, TOP
from fractaldb_gen.shapes.instances import InstanceSource

_WALL = 0.12  # metres thick
_LONGEST = 6.5  # side of a room
_LEAST_HUB = 3.4  # the least side of a kind of room that others may open off
_BY_DOOR = 0.6  # the least distance from a doorway's middle to a corner


class _Plot(NamedTuple):
    """A room's place, from the middle of the hub."""

    kind: RoomKind
    x: float
    y: float
    half_floor: tuple[float, float]


def plan_flat(
    instances: InstanceSource, settings: Scenes, own: SiteSettings, edition: Edition, dice: Dice
) -> Room:
    """A hub that runs along x, with rooms beside it. The floor of the result bounds them all."""
    first = draw_kind(dice, edition.rooms.values())
    kinds = [kind for kind in edition.rooms.values() if kind.building == first.building]
    hub, *others = plots = _plots(dice, first, kinds)
    (x, half_x), (y, half_y) = (_middle_and_half(plots, axis) for axis in (0, 1))
    ceiling = dice.between(*first.ceilings)
    flat = Room(instances, (half_x, half_y), ceiling, settings, own, edition, dice)
    hall, *rooms = (
        Room(instances, plot.half_floor, ceiling, settings, own, edition, dice.of("room"))
        for plot in plots
    )

    from_hall = []
    for plot, room in zip(others, rooms, strict=True):
        side = 1 if plot.y > 0 else -1
        width = dice.between(0.8, 1.0)
        door_x = _door_place(dice, hub, plot)
        from_hall.append(_doorway(hall, side, door_x, width))
        to_hall = _doorway(room, -side, door_x - plot.x, width)
        _line_doorway(flat, door_x - x, side * (hub.half_floor[1] + _WALL / 2) - y, width)
        room.outer_walls = [_side_wall(room, side)]
        room.objects = flat.objects
        if dice.chance(0.75):
            openings.swing_open(room, to_hall, "door")
        fit_out(room, plot.kind, [to_hall])
        _take_in(flat, room, plot.x - x, plot.y - y)

    hall.outer_walls = hall.walls[::2]
    hall.objects = flat.objects
    openings.door(hall, closed=1.0)
    fit_out(hall, hub.kind, from_hall)
    _take_in(flat, hall, -x, -y)
    return flat


def _corridor(room: Room) -> None:
    groups.by_walls(room, {"cabinet": 0.4, "bookshelf": 0.2, "bench": 0.2, "radiator": 0.3})


_CORRIDOR = RoomKind(_corridor, sides=(1.2, 2.0), share=0)


def _plots(dice: Dice, first: RoomKind, kinds: list[RoomKind]) -> list[_Plot]:
    """The hub, and then the rooms beside it."""
    if first.sides[0] >= _LEAST_HUB:
        hub, half_hub = first, _half_floor(dice, first)
        others = [draw_kind(dice, kinds) for _ in range(dice.count(1, 2))]
    else:
        hub, half_hub = _CORRIDOR, (0.0, dice.between(*_CORRIDOR.sides) / 2)
        others = [first, *(draw_kind(dice, kinds) for _ in range(dice.count(1, 2)))]

    plots = []
    for side, row in zip(SIDES, (others[::2], others[1::2]), strict=True):
        halves = [_half_floor(dice, kind) for kind in row]
        half_length = sum(half_x + _WALL / 2 for half_x, _ in halves)
        start = dice.within(0.5) - half_length
        for kind, (half_x, half_y) in zip(row, halves, strict=True):
            y = side * (half_hub[1] + _WALL + half_y)
            plots.append(_Plot(kind, start + half_x, y, (half_x, half_y)))
            start += 2 * half_x + _WALL
    if hub is _CORRIDOR:
        half_hub = (max(abs(plot.x) for plot in plots) + dice.between(1, 1.6), half_hub[1])
    return [_Plot(hub, 0.0, 0.0, half_hub), *plots]


def _half_floor(dice: Dice, kind: RoomKind) -> tuple[float, float]:
    shortest, longest = kind.sides[0], min(kind.sides[1], _LONGEST)
    return dice.between(shortest, longest) / 2, dice.between(shortest, longest) / 2


def _middle_and_half(plots: list[_Plot], axis: int) -> tuple[float, float]:
    """Of the range that the plots cover along x (0) or y (1)."""
    ends = [(p.x, p.y)[axis] + side * p.half_floor[axis] for p in plots for side in SIDES]
    return (min(ends) + max(ends)) / 2, (max(ends) - min(ends)) / 2


def _door_place(dice: Dice, hub: _Plot, plot: _Plot) -> float:
    """An x along the wall that the two share."""
    start = max(-hub.half_floor[0], plot.x - plot.half_floor[0])
    end = min(hub.half_floor[0], plot.x + plot.half_floor[0])
    return dice.between(start + _BY_DOOR, end - _BY_DOOR)


def _side_wall(room: Room, side: int) -> Box:
    """The one toward +y (1) or -y (-1)."""
    return room.walls[3 if side > 0 else 1]


def _doorway(room: Room, side: int, x: float, width: float) -> Hole:
    return openings.doorway(room, _side_wall(room, side), centred(width, side * x))


def _line_doorway(flat: Room, x: float, y: float, width: float) -> None:
    """The threshold, jambs and lintel, which close the gap between two rooms' walls."""
    depth, height = _WALL + 0.004, openings.DOOR_HEIGHT
    flat.add_scenery("floor", TOP, standing((width, depth, 0.0), x, y, 0))
    flat.add_scenery("wall", BOX, standing((width, depth, 0.04), x, y, 0, height - 0.02))
    for side in SIDES:
        flat.add_scenery("wall", BOX, standing((0.04, depth, height), x + side * width / 2, y, 0))


def _take_in(flat: Room, room: Room, x: float, y: float) -> None:
    """Add a finished room, with its middle here."""
    for mesh, box, segment, row in room.placed:
        flat.placed.append(Thing(mesh, Box(box.x + x, box.y + y, *box[2:]), segment, row))
    flat.objects = room.objects
    half_x, half_y = room.half_floor
    flat.rooms.append(standing((2 * half_x, 2 * half_y, room.ceiling), x, y, 0))
