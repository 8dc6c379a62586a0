"""A web server and a Hub on this machine, which can be made to misbehave."""

import base64
import hashlib
import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote


class Sent(NamedTuple):
    method: str
    path: str
    size: int


class WebServer(ThreadingHTTPServer):
    """`faults` are spent one to a GET of a shard.

    Each is "cut", "short", "whole", "slow", a status, or the headers of a 429.
    """

    def __init__(self, root, handler=None):
        super().__init__(("127.0.0.1", 0), handler or Handler)
        self.root = Path(root)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.sent = []
        self.faults = []
        self.has_etags = True
        self.wants_login = False

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_error):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_request):
        """Clients hang up."""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        if self.path.startswith("/login"):
            return self.answer(200, b"\n<!DOCTYPE html><form>", {"Content-Type": "text/html"})
        if self.server.wants_login:
            return self.answer(302, headers={"Location": "/login?state=secret"})
        path = self.server.root / unquote(self.path).lstrip("/")
        if not path.is_file():
            return self.send_error(404)
        is_at_risk = self.command == "GET" and path.suffix == ".h5" and self.server.faults
        fault = self.server.faults.pop(0) if is_at_risk else None
        if isinstance(fault, dict):
            return self.answer(429, headers=fault)
        if isinstance(fault, int):
            return self.send_error(fault)

        start, stop = 0, path.stat().st_size
        asked = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        is_part = asked and fault != "whole"
        if is_part:
            start, stop = int(asked[1]), min(stop, int(asked[2]) + 1)
        size = (stop - start) // 2 if fault in ("cut", "short") else stop - start
        self.send_response(206 if is_part else 200)
        self.send_header("Content-Length", size if fault == "short" else stop - start)
        if self.server.has_etags:
            self.send_header("ETag", path.stat().st_mtime_ns)
        self.end_headers()
        self.close_connection = fault == "cut"

        with path.open("rb") as file:
            file.seek(start)
            body = file.read(size if self.command == "GET" else 0)
        self.server.sent.append(Sent(self.command, self.path, len(body)))
        if fault != "slow":
            return self.wfile.write(body)
        step = len(body) // 12 + 1
        for first in range(0, len(body), step):
            time.sleep(0.1)
            self.wfile.write(body[first : first + step])
        return None

    do_HEAD = do_GET

    def answer(self, status, body=b"", headers=()):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **dict(headers)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    def log_message(self, *_words):
        pass


class Hub(WebServer):
    """As much of the Hugging Face Hub as a commit and a download need.

    A repository is a folder of `root`. Shards go through LFS. Requests whose path has
    `silent_on` in it get no answer.
    """

    def __init__(self, root):
        super().__init__(root, _HubHandler)
        self.commits = []
        self.large_files = {}
        self.silent_on = None
        self.unanswered = []


class _HubHandler(Handler):
    def do_GET(self):
        asked = re.fullmatch(r"/datasets/lab/([^/]+)/resolve/([^/]+)/(.*)", self.path)
        if not asked:
            return super().do_GET()
        repository, revision, name = asked.groups()
        if self.headers["Authorization"] != "Bearer testing":
            return self.answer(401)
        if not (self.server.root / repository).is_dir():
            return self.answer(404, headers={"X-Error-Code": "RepoNotFound"})
        if revision != "main":
            return self.answer(404, headers={"X-Error-Code": "RevisionNotFound"})
        headers, path = {"Location": f"/{repository}/{name}"}, self.server.root / repository / name
        if path.suffix == ".h5" and path.exists():
            headers["X-Linked-ETag"] = f'"{hashlib.sha256(path.read_bytes()).hexdigest()}"'
        return self.answer(302, headers=headers)

    do_HEAD = do_GET

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.server.silent_on and self.server.silent_on in self.path:
            self.server.unanswered.append(self.path)
            return self.rfile.read(1)
        reply = {}
        if self.command == "PUT":
            self.server.large_files[hashlib.sha256(body).hexdigest()] = body
        elif "/preupload/" in self.path:
            reply["files"] = [self._mode_of(file["path"]) for file in json.loads(body)["files"]]
        elif self.path.endswith("/objects/batch"):
            actions = {"actions": {"upload": {"href": f"{self.server.url}/large"}}}
            reply["objects"] = [file | actions for file in json.loads(body)["objects"]]
        elif "/commit/" in self.path:
            reply = self._commit(self.path.split("/")[4], map(json.loads, body.splitlines()))
        return self.answer(200, json.dumps(reply).encode())

    do_PUT = do_POST

    def _mode_of(self, name):
        mode = "lfs" if name.endswith(".h5") else "regular"
        return {"path": name, "uploadMode": mode, "shouldIgnore": False}

    def _commit(self, repository, lines):
        files = [line["value"] for line in lines if line["key"] != "header"]
        for file in files:
            path = self.server.root / repository / file["path"]
            path.parent.mkdir(parents=True, exist_ok=True)
            large = self.server.large_files.get(file.get("oid"))
            path.write_bytes(large or base64.b64decode(file["content"]))
        self.server.commits.append(sorted(file["path"] for file in files))
        url = f"{self.server.url}/datasets/lab/{repository}/commit/{'0' * 40}"
        return {"commitUrl": url, "commitOid": "0" * 40}
