"""Import a folder of meshes or point clouds for each class, such as ModelNet."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from fractaldb_gen.core.arrays import Array, Arrays
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.progress import SILENT, Progress
from fractaldb_gen.core.random import stream
from fractaldb_gen.formats import clouds
from fractaldb_gen.formats.importers import writing
from fractaldb_gen.formats.importers.writing import Model, Part
from fractaldb_gen.settings.dataset import Categories, Settings
from fractaldb_gen.settings.imports import ShapeImport
from fractaldb_gen.shapes.ifs import orbits
from fractaldb_gen.store.summary import Summary
from fractaldb_gen.store.tables import Table

_SPLITS = {"train": "train", "test": "val", "val": "val"}
_MAX_DEPTH = 8
_SHARD = 256  # meshes are slow to read, so small shards spread them over the workers

_TO_Z_UP = {
    "x": "y z x",
    "y": "x -z y",
    "z": "x y z",
    "-x": "y -z -x",
    "-y": "x z -y",
    "-z": "x -y -z",
}
"""For each up axis, the axes that become x, y and z. Each is a turn, and never a mirror."""


def import_shapes(
    source: Path,
    out: Path,
    settings: ShapeImport,
    *,
    workers: int | None = None,
    progress: Progress = SILENT,
) -> Summary:
    names, models = _find(source, progress)
    axes = _TO_Z_UP[settings.up or "z"].split()
    columns, signs = ["xyz".index(a[-1]) for a in axes], [-1 if "-" in a else 1 for a in axes]

    def read(model: Model) -> Array:
        key = stream(settings.seed, "shapes", names[model.label], model.path.stem)
        points = clouds.read_points(model.path, key, settings.points)[:, columns] * signs
        low, high = points.min(axis=0), points.max(axis=0)
        if not 0 < (span := (high - low).max()) < np.inf:
            raise UsageError(f"{model.path}: the points sampled from it have no extent.")
        return ((points - (low + high) / 2) * (2 / span)).clip(-1, 1)  # type: ignore[no-any-return]

    firsts = {model.label: model for model in reversed(models["train"])}

    def fill_categories(_table: Table, rows: range, arrays: Arrays) -> None:
        arrays["maps"][:] = arrays["probabilities"][:] = 0
        for i, label in enumerate(rows):
            arrays["points"][i] = read(firsts[label])
            arrays["score"][i] = orbits.score(arrays["points"][i])

    instances = replace(writing.describe(models, len(names)), shard_size=_SHARD)
    categories = Categories(len(names), 0.0, settings.points)
    whole = Settings(settings.seed, settings.format, settings.license, categories, instances)
    parts = {
        "categories": Part([len(names)], lambda _folder: fill_categories),
        "instances": writing.instances_from(models, read),
    }
    return writing.write_dataset(out, "shapes", whole, names, parts, workers, progress)


def _walk(folder: Path, depth: int = 0) -> Iterator[Path]:
    if depth > _MAX_DEPTH:
        raise UsageError(f"{folder} is more than {_MAX_DEPTH} folders deep. Do links form a loop?")
    for path in clouds.visible(folder):
        yield from _walk(path, depth + 1) if path.is_dir() else [path]


def _find(source: Path, progress: Progress) -> tuple[list[str], dict[str, list[Model]]]:
    entries = clouds.visible(source)
    folders = [path for path in entries if path.is_dir()]
    loose = [path for path in entries if path.suffix.lower() in clouds.ENDINGS and path.is_file()]
    if loose or not folders or {folder.name.lower() for folder in folders} <= set(_SPLITS):
        raise UsageError(
            f"{loose[0] if loose else source} does not follow the layout CLASS/FILE, "
            "or CLASS/train/FILE and CLASS/test/FILE."
        )
    classes, skipped = [], []
    for label, folder in enumerate(folders):
        shapes: dict[str | None, list[Model]] = {"train": [], "val": [], None: []}
        for path in _walk(folder):
            split = _SPLITS.get(path.relative_to(folder).parts[0].lower())
            if path.suffix.lower() in clouds.ENDINGS:
                shapes[split].append(Model(label, path))
            else:
                skipped.append(path)
        if not shapes["train"] and not shapes[None]:
            raise UsageError(f"{folder} has no training shape ({', '.join(clouds.ENDINGS)}).")
        classes.append(shapes)
    if skipped:
        progress.note(f"Left out {len(skipped):,} files that are no shapes, such as {skipped[0]}.")

    models: dict[str, list[Model]] = {"train": [], "val": []}
    hold_out = not any(shapes["val"] for shapes in classes)
    for shapes in classes:
        own = shapes["train"] + shapes[None]
        held = own[4::5] if hold_out else []
        models["train"] += [model for i, model in enumerate(own) if not held or i % 5 != 4]
        models["val"] += shapes["val"] + held
    if hold_out and models["val"]:
        progress.note("There are no test/ folders: every fifth shape of a class is for validation.")
    return writing.class_names(folders, [folder.name for folder in folders]), models
