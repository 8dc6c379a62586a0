"""What every place that holds a dataset can do."""

import contextlib
import io
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

from fractaldb_gen.core.arrays import Array
from fractaldb_gen.core.errors import FractalError
from fractaldb_gen.core.paths import PathLike, without_password
from fractaldb_gen.store.files import File

Piece = tuple[int, Array]
"""An offset in a file, and a contiguous array to fill from there."""

MISSING = "missing"
REMOTE_REPAIR_ADVICE = "`copy` the dataset there again to mend it."


class Status(NamedTuple):
    """What is known of a file without reading it."""

    size: int
    version: object  # anything that changes when the file does, such as an ETag. None if unknown.


class ChangedError(FractalError):
    """What was read of a file may not be of its pinned version."""


class Source(ABC):
    """A dataset's files, by their names in it. A missing one raises FileNotFoundError.

    A source keeps nothing open, so that it can be forked, pickled and shared by threads.
    """

    repair_advice = "Run `fractaldb-gen verify --repair`."

    def __init__(self, location: PathLike) -> None:
        self.location = location

    def __str__(self) -> str:
        return without_password(os.fspath(self.location))

    @abstractmethod
    def status(self, name: str) -> Status:
        """A file's size and version."""

    def pinned_status(self, name: str) -> Status:
        """The status of the file that `read_into` reads. A remote one is asked for only once."""
        return self.status(name)

    @abstractmethod
    def open(self, name: str) -> io.BufferedIOBase:
        """The file, to be read in binary."""

    @abstractmethod
    def read_into(self, name: str, pieces: list[Piece]) -> None:
        """Fill the pieces' arrays. Raises EOFError if the file ends first, or ChangedError."""

    @abstractmethod
    def downloads(self, listed: dict[str, File]) -> "DiskSource":
        """The `listed` files on this machine: remote ones are fetched at first use, and cached."""

    @abstractmethod
    def passing_downloads(self, listed: dict[str, File]) -> AbstractContextManager["DiskSource"]:
        """As `downloads`, but what is fetched is deleted after the block."""

    def keep_near(self, name: str, expected: File, span: range) -> None:  # noqa: B027
        """A hint that these bytes of a file will be read again and again, a few at a time."""

    def exists(self, name: str) -> bool:
        """Whether there is such a file."""
        try:
            self.status(name)
        except (FileNotFoundError, NotADirectoryError):
            return False
        return True

    def fault(self, name: str, expected: File, *, thorough: bool = True) -> str | None:
        """What is wrong with a file, if anything. Its size alone is checked unless `thorough`."""
        try:
            size, version = self.status(name)
        except (FileNotFoundError, NotADirectoryError):
            return MISSING
        if size != expected.size:
            return f"{size:,} bytes instead of {expected.size:,}"
        if not thorough or version == expected.sha256:  # as on the Hub
            return None
        with self.open(name) as file:
            return None if File.read(file) == expected else "wrong checksum"


class Target(Source):
    """A source that a dataset can be copied to."""

    has_commits = False
    """Whether all that one `put` gives it appears at once."""

    def check_writable(self) -> None:
        """Raise a UsageError if no place of this kind can be written to."""

    @abstractmethod
    def put(self, named: dict[str, Path]) -> None:
        """Give it copies of local files, under these names."""


class DiskSource(Source):
    """Files on this machine's disk."""

    @abstractmethod
    def file(self, name: str) -> str:
        """The path of a file."""

    def status(self, name: str) -> Status:
        found = os.stat(self.file(name))
        return Status(found.st_size, found.st_mtime_ns)

    def open(self, name: str) -> io.BufferedIOBase:
        return open(self.file(name), "rb")

    def read_into(self, name: str, pieces: list[Piece]) -> None:
        """With one system call for each piece, since a loader reads thousands of items a second."""
        descriptor = os.open(self.file(name), os.O_RDONLY)
        try:
            for offset, array in pieces:
                done = os.preadv(descriptor, [array], offset)  # type: ignore[list-item]
                while done < array.nbytes:  # one call gives 2 GB at most
                    more = os.preadv(descriptor, [array.data.cast("B")[done:]], offset + done)
                    if not more:
                        raise EOFError(name)
                    done += more
        finally:
            os.close(descriptor)

    def downloads(self, listed: dict[str, File]) -> "DiskSource":
        return self

    def passing_downloads(self, listed: dict[str, File]) -> AbstractContextManager["DiskSource"]:
        return contextlib.nullcontext(self)

    def forget(self, names: Iterable[str]) -> None:
        """Delete these files if they are downloads, to make room."""
