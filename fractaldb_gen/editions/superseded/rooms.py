"""What the rooms of edition 1 alone do."""

from collections.abc import Sequence

from fractaldb_gen.core.dice import Dice
from fractaldb_gen.core.vectors import Vector
from fractaldb_gen.scenes.layouts.room import openings, shell
from fractaldb_gen.scenes.layouts.room.furnishing import Room
from fractaldb_gen.scenes.layouts.room.layout import RoomLayout
from fractaldb_gen.scenes.layouts.site import Piece, near
from fractaldb_gen.scenes.world import Box, Thing, World
from fractaldb_gen.shapes.assembly import Assembly
from fractaldb_gen.shapes.forms import BOX
from fractaldb_gen.shapes.furniture import seats
from fractaldb_gen.shapes.instances import InstanceSource


def chair(parts: Assembly, dice: Dice) -> None:
    """In one of four styles."""
    styles = {seats.dining_chair: 11, seats.office_chair: 5, seats.armchair: 3, seats.stool: 1}
    dice.weighted(styles)(parts, dice)


class _CrossingRoom(Room):
    def spot_by_wall(
        self, piece: Piece, bottom: float = 0.0, corner: float = 0.3, set_in: Sequence[Box] = ()
    ) -> Box | None:
        depth, width, height = piece.size
        with_access = (depth + 0.4, width, height)
        dice, walls = self.dice, self.walls
        for _ in range(8):
            wall = dice.choice(walls)
            play = (wall.width - width) / 2 - 0.02
            is_in_corner = dice.chance(corner)
            left = dice.choice((-play, play)) if is_in_corner else dice.within(play)
            if self.fits_near(wall, with_access, with_access[0] / 2, left, bottom):
                gap = 0.0 if bottom else dice.between(0, 0.1)
                return near(wall, piece.size, depth / 2 + gap, left, bottom=bottom)
        return None

    def put_clear_of(self, other: Thing, piece: Piece, box: Box, retreat: Vector) -> Thing | None:
        return self.put_if_free(piece, box, apart_from=other)


class CrossingRoomLayout(RoomLayout):
    """A bare box, in which a chair may pass through its table."""

    def arrange(self, key: int, instances: InstanceSource) -> World | None:
        dice = self.edition.dice(key)
        kind = dice.weighted({kind: kind.share for kind in self.edition.rooms.values()})
        half_floor = (dice.between(*kind.sides) / 2, dice.between(*kind.sides) / 2)
        ceiling = dice.between(2.35, 3.1)
        room = _CrossingRoom(
            instances, half_floor, ceiling, self.settings, self.own, self.edition, dice
        )
        _add_pillars(room)
        kind.furnish(room)
        holes = [openings.door(room) for _ in range(dice.choice((1, 1, 2)))]
        holes += [openings.window(room) for _ in range(dice.choice((0, 1, 1, 2)))]
        _clutter_floor(room)
        _clutter_walls(room)
        shell.close(room, [hole for hole in holes if hole])
        return room if room.objects else None


def _add_pillars(room: Room) -> None:
    """Chimneys, closets and corners that the room goes around."""
    dice = room.dice
    largest = min(room.half_floor) * 0.5
    for _ in range(dice.choice((0, 0, 1, 1, 2))):
        size = (dice.between(0.15, largest), dice.between(0.3, 1.3 * largest), room.ceiling)
        piece = Piece(BOX, size, room.segment("wall"))
        if spot := room.spot_by_wall(piece, corner=0.7):
            room.put(piece, spot)


def _clutter_floor(room: Room) -> None:
    dice = room.dice
    half_x, half_y = room.half_floor
    for _ in range(dice.count(1, min(14, round(2.5 * half_x * half_y)))):
        kind = dice.weighted(room.edition.floor_clutter)
        thing = room.against_wall(kind) if dice.chance(0.65) else room.anywhere(kind)
        if kind == "carton" and dice.chance(0.5):
            room.on_top(room.on_top(thing, ("carton", "heap")), ("carton", "heap", "pile"))


def _clutter_walls(room: Room) -> None:
    dice = room.dice
    for _ in range(dice.count(2, 7)):
        kind = dice.weighted(room.edition.wall_clutter)
        lowest = 0.3 if kind in ("panel", "coats") else 1.0
        room.against_wall(kind, bottom=dice.between(lowest, 1.6), corner=0)
