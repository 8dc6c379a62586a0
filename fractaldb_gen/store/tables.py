"""The tables of a dataset: their arrays, and how items are cut into shards."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fractaldb_gen.core.arrays import Arrays
from fractaldb_gen.settings.dataset import Settings

SHARD_BYTES = 256 * 10**6
MAX_SHARDS = 100_000  # their names have five digits
_BLOCK_BYTES = 4 * 2**20  # made, hashed and written while it is still in the cache
# Caps on a default shard, so that a recipe, which is small, still spreads over the workers.
_SHARD_ITEMS = {"categories": 2**20, "instances": 2**20, "scenes": 2**12}


class Column(NamedTuple):
    """One array of a table."""

    shape: tuple[int, ...]  # of an item
    dtype: str
    meaning: str
    padding: int = 0

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * int(self.dtype[-1])


@dataclass(frozen=True)
class Table:
    name: str  # such as "categories" or "scenes/train"
    items: int
    shard_size: int
    columns: dict[str, Column]

    @property
    def stage(self) -> str:
        return self.name.partition("/")[0]

    @property
    def split(self) -> str:
        return self.name.partition("/")[2]

    @property
    def shards(self) -> range:
        return range(-(-self.items // self.shard_size))

    def rows(self, shard: int) -> range:
        return range(shard * self.shard_size, min((shard + 1) * self.shard_size, self.items))

    def blocks(self, shard: int) -> Iterator[tuple[range, Arrays]]:
        """A shard's rows a few at a time, each with the same scratch arrays to fill."""
        rows = self.rows(shard)
        step = min(max(1, _BLOCK_BYTES // item_bytes(self.columns)), len(rows))
        scratch = self.empty(step)
        for start in range(0, len(rows), step):
            block = rows[start : start + step]
            yield block, {name: array[: len(block)] for name, array in scratch.items()}

    def empty(self, items: int) -> Arrays:
        return {name: np.empty((items, *c.shape), c.dtype) for name, c in self.columns.items()}


def define(name: str, items: int, settings: Settings) -> Table:
    stage = name.partition("/")[0]
    columns, section = _columns(stage, settings), getattr(settings, stage)
    if getattr(section, "recipe_only", False):
        columns = {key: c for key, c in columns.items() if key not in ("points", "objects")}
    default = min(SHARD_BYTES // item_bytes(columns), _SHARD_ITEMS[stage])
    return Table(name, items, max(1, min(section.shard_size or default, items)), columns)


def item_bytes(columns: dict[str, Column]) -> int:
    return sum(column.nbytes for column in columns.values())


def _columns(stage: str, settings: Settings) -> dict[str, Column]:
    assert settings.categories
    cloud = (settings.categories.points, 3)
    if stage == "categories":
        return {
            "maps": Column((7, 3, 4), "<f4", "[A t] of each map; unused maps are zero"),
            "probabilities": Column((7,), "<f4", "chance of each map"),
            "score": Column((), "<f4", "least variance of the model along an axis"),
            "points": Column(cloud, "<f4", "the model, in random order"),
        }
    if stage == "instances":
        return {
            "category": Column((), "<i4", "the label"),
            "noise_category": Column((), "<i4", "source of the noise points; -1 for none"),
            "points": Column(cloud, "<f4", "major points, then noise points"),
        }
    assert settings.scenes
    most, points = settings.scenes.max_objects, settings.scenes.points
    return {
        "count": Column((), "<i4", "objects in the scene"),
        "boxes": Column((most, 7), "<f4", "cx cy cz dx dy dz yaw; zero past count"),
        "labels": Column((most,), "<i4", "category; -1 past count", -1),
        "instances": Column((most,), "<i8", "row in the split's instances; -1 past count", -1),
        "sizes": Column((most, 3), "<f4", "twice the scale of the instance; zero past count"),
        "origins": Column((most, 3), "<f4", "where the instance's origin is; zero past count"),
        "points": Column((points, 3), "<f4", "x y z in metres, in random order"),
        "objects": Column((points,), "<i2", "each point's row in boxes; -1 for background"),
    }
