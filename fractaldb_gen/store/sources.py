"""Where a dataset's bytes are read from. All reading goes through a `Source`."""

import hashlib
import io
import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import NamedTuple

from fractaldb_gen.core.paths import PathLike, local_path, url_scheme
from fractaldb_gen.store.files import File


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
    def status(self, name: str) -> Status: ...

    @abstractmethod
    def open(self, name: str) -> io.BufferedIOBase:
        """The file, to be read in binary."""

    def read_into(self, name: str, parts: list[tuple[int, memoryview]]) -> None:
        """Fill each buffer from its offset. Raises EOFError if the file ends first."""
        with self.open(name) as file:
            for offset, buffer in parts:
                file.seek(offset)
                if file.readinto(buffer) < len(buffer):
                    raise EOFError(name)

    def exists(self, name: str) -> bool:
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
            found = hashlib.file_digest(file, "sha256").hexdigest()
        return None if found == expected.sha256 else "wrong checksum"


class LocalFolder(Source):
    """A folder on a mounted file system, which is also the only place that we write to."""

    def __init__(self, location: PathLike) -> None:
        self.path: Path = local_path(location).absolute()
        super().__init__(self.path)

    def status(self, name: str) -> Status:
        found = os.stat(f"{self.path}/{name}")
        return Status(found.st_size, found.st_mtime_ns)

    def open(self, name: str) -> io.BufferedIOBase:
        return (self.path / name).open("rb")

    def read_into(self, name: str, parts: list[tuple[int, memoryview]]) -> None:
        """With one system call for each part, since a loader reads thousands of items a second."""
        descriptor = os.open(f"{self.path}/{name}", os.O_RDONLY)
        try:
            for offset, buffer in parts:
                while buffer:
                    count = os.preadv(descriptor, [buffer], offset)
                    if not count:
                        raise EOFError(name)
                    buffer = buffer[count:]
                    offset += count
        finally:
            os.close(descriptor)


SOURCES: dict[str | None, type[Source]] = {None: LocalFolder}
"""By the scheme of a URL. A path has none."""


def source_at(location: PathLike) -> Source:
    """The source for a path or URL. `LocalFolder` refuses the URLs that no other one reads."""
    return SOURCES.get(url_scheme(location), LocalFolder)(location)
