"""Write one shard, whole."""

import os
import uuid
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, NamedTuple

import msgspec
import numpy as np
from msgspec import UNSET, Struct

from fractaldb_gen.core.arrays import Array, Arrays
from fractaldb_gen.core.errors import FractalError
from fractaldb_gen.store import files
from fractaldb_gen.store.containers.base import Container, Framing
from fractaldb_gen.store.content import content_term, lengths_hash
from fractaldb_gen.store.files import File
from fractaldb_gen.store.manifest import Shard
from fractaldb_gen.store.sources import LocalFolder
from fractaldb_gen.store.tables import Table

Fill = Callable[[Table, range, Arrays], None]
"""Puts some rows of a table into the given arrays."""

_SYNC_BYTES = 32 * 2**20


class Receipt(Struct):
    """A shard that is safely on disk."""

    shard: Shard
    files: dict[str, File]


class ShardTask(NamedTuple):
    """A shard to write."""

    table: Table
    shard: int
    expected: Shard | None = None  # when repairing a finished dataset


@dataclass(frozen=True)
class ShardWriter:
    """All that a worker, on any machine that sees the folder, needs to write a stage's shards."""

    folder: Path
    work: Path  # named after the settings, and deleted with them: a late task then fails
    container: Container
    fill: Fill
    draft_prefix: str = field(default_factory=lambda: uuid.uuid4().hex[:8])

    def __call__(self, task: ShardTask) -> Receipt:
        """Make a shard under temporary names, sync it and rename it, unless it is there."""
        if not task.expected and (receipt := self._receipt_if_whole(task)):
            return receipt

        table, shard, expected = task
        framings = self.container.framings(table, shard, {})
        drafts = {each.path: files.temporary(self.work, self.draft_prefix) for each in framings}
        with ExitStack() as stack:
            opened: dict[str, BinaryIO] = {}
            for path, draft in drafts.items():
                stack.callback(draft.unlink, missing_ok=True)
                opened[path] = stack.enter_context(draft.open("xb"))
            shard_files = _ShardFiles(self.container, table, shard, framings, opened)

            syncer = stack.enter_context(ThreadPoolExecutor(1))
            content, syncs = self._write_arrays(task, shard_files, syncer)
            if expected and content != expected.content:
                raise FractalError(
                    f"{framings[0].path} comes out with other content than the manifest records, "
                    "so it was left as it is."
                )
            record = shard_files.finish(content)
            syncs += [syncer.submit(files.sync, draft) for draft in drafts.values()]
            written = {path: File.at(draft) for path, draft in drafts.items()}
            for sync in syncs:
                sync.result()  # a write error is reported once, to whichever sync meets it
            for file in opened.values():
                _release_pages(file)

            receipt = Receipt(record, written)
            # A receipt counts only once the files match it, so it can safely come first.
            self._receipt_path(task).write_bytes(msgspec.json.encode(receipt))
            files.publish(self.folder, drafts)
        return receipt

    def remove_drafts(self) -> None:
        """Delete what this writer's workers left when they were stopped, and no other command's."""
        for draft in self.work.glob(f"{self.draft_prefix}*.tmp"):
            draft.unlink(missing_ok=True)

    def _receipt_path(self, task: ShardTask) -> Path:
        return self.work / f"{task.table.split}{task.shard}.json"

    def _receipt_if_whole(self, task: ShardTask) -> Receipt | None:
        """The receipt of an earlier command, if the shard's files still match it."""
        try:
            receipt = msgspec.json.decode(self._receipt_path(task).read_bytes(), type=Receipt)
        except (FileNotFoundError, ValueError, msgspec.MsgspecError):
            return None
        paths = {self.container.path(task.table, task.shard, name) for name in task.table.columns}
        if paths != set(receipt.files):
            return None
        source = LocalFolder(self.folder)
        if any(source.fault(path, file) for path, file in receipt.files.items()):
            return None
        files.sync_folders(self.folder, paths)
        return receipt

    def _write_arrays(
        self,
        task: ShardTask,
        shard_files: "_ShardFiles",
        syncer: Executor,
    ) -> tuple[int, list[Future[None]]]:
        """The content's term, and the syncs with which `syncer` kept the disk busy meanwhile."""
        table = task.table
        syncs: list[Future[None]] = []
        content = unsynced_bytes = 0
        for rows, arrays in table.blocks(task.shard):
            self.fill(table, rows, arrays)
            content += content_term(table, rows, arrays)
            unsynced_bytes += shard_files.write(rows, arrays)

            disk_is_idle = not syncs or syncs[-1].done()
            if disk_is_idle and unsynced_bytes >= _SYNC_BYTES:
                syncs.append(syncer.submit(os.fsync, shard_files.largest.fileno()))
                unsynced_bytes = 0
        return content % 2**64, syncs


class _ShardFiles:
    """The open files of a shard. They are given its rows in order, and then their framing."""

    def __init__(
        self,
        container: Container,
        table: Table,
        shard: int,
        framings: list[Framing],
        opened: dict[str, BinaryIO],
    ) -> None:
        self._container = container
        self._table = table
        self._shard = shard
        self._rows = table.rows(shard)
        self._framings = framings
        self._opened = opened
        self._file_of = {name: opened[each.path] for each in framings for name in each.offsets}
        self._offsets = {name: start for each in framings for name, start in each.offsets.items()}
        self._packed_to = self._offsets
        self._lengths = {
            count: np.empty(len(self._rows), table.columns[count].dtype)
            for count in table.counted_by.values()
        }
        for framing in framings:
            opened[framing.path].truncate(framing.size)
        self.largest = self._file_of[max(table.columns, key=lambda n: table.columns[n].nbytes)]

    def write(self, rows: range, arrays: Arrays) -> int:
        """Put the next rows in their places, and return their size."""
        first = rows.start - self._rows.start
        size = self._write_packed(first, arrays) if self._lengths else 0
        for name, column in self._table.columns.items():
            if not column.counted_by:
                size += self._put(name, self._offsets[name] + first * column.nbytes, arrays[name])
        return size

    def finish(self, content: int) -> Shard:
        """Write all that surrounds the arrays, and return what a reader needs to know."""
        if self._lengths:
            self._framings = self._container.framings(self._table, self._shard, self._lengths)
        for framing in self._framings:
            file = self._opened[framing.path]
            for offset, data in framing.patches:
                file.seek(offset)
                file.write(data)
            file.truncate(framing.size)
            file.flush()
        return Shard(
            self._offsets, content, lengths_hash(self._lengths) if self._lengths else UNSET
        )

    def _write_packed(self, first: int, arrays: Arrays) -> int:
        """The arrays of any length, of the items from the shard's item `first` on."""
        lengths = {count: arrays[count] for count in self._lengths}
        for count, values in lengths.items():
            self._lengths[count][first : first + len(values)] = values
        starts, self._packed_to = self._container.pack(self._table, lengths, self._packed_to)
        size = 0
        for name, offsets in starts.items():
            for offset, item in zip(offsets.tolist(), self._table.used(name, arrays), strict=True):
                size += self._put(name, offset, item)
        return size

    def _put(self, name: str, offset: int, array: Array) -> int:
        file = self._file_of[name]
        file.seek(offset)
        size = file.write(array.data)
        file.flush()
        return size


def _release_pages(file: BinaryIO) -> None:
    """The next shard then reuses the same pages of memory, which is faster than taking new ones."""
    if hasattr(os, "posix_fadvise"):
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
