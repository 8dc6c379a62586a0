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
from msgspec import Struct

from fractaldb_gen.core.arrays import Arrays
from fractaldb_gen.core.errors import FractalError
from fractaldb_gen.store import files
from fractaldb_gen.store.containers import Container, Frame
from fractaldb_gen.store.content import content_term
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


class _Target(NamedTuple):
    """Where one array of a shard is written."""

    file: BinaryIO
    offset: int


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

        frames = self.container.frames(task.table, task.shard)
        drafts = {frame.path: files.temporary(self.work, self.draft_prefix) for frame in frames}
        with ExitStack() as stack:
            targets: dict[str, _Target] = {}
            for frame in frames:
                stack.callback(drafts[frame.path].unlink, missing_ok=True)
                file = stack.enter_context(drafts[frame.path].open("xb"))
                _write_frame(file, frame)
                targets |= {name: _Target(file, offset) for name, offset in frame.offsets.items()}

            syncer = stack.enter_context(ThreadPoolExecutor(1))
            content, syncs = self._write_arrays(task, targets, syncer)
            if task.expected and content != task.expected.content:
                raise FractalError(
                    f"{frames[0].path} comes out with other content than the manifest records, "
                    "so it was left as it is."
                )
            syncs += [syncer.submit(files.sync, draft) for draft in drafts.values()]
            written = {path: File.at(draft) for path, draft in drafts.items()}
            for sync in syncs:
                sync.result()  # a write error is reported once, to whichever sync meets it
            for target in targets.values():
                _release_pages(target.file)

            offsets = {name: target.offset for name, target in targets.items()}
            receipt = Receipt(Shard(offsets, content), written)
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
        targets: dict[str, _Target],
        syncer: Executor,
    ) -> tuple[int, list[Future[None]]]:
        """The content's term, and the syncs with which `syncer` kept the disk busy meanwhile."""
        table = task.table
        first_row = table.rows(task.shard).start
        largest_array = max(targets, key=lambda name: table.columns[name].nbytes)
        syncs: list[Future[None]] = []
        content = unsynced_bytes = 0
        for rows, arrays in table.blocks(task.shard):
            self.fill(table, rows, arrays)
            content += content_term(rows, arrays)
            for name, (file, offset) in targets.items():
                file.seek(offset + (rows.start - first_row) * table.columns[name].nbytes)
                unsynced_bytes += file.write(arrays[name].data)
                file.flush()

            disk_is_idle = not syncs or syncs[-1].done()
            if disk_is_idle and unsynced_bytes >= _SYNC_BYTES:
                syncs.append(syncer.submit(os.fsync, targets[largest_array].file.fileno()))
                unsynced_bytes = 0
        return content % 2**64, syncs


def _write_frame(file: BinaryIO, frame: Frame) -> None:
    file.truncate(frame.size)
    for offset, data in frame.patches:
        file.seek(offset)
        file.write(data)


def _release_pages(file: BinaryIO) -> None:
    """The next shard then reuses the same pages of memory, which is faster than taking new ones."""
    if hasattr(os, "posix_fadvise"):
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
