"""Requests to any file system of fsspec's, which either succeed whole or raise."""

import asyncio
import functools
import os
from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path
from typing import Any, TypeVar
from urllib.request import getproxies

import aiohttp
import fsspec
import tenacity

from fractaldb_gen.core.errors import FractalError, UsageError
from fractaldb_gen.core.paths import url_scheme, without_password
from fractaldb_gen.store.sources.base import Status

Result = TypeVar("Result")

_ATTEMPTS = 6
_WAIT = tenacity.wait_exponential(multiplier=0.5)  # 15 seconds in all
_WORTH_RETRYING = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)

_WEB = ("http", "https")
_WEB_OPTIONS = {
    "headers": {"Accept-Encoding": "identity"},  # or a range would be one of compressed bytes
    "client_kwargs": {
        "trust_env": any(map(getproxies().get, _WEB)),  # which costs each request a thread's turn
        "read_bufsize": 2**20,
        "timeout": aiohttp.ClientTimeout(sock_connect=30, sock_read=60),  # and none on the whole
    },
}
_VERSION_KEYS = ("ETag", "Last-Modified", "blob_id", "mtime")  # each store has some of them


class Connection:
    """The files under a URL. A missing one raises FileNotFoundError, and all else FractalError."""

    def __init__(self, url: str) -> None:
        self.url = url

    def status(self, name: str) -> Status:
        def ask(system: Any, path: str) -> Any:
            system.invalidate_cache(path)
            try:
                return system.info(path)
            except FileNotFoundError as error:  # fsspec says that of any failure of HTTP's
                if self._is_web and _http_status(error.__cause__) != HTTPStatus.NOT_FOUND:
                    raise error.__cause__ or error from None
                raise

        info = self._request(name, ask)
        return Status(info["size"] or 0, [info.get(key) for key in _VERSION_KEYS])

    def read(self, name: str, spans: list[range]) -> list[bytes]:
        """Some runs of a file's bytes, asked for side by side where the store allows."""

        def ask(system: Any, path: str) -> list[bytes]:
            starts = [span.start for span in spans]
            stops = [span.stop for span in spans]
            if system.async_impl:
                replies = system.cat_ranges([path] * len(spans), starts, stops)
            else:  # these would read megabytes ahead
                read_one = functools.partial(system.cat_file, path, cache_type="none")
                replies = map(read_one, starts, stops)
            return [self._whole(reply, span) for reply, span in zip(replies, spans, strict=True)]

        return self._request(name, ask)

    def download(self, name: str, to: Path) -> None:
        """A reply may end early without an error, so its length is checked."""
        size = self.status(name).size

        def ask(system: Any, path: str) -> None:
            system.get_file(path, str(to))
            if to.stat().st_size < size:
                raise EOFError("the reply was cut short")

        self._request(name, ask)

    def upload(self, name: str, file: Path) -> None:
        self._request(name, lambda system, path: system.put_file(str(file), path))

    def check_writable(self) -> None:
        if self._is_web:
            raise UsageError(
                "A web server cannot be written to. Copy to the bucket or the folder behind it."
            )

    @property
    def _is_web(self) -> bool:
        return url_scheme(self.url) in _WEB

    def _whole(self, reply: bytes | BaseException, span: range) -> bytes:
        if isinstance(reply, BaseException):
            raise reply
        if len(reply) > len(span):
            raise FractalError(
                f"The server of {without_password(self.url)} sends whole files, and not ranges. "
                "`fractaldb-gen copy` can fetch the dataset to a folder."
            )
        if len(reply) < len(span):
            raise EOFError("the reply was cut short")
        return reply

    def _request(self, name: str, ask: Callable[[Any, str], Result]) -> Result:
        attempts = tenacity.Retrying(
            retry=tenacity.retry_if_exception(_may_pass),
            stop=tenacity.stop_after_attempt(_ATTEMPTS),
            wait=_WAIT,
            reraise=True,
        )
        place = without_password(f"{self.url}/{name}")
        try:
            system, root = _file_system(self.url, os.getpid())
            return attempts(ask, system, f"{root}/{name}")
        except FileNotFoundError:
            raise FileNotFoundError(f"{place} was not found") from None
        except FractalError:
            raise
        except Exception as error:  # each store's library has errors of its own
            reason = without_password(str(error) or type(error).__name__)
            raise FractalError(f"A request for {place} failed: {reason}") from None


@functools.cache
def _file_system(url: str, _process: int) -> tuple[Any, str]:
    """One for each process. A fork keeps its parent's, as closing it would cut the parent off."""
    try:
        system, root = fsspec.url_to_fs(url, **(_WEB_OPTIONS if url_scheme(url) in _WEB else {}))
    except (ValueError, ImportError) as error:
        raise UsageError(without_password(f"{url} cannot be opened: {error}")) from None
    return system, root


def _http_status(error: BaseException | None) -> int | None:
    return error.status if isinstance(error, aiohttp.ClientResponseError) else None


def _may_pass(error: BaseException) -> bool:
    """Whether the same request may succeed in a moment."""
    if status := _http_status(error):
        return status >= HTTPStatus.INTERNAL_SERVER_ERROR or status in _WORTH_RETRYING
    if isinstance(error, FileNotFoundError | PermissionError):
        return False
    return isinstance(error, OSError | EOFError | aiohttp.ClientError | asyncio.TimeoutError)
