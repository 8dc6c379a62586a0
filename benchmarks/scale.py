"""Ten times the paper, memory, and what a second worker gives."""

import contextlib
import subprocess
import time
from pathlib import Path

import distributed
import psutil

from benchmarks.harness import COMMAND, Row, Rows, clear, fresh

_RECIPE = ["build", "--preset", "paper-100k"]


def _watched(out: Path, *arguments: object) -> tuple[float, float]:
    """A command's time, and the most MB that any one of its processes had resident."""
    clear(out)
    line, started, peak = [*COMMAND, *map(str, arguments), "--out", out], time.perf_counter(), 0
    job = psutil.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while job.poll() is None:
        with contextlib.suppress(psutil.Error):
            peak = max(peak, *(one.memory_info().rss for one in [job, *job.children()]))
        time.sleep(0.1)
    if job.returncode:
        raise subprocess.CalledProcessError(job.returncode, line)
    return time.perf_counter() - started, peak / 1e6


def rows(scratch: Path) -> Rows:
    out = scratch / "db"
    fresh(out, "build", "--preset", "tiny")
    once, _ = _watched(out, *_RECIPE)
    tenfold, memory = _watched(out, *_RECIPE, "--set", "categories.n=1e4", "scenes.n=1e6")
    yield Row(
        "10,000 categories, 10M instances and 1M scenes, as a recipe",
        tenfold,
        10 * once,
        "10 x `paper-100k`",
    )
    yield Row("Its largest process", memory, 1000, "limit", 1, "MB")
    stored = ["build", "--preset", "paper", "--set", "categories.n=1e4", "scenes.n=4000"]
    yield Row(
        "The largest process storing scenes of 10,000 categories",
        _watched(out, *stored)[1],
        1000,
        "limit",
        1,
        "MB",
    )

    jobs = {
        "Search at sigma 0.2": ["categories", "--sigma", 0.2, "--n", 6000, "--points", 4000],
        "400,000 scenes as a recipe": [*_RECIPE, "--set", "scenes.n=4e5"],
    }
    for work, line in jobs.items():
        one, two = (fresh(out, *line, "--workers", count) for count in (1, 2))
        yield Row(f"{work}, two local workers", two, one, "one worker", 1 / 1.8)
        times = []
        for count in 1, 2:
            with distributed.LocalCluster(
                n_workers=count, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
            ) as cluster:
                place = ["--scheduler", cluster.scheduler_address]
                fresh(
                    out, "build", "--preset", "tiny", "--shard-size", 100, *place
                )  # load the code
                times.append(fresh(out, *line, *place))
        yield Row(f"{work}, two Dask workers", times[1], times[0], "one worker", 1 / 1.8)
