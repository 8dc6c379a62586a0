"""The description of one array of a table."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fractaldb_gen.core.arrays import Arrays


@dataclass(frozen=True)
class Column:
    """What each item of a table has under one name."""

    axes: dict[str, int]
    """The name and length of each axis of an item. A single number has none."""

    dtype: str
    meaning: str

    padding: int = 0
    """The value in the rows that an item does not use."""

    valid: range | None = None
    """The values that it can hold, if it is an index. A read that meets another is refused."""

    counted_by: str | None = None
    """If it is of any length: the column that holds each item's length. `axes` gives the most."""

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.axes.values())

    @cached_property
    def nbytes(self) -> int:
        """Of an item, or the most that one can have."""
        return math.prod(self.shape) * np.dtype(self.dtype).itemsize

    @cached_property
    def row_bytes(self) -> int:
        """Of one step along an item's first axis, such as one point."""
        return self.nbytes // self.shape[0]


Columns = dict[str, Column]


def of_any_length(columns: Columns, axis: str, least: int = 1) -> Columns:
    """The same columns, with each item as long as it likes along `axis`, up to that axis's length.

    For the axis "point", they gain the column "point_count". Whoever makes an item is given arrays
    with room for the most, fills their first rows, and sets the count. Only those rows are stored,
    hashed, checked and read. With `out` as the arrays of one item:

        out["points"][: len(found)] = found
        out["point_count"][...] = len(found)
    """
    count = f"{axis}_count"
    counted = {
        name: replace(column, counted_by=count)
        for name, column in columns.items()
        if next(iter(column.axes), None) == axis
    }
    [most] = {column.shape[0] for column in counted.values()}
    meaning = f"the item's length along the axis {axis}"
    return {count: Column({}, "<i4", meaning, valid=range(least, most + 1))} | columns | counted


def blank_item(columns: Columns) -> Arrays:
    """Arrays for one item, not yet filled."""
    return {name: np.empty(column.shape, column.dtype) for name, column in columns.items()}


def item_in(rows: Arrays, i: int) -> Arrays:
    """Item `i` of some rows of a table, as views through which it can be filled."""
    return {name: array[i, ...] for name, array in rows.items()}


def cut_to_length(columns: Columns, item: Arrays) -> Arrays:
    """An item that has been filled, without the room that it left unused."""
    return item | {
        name: item[name][: item[column.counted_by]]
        for name, column in columns.items()
        if column.counted_by and name in item
    }
