"""Requests to any file system of fsspec's, which either succeed whole or raise.

A reply that fails or is cut short is tried again, and a rate limit is waited out. A web server, a
bucket or a Hub that stays silent is given up within a minute, but a transfer that moves may take
any time. Other stores, and the Hub's Xet uploads, keep their own timeouts.
"""

import asyncio
import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import fsspec
import tenacity

from fractaldb_gen.core.errors import FractalError, UsageError
from fractaldb_gen.core.paths import without_password
from fractaldb_gen.store.sources.base import ChangedError, Status

Result = TypeVar("Result")

SILENT_SECONDS: float = 15
"""A request ends when nothing has moved for so long. One that moves may take any time."""

_ATTEMPTS = 6
_SILENT_ATTEMPTS = 2  # a connection can die unnoticed, so a new one gets a chance
_WAIT = tenacity.wait_exponential(multiplier=0.5)  # 15 seconds in all
_VERSION_KEYS = ("ETag", "etag", "generation", "xet_hash", "mtime")  # each store has some of them


class Connection:
    """The files under a URL. A missing one raises FileNotFoundError, and all else FractalError.

    A subclass for one kind of store overrides single attempts, and says what their errors mean.
    """

    has_commits = False
    _timeouts: tuple[type[Exception], ...] = (TimeoutError, asyncio.TimeoutError)

    def __init__(self, url: str) -> None:
        self.url = url

    def status(self, name: str) -> Status:
        return self._request(name, lambda: self._status(name))

    def read(self, name: str, spans: list[range], version: object) -> list[bytes]:
        """Some runs of a file's bytes. Raises ChangedError unless they are of this version."""

        def attempt() -> list[bytes]:
            replies = self._read(name, spans, version)
            if list(map(len, replies)) != list(map(len, spans)):
                raise EOFError("the reply was cut short")
            return replies

        return self._request(name, attempt)

    def download(self, name: str, to: Path) -> None:
        """A reply may end early without an error, so its length is checked."""

        def attempt() -> None:
            size = self._status(name).size
            self._download(name, to)
            if to.stat().st_size < size:
                raise EOFError("the reply was cut short")

        self._request(name, attempt)

    def upload(self, files: dict[str, Path]) -> None:
        """One silence ends an upload, since calling off its parts can meet with a second."""
        for name, file in files.items():
            self._request(name, functools.partial(self._upload, name, file), silent_attempts=1)

    def check_writable(self) -> None:
        """Raise a UsageError if no place of this kind can be written to."""

    # Single attempts

    def _status(self, name: str) -> Status:
        system, path = self._locate(name)
        system.invalidate_cache(path)
        info = system.info(path)
        marks = [str(info[key]) for key in _VERSION_KEYS if info.get(key)]
        return Status(info["size"] or 0, " ".join(marks) or None)

    def _read(self, name: str, spans: list[range], version: object) -> list[bytes]:
        """fsspec does not tell the version of a reply, so it is asked for afterwards."""
        system, path = self._locate(name)
        starts = [span.start for span in spans]
        stops = [span.stop for span in spans]
        if system.async_impl:
            replies = system.cat_ranges([path] * len(spans), starts, stops)
        else:  # these would read megabytes ahead
            read_one = functools.partial(system.cat_file, path, cache_type="none")
            replies = list(map(read_one, starts, stops))
        if self._status(name).version != version:
            raise ChangedError(name)
        for reply in replies:
            if isinstance(reply, BaseException):
                raise reply
        return list(replies)

    def _download(self, name: str, to: Path) -> None:
        system, path = self._locate(name)
        system.get_file(path, str(to))

    def _upload(self, name: str, file: Path) -> None:
        system, path = self._locate(name)
        system.put_file(str(file), path)

    def _locate(self, name: str) -> tuple[Any, str]:
        """fsspec's file system, and a file's path in it."""
        system, root = _opened(self._open, self.url, os.getpid())
        return system, f"{root}/{name}"

    @staticmethod
    def _open(url: str) -> Any:
        """A new file system, and the URL's path in it."""
        return fsspec.url_to_fs(url)

    # What their errors mean

    def _may_pass(self, error: BaseException) -> bool:
        """Whether the same request may succeed in a moment."""
        if isinstance(error, FileNotFoundError | PermissionError):
            return False
        return isinstance(error, (OSError, EOFError, *self._timeouts))

    def _pause_asked(self, error: BaseException | None) -> float:
        """The seconds for which the server wants to be left alone."""
        return 0

    def _explain(self, error: Exception, place: str) -> Exception:
        """The error to raise in the place of one of the store's library."""
        if isinstance(error, FileNotFoundError):
            return FileNotFoundError(f"{place} was not found")
        if isinstance(error, self._timeouts):
            reason = "the server stays silent."
        else:
            reason = without_password(str(error) or type(error).__name__)
        return FractalError(f"A request for {place} failed: {reason}")

    def _request(
        self,
        name: str,
        attempt: Callable[[], Result],
        silent_attempts: int = _SILENT_ATTEMPTS,
    ) -> Result:
        def is_worth_another(error: BaseException) -> bool:
            nonlocal silent_attempts
            silent_attempts -= isinstance(error, self._timeouts)
            return silent_attempts > 0 and self._may_pass(error)

        def pause(state: tenacity.RetryCallState) -> float:
            assert state.outcome
            return max(_WAIT(state), self._pause_asked(state.outcome.exception()))

        attempts = tenacity.Retrying(
            retry=tenacity.retry_if_exception(is_worth_another),
            stop=tenacity.stop_after_attempt(_ATTEMPTS),
            wait=pause,
            reraise=True,
        )
        try:
            return attempts(attempt)
        except FractalError:
            raise
        except Exception as error:  # each store's library has errors of its own
            raise self._explain(error, without_password(f"{self.url}/{name}")) from None


@functools.cache
def _opened(open_url: Callable[[str], Any], url: str, _process: int) -> Any:
    """One for each process. A fork keeps its parent's, as closing it would cut the parent off."""
    try:
        return open_url(url)
    except (ValueError, ImportError) as error:
        raise UsageError(without_password(f"{url} cannot be opened: {error}")) from None
