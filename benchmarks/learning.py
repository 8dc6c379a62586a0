"""That the labels teach a detector, and whether its weights help on furniture. About 20 minutes."""

import json
import statistics
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import trimesh

from benchmarks.harness import Row, Rows, run

KINDS = ["bed", "chair", "lamp", "shelf", "sofa", "table"]


def _parts(kind: str, random: np.random.Generator) -> Iterator[trimesh.Trimesh]:
    """A piece of furniture of random proportions, from boxes and cylinders."""
    w, d, h = random.uniform(0.8, 1.2, 3)

    def slab(size: tuple[float, ...], x: float, y: float, bottom: float) -> trimesh.Trimesh:
        return trimesh.creation.box(size).apply_translation([x, y, bottom + size[2] / 2])

    def post(radius: float, height: float, x: float, y: float, bottom: float) -> trimesh.Trimesh:
        return trimesh.creation.cylinder(radius, height).apply_translation(
            [x, y, bottom + height / 2]
        )

    if kind in ("chair", "table"):
        w, d, h = (0.5 * w, 0.5 * d, 0.45 * h) if kind == "chair" else (1.4 * w, 0.9 * d, 0.75 * h)
        yield slab((w, d, 0.05), 0, 0, h)
        yield from (post(0.03, h, x * w, y * d, 0) for x in (-0.44, 0.44) for y in (-0.44, 0.44))
        if kind == "chair":
            yield slab((w, 0.05, random.uniform(0.35, 0.55)), 0, d / 2, h)
    elif kind == "bed":
        yield slab((1.4 * w, 2 * d, 0.5 * h), 0, 0, 0)
        yield slab((1.4 * w, 0.08, random.uniform(0.8, 1.2)), 0, d, 0)
    elif kind == "sofa":
        yield slab((1.8 * w, 0.9 * d, 0.4 * h), 0, 0, 0)
        yield slab((1.8 * w, 0.2, 0.85 * h), 0, 0.45 * d, 0)
        yield from (slab((0.2, 0.9 * d, 0.6 * h), x * w, 0, 0) for x in (-0.9, 0.9))
    elif kind == "shelf":
        levels = np.linspace(0, 1.7 * h, random.integers(3, 7))
        yield from (slab((w, 0.4 * d, 0.03), 0, 0, z) for z in levels)
        yield from (slab((0.03, 0.4 * d, 1.7 * h), x * w, 0, 0) for x in (-0.5, 0.5))
    else:
        yield from (post(0.2 * w, 0.04, 0, 0, 0), post(0.02, 1.3 * h, 0, 0, 0))
        yield post(0.25 * d, 0.3, 0, 0, 1.3 * h)


def _furniture(scratch: Path) -> Path:
    random, out = np.random.default_rng(0), scratch / "furniture"
    for kind in KINDS:
        (scratch / "meshes" / kind).mkdir(parents=True)
        for i in range(50):
            mesh = trimesh.util.concatenate(list(_parts(kind, random)))
            mesh.export(scratch / "meshes" / kind / f"{i}.off")
    run("import", "shapes", scratch / "meshes", "--out", out)
    rooms = ["--lambda", 3, "--points", 4096, "--room", 6, "--max-objects", 16, "--background", 0.3]
    run("scenes", "--n", 20, "--val", 200, *rooms, "--out", out)
    return out


def _train(data: Path, out: Path, *options: object) -> tuple[float, dict[str, float]]:
    seconds = run(
        "votenet", "train", data, "--out", out, "--preset", "cpu", "--device", "cpu", *options
    )
    return seconds, json.loads((out / "metrics.jsonl").read_text().splitlines()[-1])


def rows(scratch: Path) -> Rows:
    run("build", "--preset", "tiny", "--out", scratch / "tiny")
    seconds, scores = _train(scratch / "tiny", scratch / "fractals")
    yield Row("`votenet train --preset cpu` on `tiny`", seconds, 900, "limit", 1)
    for metric in "mAP@0.25", "mAP@0.5":
        yield Row(f"Its {metric}", scores[metric], 1, "at best", unit="")
    data, results = _furniture(scratch), {"init": [], "scratch": []}
    for seed in range(3):
        for start, options in ("init", ["--init", scratch / "fractals"]), ("scratch", []):
            line = ["--steps", 500, "--seed", seed, *options]
            results[start].append(_train(data, scratch / f"{start}{seed}", *line)[1])
    for metric in "mAP@0.25", "mAP@0.5":
        ours, plain = ([scores[metric] for scores in runs] for runs in results.values())
        for seed in range(3):
            yield Row(
                f"Furniture {metric} from fractals, seed {seed}",
                ours[seed],
                plain[seed],
                "from scratch",
                unit="",
            )
        yield Row(
            "Their mean", statistics.mean(ours), statistics.mean(plain), "from scratch", unit=""
        )
