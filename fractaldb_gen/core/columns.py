"""The description of one array of a table."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np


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

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.axes.values())

    @cached_property
    def nbytes(self) -> int:
        return math.prod(self.shape) * np.dtype(self.dtype).itemsize


Columns = dict[str, Column]
