"""Whether stored rows obey the method. Each check gives a mask of the rows that fail it."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from fractaldb_gen.core.arrays import Arrays, Floats, Objects
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.scenes.layouts import paper as layout
from fractaldb_gen.shapes.ifs import orbits, search
from fractaldb_gen.store.manifest import Manifest
from fractaldb_gen.store.tables import Table

Failures = Iterator[tuple[str, Any]]

_SLACK = 1e-4  # metres: float32 rounds by 3e-5 at the edge of the largest room


def check(manifest: Manifest, table: Table, rows: range, arrays: Arrays) -> list[tuple[int, str]]:
    """The row and the nature of each fault."""
    checks = {"categories": _categories, "instances": _instances, "scenes": _scenes}[table.stage]
    with np.errstate(all="ignore"):
        failures = list(checks(manifest, table, rows, arrays))
    return sorted((rows[i], problem) for problem, bad in failures for i in np.flatnonzero(bad))


def _clouds_within(points: Floats, limit: float) -> Failures:
    flat = points.reshape(len(points), -1)
    inside = (flat.min(axis=1) >= -limit) & (flat.max(axis=1) <= limit)
    yield f"points are not finite and within [-{limit:g}, {limit:g}]", ~inside


def _categories(manifest: Manifest, _table: Table, _rows: range, arrays: Arrays) -> Failures:
    assert manifest.settings.categories
    imported, sigma = manifest.stages["categories"].imported, manifest.settings.categories.sigma
    yield from _clouds_within(arrays["points"], 1)
    scores = np.array([orbits.score(model) for model in arrays["points"]], np.float32)
    yield "the score is not the model's", scores != arrays["score"]
    if not imported:
        yield f"the score is not above sigma {sigma:g}", ~search.passes(arrays["score"], sigma)
        total = arrays["probabilities"].sum(axis=1)
        yield "the probabilities do not add up to 1", ~(abs(total - 1) < 1e-5)
        yield "a map is outside [-1, 1]", ~(abs(arrays["maps"]) <= 1).all(axis=(1, 2, 3))


def _instances(manifest: Manifest, table: Table, rows: range, arrays: Arrays) -> Failures:
    categories, instances = manifest.settings.categories, manifest.settings.instances
    assert categories and instances
    imported = manifest.stages["instances"].imported
    label, noise = arrays["category"], arrays["noise_category"]
    yield "the category is out of range", (label < 0) | (label >= categories.n)
    yield "the noise category is wrong", (noise < -1) | (noise >= categories.n) | (noise == label)
    if not imported:
        each = instances.per_category if table.split == "train" else instances.val
        yield "the category is not its row's", label != np.arange(rows.start, rows.stop) // each
    if "points" in arrays:
        yield from _clouds_within(arrays["points"], 2 if imported else 1)


def _scenes(manifest: Manifest, table: Table, _rows: range, arrays: Arrays) -> Failures:
    categories, settings = manifest.settings.categories, manifest.settings.scenes
    assert categories and settings
    count, boxes, labels, rows = (arrays[n] for n in ("count", "boxes", "labels", "instances"))
    yield "the count is out of range", (count < 1) | (count > settings.max_objects)
    count = count.clip(0, settings.max_objects)
    used = np.arange(settings.max_objects) < count[:, None]
    instances = manifest.stages["instances"].items[f"instances/{table.split}"]
    by_box = {
        "a box is not finite": ~np.isfinite(boxes).all(axis=2),
        "a box has a negative size": (boxes[..., 3:6] < 0).any(axis=2),
        "a box is not on the floor": abs(boxes[..., 2] - boxes[..., 5] / 2) > _SLACK,
        "a yaw is out of range": abs(boxes[..., 6]) > np.float32(math.pi),
        "a label is out of range": (labels < 0) | (labels >= categories.n),
        "an instance is out of range": (rows < 0) | (rows >= instances),
    }
    for problem, bad in by_box.items():
        yield problem, (bad & used).any(axis=1)
    dirty = boxes.any(axis=2) | (labels != -1) | (rows != -1)
    yield "the padding is not empty", (dirty & ~used).any(axis=1)
    scenes = [boxes[i, :n] for i, n in enumerate(count)]
    if not manifest.stages["scenes"].imported:
        outside = abs(boxes[..., :2]) > settings.room / 2 + _SLACK
        yield "a box is outside the room", outside.any(axis=(1, 2))
        yield "two boxes are too close", ~np.array([_apart(scene) for scene in scenes])
    if "points" in arrays:
        clouds = zip(scenes, arrays["points"], arrays["objects"], strict=True)
        strays = np.array([_strays(*cloud) for cloud in clouds])
        yield "a point is not finite and inside its box", strays[:, 0] > 0
        yield "a background point is not finite, or is in a box", strays[:, 1] > 0


@kernel
def _apart(boxes: Floats) -> bool:
    for a in range(len(boxes)):
        for b in range(a):
            distance = math.hypot(boxes[a, 0] - boxes[b, 0], boxes[a, 1] - boxes[b, 1])
            if distance - layout.radius(boxes[a]) - layout.radius(boxes[b]) < layout.GAP - _SLACK:
                return False
    return True


@kernel
def _holds(frames: Floats, k: np.uint64, x: float, y: float, z: float) -> bool:
    x, y, z = x - frames[k, 0], y - frames[k, 1], z - frames[k, 2]
    along, across = frames[k, 6] * x + frames[k, 7] * y, frames[k, 6] * y - frames[k, 7] * x
    return (abs(along) <= frames[k, 3]) & (abs(across) <= frames[k, 4]) & (abs(z) <= frames[k, 5])  # type: ignore[no-any-return]


@kernel
def _strays(boxes: Floats, points: Floats, objects: Objects) -> tuple[int, int]:
    """How many object points, and how many background points, are where they must not be."""
    frames = np.empty((len(boxes), 8), np.float32)  # centre, half sizes, cos, sin
    for k in range(len(boxes)):
        for axis in range(3):
            frames[k, axis], frames[k, 3 + axis] = boxes[k, axis], boxes[k, 3 + axis] / 2 + _SLACK
        frames[k, 6], frames[k, 7] = math.cos(boxes[k, 6]), math.sin(boxes[k, 6])
    outside = inside = 0
    for i in range(len(points)):
        x, y, z = points[i, 0], points[i, 1], points[i, 2]
        if 0 <= objects[i] < len(boxes):
            outside += not _holds(frames, np.uint64(objects[i]), x, y, z)
        elif objects[i] != -1:
            outside += 1
        else:
            inside += not math.isfinite(x + y + z)
            for k in range(len(boxes)):
                inside += _holds(frames, np.uint64(k), x, y, z)
    return outside, inside
