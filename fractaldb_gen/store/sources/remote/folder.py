"""A dataset's folder at a URL."""

import contextlib
import io
import re
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from fractaldb_gen.core.arrays import Array
from fractaldb_gen.store.files import File
from fractaldb_gen.store.sources.base import (
    REMOTE_REPAIR_ADVICE,
    DiskSource,
    Part,
    Status,
    Target,
)
from fractaldb_gen.store.sources.local import LocalFolder
from fractaldb_gen.store.sources.remote.cache import Downloads, fetch_once, users_cache
from fractaldb_gen.store.sources.remote.connection import Connection

_STATUS_SECONDS = 60  # for so long a file is taken to stay as it was


class RemoteFolder(Target):
    """Points are read by ranges. Labels, which are small, come from the cache."""

    repair_advice = REMOTE_REPAIR_ADVICE

    def __init__(self, url: str) -> None:
        scheme, rest = re.split(":/+", url, maxsplit=1)  # Path() turns :// into :/
        super().__init__(f"{scheme.lower()}://{rest.rstrip('/')}")
        self._connection = Connection(str(self.location))
        self._cache = users_cache()
        self._statuses: dict[str, tuple[float, Status]] = {}
        self._kept: dict[str, dict[range, str]] = {}  # by file: each span, and the file's SHA-256

    def status(self, name: str) -> Status:
        known = self._statuses.get(name)
        if known is None or time.time() > known[0] + _STATUS_SECONDS:
            known = self._statuses[name] = time.time(), self._connection.status(name)
        return known[1]

    def open(self, name: str) -> io.BufferedIOBase:
        with tempfile.TemporaryDirectory() as scratch:
            copy = Path(scratch, "copy")
            self._connection.download(name, copy)
            return copy.open("rb")

    def read_into(self, name: str, parts: list[Part]) -> None:
        wanted = [part for part in parts if not self._read_kept(name, *part)]
        spans = [range(offset, offset + array.nbytes) for offset, array in wanted]
        replies = self._connection.read(name, spans) if wanted else []
        for (_, array), reply in zip(wanted, replies, strict=True):
            array.data.cast("B")[:] = reply

    def keep_near(self, name: str, expected: File, span: range) -> None:
        self._kept[name] = self._kept.get(name, {}) | {span: expected.sha256}

    def downloads(self, listed: dict[str, File]) -> DiskSource:
        return Downloads(self._connection, listed, self._cache)

    @contextlib.contextmanager
    def passing_downloads(self, listed: dict[str, File]) -> Iterator[DiskSource]:
        """They lie in the cache, which is more likely to have room than /tmp."""
        self._cache.path.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="passing-", dir=self._cache.path) as scratch:
            yield Downloads(self._connection, listed, LocalFolder(scratch))

    def check_writable(self) -> None:
        self._connection.check_writable()

    def put(self, name: str, file: Path) -> None:
        self._connection.upload(name, file)
        self._statuses.pop(name, None)

    def _read_kept(self, name: str, offset: int, array: Array) -> bool:
        """Fill the array from the cache, if it lies in a span that is kept."""
        for span, sha256 in self._kept.get(name, {}).items():
            if span.start <= offset and offset + array.nbytes <= span.stop:
                key = self._fetch_span(name, sha256, span)
                self._cache.read_into(key, [(offset - span.start, array)])
                return True
        return False

    def _fetch_span(self, name: str, sha256: str, span: range) -> str:
        """A span has no checksum, so it serves only the version of the file that it came from."""

        def fetch(to: Path) -> None:
            [reply] = self._connection.read(name, [span])
            to.write_bytes(reply)

        key = File.of(f"{self} {sha256} {self.status(name).version} {span}".encode()).sha256
        fetch_once(self._cache, key, len(span), fetch)
        return key
