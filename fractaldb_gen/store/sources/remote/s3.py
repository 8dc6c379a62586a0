"""s3://, through an s3fs that gives up on a silent server."""

import asyncio
import contextlib
import io
import time
from typing import Any

import aiohttp
import botocore.exceptions  # type: ignore[import-untyped]
from fsspec.asyn import sync
from s3fs import S3FileSystem  # type: ignore[import-untyped]

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.store.sources.base import ChangedError
from fractaldb_gen.store.sources.remote import connection
from fractaldb_gen.store.sources.remote.connection import Connection

_BROKEN_LINES = (
    aiohttp.ClientError,
    botocore.exceptions.ConnectionError,
    botocore.exceptions.HTTPClientError,
    botocore.exceptions.IncompleteReadError,
)


class S3Connection(Connection):
    """A range is asked for on the condition that its file has not changed."""

    _timeouts = (
        *Connection._timeouts,
        botocore.exceptions.ConnectTimeoutError,
        botocore.exceptions.ReadTimeoutError,
    )

    def _read(self, name: str, spans: list[range], version: object) -> list[bytes]:
        system, path = self._locate(name)
        bucket, key, _ = system.split_path(path)
        file = {"Bucket": bucket, "Key": key, "IfMatch": version} | system.req_kw

        async def read_one(span: range) -> bytes:
            asked = f"bytes={span.start}-{span.stop - 1}"
            reply = await system._call_s3("get_object", Range=asked, **file)
            with contextlib.closing(reply["Body"]) as body:
                return bytes(await body.read())

        async def read_all() -> list[bytes]:
            return await asyncio.gather(*map(read_one, spans))

        try:
            return list(sync(system.loop, read_all))
        except OSError as error:
            if _code(error) in ("PreconditionFailed", "InvalidRange"):
                raise ChangedError(name) from None
            raise

    @staticmethod
    def _open(url: str) -> Any:
        return _ImpatientS3(skip_instance_cache=True), url.partition("://")[2]

    def _may_pass(self, error: BaseException) -> bool:
        return isinstance(error, _BROKEN_LINES) or super()._may_pass(error)

    def _explain(self, error: Exception, place: str) -> Exception:
        if _code(error) == "NoSuchBucket":
            bucket = self.url.split("/")[2]
            return UsageError(f"There is no bucket {bucket}. Check its name, or create it first.")
        return super()._explain(error, place)


def _code(error: Exception) -> str | None:
    """S3's own name for an error that s3fs has turned into one of Python's."""
    match error.__cause__:
        case botocore.exceptions.ClientError(response={"Error": {"Code": str(code)}}):
            return code
    return None


class _ImpatientS3(S3FileSystem):  # type: ignore[misc]
    """It tries each request once: the attempts of s3fs and botocore would multiply ours."""

    retries = 1
    config_kwargs: dict[str, Any]

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.connect_timeout = self.read_timeout = connection.SILENT_SECONDS
        self.config_kwargs = {"retries": {"total_max_attempts": 1}} | self.config_kwargs
        self.last_sent = 0.0

    async def _call_s3(self, method: str, *defaults: Any, **options: Any) -> Any:
        """aiohttp's timeout starts only when a body has been sent, so the sending is watched."""
        if "Body" not in options:
            return await super()._call_s3(method, *defaults, **options)
        options["Body"] = _WatchedBody(options["Body"], self)
        self.last_sent = time.monotonic()  # of any upload, since this one may queue behind them
        call = asyncio.ensure_future(super()._call_s3(method, *defaults, **options))
        try:
            while not call.done():
                patience = self.last_sent + self.read_timeout - time.monotonic()
                if patience <= 0:
                    raise TimeoutError
                await asyncio.wait([call], timeout=patience)
            return call.result()
        finally:
            call.cancel()


class _WatchedBody(io.BytesIO):
    """It is read as fast as the server takes it."""

    def __init__(self, data: bytes, system: _ImpatientS3) -> None:
        super().__init__(data)
        self._system = system

    def read(self, size: int | None = -1) -> bytes:
        self._system.last_sent = time.monotonic()
        return super().read(size)
