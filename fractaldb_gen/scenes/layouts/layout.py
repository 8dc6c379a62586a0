"""What a layout provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

from fractaldb_gen.core.arrays import Faults, Floats, Integers
from fractaldb_gen.scenes.edition import Edition
from fractaldb_gen.scenes.placement import Placement
from fractaldb_gen.scenes.world import World
from fractaldb_gen.settings.dataset import Scenes
from fractaldb_gen.settings.owned import OwnsSettings
from fractaldb_gen.shapes.instances import InstanceSource
from fractaldb_gen.shapes.meshes import Size

RealSizes = Callable[[], list[Size | None]]
"""It gives the `real_size` of each of a fair sample of the instances, which takes a moment."""


@dataclass
class Layout(OwnsSettings, ABC):
    """A way to choose a scene's objects, and to stand them among scenery."""

    settings: Scenes
    edition: Edition

    version: ClassVar[int] = 1
    """Datasets record it. It must rise if the same settings ever give other bits."""

    scenery: ClassVar[tuple[str, ...]] = ()
    """The classes of the points that are on no object. They are numbered after the objects'."""

    def borrowed_parts(self) -> dict[str, int]:
        """The name and version of each part that it takes things from, whatever the categories."""
        return {}

    def check_settings(self) -> None:
        """Raise a UsageError if the settings cannot work. By default, all do."""
        return

    def check_fit(self, real_sizes: RealSizes) -> None:
        """Raise a UsageError if the objects would often not fit. By default, they adapt."""
        return

    @abstractmethod
    def arrange(self, key: int, instances: InstanceSource) -> World | None:
        """The world with this random key, and 1 to `max_objects` objects. None if none fitted."""

    def around(self, placement: Placement, instances: InstanceSource) -> World | None:
        """The world that has these objects, if they alone decide it. That spares `arrange`."""
        return None

    def faults(self, boxes: Floats, counts: Integers, imported: bool) -> Faults:
        """Check all of some worlds' boxes, (scenes, max_objects, 7), against the layout's rules."""
        yield from ()
