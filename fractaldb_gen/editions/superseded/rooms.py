"""What the rooms of edition 1 alone do."""

from fractaldb_gen.core.vectors import Vector
from fractaldb_gen.scenes.layouts.room.furnishing import Room
from fractaldb_gen.scenes.layouts.room.layout import RoomLayout
from fractaldb_gen.scenes.layouts.site import Piece
from fractaldb_gen.scenes.world import Box, Thing


class _CrossingRoom(Room):
    def put_clear_of(self, other: Thing, piece: Piece, box: Box, retreat: Vector) -> Thing | None:
        return self.put_if_free(piece, box, apart_from=other)


class CrossingRoomLayout(RoomLayout):
    """A chair may pass through its table."""

    room_type = _CrossingRoom
