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

    def __init__(self, reader: Reader, convert: Callable[[Floats], Floats] | None = None) -> None:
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
        new_slots = {row: slot for slot, row in enumerate(missing, self._next_slot)}
        self._fill(new_slots)
        self._slots[list(new_slots)] = list(new_slots.values())
        self._next_slot += len(new_slots)
        return self._pool, self._slots[rows]

    def _fill(self, slots: dict[int, int]) -> None:
        """Each row's slot."""
        if self._convert:
            for row, slot in slots.items():
                self._pool[slot] = self._read(row)
        else:
            places = {row: self._pool[slot] for row, slot in slots.items()}
            self._reader.read_each_into("points", places)

    def _read(self, row: int) -> Floats:
        cloud = self._reader.read_item(row, "points")["points"]
        return self._convert(cloud) if self._convert else cloud

    def _start_again(self, example: Floats, needed: int) -> None:
        capacity = max(needed, _CACHE_BYTES // example.nbytes)
        slots = 1 + min(capacity, self._reader.table.items)
        if slots > len(self._pool):
            self._pool = np.empty((slots, *example.shape), np.float32)
        self._slots[:] = 0
        self._next_slot = 1
