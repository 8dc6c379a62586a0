"""A room of some kind, as people furnish it and live in it."""

from fractaldb_gen.scenes.layouts.layout import Layout
from fractaldb_gen.scenes.layouts.room.flat import plan_flat
from fractaldb_gen.scenes.layouts.room.furnishing import Room
from fractaldb_gen.scenes.layouts.room.kinds import draw_kind, fit_out
from fractaldb_gen.scenes.world import World
from fractaldb_gen.settings.layouts import SiteSettings
from fractaldb_gen.shapes.clutter import clutter_parts
from fractaldb_gen.shapes.furniture.family import Furniture
from fractaldb_gen.shapes.instances import InstanceSource


class RoomLayout(Layout):
    """One room, or for a scan several."""

    own: SiteSettings
    scenery = Room.scenery

    def borrowed_parts(self) -> dict[str, int]:
        return {"family furniture": Furniture.version} | clutter_parts()

    def arrange(self, key: int, instances: InstanceSource) -> World | None:
        dice = self.edition.dice(key)
        site = (self.settings, self.own, self.edition, dice)
        if self.settings.sensor == "scan":  # which is carried from room to room
            world = plan_flat(instances, *site)
        else:
            kind = draw_kind(dice, self.edition.rooms.values())
            half_floor = (dice.between(*kind.sides) / 2, dice.between(*kind.sides) / 2)
            world = Room(instances, half_floor, dice.between(*kind.ceilings), *site)
            fit_out(world, kind)
        return world if world.objects else None
