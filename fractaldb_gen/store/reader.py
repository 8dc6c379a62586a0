"""Read rows of a table straight from their offsets.

No file stays open between reads, so a reader can be forked, pickled and shared by threads.
"""

import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fractaldb_gen.core.arrays import Arrays, Floats, Integers
from fractaldb_gen.core.errors import FractalError
from fractaldb_gen.store import manifest as manifests
from fractaldb_gen.store.manifest import CURE, MANIFEST, Manifest

_CACHE_BYTES = 200 * 10**6


class Reader:
    def __init__(self, folder: Path, manifest: Manifest, name: str) -> None:
        self.folder, self.manifest, self.table = folder, manifest, manifest.table(name)
        self._stage = manifest.stages[self.table.stage]
        self._homes: dict[int, dict[str, tuple[str, int, int]]] = {}
        self._seen: dict[str, int] = {}  # when each file was last changed

    def read(self, rows: range, *names: str) -> Arrays:
        """Consecutive rows of some arrays, or of all."""
        columns = self.table.columns
        out = {
            n: np.empty((len(rows), *columns[n].shape), columns[n].dtype) for n in names or columns
        }
        self.read_into(rows, out)
        return out

    def read_into(self, rows: range, out: Arrays) -> None:
        done = 0
        while done < len(rows):
            shard, first = divmod(rows.start + done, self.table.shard_size)
            count = min(len(rows) - done, self.table.shard_size - first)
            homes, opened = self._homes.get(shard) or self._locate(shard), {}
            try:
                for name, array in out.items():
                    path, size, offset = homes[name]
                    if path not in opened:
                        opened[path] = self._open(path, size)
                    part = array[done : done + count]
                    _read_fully(opened[path], path, offset + first * (part.nbytes // count), part)
            finally:
                for descriptor in opened.values():
                    os.close(descriptor)
            done += count

    def _locate(self, shard: int) -> dict[str, tuple[str, int, int]]:
        homes = {}
        for name, offset in self._stage.shards[self.table.name][shard].offsets.items():
            path = self.manifest.container.path(self.table, shard, name)
            homes[name] = (str(self.folder / path), self.manifest.files[path].size, offset)
        self._homes[shard] = homes
        return homes

    def _open(self, path: str, size: int) -> int:
        try:
            status = os.stat(path)
        except FileNotFoundError:
            raise FractalError(f"{path} is missing. {CURE}") from None
        if self._seen.get(path) != status.st_mtime_ns:
            self._refuse_if_replaced()
            self._seen[path] = status.st_mtime_ns
        if status.st_size != size:
            raise FractalError(f"{path} has {status.st_size:,} bytes instead of {size:,}. {CURE}")
        return os.open(path, os.O_RDONLY)

    def _refuse_if_replaced(self) -> None:
        """After an --overwrite, new shards can have the old names and sizes."""
        path = str(self.folder / MANIFEST)
        try:
            changed = os.stat(path).st_mtime_ns
            if self._seen.get(path) == changed:
                return
            now = manifests.load(self.folder).stages.get(self.table.stage)
        except (OSError, FractalError):
            return  # a damaged manifest says nothing about the shards
        if now is None or now.digest != self._stage.digest:
            raise FractalError(f"{self.folder} was replaced after it was opened. Open it again.")
        self._seen[path] = changed


def _read_fully(descriptor: int, path: str, offset: int, array: NDArray[Any]) -> None:
    rest = array.data.cast("B")
    while rest:
        count = os.preadv(descriptor, [rest], offset)
        if not count:
            raise FractalError(f"{path} ends too early. {CURE}")
        rest, offset = rest[count:], offset + count


class CloudCache(threading.local):
    """A table's point clouds, or a digest of each, kept from first use in a bounded array."""

    def __init__(self, reader: Reader, digest: Callable[[Floats], Floats] = np.asarray) -> None:
        self._reader, self._digest = reader, digest
        self._slots = np.zeros(reader.table.items, np.int64)  # 0 for absent: slot 0 stays empty
        self._pool: Floats = np.empty(0, np.float32)
        self._used = 1

    def __reduce__(self) -> tuple[Any, ...]:
        return CloudCache, (self._reader, self._digest)

    def __call__(self, rows: Integers) -> tuple[Floats, Integers]:
        slots = self._slots[rows]
        if slots.all():
            return self._pool, slots
        missing = set(rows[slots == 0].tolist())
        if self._used + len(missing) > len(self._pool):
            self._start_over(self._item(min(missing)), rows.size)
            missing = set(rows.ravel().tolist())
        for row in missing:
            self._pool[self._used] = self._item(row)
            self._slots[row], self._used = self._used, self._used + 1
        return self._pool, self._slots[rows]

    def _item(self, row: int) -> Floats:
        return self._digest(self._reader.read(range(row, row + 1), "points")["points"][0])

    def _start_over(self, example: Floats, needed: int) -> None:
        room = 1 + min(len(self._slots), max(needed, _CACHE_BYTES // example.nbytes))
        if room > len(self._pool):
            self._pool = np.empty((room, *example.shape), np.float32)
        self._slots[:], self._used = 0, 1
