"""Write one shard, whole."""

import os
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple

import msgspec
import numpy as np
import xxhash
from msgspec import Struct

from fractaldb_gen.core.arrays import Arrays, Integers
from fractaldb_gen.core.errors import FractalError
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.core.random import draw, stream
from fractaldb_gen.store import files
from fractaldb_gen.store.containers import Container
from fractaldb_gen.store.files import File
from fractaldb_gen.store.manifest import Shard
from fractaldb_gen.store.tables import Table

Fill = Callable[[Table, range, Arrays], None]
"""Puts some rows of a table into the given arrays."""

_SYNC_BYTES = 32 * 2**20


class Receipt(Struct):
    """A shard that is safely on disk."""

    shard: Shard
    files: dict[str, File]


@kernel
def _sum_rows(key: int, first: int, words: Integers) -> int:
    total = 0
    for i in range(len(words)):
        total += draw(draw(key, first + i) ^ words[i], 0)
    return total


def content_term(rows: range, arrays: Arrays) -> int:
    """A hash of each item and its row, summed: modulo 2**64, any cut into shards adds up alike."""
    total = 0
    for name, array in arrays.items():
        if array.ndim == 1:
            words = array.view("<u4").astype(np.int64)
        else:
            words = np.fromiter(map(xxhash.xxh3_64_intdigest, array), np.uint64).view(np.int64)
        total += _sum_rows(stream(0, name), rows.start, words)
    return total % 2**64


class ShardTask(NamedTuple):
    table: Table
    shard: int
    expected: Shard | None = None  # when mending a finished dataset


_Homes = dict[str, tuple[BinaryIO, int]]
"""Each array's file, and its offset there."""


@dataclass(frozen=True)
class ShardWriter:
    """All that a worker, on any machine that sees the folder, needs to write a stage's shards."""

    folder: Path
    work: Path  # named after the settings, and deleted with them: a late task then fails
    container: Container
    fill: Fill

    def __call__(self, task: ShardTask) -> Receipt:
        """Make a shard under temporary names, sync it and rename it, unless it is there."""
        if not task.expected and (receipt := self._kept(task)):
            return receipt
        frames = self.container.frames(task.table, task.shard)
        drafts = {frame.path: files.temporary(self.work) for frame in frames}
        with ExitStack() as stack:
            homes: _Homes = {}
            for frame in frames:
                stack.callback(drafts[frame.path].unlink, missing_ok=True)
                file = stack.enter_context(drafts[frame.path].open("xb"))
                file.truncate(frame.size)
                for offset, data in frame.patches:
                    file.seek(offset)
                    file.write(data)
                homes |= {name: (file, offset) for name, offset in frame.offsets.items()}
            thread = stack.enter_context(ThreadPoolExecutor(1))
            content, syncs = self._write_arrays(task, homes, thread)
            if task.expected and content != task.expected.content:
                raise FractalError(
                    f"{frames[0].path} comes out with other content than the manifest records, "
                    "so it was left as it is."
                )
            syncs += [thread.submit(files.sync, draft) for draft in drafts.values()]
            hashes = {path: File.at(draft) for path, draft in drafts.items()}
            for sync in syncs:
                sync.result()  # a write error is reported once, to whichever sync meets it
            if hasattr(os, "posix_fadvise"):  # the next shard reuses these pages: faster than new
                for home, _ in homes.values():
                    os.posix_fadvise(home.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            receipt = Receipt(Shard({name: at for name, (_, at) in homes.items()}, content), hashes)
            # A receipt counts only once the files match it, so it can safely come first.
            self._receipt_path(task).write_bytes(msgspec.json.encode(receipt))
            files.publish(self.folder, drafts)
        return receipt

    def _receipt_path(self, task: ShardTask) -> Path:
        return self.work / f"{task.table.split}{task.shard}.json"

    def _kept(self, task: ShardTask) -> Receipt | None:
        try:
            receipt = msgspec.json.decode(self._receipt_path(task).read_bytes(), type=Receipt)
        except (FileNotFoundError, ValueError, msgspec.MsgspecError):
            return None
        paths = {self.container.path(task.table, task.shard, name) for name in task.table.columns}
        if paths != set(receipt.files) or any(
            receipt.files[p].fault(self.folder / p) for p in paths
        ):
            return None
        files.sync_folders(self.folder, paths)
        return receipt

    def _write_arrays(
        self, task: ShardTask, homes: _Homes, thread: Executor
    ) -> tuple[int, list[Future[None]]]:
        """The content's term, and the syncs with which `thread` kept the disk busy meanwhile."""
        table, content, unsynced = task.table, 0, 0
        first = table.rows(task.shard).start
        largest, _ = homes[max(homes, key=lambda name: table.columns[name].nbytes)]
        syncs: list[Future[None]] = []
        for rows, arrays in table.blocks(task.shard):
            self.fill(table, rows, arrays)
            content += content_term(rows, arrays)
            for name, (file, offset) in homes.items():
                file.seek(offset + (rows.start - first) * table.columns[name].nbytes)
                unsynced += file.write(arrays[name].data)
                file.flush()
            if unsynced >= _SYNC_BYTES and (not syncs or syncs[-1].done()):
                syncs.append(thread.submit(os.fsync, largest.fileno()))
                unsynced = 0
        return content % 2**64, syncs
