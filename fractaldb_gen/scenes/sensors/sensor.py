"""What a sensor provides."""

import functools
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from fractaldb_gen.core.arrays import Array, Arrays, Faults
from fractaldb_gen.core.columns import Column, Columns
from fractaldb_gen.core.random import draw, shuffled
from fractaldb_gen.scenes.edition import Edition
from fractaldb_gen.scenes.placement import Placement
from fractaldb_gen.scenes.world import World
from fractaldb_gen.settings.dataset import Scenes
from fractaldb_gen.settings.owned import OwnsSettings


def point_columns(points: int) -> Columns:
    """What every scene has of its points, be it simulated or scanned."""
    return {
        "points": Column(
            {"point": points, "xyz": 3},
            "<f4",
            "x y z in metres, in random order",
        ),
        "objects": Column(
            {"point": points},
            "<i2",
            "each point's row in boxes; -1 for background",
            padding=-1,
        ),
    }


@functools.lru_cache(maxsize=48)
def shuffle_twice(split_key: int, size: int) -> Array:
    """A split's order of range(size), twice over, so that each scene can enter it anywhere."""
    return np.tile(shuffled(draw(split_key, -1), size), 2)


@dataclass
class Sensor(OwnsSettings, ABC):
    """A way to see a world as points. One serves all the scenes of a split."""

    settings: Scenes
    edition: Edition
    split_key: int  # for random numbers that the scenes share

    version: ClassVar[int] = 1
    """Datasets record it. It must rise if the same settings ever give other bits."""

    sees_all: ClassVar[bool] = False
    """Whether a scene's boxes are always the world's own: all of them, and in its frame."""

    @property
    def most_points(self) -> int:
        """In a scene."""
        return self.settings.points

    @property
    def attributes(self) -> tuple[str, ...]:
        """Those of `ATTRIBUTES` that `observe` fills if it is given an array for them."""
        return ()

    def check_settings(self) -> None:
        """Raise a UsageError if the settings cannot work. By default, all do."""
        return

    def columns(self) -> Columns:
        """The arrays that `observe` fills. A recipe stores none of them."""
        columns = point_columns(self.most_points)
        if self.settings.has_segments:
            meaning = "each point's class: a label, or one of the scenery's after them"
            columns["segments"] = Column({"point": self.most_points}, "<i2", meaning)
        return columns

    @abstractmethod
    def observe(self, key: int, world: World, out: Arrays) -> Placement | None:
        """Fill one scene's arrays, and return the objects that get a box. None if none would.

        Draw 0 of the scene's `key` is the layout's: use the others.
        """

    def faults(self, arrays: Arrays) -> Faults:
        """Check stored scenes against the sensor's own rules. By default, it has none."""
        yield from ()
