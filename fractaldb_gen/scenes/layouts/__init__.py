"""Layouts: where the objects of a scene stand."""

from typing import TYPE_CHECKING

from fractaldb_gen.core.choices import Choices

if TYPE_CHECKING:
    from fractaldb_gen.scenes.layouts.layout import Layout

LAYOUTS: "Choices[type[Layout]]" = Choices(
    "layout",
    {
        "paper": "fractaldb_gen.scenes.layouts.paper:PaperLayout",
        "room": "fractaldb_gen.scenes.layouts.room.layout:RoomLayout",
        "street": "fractaldb_gen.scenes.layouts.street:StreetLayout",
    },
)
