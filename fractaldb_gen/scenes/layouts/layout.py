"""What a layout provides."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from fractaldb_gen.core.arrays import Faults, Floats, Integers
from fractaldb_gen.scenes.placement import Placement
from fractaldb_gen.settings.dataset import Scenes
from fractaldb_gen.shapes.instances import InstanceSource


class Room(NamedTuple):
    """A square floor at z = 0 around the origin, and its walls. In metres."""

    half_side: float
    height: float


@dataclass
class Layout(ABC):
    """A way to choose a scene's objects and stand them in a room."""

    settings: Scenes

    version: ClassVar[int] = 1
    """Datasets record it. It must rise if the same settings ever give other bits."""

    def check_settings(self) -> None:
        """Raise a UsageError if the settings cannot work. By default, all do."""
        return

    @abstractmethod
    def place(self, key: int, instances: InstanceSource) -> Placement:
        """The objects of the scene with this random key: 1 to `max_objects` of the instances."""

    @abstractmethod
    def room(self, placement: Placement) -> Room:
        """What surrounds a scene's objects."""

    def faults(self, boxes: Floats, counts: Integers, imported: bool) -> Faults:
        """Check stored boxes, (scenes, max_objects, 7), against the layout's own rules."""
        yield from ()
