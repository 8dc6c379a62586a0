"""A room's doors and windows."""

import math

from fractaldb_gen.core.angles import QUARTER_TURN
from fractaldb_gen.scenes.layouts.room.furnishing import Room
from fractaldb_gen.scenes.layouts.room.shell import Hole
from fractaldb_gen.scenes.layouts.site import near, rule
from fractaldb_gen.scenes.world import Box
from fractaldb_gen.shapes.assembly import SIDES, Range, centred, inset
from fractaldb_gen.shapes.forms import BOX, FRONT

DOOR_HEIGHT = 2.05

_BEHIND_FRAME = 0.03  # a window's hole is so much smaller than its frame
_CLEAR_OF_DOOR = 0.6


@rule("windows")
def cut_windows(room: Room) -> list[Hole]:
    """They come before the furniture, which may then stand under them."""
    most = 1 + round(sum(room.half_floor) / 2.5)
    return [hole for _ in range(room.dice.count(0, most)) if (hole := window(room))]


@rule("doors")
def cut_doors(room: Room) -> list[Hole]:
    """They go where the furniture leaves room. Things are seen through them, and beside them."""
    dice = room.dice
    holes = [hole for _ in range(dice.choice((1, 2, 2))) if (hole := door(room))]
    for hole in holes:
        wall, (start, end), _ = hole
        outside = room.pick(dice.weighted(room.edition.floor_clutter))
        depth, width, _ = outside.size
        if width < end - start and depth < 0.7:
            room.put(outside, near(wall, outside.size, depth / 2 - 0.95, (start + end) / 2))
        if dice.chance(0.6):
            swing_open(room, hole, "open door")
    return holes


def door(room: Room, closed: float = 0.45) -> Hole | None:
    """With this chance a `closed` door, or else a doorway with a bare room behind it."""
    leaf = room.pick("door")
    spot = room.spot_by_wall(leaf, corner=0.4, set_in=room.outer_walls)
    if not spot:
        return None
    wall, left = _place_on_wall(room, spot)
    depth, width, height = leaf.size
    is_closed = room.dice.chance(closed)
    if is_closed:
        room.put(leaf, near(wall, leaf.size, depth / 2 - 0.03, left))
    _keep_clear(room, wall, left, width)
    if is_closed:
        return None

    beyond = room.dice.between(1.0, 4.0)
    room.add_floor_and_ceiling(near(wall, (beyond, 6.0, room.ceiling), -beyond / 2, left))
    room.add_scenery("wall", FRONT, near(wall, (0.0, 6.0, room.ceiling), -beyond, left))
    for side in SIDES:
        jamb = near(wall, (0.12, 0.06, height), -0.05, left + side * width / 2)
        room.add_scenery("wall", BOX, jamb)
    return Hole(wall, centred(width, left), (0, height))


def doorway(room: Room, wall: Box, left: Range) -> Hole:
    """To another room of a flat. Furniture keeps clear of it."""
    _keep_clear(room, wall, (left[0] + left[1]) / 2, left[1] - left[0])
    return Hole(wall, left, (0, DOOR_HEIGHT))


def swing_open(room: Room, hole: Hole, kind: str) -> None:
    """Stand a door's leaf out from the wall, at one side of its hole."""
    leaf = room.pick(kind)
    thickness, width, _ = leaf.size
    hinge = room.dice.choice(inset(hole.left, -thickness / 2 - 0.04))
    room.put_if_free(leaf, near(hole.wall, leaf.size, width / 2 + 0.02, hinge, QUARTER_TURN))


def window(room: Room) -> Hole | None:
    """At times with curtains."""
    dice = room.dice
    frame = room.pick("window")
    depth, width, height = frame.size
    sill = min(dice.between(0.75, 1.2), room.ceiling - height - 0.1)
    spot = room.spot_by_wall(frame, sill, corner=0, set_in=room.outer_walls)
    if not spot or sill < 0:
        return None
    wall, left = _place_on_wall(room, spot)
    if not room.put(frame, near(wall, frame.size, 0.03 - depth / 2, left, bottom=sill)):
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


def _keep_clear(room: Room, wall: Box, middle: float, width: float) -> None:
    """Leave room to walk through a door whose middle is so far to the wall's left."""
    room.reserve(near(wall, (_CLEAR_OF_DOOR, width, room.ceiling), _CLEAR_OF_DOOR / 2, middle))


def _place_on_wall(room: Room, spot: Box) -> tuple[Box, float]:
    """The wall that a box has its back to, and how far to the wall's left its middle is."""
    [wall] = [wall for wall in room.walls if wall.yaw == spot.yaw]
    toward_left = {0.0: spot.y, math.pi / 2: -spot.x, math.pi: -spot.y, -math.pi / 2: spot.x}
    return wall, toward_left[wall.yaw]
