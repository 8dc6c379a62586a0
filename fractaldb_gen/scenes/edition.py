"""An edition: all that decides how generated scenes look, and that a later release may improve."""

from __future__ import annotations  # the paper's method waits for none of these types

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from fractaldb_gen.core.dice import Dice

if TYPE_CHECKING:
    from fractaldb_gen.scenes.layouts.layout import Layout
    from fractaldb_gen.scenes.layouts.room.kinds import RoomKind
    from fractaldb_gen.scenes.materials import Material
    from fractaldb_gen.scenes.sensors.cameras import Camera
    from fractaldb_gen.scenes.sensors.lidars import Lidar, LidarKind
    from fractaldb_gen.scenes.sensors.sensor import Sensor
    from fractaldb_gen.settings.section import Section
    from fractaldb_gen.shapes.designs import Designs


@dataclass(frozen=True)
class Edition:
    """What families, layouts and sensors look up. For the paper's method it is empty."""

    designs: Designs = field(default_factory=dict)
    materials: dict[str, Material] = field(default_factory=dict)
    rooms: dict[str, RoomKind] = field(default_factory=dict)

    floor_clutter: dict[str, int] = field(default_factory=dict)
    wall_clutter: dict[str, int] = field(default_factory=dict)
    """Kinds of thing that lie or hang about in any room, with how often each is drawn."""

    cameras: dict[str, Camera] = field(default_factory=dict)
    lidars: dict[str, Lidar] = field(default_factory=dict)

    lidar_kinds: dict[str, LidarKind] = field(default_factory=dict)
    """What `--beams any` draws from."""

    check_sensor: Callable[[Section], None] | None = None
    """It refuses those of a sensor's settings that came after this edition."""

    plain_view: float = math.inf
    """An object with so many points gets a box, however little of it they span."""

    dice: type[Dice] = Dice

    layouts: dict[str, type[Layout]] = field(default_factory=dict)
    sensors: dict[str, type[Sensor]] = field(default_factory=dict)
    """Those that have since been rewritten, as this edition had them."""

    def revised(self, **changes: Any) -> Edition:
        """The next edition. A table gains or replaces the given entries, and keeps its others."""
        tables = {name: change for name, change in changes.items() if isinstance(change, dict)}
        start = replace(self, layouts={}, sensors={})
        merged = {name: getattr(start, name) | entries for name, entries in tables.items()}
        return replace(start, **changes | merged)
