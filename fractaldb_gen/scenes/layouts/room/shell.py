"""A room's floor, ceiling and walls."""

import math
from typing import NamedTuple

from fractaldb_gen.core.angles import QUARTER_TURN
from fractaldb_gen.scenes.layouts.room.furnishing import Room
from fractaldb_gen.scenes.layouts.site import SEAM, Piece, near, rule, standing
from fractaldb_gen.scenes.world import Box
from fractaldb_gen.shapes.assembly import SIDES, Range
from fractaldb_gen.shapes.forms import BOX, DRUM, FRONT

_LEAST_WALL = 0.8  # metres of wall that furniture may stand against


class Hole(NamedTuple):
    """An opening in a wall."""

    wall: Box
    left: Range  # as the wall sees it, from its middle
    z: Range


@rule("pillars")
def add_pillars(room: Room) -> None:
    """Chimneys, closets, stubs of wall and cut corners, which make a room other than a box."""
    dice = room.dice
    shortest = 2 * min(room.half_floor)
    if shortest > 3 and dice.chance(0.1):
        _cut_corner(room)
    for _ in range(dice.choice((0, 1, 1, 2, 3) if shortest > 2.5 else (0, 0, 1))):
        depths, widths, corner = dice.choice(
            [
                ((0.08, 0.4), (0.25, 0.6), 0.4),  # a pilaster
                ((0.15, 0.12 * shortest), (0.6, 0.4 * shortest), 0.5),  # a chimney
                ((0.3, 0.35 * shortest), (0.4, 0.35 * shortest), 1.0),  # a closet
                ((0.3, 0.3 * shortest), (0.1, 0.2), 0.0),  # a stub
            ]
        )
        size = (dice.between(*depths), dice.between(*widths), room.ceiling)
        piece = Piece(BOX, size, room.segment("wall"))
        if spot := room.spot_by_wall(piece, corner=corner, set_in=room.walls):
            room.put(piece, spot)
            room.inner_walls += _sides(spot)
    if shortest > 5 and dice.chance(0.4):
        side = dice.between(0.25, 0.6)
        x, y = (dice.within(half - 1) for half in room.half_floor)
        column = Piece(dice.choice((BOX, DRUM)), (side, side, room.ceiling), room.segment("wall"))
        room.put_if_free(column, standing(column.size, x, y, 0))


def _sides(block: Box) -> list[Box]:
    """As walls, those of a block's front and flanks that are wide enough."""
    _, _, _, depth, width, height, _ = block
    sides = [near(block, (0.0, width, height), depth / 2, 0)]
    for side in SIDES:
        sides.append(near(block, (0.0, depth, height), 0, side * width / 2, side * QUARTER_TURN))
    return [side for side in sides if side.width > _LEAST_WALL]


def _cut_corner(room: Room) -> None:
    wall = room.dice.choice(room.walls)
    reach = room.dice.between(0.5, 1.0)
    behind = near(wall, (2 * reach, 2 * reach, room.ceiling), 0, -wall.width / 2, math.pi / 4)
    slant = near(behind, (0.0, 2 * reach, room.ceiling), reach, 0)
    room.reserve(behind)
    room.add_scenery("wall", FRONT, slant)
    room.inner_walls.append(slant)


def close(room: Room, holes: list[Hole]) -> None:
    """Add the floor, the ceiling, and the walls around their holes."""
    half_x, half_y = room.half_floor
    room.add_floor_and_ceiling(standing((2 * half_x, 2 * half_y, room.ceiling), 0, 0, 0))
    for wall in room.walls:
        done = -wall.width / 2
        for _, (start, end), (bottom, top) in sorted(hole for hole in holes if hole.wall is wall):
            _panel(room, wall, (done, start), (0, room.ceiling))
            _panel(room, wall, (start, end), (0, bottom))
            _panel(room, wall, (start, end), (top, room.ceiling))
            done = end
        _panel(room, wall, (done, wall.width / 2), (0, room.ceiling))


def _panel(room: Room, wall: Box, left: Range, z: Range) -> None:
    if left[1] > left[0] and z[1] > z[0]:
        size = (0.0, left[1] - left[0] + SEAM, z[1] - z[0] + SEAM)
        box = near(wall, size, 0, (left[0] + left[1]) / 2, bottom=z[0] - SEAM / 2)
        room.add_scenery("wall", FRONT, box)
