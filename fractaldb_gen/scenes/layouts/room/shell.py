"""A room's floor, ceiling and walls, with its doors and windows."""

import math
from typing import NamedTuple

from fractaldb_gen.scenes.layouts.room.furnishing import Room
from fractaldb_gen.scenes.layouts.site import Piece, near, rule, standing
from fractaldb_gen.scenes.world import Box
from fractaldb_gen.shapes.assembly import SIDES, Range, centred, inset
from fractaldb_gen.shapes.forms import BOTTOM, BOX, FRONT, TOP

_SEAM = 0.002  # metres by which panels overlap, so that no ray passes between them
_BEHIND_FRAME = 0.03  # a window's hole is so much smaller than its frame
_CLEAR_OF_DOOR = 0.6


class Hole(NamedTuple):
    """An opening in a wall."""

    wall: Box
    left: Range  # as the wall sees it, from its middle
    z: Range


@rule("pillars")
def add_pillars(room: Room) -> None:
    """Chimneys, closets and corners that the room goes around."""
    dice = room.dice
    largest = min(room.half_floor) * 0.5
    for _ in range(dice.choice((0, 0, 1, 1, 2))):
        size = (dice.between(0.15, largest), dice.between(0.3, 1.3 * largest), room.ceiling)
        piece = Piece(BOX, size, room.segment("wall"))
        if spot := room.spot_by_wall(piece, corner=0.7):
            room.put(piece, spot)


@rule("openings")
def cut_openings(room: Room) -> list[Hole]:
    """Add doors, windows and curtains where the furniture leaves room."""
    dice = room.dice
    doors = [_door(room) for _ in range(dice.choice((1, 1, 2)))]
    windows = [_window(room) for _ in range(dice.choice((0, 1, 1, 2)))]
    return [hole for hole in doors + windows if hole]


def close(room: Room, holes: list[Hole]) -> None:
    """Add the floor, the ceiling, and the walls around their holes."""
    half_x, half_y = room.half_floor
    _floor_and_ceiling(room, standing((2 * half_x, 2 * half_y, room.ceiling), 0, 0, 0))
    for wall in room.walls:
        done = -wall.width / 2
        for _, (start, end), (bottom, top) in sorted(hole for hole in holes if hole.wall is wall):
            _panel(room, wall, (done, start), (0, room.ceiling))
            _panel(room, wall, (start, end), (0, bottom))
            _panel(room, wall, (start, end), (top, room.ceiling))
            done = end
        _panel(room, wall, (done, wall.width / 2), (0, room.ceiling))


def _door(room: Room) -> Hole | None:
    """A closed door, or a doorway with another room behind it."""
    door = room.pick("door")
    spot = room.spot_by_wall(door, corner=0.4)
    if not spot:
        return None
    wall, left = _place_on_wall(room, spot)
    depth, width, height = door.size
    is_closed = room.dice.chance(0.45)
    if is_closed:
        room.put(door, near(wall, door.size, depth / 2 - 0.03, left))
    room.reserve(near(wall, (_CLEAR_OF_DOOR, width, room.ceiling), _CLEAR_OF_DOOR / 2, left))
    if is_closed:
        return None

    beyond = room.dice.between(1.0, 4.0)
    _floor_and_ceiling(room, near(wall, (beyond, 6.0, room.ceiling), -beyond / 2, left))
    room.add_scenery("wall", FRONT, near(wall, (0.0, 6.0, room.ceiling), -beyond, left))
    for side in SIDES:
        jamb = near(wall, (0.12, 0.06, height), -0.05, left + side * width / 2)
        room.add_scenery("wall", BOX, jamb)
    return Hole(wall, centred(width, left), (0, height))


def _window(room: Room) -> Hole | None:
    dice = room.dice
    window = room.pick("window")
    depth, width, height = window.size
    sill = min(dice.between(0.75, 1.2), room.ceiling - height - 0.1)
    spot = room.spot_by_wall(window, sill, corner=0)
    if not spot or sill < 0:
        return None
    wall, left = _place_on_wall(room, spot)
    if not room.put(window, near(wall, window.size, 0.03 - depth / 2, left, bottom=sill)):
        return None

    if dice.chance(0.35):
        curtain = room.pick("curtain")
        thickness, its_width, drop = curtain.size
        bottom = max(0.02, sill + height + 0.08 - drop)
        for side in SIDES if its_width < 1 else (0,):
            middle = left + side * width / 2
            spot = near(wall, curtain.size, thickness / 2 + 0.04, middle, bottom=bottom)
            room.put_if_free(curtain, spot)
    across = inset(centred(width, left), _BEHIND_FRAME)
    return Hole(wall, across, inset((sill, sill + height), _BEHIND_FRAME))


def _place_on_wall(room: Room, spot: Box) -> tuple[Box, float]:
    """The wall that a box has its back to, and how far to the wall's left its middle is."""
    [wall] = [wall for wall in room.walls if wall.yaw == spot.yaw]
    toward_left = {0.0: spot.y, math.pi / 2: -spot.x, math.pi: -spot.y, -math.pi / 2: spot.x}
    return wall, toward_left[wall.yaw]


def _floor_and_ceiling(room: Room, space: Box) -> None:
    sheet = (space.depth + _SEAM, space.width + _SEAM, 0.0)
    room.add_scenery("floor", TOP, standing(sheet, space.x, space.y, space.yaw))
    room.add_scenery("ceiling", BOTTOM, standing(sheet, space.x, space.y, space.yaw, room.ceiling))


def _panel(room: Room, wall: Box, left: Range, z: Range) -> None:
    if left[1] > left[0] and z[1] > z[0]:
        size = (0.0, left[1] - left[0] + _SEAM, z[1] - z[0] + _SEAM)
        box = near(wall, size, 0, (left[0] + left[1]) / 2, bottom=z[0] - _SEAM / 2)
        room.add_scenery("wall", FRONT, box)
