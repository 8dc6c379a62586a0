"""The end-to-end proof that each backbone and task learns. About 20 minutes."""

import json
from pathlib import Path

from benchmarks.harness import Row, Rows, limited, run

_ROOMS = (
    "categories.family=furniture",
    "categories.classes=sunrgbd",
    "scenes.n=100",
    "scenes.val=100",
)
_RUNS = [  # a preset, its data, and the least that each score should be
    ("cpu", "tiny", {"mAP@0.25": None, "mAP@0.5": None}),
    ("cpu-sparse", "tiny", {"mAP@0.25": 0.8, "mAP@0.5": None}),
    ("cpu-contrast", "rooms", {"matched": 0.5}),
    ("cpu-segment", "rooms", {"mIoU": 0.7, "accuracy": None}),
]
_LIMIT = 20 * 60


def train(data: Path, out: Path, *options: object) -> tuple[float, dict[str, float]]:
    """The run's time and its validation scores."""
    line = ["votenet", "train", data, "--out", out, "--preset", "cpu", "--device", "cpu"]
    return run(*line, *options), json.loads((out / "metrics.jsonl").read_text().splitlines()[-1])


def rows(scratch: Path) -> Rows:
    run("build", "--preset", "tiny", "--out", scratch / "tiny")
    run("build", "--preset", "scan", "--set", *_ROOMS, "--out", scratch / "rooms")
    for preset, data, goals in _RUNS:
        options = ["--preset", preset, *(["--endless"] if data == "rooms" else [])]
        seconds, scores = train(scratch / data, scratch / preset, *options)
        yield limited(f"`votenet train --preset {preset}` on {data}", seconds, _LIMIT)
        for name, goal in goals.items():
            yield Row(
                f"Its {name}", scores[name], goal or 1, "goal" if goal else "at best", unit=""
            )
