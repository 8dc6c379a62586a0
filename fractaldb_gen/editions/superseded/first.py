"""What edition 1 alone does."""

from fractaldb_gen.core.angles import cos_sin
from fractaldb_gen.core.dice import Dice
from fractaldb_gen.core.vectors import Vector
from fractaldb_gen.scenes.layouts.room.furnishing import Room
from fractaldb_gen.scenes.layouts.room.layout import RoomLayout
from fractaldb_gen.scenes.layouts.site import Piece
from fractaldb_gen.scenes.sensors.lidar import LidarSensor
from fractaldb_gen.scenes.world import Box, Thing


class SharedDice(Dice):
    """All rules draw from one run of numbers."""

    def of(self, rule: str) -> Dice:
        return self


class _CrossingRoom(Room):
    def put_clear_of(self, other: Thing, piece: Piece, box: Box, retreat: Vector) -> Thing | None:
        return self.put_if_free(piece, box, apart_from=other)


class CrossingRoomLayout(RoomLayout):
    """A chair may pass through its table."""

    room_type = _CrossingRoom


class BrokenRingsSensor(LidarSensor):
    """Each sector is tilted its own way, and sweeps are stacked until there are enough points."""

    takes_one_frame = False

    def tilt_toward(self, yaw: float, nod: float, lean: float) -> tuple[float, float]:
        cos, sin = cos_sin(yaw)
        return nod * cos + lean * sin, nod * sin - lean * cos
