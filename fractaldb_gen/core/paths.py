"""Paths as people type them."""

import os
import re
from pathlib import Path

from fractaldb_gen.core.errors import UsageError

PathLike = str | os.PathLike[str]

_SCHEME = re.compile(r"([a-z][a-z0-9+.-]+):/", re.IGNORECASE)  # Path() turns :// into :/
_PASSWORD = re.compile(r"(://[^/:@\s]*):[^/\s]*@")


def url_scheme(place: PathLike) -> str | None:
    """The "s3" of s3://bucket/x, or None for a path."""
    match = _SCHEME.match(os.fspath(place))
    return match[1].lower() if match else None


def local_path(place: PathLike) -> Path:
    """The path with its `~` expanded, which a shell leaves undone in `--to=~/x`.

    A URL or an empty text is refused: either would silently name another place.
    """
    if url_scheme(place):
        raise UsageError(f"{without_password(str(place))} is a URL, and this takes a local path.")
    if not os.fspath(place):
        raise UsageError("A path is empty. The current folder is `.`")
    return Path(os.path.expanduser(place))


def without_password(text: str) -> str:
    """Text with the password of any URL in it hidden, for messages, which end up in logs."""
    return _PASSWORD.sub(r"\1:***@", text)
