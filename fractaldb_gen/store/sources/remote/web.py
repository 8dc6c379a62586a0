"""http:// and https://, whose replies each say which version of a file they are of."""

import asyncio
import contextlib
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from http import HTTPStatus
from pathlib import Path
from typing import Any
from urllib.request import getproxies

import aiohttp
import fsspec
from fsspec.asyn import get_loop, sync

from fractaldb_gen.core.errors import FractalError, UsageError
from fractaldb_gen.core.paths import without_password
from fractaldb_gen.store.sources.base import ChangedError, Status
from fractaldb_gen.store.sources.remote import connection
from fractaldb_gen.store.sources.remote.connection import Connection, Result

_WORTH_RETRYING = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
_NOT_ALLOWED = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
_LONGEST_PAUSE = 300  # seconds, which is the period of the Hub's rate limits
_BUFFER_BYTES = 2**20


class WebConnection(Connection):
    """fsspec lends the session. Its own requests would hide the headers of the replies."""

    def check_writable(self) -> None:
        raise UsageError(
            "A web server cannot be written to. Copy to the bucket or the folder behind it."
        )

    def _status(self, name: str) -> Status:
        async def ask() -> Status:
            with contextlib.suppress(aiohttp.ClientResponseError):  # some servers refuse HEAD
                async with self._reply("HEAD", name) as reply:
                    if reply.content_length is not None and reply.content_type != "text/html":
                        return Status(reply.content_length, self._version(reply))
            async with self._reply("GET", name) as reply:
                _refuse_a_page(reply, await reply.content.readany())
                return Status(reply.content_length or 0, self._version(reply))

        return _wait_for(ask)

    def _read(self, name: str, spans: list[range], version: object) -> list[bytes]:
        async def read_one(span: range) -> bytes:
            async with self._reply("GET", name, span) as reply:
                is_past_the_end = reply.status == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE
                if is_past_the_end or self._version(reply) != version:
                    raise ChangedError(name)
                data = await reply.read()
            if len(data) > len(span):
                raise FractalError(
                    f"The server of {without_password(self.url)} sends whole files, and not "
                    "ranges. `fractaldb-gen copy` can fetch the dataset to a folder."
                )
            return data

        return _wait_for(lambda: asyncio.gather(*map(read_one, spans)))

    def _download(self, name: str, to: Path) -> None:
        async def fetch() -> None:
            async with self._reply("GET", name) as reply:
                start = await reply.content.readany()
                _refuse_a_page(reply, start)
                with to.open("wb") as file:
                    file.write(start)
                    async for block in reply.content.iter_any():
                        file.write(block)

        _wait_for(fetch)

    @contextlib.asynccontextmanager
    async def _reply(
        self,
        method: str,
        name: str,
        span: range | None = None,
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        system, address = self._locate(name)
        headers = dict(system.kwargs["headers"])
        if span:
            headers["Range"] = f"bytes={span.start}-{span.stop - 1}"
        silence = connection.SILENT_SECONDS
        timeout = aiohttp.ClientTimeout(sock_connect=silence, sock_read=silence)
        options = system.kwargs | {"headers": headers, "timeout": timeout}
        session = await system.set_session()
        async with session.request(method, system.encode_url(address), **options) as reply:
            self._check(reply)
            yield reply

    @staticmethod
    def _open(url: str) -> Any:
        return web_system(url, {})

    def _check(self, reply: aiohttp.ClientResponse) -> None:
        """Raise if the reply is a refusal."""
        if reply.status == HTTPStatus.NOT_FOUND:
            raise FileNotFoundError
        if reply.status != HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            reply.raise_for_status()

    def _version(self, reply: aiohttp.ClientResponse) -> str | None:
        return reply.headers.get("ETag") or reply.headers.get("Last-Modified")

    def _may_pass(self, error: BaseException) -> bool:
        if isinstance(error, aiohttp.ClientResponseError):
            is_its_fault = error.status >= HTTPStatus.INTERNAL_SERVER_ERROR
            return is_its_fault or error.status in _WORTH_RETRYING
        return isinstance(error, aiohttp.ClientError) or super()._may_pass(error)

    def _pause_asked(self, error: BaseException | None) -> float:
        if not isinstance(error, aiohttp.ClientResponseError) or not error.headers:
            return 0
        if error.status != HTTPStatus.TOO_MANY_REQUESTS:
            return 0
        asked = re.search(r"\bt=(\d+)", error.headers.get("RateLimit", ""))
        asked = asked or re.fullmatch(r"(\d+)", error.headers.get("Retry-After", ""))
        return min(int(asked[1]), _LONGEST_PAUSE) if asked else 0

    def _explain(self, error: Exception, place: str) -> Exception:
        if isinstance(error, aiohttp.ClientResponseError) and error.status in _NOT_ALLOWED:
            return FractalError(
                f"The server refuses {place} ({error.status} {error.message}). "
                "Check the URL, and whether it needs a login."
            )
        return super()._explain(error, place)


def web_system(url: str, headers: dict[str, str]) -> Any:
    """A file system that sends these headers, and the URL's path in it."""
    has_proxy = any(map(getproxies().get, ("http", "https")))
    return fsspec.url_to_fs(
        url,
        headers=headers | {"Accept-Encoding": "identity"},  # or ranges are of compressed bytes
        client_kwargs={
            "trust_env": has_proxy,  # which costs each request a thread's turn
            "read_bufsize": _BUFFER_BYTES,
        },
    )


def _wait_for(start: Callable[[], Awaitable[Result]]) -> Result:
    async def run() -> Result:
        return await start()

    result: Result = sync(get_loop(), run)
    return result


def _refuse_a_page(reply: aiohttp.ClientResponse, start: bytes) -> None:
    """No file of a dataset starts as HTML does. The type alone may be a server's default."""
    if reply.content_type == "text/html" and start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
        asked = reply.history[0].url if reply.history else reply.url
        detour = f", from {reply.url.with_query(None).with_user(None)}" if reply.history else ""
        raise FractalError(
            f"The server sent a web page in place of {asked.with_user(None)}{detour}. "
            "It may want a login, or the URL may be that of a page and not of the files."
        )
