"""What a sensor provides."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from fractaldb_gen.core.arrays import Arrays, Faults
from fractaldb_gen.core.columns import Column, Columns
from fractaldb_gen.scenes.layouts.layout import Room
from fractaldb_gen.scenes.placement import Placement
from fractaldb_gen.settings.dataset import Scenes
from fractaldb_gen.shapes.instances import InstanceSource


def point_columns(settings: Scenes) -> Columns:
    """What every scene has of its points, be it simulated or scanned."""
    return {
        "points": Column(
            {"point": settings.points, "xyz": 3},
            "<f4",
            "x y z in metres, in random order",
        ),
        "objects": Column(
            {"point": settings.points},
            "<i2",
            "each point's row in boxes; -1 for background",
            padding=-1,
        ),
    }


@dataclass
class Sensor(ABC):
    """A way to see placed objects as points. One serves all the scenes of a split."""

    settings: Scenes
    split_key: int  # for random numbers that the scenes share

    version: ClassVar[int] = 1
    """Datasets record it. It must rise if the same settings ever give other bits."""

    def check_settings(self) -> None:
        """Raise a UsageError if the settings cannot work. By default, all do."""
        return

    def columns(self) -> Columns:
        """The arrays that `observe` fills. A recipe stores none of them."""
        return point_columns(self.settings)

    @abstractmethod
    def observe(
        self,
        key: int,
        placement: Placement,
        room: Room,
        instances: InstanceSource,
        out: Arrays,
    ) -> None:
        """Fill one scene's arrays. Draw 0 of the scene's `key` is the layout's: use the others."""

    def faults(self, arrays: Arrays) -> Faults:
        """Check stored scenes against the sensor's own rules. By default, it has none."""
        yield from ()
