"""Files that appear whole or not at all, and are on the disk when they do."""

import contextlib
import hashlib
import io
import os
import uuid
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from msgspec import Struct

from fractaldb_gen.core.errors import FractalError

WORK = ".work"
"""The folder of locks, receipts and temporary files. It is gone from a finished dataset."""

_SYNC_THREADS = 32
_HASHED_AT_ONCE = 2**18  # bytes


class File(Struct, frozen=True):
    """What a manifest knows of a file."""

    size: int
    sha256: str

    @classmethod
    def of(cls, data: bytes) -> "File":
        """For a file that has this content."""
        return cls(len(data), hashlib.sha256(data).hexdigest())

    @classmethod
    def at(cls, path: Path) -> "File":
        """For the file at a path, which is read whole."""
        with path.open("rb") as file:
            return cls.read(file)

    @classmethod
    def read(cls, file: io.BufferedIOBase) -> "File":
        """For a file that has just been opened."""
        digest = hashlib.sha256()
        while block := file.read(_HASHED_AT_ONCE):
            digest.update(block)
        return cls(file.tell(), digest.hexdigest())


def inside(folder: Path, name: str) -> Path:
    """The path of a file to write or delete, unless a link would lead that out of the folder."""
    path = folder / name
    if not path.parent.resolve().is_relative_to(folder.resolve()):
        raise FractalError(f"{path.parent} links out of the dataset, so it is left alone.")
    return path


def temporary(work: Path, prefix: str = "") -> Path:
    """A name for one attempt at a file: on a cluster, a task may run twice at once."""
    return work / f"{prefix}{uuid.uuid4().hex}.tmp"


def sync(path: Path) -> None:
    """Wait until a file, or a folder's list of names, is on the disk."""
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
    """Sync each folder on the way from `folder` to these files."""
    for parent in _parents(names):
        sync(folder / parent)


def write(folder: Path, contents: dict[str, bytes]) -> None:
    """Write small files of a locked dataset, by their names in it."""
    drafts = {name: temporary(folder / WORK) for name in contents}
    try:
        for name, data in contents.items():
            drafts[name].write_bytes(data)
            sync(drafts[name])
        publish(folder, drafts)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def replace(path: Path, data: bytes) -> None:
    """Write a lone file, outside any dataset."""
    make_whole(path, lambda draft: draft.write_bytes(data))


def make_whole(path: Path, write: Callable[[Path], object]) -> None:
    """Have `write` make a lone file under another name, and then give it `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = temporary(path.parent)
    try:
        write(draft)
        sync(draft)
        publish(path.parent, {path.name: draft})
    finally:
        draft.unlink(missing_ok=True)


def remove(folder: Path, names: list[str]) -> None:
    """Delete files, and the folders that this leaves empty."""
    for name in names:
        inside(folder, name).unlink(missing_ok=True)
    for parent in sorted(_parents(names), reverse=True):
        with contextlib.suppress(OSError):
            sync(folder / parent)
            if parent.parts:
                (folder / parent).rmdir()


def _parents(names: Iterable[str]) -> set[Path]:
    return {parent for name in names for parent in Path(name).parents}
