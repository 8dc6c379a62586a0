"""Whether each backbone and task learns generated data as well as it should. About 20 minutes."""

import json
from pathlib import Path

from benchmarks.harness import Rows, limited, run, scored

_ROOMS = (
    "categories.family=furniture",
    "categories.classes=sunrgbd",
    "scenes.n=100",
    "scenes.val=100",
)
_RUNS = [  # a preset, its data, and the least that each score may be, with room for chance
    ("cpu", "tiny", {"mAP@0.25": 0.95, "mAP@0.5": 0.85}),
    ("cpu-sparse", "tiny", {"mAP@0.25": 0.85, "mAP@0.5": 0.6}),
    ("cpu-contrast", "rooms", {"matched": 0.75}),
    ("cpu-segment", "rooms", {"mIoU": 0.68}),
]
_LIMIT = 20 * 60


def train(data: Path, out: Path, *options: object) -> tuple[float, dict[str, float]]:
    """The run's time and its validation scores."""
    line = ["votenet", "train", data, "--out", out, "--preset", "cpu", "--device", "cpu"]
    return run(*line, *options), json.loads((out / "metrics.jsonl").read_text().splitlines()[-1])


def rows(scratch: Path) -> Rows:
    run("build", "--preset", "tiny", "--out", scratch / "tiny")
    run("build", "--preset", "scan", "--edition", 1, "--set", *_ROOMS, "--out", scratch / "rooms")
    for preset, data, goals in _RUNS:
        options = ["--preset", preset, *(["--endless"] if data == "rooms" else [])]
        seconds, scores = train(scratch / data, scratch / preset, *options)
        yield limited(f"`votenet train --preset {preset}` on {data}", seconds, _LIMIT)
        for name, goal in goals.items():
            yield scored(f"Its {name}", scores[name], goal)
