"""Datasets on a web server on this machine, beside bare requests for the same bytes."""

import contextlib
import http.client
import multiprocessing
import os
import shutil
import socket
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from aiohttp import web

import fractaldb_gen
from benchmarks.harness import Row, Rows, clear, per_call, run, size, timed
from fractaldb_gen.loaders import VoteNetDataset

SCENES = 1000
_HOST = "127.0.0.1"


def rows(scratch: Path) -> Rows:
    served = scratch / "served"
    for name, changes in {"stored": {}, "recipe": {"scenes.recipe_only": True}}.items():
        sizes = {"scenes.n": SCENES, "scenes.val": 0}
        fractaldb_gen.build("paper", set=sizes | changes, out=served / name)
    with _serving(served) as port, mock.patch.dict(os.environ, FRACTALDB_CACHE=f"{scratch}/cache"):
        bare = http.client.HTTPConnection(_HOST, port)
        url = f"http://{_HOST}:{port}"
        yield from _read_rows(url, served, bare)
        yield from _command_rows(f"{url}/stored", served / "stored", scratch, bare)


@contextlib.contextmanager
def _serving(folder: Path) -> Iterator[int]:
    app = web.Application()
    app.router.add_static("/", folder)
    with socket.create_server((_HOST, 0)) as listening:
        options = {"sock": listening, "print": None}
        fork = multiprocessing.get_context("fork")
        server = fork.Process(target=web.run_app, args=[app], kwargs=options, daemon=True)
        server.start()
        try:
            yield listening.getsockname()[1]
        finally:
            server.kill()


def _get(bare: http.client.HTTPConnection, path: str, **headers: str) -> http.client.HTTPResponse:
    bare.request("GET", path, headers=headers)
    return bare.getresponse()


def _read_rows(url: str, served: Path, bare: http.client.HTTPConnection) -> Rows:
    scenes = fractaldb_gen.open(f"{url}/stored").scenes()
    lengths = scenes[0].points.nbytes, scenes[0].objects.nbytes

    def two_ranges(row: int) -> None:
        for length in lengths:
            span = f"bytes={row * length}-{(row + 1) * length - 1}"
            _get(bare, "/stored/scenes/train/00000.h5", Range=span).read()

    ours = per_call(lambda row: scenes[row * 7 % SCENES], 300)
    yield Row("A stored scene from a URL", ours, per_call(two_ranges, 300), "two bare ranges", 2)

    far, near = (VoteNetDataset(f"{root}/recipe", augment=True) for root in (url, served))
    times = [per_call(loader.__getitem__, 300) for loader in (far, near)]
    yield Row("`VoteNetDataset` from a recipe at a URL", *times, "from a folder", 2)


def _command_rows(url: str, folder: Path, scratch: Path, bare: http.client.HTTPConnection) -> Rows:
    def download() -> None:
        for path in folder.rglob("*.h5"):
            with (scratch / "download").open("wb") as file:
                shutil.copyfileobj(_get(bare, f"/stored/{path.relative_to(folder)}"), file, 2**20)

    fetching = timed(download)
    out = scratch / "out"
    commands = {
        "info": (["info"], []),
        "verify": (["verify"], []),
        "copy": (["copy"], [out]),
        "export mmdet3d": (["export", "mmdet3d"], ["--to", out]),
    }
    for name, (before, after) in commands.items():
        times = []
        for place in (folder, url, folder):  # the first compiles
            clear(out)
            times.append(run(*before, place, *after))
        work = f"`{name}` of {size(folder) / 1e9:.1f} GB at a URL"
        if name == "info":
            yield Row(work, times[1], times[2], "of a folder")
        else:
            yield Row(work, times[1], times[2] + fetching, "of a folder + bare download", 2)
