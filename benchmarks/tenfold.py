"""Ten times the usual size of each kind of work, beside ten times the usual work's time."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import fractaldb_gen
from benchmarks.harness import Row, Rows, clear, fresh, per_call, run
from fractaldb_gen.loaders import TwoViewDataset, VoteNetDataset

_POINTS = {"paper": 40_000, "depth": 20_000, "scan": 40_000, "lidar": 12_000}  # a tenth of a sweep
_FEW_SCENES = {"scenes.n": 10, "scenes.val": 0, "scenes.recipe_only": True}


def rows(scratch: Path) -> Rows:
    for preset, points in _POINTS.items():
        for loader in (VoteNetDataset, TwoViewDataset):
            work = f"`{loader.__name__}` on `{preset}`, {10 * points:,} points"
            yield _row(work, partial(_sample, scratch, preset, loader), points)

    depth, out = scratch / "depth", scratch / "out"

    def build(scenes: int) -> float:
        return fresh(depth, "build", "--preset", "depth", "--set", f"scenes.n={scenes}")

    def export(scenes: int) -> float:
        clear(out)
        return run("export", "openpcdet", depth, "--to", out, "--limit", scenes)

    def page(scenes: int) -> float:
        return run("preview", depth, "--to", scratch / "a.html", "--count", scenes)

    yield _row("The preset `depth` with 100,000 scenes", build, 10_000)
    yield _row("`export openpcdet` of 10,000 of them", export, 1000)
    yield _row("`preview` of a page of 100", page, 10)


def _row(work: str, seconds_for: Callable[[int], float], usual: int) -> Row:
    seconds_for(max(1, usual // 10))  # it compiles
    tenfold_usual = 10 * seconds_for(usual)
    return Row(work, seconds_for(10 * usual), tenfold_usual, "10 x the usual", target=2)


def _sample(scratch: Path, preset: str, loader: type, points: int) -> float:
    out = scratch / f"{preset}-{points}"
    fractaldb_gen.build(preset, set=_FEW_SCENES | {"scenes.points": points}, out=out)
    return per_call(loader(out, augment=True).__getitem__, 10)
