"""Ten times the paper, memory, and what a second worker gives."""

import contextlib
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

import distributed
import psutil

from benchmarks.harness import COMMAND, Row, Rows, clear, fresh, limited

_TINY = ["build", "--preset", "tiny"]
_RECIPE = ["build", "--preset", "paper-100k"]
_STORED = ["build", "--preset", "paper", "--set", "categories.n=1e4", "scenes.n=4000"]
_PARALLEL_JOBS = {
    "Search at sigma 0.2": ["categories", "--sigma=0.2", "--n=6000", "--points=4000"],
    "400,000 scenes as a recipe": [*_RECIPE, "--set", "scenes.n=4e5"],
}
_MOST_MEGABYTES = 1000
_LEAST_SPEED_UP = 1.8  # from a second worker


class _Cost(NamedTuple):
    seconds: float
    megabytes: float  # the most that any one process had resident


def rows(scratch: Path) -> Rows:
    out = scratch / "db"
    fresh(out, *_TINY)  # fills the cache of compiled code
    yield from _size_rows(out)
    for work, line in _PARALLEL_JOBS.items():
        one, two = (fresh(out, *line, "--workers", count) for count in (1, 2))
        yield Row(f"{work}, two local workers", two, one, "one worker", 1 / _LEAST_SPEED_UP)
        one, two = (_seconds_on_dask(out, line, count) for count in (1, 2))
        yield Row(f"{work}, two Dask workers", two, one, "one worker", 1 / _LEAST_SPEED_UP)


def _size_rows(out: Path) -> Rows:
    once = _cost(out, *_RECIPE)
    tenfold = _cost(out, *_RECIPE, "--set", "categories.n=1e4", "scenes.n=1e6")
    work = "10,000 categories, 10M instances and 1M scenes, as a recipe"
    yield Row(work, tenfold.seconds, 10 * once.seconds, "10 x `paper-100k`")
    yield limited("Its largest process", tenfold.megabytes, _MOST_MEGABYTES, "MB")
    work = "The largest process storing scenes of 10,000 categories"
    yield limited(work, _cost(out, *_STORED).megabytes, _MOST_MEGABYTES, "MB")


def _cost(out: Path, *arguments: str) -> _Cost:
    """Run a command that makes `out` from nothing, and watch its memory."""
    clear(out)
    line = [*COMMAND, *arguments, "--out", out]
    most_bytes = 0
    started = time.perf_counter()
    job = psutil.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while job.poll() is None:
        with contextlib.suppress(psutil.Error):  # a process has just ended
            for process in [job, *job.children()]:
                most_bytes = max(most_bytes, process.memory_info().rss)
        time.sleep(0.1)
    if job.returncode:
        raise subprocess.CalledProcessError(job.returncode, line)
    return _Cost(time.perf_counter() - started, most_bytes / 1e6)


def _seconds_on_dask(out: Path, line: list[str], workers: int) -> float:
    with distributed.LocalCluster(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        scheduler = ["--scheduler", cluster.scheduler_address]
        fresh(out, *_TINY, "--shard-size", 100, *scheduler)  # has each worker load the code
        return fresh(out, *line, *scheduler)
