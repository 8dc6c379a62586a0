"""Where a dataset's bytes are read from. All reading goes through a `Source`."""

import os
from urllib.parse import unquote, urlsplit

from fractaldb_gen.core.paths import PathLike, url_scheme
from fractaldb_gen.store.sources.base import (
    MISSING,
    ChangedError,
    DiskSource,
    Piece,
    Source,
    Target,
)
from fractaldb_gen.store.sources.local import LocalFolder

__all__ = [
    "MISSING",
    "ChangedError",
    "DiskSource",
    "LocalFolder",
    "Piece",
    "Source",
    "Target",
    "source_at",
]


def source_at(location: PathLike) -> Target:
    """The source for a path or a URL."""
    scheme = url_scheme(location)
    if scheme is None:
        return LocalFolder(location)
    if scheme == "file":
        return LocalFolder(unquote(urlsplit(os.fspath(location)).path))
    from fractaldb_gen.store.sources.remote.folder import RemoteFolder

    return RemoteFolder(os.fspath(location))
