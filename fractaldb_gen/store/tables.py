"""A table: arrays that have a row for each item, cut into shards."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fractaldb_gen.core.arrays import Array, Arrays
from fractaldb_gen.core.columns import Columns

SHARD_BYTES = 256 * 10**6
MAX_SHARDS = 100_000  # their names have five digits
_BLOCK_BYTES = 4 * 2**20  # made, hashed and written while it is still in the cache


@dataclass(frozen=True)
class Table:
    """The shape of a table on disk. It holds no data."""

    name: str  # such as "categories" or "scenes/train"
    items: int
    shard_size: int
    columns: Columns
    item_axis: str | None  # the name of axis 0, if the files name their axes

    @property
    def stage(self) -> str:
        return self.name.partition("/")[0]

    @property
    def split(self) -> str:
        """Empty for a stage that has no splits."""
        return self.name.partition("/")[2]

    @property
    def shards(self) -> range:
        return range(math.ceil(self.items / self.shard_size))

    @cached_property
    def counted_by(self) -> dict[str, str]:
        """For each column of any length, the column that holds its items' lengths."""
        return {name: each.counted_by for name, each in self.columns.items() if each.counted_by}

    def rows(self, shard: int) -> range:
        """The rows that a shard holds."""
        start = shard * self.shard_size
        return range(start, min(start + self.shard_size, self.items))

    def shards_of(self, rows: Iterable[int]) -> list[int]:
        """The shards that hold some rows."""
        return sorted({row // self.shard_size for row in rows})

    def blocks(self, shard: int) -> Iterator[tuple[range, Arrays]]:
        """A shard's rows a few at a time, each with the same scratch arrays to fill."""
        rows = self.rows(shard)
        step = max(1, _BLOCK_BYTES // item_bytes(self.columns))
        scratch = empty_rows(self.columns, min(step, len(rows)))
        for start in range(0, len(rows), step):
            block = rows[start : start + step]
            yield block, {name: array[: len(block)] for name, array in scratch.items()}

    def used(self, name: str, rows: Arrays) -> Iterable[Array]:
        """Each item's array `name` in some rows, without the room that it left unused."""
        if name not in self.counted_by:
            return rows[name]
        lengths = rows[self.counted_by[name]].tolist()
        return (item[:length] for item, length in zip(rows[name], lengths, strict=True))


ShardId = tuple[Table, int]


def item_bytes(columns: Columns) -> int:
    """The size of one item, or the most that it can have."""
    return sum(column.nbytes for column in columns.values())


def empty_rows(columns: Columns, items: int) -> Arrays:
    """Arrays for so many items, not yet filled."""
    return {
        name: np.empty((items, *column.shape), column.dtype) for name, column in columns.items()
    }
