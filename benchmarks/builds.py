"""Whole commands that build and check, on all cores."""

import shutil
import statistics
import subprocess
from pathlib import Path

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
        yield _stored(base, out, f"{name} instances", target, "instances", "--per-category", 50)
        yield _stored(base, out, f"{name} scenes", target, "scenes")
        yield Row(f"Resume the finished {name} scenes", run("scenes", "--out", out), 2, "limit", 1)
        seconds = run("verify", out)
        yield Row(f"`verify` them", seconds, _sha256sum(out), "`sha256sum`", 1.5)
    clear(out)


def _sha256sum(folder: Path) -> float:
    line = ["sha256sum", "--quiet", "-c", "SHA256SUMS"]
    return timed(lambda: subprocess.run(line, cwd=folder, check=True))


def _stored(base: Path, out: Path, work: str, target: float | None, *arguments: object) -> Row:
    """A stage on top of finished categories, between two raw writes of as many bytes."""
    clear(out)
    shutil.copytree(base, out)
    forecast = fractaldb_bytes(out, *arguments) - size(base)
    before = raw_write(out.with_name("raw"), forecast)
    seconds = run(*arguments, "--out", out)
    raw = (before + raw_write(out.with_name("raw"), forecast)) / 2
    return Row(f"Store {forecast / 1e9:.1f} GB of {work}", seconds, raw, "raw write", target)


def fractaldb_bytes(out: Path, *arguments: object) -> int:
    import re
    from benchmarks.harness import COMMAND

    text = subprocess.check_output(
        [*COMMAND, *map(str, arguments), "--out", out, "--dry-run"],
        text=True,
        stderr=subprocess.DEVNULL,
    )
    return int(re.findall(r"([\d,]+) bytes \(", text)[0].replace(",", ""))
