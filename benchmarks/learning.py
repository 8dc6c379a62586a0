"""The end-to-end proof that the labels teach a detector. A few minutes."""

import json
from pathlib import Path

from benchmarks.harness import Row, Rows, run

METRICS = ("mAP@0.25", "mAP@0.5")


def train(data: Path, out: Path, *options: object) -> tuple[float, dict[str, float]]:
    """The run's time and its validation scores."""
    line = ["votenet", "train", data, "--out", out, "--preset", "cpu", "--device", "cpu"]
    return run(*line, *options), json.loads((out / "metrics.jsonl").read_text().splitlines()[-1])


def rows(scratch: Path) -> Rows:
    run("build", "--preset", "tiny", "--out", scratch / "tiny")
    seconds, scores = train(scratch / "tiny", scratch / "run")
    yield Row("`votenet train --preset cpu` on `tiny`", seconds, 900, "limit", 1)
    for metric in METRICS:
        yield Row(f"Its {metric}", scores[metric], 1, "at best", unit="")
