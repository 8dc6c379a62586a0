"""A room of some kind, as people furnish it and live in it."""

from fractaldb_gen.core.dice import Dice
from fractaldb_gen.scenes.layouts.layout import Layout
from fractaldb_gen.scenes.layouts.room import shell
from fractaldb_gen.scenes.layouts.room.furnishing import Room
from fractaldb_gen.scenes.layouts.room.kinds import KINDS
from fractaldb_gen.scenes.world import World
from fractaldb_gen.shapes.clutter import clutter_parts
from fractaldb_gen.shapes.furniture.family import Furniture
from fractaldb_gen.shapes.instances import InstanceSource

_ON_THE_FLOOR = {"carton": 9, "heap": 7, "jumble": 6, "plant": 2, "floor lamp": 2, "person": 1}
_HUNG = {"picture": 6, "wall shelf": 3, "panel": 3, "coats": 2, "television": 1}


class RoomLayout(Layout):
    """The furniture first, then doors and windows, then what lies and hangs about."""

    own_settings = ("stand_ins",)
    scenery = Room.scenery

    def borrowed_parts(self) -> dict[str, int]:
        return {"family furniture": Furniture.version} | clutter_parts()

    def arrange(self, key: int, instances: InstanceSource) -> World | None:
        dice = Dice(key)
        kind = dice.weighted(KINDS)
        half_floor = (dice.between(*kind.sides) / 2, dice.between(*kind.sides) / 2)
        room = Room(instances, half_floor, dice.between(2.35, 3.1), self.settings, dice)
        shell.add_pillars(room)
        kind.furnish(room)
        holes = shell.cut_openings(room)
        _clutter(room)
        shell.close(room, holes)
        return room if room.objects else None


def _clutter(room: Room) -> None:
    dice = room.dice
    half_x, half_y = room.half_floor
    for _ in range(dice.count(1, min(14, round(2.5 * half_x * half_y)))):
        kind = dice.weighted(_ON_THE_FLOOR)
        thing = room.against_wall(kind) if dice.chance(0.65) else room.anywhere(kind)
        if kind == "carton" and dice.chance(0.5):
            room.on_top(room.on_top(thing, ("carton", "heap")), ("carton", "heap", "pile"))
    for _ in range(dice.count(2, 7)):
        kind = dice.weighted(_HUNG)
        lowest = 0.3 if kind in ("panel", "coats") else 1.0
        room.against_wall(kind, bottom=dice.between(lowest, 1.6), corner=0)
