"""A web server on this machine, which can be made to misbehave."""

import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote


class Sent(NamedTuple):
    method: str
    path: str
    size: int


class WebServer(ThreadingHTTPServer):
    """`faults` are spent one to a GET of a shard: "cut", "short", "whole", or a status."""

    def __init__(self, root):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.root = Path(root)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.sent = []
        self.faults = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_error):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_request):
        """Clients hang up."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        path = self.server.root / unquote(self.path).lstrip("/")
        if not path.is_file():
            return self.send_error(404)
        is_at_risk = self.command == "GET" and path.suffix == ".h5" and self.server.faults
        fault = self.server.faults.pop(0) if is_at_risk else None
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
        self.send_header("ETag", path.stat().st_mtime_ns)
        self.end_headers()
        self.close_connection = fault == "cut"

        with path.open("rb") as file:
            file.seek(start)
            body = file.read(size if self.command == "GET" else 0)
        self.server.sent.append(Sent(self.command, self.path, len(body)))
        return self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_words):
        pass
