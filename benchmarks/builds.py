"""Whole commands that build and check, on all cores."""

import shutil
import statistics
import subprocess
from pathlib import Path

import fractaldb_gen
from benchmarks.harness import Row, Rows, clear, fresh, limited, raw_write, run, size, timed

_TINY = ["build", "--preset", "tiny"]
_ONE_CATEGORY = ["categories", "--n", "1"]
_RECIPE = ["build", "--preset", "paper", "--set", "scenes.recipe_only=true"]
_DEPTH = ["build", "--preset", "depth", "--workers", "2", "--set", "scenes.val=0"]
_HELP_LIMIT = 0.3
_MOST_TIMES_A_RAW_WRITE = {"hdf5": 1.5, "zarr": 2}


def rows(scratch: Path) -> Rows:
    yield from _small_jobs(scratch)
    yield from _large_jobs(scratch)


def _small_jobs(scratch: Path) -> Rows:
    """Commands whose time is mostly start-up or the search."""
    out = scratch / "db"
    fresh(out, *_TINY)  # these two fill the cache of compiled code
    run("verify", out)

    yield limited("`--help`", statistics.median(run("--help") for _ in range(5)), _HELP_LIMIT)
    cached = fresh(out, *_TINY, repeats=3)
    yield Row("`info`", run("info", out), _HELP_LIMIT, "limit of `--help`")
    yield Row("`build --preset tiny`", cached, run("verify", out), "start-up (`verify` of it)")
    fresh(out, *_ONE_CATEGORY)
    yield limited("A command that uses a kernel", fresh(out, *_ONE_CATEGORY, repeats=5), 0.5)
    uncached = fresh(out, *_TINY, env={"NUMBA_CACHE_DIR": str(scratch / "cache")})
    yield limited("First run's compilation", uncached - cached, 2)
    seconds = fresh(out, "categories", "--n", 1000, "--sigma", 0.15, repeats=5)
    yield limited("`categories --n 1000 --sigma 0.15`", seconds, 3)
    yield limited("The paper's dataset as a recipe", fresh(out, *_RECIPE, repeats=3), 6)
    fresh(out, *_DEPTH, "scenes.n=1")
    start_up = fresh(out, *_DEPTH, "scenes.n=1")
    per_scene = (fresh(out, *_DEPTH, "scenes.n=10001") - start_up) / 10_000
    yield limited("A scene of the recipe `depth`, on two cores", per_scene, 0.2e-3)


def _large_jobs(scratch: Path) -> Rows:
    """Commands that write or read gigabytes."""
    out = scratch / "db"
    for format, target in _MOST_TIMES_A_RAW_WRITE.items():
        categories = scratch / format
        fresh(categories, "categories", "--format", format)
        yield _stored(categories, out, "instances", target, per_category=50)
        yield _stored(categories, out, "scenes", target)
        yield limited("Resume that finished build", run("scenes", "--out", out), 2)
        seconds = run("verify", out)  # from the disk, which leaves the files cached for sha256sum
        yield Row("`verify` it", seconds, _sha256sum(out), "`sha256sum`", target=1.5)
    yield Row("`verify --deep` it", run("verify", out, "--deep"), run("verify", out), "`verify`")
    yield _stored(scratch / "zarr", out, "scenes", None, n=1000, val=0, points=200_000)
    clear(out)


def _sha256sum(folder: Path) -> float:
    line = ["sha256sum", "--quiet", "-c", "SHA256SUMS"]
    return timed(lambda: subprocess.run(line, cwd=folder, check=True))


def _stored(categories: Path, out: Path, stage: str, target: float | None, **settings: int) -> Row:
    """A stage on top of finished categories, between two raw writes of as many bytes."""
    clear(out)
    shutil.copytree(categories, out)
    plan = fractaldb_gen.build(config={stage: settings}, out=out, dry_run=True)
    new_bytes = plan.bytes - size(categories)
    options = [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]

    raw_before = raw_write(out.with_name("raw"), new_bytes)
    seconds = run(stage, *options, "--out", out)
    raw_after = raw_write(out.with_name("raw"), new_bytes)

    points = f" of {settings['points']:,} points" if "points" in settings else ""
    work = f"Store {new_bytes / 1e9:.1f} GB of {stage}{points} in {categories.name}"
    return Row(work, seconds, (raw_before + raw_after) / 2, "raw write", target)
