"""Where a dataset's bytes are read from. All reading goes through a `Source`."""

import io
import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import NamedTuple

from fractaldb_gen.core.arrays import Array
from fractaldb_gen.core.paths import PathLike, local_path, url_scheme
from fractaldb_gen.store.files import File

Part = tuple[int, Array]
"""An offset in a file, and a contiguous array to fill from there."""


class Status(NamedTuple):
    """What is known of a file without reading it."""

    size: int
    version: object  # anything that changes when the file does, such as a time or an ETag


class Source(ABC):
    """A dataset's files, by their names in it. A missing one raises FileNotFoundError.

    A source keeps nothing open, so that it can be forked, pickled and shared by threads.
    """

    def __init__(self, location: PathLike) -> None:
        self.location = location

    def __str__(self) -> str:
        return os.fspath(self.location)

    @abstractmethod
    def status(self, name: str) -> Status:
        """A file's size and version."""

    @abstractmethod
    def open(self, name: str) -> io.BufferedIOBase:
        """The file, to be read in binary."""

    def read_into(self, name: str, parts: list[Part]) -> None:
        """Fill the parts' arrays. Raises EOFError if the file ends first."""
        with self.open(name) as file:
            for offset, array in parts:
                file.seek(offset)
                if file.readinto(array.data.cast("B")) < array.nbytes:
                    raise EOFError(name)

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
            size = self.status(name).size
        except (FileNotFoundError, NotADirectoryError):
            return "missing"
        if size != expected.size:
            return f"{size:,} bytes instead of {expected.size:,}"
        if not thorough:
            return None
        with self.open(name) as file:
            return None if File.read(file) == expected else "wrong checksum"


class LocalFolder(Source):
    """A folder on a mounted file system, which is also the only place that we write to."""

    def __init__(self, location: PathLike) -> None:
        self.path: Path = local_path(location).absolute()
        self._prefix = f"{self.path}/"
        super().__init__(self.path)

    def status(self, name: str) -> Status:
        found = os.stat(self._prefix + name)
        return Status(found.st_size, found.st_mtime_ns)

    def open(self, name: str) -> io.BufferedIOBase:
        return (self.path / name).open("rb")

    def read_into(self, name: str, parts: list[Part]) -> None:
        """With one system call for each part, since a loader reads thousands of items a second."""
        descriptor = os.open(self._prefix + name, os.O_RDONLY)
        try:
            counts = [os.preadv(descriptor, [array], at) for at, array in parts]  # type: ignore[list-item]
        finally:
            os.close(descriptor)
        if counts != [array.nbytes for _, array in parts]:  # one call gives 2 GB at most
            super().read_into(name, parts)


SOURCES: dict[str | None, type[Source]] = {None: LocalFolder}
"""By the scheme of a URL. A path has none."""


def source_at(location: PathLike) -> Source:
    """The source for a path or URL. `LocalFolder` refuses the URLs that no other one reads."""
    return SOURCES.get(url_scheme(location), LocalFolder)(location)
