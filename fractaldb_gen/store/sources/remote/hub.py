"""hf://, a repository on the Hugging Face Hub: a web server to read, and commits to write."""

import re
from http import HTTPStatus
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

import aiohttp
import huggingface_hub
from huggingface_hub import CommitOperationAdd, HfApi, HfFileSystem
from huggingface_hub.utils import build_hf_headers, httpx  # type: ignore[attr-defined]

from fractaldb_gen.core.errors import FractalError, UsageError
from fractaldb_gen.store.sources.remote import connection
from fractaldb_gen.store.sources.remote.web import WebConnection, web_system

_URL = re.compile(
    r"hf://((?P<kind>dataset|space|model)s/)?(?P<repository>[^/@]+/[^/@]+)"
    r"(@(?P<revision>refs/(pr|convert)/[^/]+|[^/]+))?(/(?P<folder>.*))?"
)
_COMMIT_PATIENCE = 3  # times the usual, since the Hub checks all of a commit before it answers


class _HubFolder(NamedTuple):
    kind: str
    repository: str
    revision: str
    folder: str

    @classmethod
    def at(cls, url: str) -> "_HubFolder":
        parts = _URL.fullmatch(url)
        if not parts or parts["repository"].startswith(("datasets/", "spaces/", "models/")):
            raise UsageError(f"{url} names no repository, as hf://datasets/OWNER/NAME does.")
        revision = unquote(parts["revision"] or "main")
        return cls(parts["kind"] or "model", parts["repository"], revision, parts["folder"] or "")

    def address(self, endpoint: str) -> str:
        prefix = "" if self.kind == "model" else f"{self.kind}s/"
        files = f"{endpoint}/{prefix}{self.repository}/resolve/{quote(self.revision, safe='')}"
        return f"{files}/{quote(self.folder)}".rstrip("/")


class HubConnection(WebConnection):
    """It reads without huggingface_hub, many of whose requests would wait for ever."""

    has_commits = True

    def __init__(self, url: str) -> None:
        super().__init__(url)
        self._place = _HubFolder.at(url)

    def check_writable(self) -> None:
        """The Hub decides, by the token."""

    def upload(self, files: dict[str, Path]) -> None:
        self._request("", lambda: self._commit(files), silent_attempts=1)

    def _commit(self, files: dict[str, Path]) -> None:
        kind, repository, revision, folder = self._place
        settings = HfFileSystem()
        hooks = huggingface_hub.get_session().event_hooks
        huggingface_hub.set_client_factory(
            lambda: _ImpatientClient(event_hooks=hooks, follow_redirects=True)
        )
        additions = [
            CommitOperationAdd(str(Path(folder, name)), file) for name, file in files.items()
        ]
        try:
            HfApi(settings.endpoint, settings.token).create_commit(
                repository,
                additions,
                commit_message="Copy a dataset with fractaldb-gen",
                repo_type=kind,
                revision=revision,
            )
        except RuntimeError as error:  # it wraps the failure of a large file's upload
            raise error.__cause__ or error from None

    @staticmethod
    def _open(url: str) -> Any:
        settings = HfFileSystem()
        address = _HubFolder.at(url).address(settings.endpoint)
        return web_system(address, build_hf_headers(token=settings.token))

    def _check(self, reply: aiohttp.ClientResponse) -> None:
        """To a stranger, the Hub answers alike for a private repository and for none."""
        code = reply.headers.get("X-Error-Code")
        repository = self._place.repository
        if code == "RevisionNotFound":
            raise UsageError(f"{repository} has no revision {self._place.revision}.")
        if code == "GatedRepo":
            raise FractalError(f"{repository} is gated. Ask for access, and set HF_TOKEN.")
        if code == "RepoNotFound" or reply.status == HTTPStatus.UNAUTHORIZED:
            raise UsageError(
                f"There is no {self._place.kind} repository {repository}, or HF_TOKEN does not "
                "open it. Check both, or create it first."
            )
        super()._check(reply)

    def _version(self, reply: aiohttp.ClientResponse) -> str | None:
        """The reply that leads to a large file gives its SHA-256."""
        for step in (*reply.history, reply):
            if linked := step.headers.get("X-Linked-ETag"):
                return linked.strip('"')
        return super()._version(reply)

    def _may_pass(self, error: BaseException) -> bool:
        """huggingface_hub has itself tried again whatever of a commit is safe to."""
        return not isinstance(error, httpx.HTTPError) and super()._may_pass(error)


class _ImpatientClient(httpx.Client):
    """It raises Python's TimeoutError, as huggingface_hub would try httpx's five more times."""

    def send(self, request: httpx.Request, **options: Any) -> httpx.Response:
        patience = _COMMIT_PATIENCE if "/commit/" in request.url.path else 1
        timeout = httpx.Timeout(patience * connection.SILENT_SECONDS)
        request.extensions["timeout"] = timeout.as_dict()
        try:
            return super().send(request, **options)
        except httpx.TimeoutException:
            raise TimeoutError from None
