"""Whole commands that build and check, on all cores."""

import shutil
import statistics
import subprocess
from pathlib import Path

import fractaldb_gen
from benchmarks.harness import Row, Rows, clear, fresh, raw_write, run, size, timed

RECIPE = ["build", "--preset", "paper", "--set", "scenes.recipe_only=true"]


def rows(scratch: Path) -> Rows:
    out, cold = scratch / "db", {"NUMBA_CACHE_DIR": str(scratch / "cache")}
    tiny = ["build", "--preset", "tiny"]
    fresh(out, *tiny), run("verify", out)
    yield Row("`--help`", statistics.median(run("--help") for _ in range(5)), 0.3, "limit", 1)
    warm = fresh(out, *tiny, repeats=3)
    yield Row("`info`", run("info", out), 0.3, "limit of `--help`")
    start = run("verify", out)
    yield Row("`build --preset tiny`", warm, start, "start-up (`verify` of it)")
    yield Row("First run's compilation", fresh(out, *tiny, env=cold) - warm, 15, "limit", 1)
    seconds = fresh(out, "categories", "--n", 1000, "--sigma", 0.15, repeats=5)
    yield Row("`categories --n 1000 --sigma 0.15`", seconds, 3, "limit", 1)
    yield Row("The paper's dataset as a recipe", fresh(out, *RECIPE, repeats=3), 6, "limit", 1)

    for name, target in ("hdf5", 1.5), ("zarr", 2):
        base = scratch / name
        fresh(base, "categories", "--format", name)
        yield _stored(base, out, "instances", target, per_category=50)
        yield _stored(base, out, "scenes", target)
        yield Row("Resume that finished build", run("scenes", "--out", out), 2, "limit", 1)
        seconds = run("verify", out)  # from the disk, which leaves the files cached for sha256sum
        yield Row("`verify` it", seconds, _sha256sum(out), "`sha256sum`", 1.5)
    yield Row("`verify --deep` it", run("verify", out, "--deep"), run("verify", out), "`verify`")
    yield _stored(base, out, "scenes", None, n=1000, val=0, points=200_000)
    clear(out)


def _sha256sum(folder: Path) -> float:
    line = ["sha256sum", "--quiet", "-c", "SHA256SUMS"]
    return timed(lambda: subprocess.run(line, cwd=folder, check=True))


def _stored(base: Path, out: Path, stage: str, target: float | None, **settings: object) -> Row:
    """A stage on top of finished categories, between two raw writes of as many bytes."""
    clear(out)
    shutil.copytree(base, out)
    total = fractaldb_gen.build(config={stage: settings}, out=out, dry_run=True).bytes - size(base)
    before = raw_write(out.with_name("raw"), total)
    seconds = run(
        stage, *(f"--{k.replace('_', '-')}={v}" for k, v in settings.items()), "--out", out
    )
    raw = (before + raw_write(out.with_name("raw"), total)) / 2
    points = f" of {settings['points']:,} points" if "points" in settings else ""
    return Row(
        f"Store {total / 1e9:.1f} GB of {stage}{points} in {base.name}",
        seconds,
        raw,
        "raw write",
        target,
    )
