"""Copies of remote files on this machine's disk, which all processes share."""

import functools
import os
from collections.abc import Callable, Iterable
from pathlib import Path

import platformdirs

from fractaldb_gen.core.progress import SILENT
from fractaldb_gen.store import files
from fractaldb_gen.store.files import File
from fractaldb_gen.store.locks import locked
from fractaldb_gen.store.sources.base import MISSING, REMOTE_REPAIR_ADVICE, DiskSource
from fractaldb_gen.store.sources.local import LocalFolder
from fractaldb_gen.store.sources.remote.connection import Connection


def users_cache() -> LocalFolder:
    chosen = os.environ.get("FRACTALDB_CACHE")
    return LocalFolder(chosen or platformdirs.user_cache_dir("fractaldb-gen"))


def fetch_once(cache: LocalFolder, key: str, size: int, fetch: Callable[[Path], object]) -> bool:
    """Have `fetch` write the file `key`, unless it is there. Returns whether it was called."""

    def is_there() -> bool:
        return cache.exists(key) and cache.status(key).size == size

    if is_there():
        return False
    with locked(cache.path, key, SILENT):
        if is_there():  # another worker has just fetched it
            return False
        files.make_whole(cache.path / key, fetch)
    return True


class Downloads(DiskSource):
    """Remote files, each fetched whole at its first use and kept under its SHA-256."""

    repair_advice = REMOTE_REPAIR_ADVICE

    def __init__(self, connection: Connection, listed: dict[str, File], cache: LocalFolder) -> None:
        super().__init__(connection.url)
        self._connection = connection
        self._listed = listed
        self._cache = cache
        self._fetched: set[str] = set()

    def file(self, name: str) -> str:
        if name not in self._listed:
            raise FileNotFoundError(name)
        size, key = self._listed[name].size, self._key(name)
        is_fresh = name in self._fetched and self._cache.exists(key)  # even if its size is wrong
        download = functools.partial(self._connection.download, name)
        if not is_fresh and fetch_once(self._cache, key, size, download):
            self._fetched.add(name)
        return self._cache.file(key)

    def fault(self, name: str, expected: File, *, thorough: bool = True) -> str | None:
        """A copy from an earlier time may have been damaged since, or mended at its source."""
        problem = super().fault(name, expected, thorough=thorough)
        if problem and problem != MISSING and name not in self._fetched:
            self.forget([name])
            problem = super().fault(name, expected, thorough=thorough)
        return problem

    def forget(self, names: Iterable[str]) -> None:
        for name in names:
            (self._cache.path / self._key(name)).unlink(missing_ok=True)
            self._fetched.discard(name)

    def _key(self, name: str) -> str:
        """Two files may have one content, and each is forgotten by itself."""
        return f"{self._listed[name].sha256}-{name.replace('/', '-')}"
