"""Keep the models that scenes are made from in memory, in one array that kernels can index."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from fractaldb_gen.core.arrays import Floats, Integers
from fractaldb_gen.store.reader import Reader

_CACHE_BYTES = 200 * 10**6


class CloudCache(threading.local):
    """A table's point clouds, or what `convert` makes of each, kept from their first use.

    Each thread has a pool of its own. When it is full, it starts again empty.
    """

    def __init__(self, reader: Reader, convert: Callable[[Floats], Floats] = np.asarray) -> None:
        self._reader = reader
        self._convert = convert
        self._pool: Floats = np.empty(0, np.float32)
        self._slots = np.zeros(reader.table.items, np.int64)  # 0 for absent: slot 0 stays empty
        self._next_slot = 1

    def __reduce__(self) -> tuple[Any, ...]:
        return CloudCache, (self._reader, self._convert)

    def __call__(self, rows: Integers) -> tuple[Floats, Integers]:
        """The pool, and the slot in it of each of these rows. Both hold until the next call."""
        slots = self._slots[rows]
        if slots.all():
            return self._pool, slots

        missing = set(rows[slots == 0].tolist())
        if self._next_slot + len(missing) > len(self._pool):
            self._start_again(example=self._read(min(missing)), needed=rows.size)
            missing = set(rows.ravel().tolist())
        for row in missing:
            self._pool[self._next_slot] = self._read(row)
            self._slots[row] = self._next_slot
            self._next_slot += 1
        return self._pool, self._slots[rows]

    def _read(self, row: int) -> Floats:
        cloud = self._reader.read_item(row, "points")["points"]
        return self._convert(cloud)

    def _start_again(self, example: Floats, needed: int) -> None:
        capacity = max(needed, _CACHE_BYTES // example.nbytes)
        slots = 1 + min(capacity, self._reader.table.items)
        if slots > len(self._pool):
            self._pool = np.empty((slots, *example.shape), np.float32)
        self._slots[:] = 0
        self._next_slot = 1
