"""A dataset's folder at a URL.

A stored scene costs two ranges, and one more for its points' classes and for each attribute. A file
that changes on its server while the dataset is open is fetched whole and checked, which gives the
old scene or an error. So is every file of a server that sends neither `ETag` nor `Last-Modified`.
"""

import contextlib
import io
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from fractaldb_gen.core.arrays import Array
from fractaldb_gen.core.paths import url_scheme
from fractaldb_gen.store.files import File
from fractaldb_gen.store.sources.base import (
    REMOTE_REPAIR_ADVICE,
    ChangedError,
    DiskSource,
    Piece,
    Status,
    Target,
)
from fractaldb_gen.store.sources.local import LocalFolder
from fractaldb_gen.store.sources.remote.cache import Downloads, fetch_once, users_cache
from fractaldb_gen.store.sources.remote.connection import Connection
from fractaldb_gen.store.sources.remote.web import WebConnection


class RemoteFolder(Target):
    """Points are read by ranges. Labels, which are small, come from the cache.

    Both are of the version that a file had when it was first read, so they belong together.
    """

    repair_advice = REMOTE_REPAIR_ADVICE

    def __init__(self, url: str) -> None:
        scheme, rest = re.split(":/+", url, maxsplit=1)  # Path() turns :// into :/
        super().__init__(f"{scheme.lower()}://{rest.rstrip('/')}")
        self._connection = _connect(str(self.location))
        self.has_commits = self._connection.has_commits
        self._cache = users_cache()
        self._pinned: dict[str, Status] = {}
        self._kept: dict[str, dict[range, str]] = {}  # by file: each span, and the file's SHA-256

    def status(self, name: str) -> Status:
        return self._connection.status(name)

    def pinned_status(self, name: str) -> Status:
        return self._pinned.get(name) or self._pinned.setdefault(name, self.status(name))

    def open(self, name: str) -> io.BufferedIOBase:
        with tempfile.TemporaryDirectory() as scratch:
            copy = Path(scratch, "copy")
            self._connection.download(name, copy)
            return copy.open("rb")

    def read_into(self, name: str, pieces: list[Piece]) -> None:
        wanted = [piece for piece in pieces if not self._read_kept(name, *piece)]
        spans = [range(offset, offset + array.nbytes) for offset, array in wanted]
        replies = self._read(name, spans) if wanted else []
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

    def put(self, named: dict[str, Path]) -> None:
        self._connection.upload(named)

    def _read(self, name: str, spans: list[range]) -> list[bytes]:
        version = self.pinned_status(name).version
        if version is None:
            raise ChangedError(name)
        try:
            return self._connection.read(name, spans, version)
        except FileNotFoundError:
            raise ChangedError(name) from None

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
            [reply] = self._read(name, [span])
            to.write_bytes(reply)

        version = self.pinned_status(name).version
        key = File.of(f"{self} {sha256} {version} {span}".encode()).sha256
        fetch_once(self._cache, key, len(span), fetch)
        return key


def _connect(url: str) -> Connection:
    """Each store's library is imported only for its own URLs."""
    match url_scheme(url):
        case "http" | "https":
            return WebConnection(url)
        case "s3" | "s3a":
            from fractaldb_gen.store.sources.remote.s3 import S3Connection

            return S3Connection(url)
        case "hf" if not url.startswith("hf://buckets/"):  # which have no commits
            from fractaldb_gen.store.sources.remote.hub import HubConnection

            return HubConnection(url)
    return Connection(url)
