"""Files that appear whole or not at all, and are on the disk when they do."""

import contextlib
import hashlib
import os
import uuid
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from msgspec import Struct

from fractaldb_gen.core.errors import FractalError

WORK = ".work"
"""The folder of locks, receipts and temporary files. It is gone from a finished dataset."""

_SYNC_THREADS = 32


class File(Struct, frozen=True):
    size: int
    sha256: str

    @classmethod
    def of(cls, data: bytes) -> "File":
        return cls(len(data), hashlib.sha256(data).hexdigest())

    @classmethod
    def at(cls, path: Path) -> "File":
        with path.open("rb", buffering=0) as file:
            return cls(path.stat().st_size, hashlib.file_digest(file, "sha256").hexdigest())

    def fault(self, path: Path, *, thorough: bool = True) -> str | None:
        """What is wrong with the file at `path`, if anything. Its size alone unless `thorough`."""
        if not path.is_file():
            return "missing"
        if (size := path.stat().st_size) != self.size:
            return f"{size:,} bytes instead of {self.size:,}"
        return "wrong checksum" if thorough and File.at(path) != self else None


def inside(folder: Path, name: str) -> Path:
    """The path of a file to write or delete, unless a link would lead that out of the folder."""
    path = folder / name
    if not path.parent.resolve().is_relative_to(folder.resolve()):
        raise FractalError(f"{path.parent} links out of the dataset, so it is left alone.")
    return path


def temporary(work: Path) -> Path:
    """A name for one attempt at a file: on a cluster, a task may run twice at once."""
    return work / f"{uuid.uuid4().hex}.tmp"


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def sync_tree(folder: Path) -> None:
    """Sync all that a folder holds, and no other program's files.

    Syncs that overlap share the disk's flushes, which matters for many small files.
    """

    def sync_each(paths: list[Path]) -> None:
        for path in paths:
            sync(path)

    paths = [folder, *folder.rglob("*")]
    shares = [paths[first::_SYNC_THREADS] for first in range(_SYNC_THREADS)]
    with ThreadPoolExecutor(_SYNC_THREADS) as threads:
        list(threads.map(sync_each, shares))


def publish(folder: Path, moves: dict[str, Path]) -> None:
    """Give synced temporary files their names, and sync each folder on the way to them."""
    for name, source in moves.items():
        target = inside(folder, name)
        target.parent.mkdir(parents=True, exist_ok=True)
        source.replace(target)
    sync_folders(folder, moves)


def sync_folders(folder: Path, names: Iterable[str]) -> None:
    for parent in {parent for name in names for parent in Path(name).parents}:
        sync(folder / parent)


def write(folder: Path, contents: dict[str, bytes]) -> None:
    moves = {name: temporary(folder / WORK) for name in contents}
    for name, data in contents.items():
        moves[name].write_bytes(data)
        sync(moves[name])
    publish(folder, moves)


def replace(path: Path, data: bytes) -> None:
    """Write a lone file, outside any dataset."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = temporary(path.parent)
    try:
        draft.write_bytes(data)
        sync(draft)
        publish(path.parent, {path.name: draft})
    finally:
        draft.unlink(missing_ok=True)


def remove(folder: Path, names: list[str]) -> None:
    """Delete files, and the folders that this leaves empty."""
    for name in names:
        inside(folder, name).unlink(missing_ok=True)
    for parent in sorted({parent for name in names for parent in Path(name).parents}, reverse=True):
        with contextlib.suppress(OSError):
            sync(folder / parent)
            if parent.parts:
                (folder / parent).rmdir()
