"""Pages of whole sweeps: the time to write one, and for a browser without a GPU to show it."""

import statistics
from pathlib import Path

from selenium.webdriver.support.ui import WebDriverWait

import fractaldb_gen
from benchmarks.chrome import open_chrome
from benchmarks.harness import Row, Rows, limited, run, timed

_OPENINGS = 3
_HAS_DRAWN = """
    const [canvas, copy] = [document.querySelector("canvas"), new OffscreenCanvas(64, 64)];
    if (!canvas?.width) return false;
    const context = copy.getContext("2d");
    context.drawImage(canvas, 0, 0, 64, 64);
    return new Set(new Uint32Array(context.getImageData(0, 0, 64, 64).data.buffer)).size > 20;
"""


def rows(scratch: Path) -> Rows:
    sweeps, page = scratch / "lidar", scratch / "page.html"
    fractaldb_gen.build("lidar", set={"scenes.n": 50, "scenes.val": 0}, out=sweeps)
    run("preview", sweeps, "--count", 1, "--to", page)  # which compiles
    for count in 10, 50:
        writing = run("preview", sweeps, "--count", count, "--to", page)
        yield Row(f"`preview` of {count} sweeps", writing, run("info", sweeps), "`info`")
        opening = statistics.median(_opening(page) for _ in range(_OPENINGS))
        yield limited("Opening that page, until a sweep is drawn", opening, 2)


def _opening(page: Path) -> float:
    """Each time in a new browser, which has nothing cached."""
    with open_chrome(1280, 800, waits=False) as chrome:

        def show() -> None:
            chrome.get(page.as_uri())
            WebDriverWait(chrome, 60, 0.02).until(lambda _: chrome.execute_script(_HAS_DRAWN))

        return timed(show)
