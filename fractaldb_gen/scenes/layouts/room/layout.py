"""A room of some kind, as people furnish it and live in it."""

from fractaldb_gen.scenes.layouts.layout import Layout
from fractaldb_gen.scenes.layouts.room import shell
from fractaldb_gen.scenes.layouts.room.furnishing import Room
from fractaldb_gen.scenes.layouts.site import rule
from fractaldb_gen.scenes.world import World
from fractaldb_gen.settings.layouts import SiteSettings
from fractaldb_gen.shapes.clutter import clutter_parts
from fractaldb_gen.shapes.furniture.family import Furniture
from fractaldb_gen.shapes.instances import InstanceSource


class RoomLayout(Layout):
    """The furniture first, then doors and windows, then what lies and hangs about."""

    own: SiteSettings
    scenery = Room.scenery
    room_type = Room

    def borrowed_parts(self) -> dict[str, int]:
        return {"family furniture": Furniture.version} | clutter_parts()

    def arrange(self, key: int, instances: InstanceSource) -> World | None:
        dice = self.edition.dice(key)
        kind = dice.weighted({kind: kind.share for kind in self.edition.rooms.values()})
        half_floor = (dice.between(*kind.sides) / 2, dice.between(*kind.sides) / 2)
        ceiling = dice.between(2.35, 3.1)
        room = self.room_type(
            instances, half_floor, ceiling, self.settings, self.own, self.edition, dice
        )
        shell.add_pillars(room)
        kind.furnish(room)
        holes = shell.cut_openings(room)
        _clutter_floor(room)
        _clutter_walls(room)
        shell.close(room, holes)
        return room if room.objects else None


@rule("floor clutter")
def _clutter_floor(room: Room) -> None:
    dice = room.dice
    half_x, half_y = room.half_floor
    for _ in range(dice.count(1, min(14, round(2.5 * half_x * half_y)))):
        kind = dice.weighted(room.edition.floor_clutter)
        thing = room.against_wall(kind) if dice.chance(0.65) else room.anywhere(kind)
        if kind == "carton" and dice.chance(0.5):
            room.on_top(room.on_top(thing, ("carton", "heap")), ("carton", "heap", "pile"))


@rule("wall clutter")
def _clutter_walls(room: Room) -> None:
    dice = room.dice
    for _ in range(dice.count(2, 7)):
        kind = dice.weighted(room.edition.wall_clutter)
        lowest = 0.3 if kind in ("panel", "coats") else 1.0
        room.against_wall(kind, bottom=dice.between(lowest, 1.6), corner=0)
