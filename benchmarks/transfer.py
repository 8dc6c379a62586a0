"""Whether pre-training on fractals helps on 20 labelled rooms of furniture. About 12 minutes."""

import statistics
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import trimesh

from benchmarks.harness import Row, Rows, run
from benchmarks.learning import METRICS, train

KINDS = ["bed", "chair", "lamp", "shelf", "sofa", "table"]
ROOMS = ["--lambda", 3, "--points", 4096, "--room", 6, "--max-objects", 16, "--background", 0.1]
# Farthest-point sampling spends most centres on the background, so the preset's are too few.
NETWORK = ["--centres", 256, "--proposals", 64]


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
    run("scenes", "--n", 20, "--val", 200, *ROOMS, "--out", out)
    return out


def rows(scratch: Path) -> Rows:
    fractals, weights = scratch / "fractals", scratch / "weights"
    run("categories", "--n", 10, "--out", fractals)
    run("scenes", "--n", 1000, "--val", 100, *ROOMS, "--out", fractals)
    scores = train(fractals, weights, *NETWORK, "--steps", 1500)[1]
    yield Row("mAP@0.25 on fractals, after pre-training", scores["mAP@0.25"], 1, "at best", unit="")
    data, results = _furniture(scratch), {"init": [], "scratch": []}
    for seed in range(3):
        for start, options in ("init", ["--init", weights]), ("scratch", []):
            line = [*NETWORK, "--steps", 400, "--seed", seed, *options]
            results[start].append(train(data, scratch / f"{start}{seed}", *line)[1])
    for metric in METRICS:
        ours, plain = ([scores[metric] for scores in runs] for runs in results.values())
        pairs = {f"seed {seed}": pair for seed, pair in enumerate(zip(ours, plain, strict=True))}
        for name, pair in (
            pairs | {"mean": (statistics.mean(ours), statistics.mean(plain))}
        ).items():
            yield Row(f"Furniture {metric} from fractals, {name}", *pair, "from scratch", unit="")
