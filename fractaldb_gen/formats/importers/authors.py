"""Import what the paper's scripts write: maps, and models and scenes where there are any."""

import json
import math
import re
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec
import numpy as np

from fractaldb_gen import dataset
from fractaldb_gen.core import boxes
from fractaldb_gen.core.arrays import Array, Arrays
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.progress import SILENT, Progress
from fractaldb_gen.core.random import stream
from fractaldb_gen.formats import sources
from fractaldb_gen.formats.authors_layout import MAPS, MODELS, SCENES, SPLIT_FOLDERS
from fractaldb_gen.formats.importers import writing
from fractaldb_gen.formats.importers.authors_maps import read_system
from fractaldb_gen.formats.importers.models import Model, instance_settings, instances_part
from fractaldb_gen.formats.importers.sampling import sample
from fractaldb_gen.formats.importers.writing import Part
from fractaldb_gen.formats.readers.geometry import read_geometry
from fractaldb_gen.pipeline.fills import put_categories, put_scenes
from fractaldb_gen.scenes.layouts import paper as plan
from fractaldb_gen.scenes.layouts.paper import Placement
from fractaldb_gen.settings import parsing
from fractaldb_gen.settings.dataset import Categories, Instances, Scenes, Settings
from fractaldb_gen.settings.imports import AuthorsImport
from fractaldb_gen.store.summary import Summary
from fractaldb_gen.store.tables import Table
from fractaldb_gen.store.writer import Fill

_TEXT_BYTES = 2**20
_REACH = 2  # a model spans up to 2, and is centred on its centroid

_Side = Annotated[float, msgspec.Meta(gt=0, le=100)]
_Place = Annotated[float, msgspec.Meta(ge=-500, le=500)]


class _Object(msgspec.Struct):
    size: tuple[_Side, _Side, _Side]
    c_pos: tuple[_Place, _Place, _Place]
    theta: _Place
    class_name: str
    file_name: str


class _Placed(NamedTuple):
    """A scene file."""

    path: Path
    models: list[tuple[int, str]]  # label and file stem
    poses: Array  # size (3), x, y, yaw


def import_authors(
    source: Path,
    out: Path,
    settings: AuthorsImport,
    *,
    workers: int | None = None,
    progress: Progress = SILENT,
) -> Summary:
    files = sources.with_ending(sources.entries_of(source, MAPS) or sources.visible(source), ".csv")
    if not files:
        raise UsageError(f"{source} has no {MAPS}/*.csv.")
    names = sources.class_names(files, [path.stem for path in files])
    labels = {name: i for i, path in enumerate(files) for name in (path.stem, names[i])}
    roots = {split: source / folder for split, folder in SPLIT_FOLDERS.items()}
    models = {
        split: _find_models(sources.entries_of(root, MODELS), labels)
        for split, root in roots.items()
    }
    scenes = {
        split: [
            _read_scene(path, labels)
            for path in sources.with_ending(sources.entries_of(root, SCENES), ".json")
        ]
        for split, root in roots.items()
    }

    first = next(iter(models["train"]), None)
    own = len(read_geometry(first.path).points) if first else Categories().points
    points = settings.points or own
    tree: parsing.Tree = {key: getattr(settings, key) for key in ("seed", "format", "license")}
    tree["categories"] = {"n": len(names), "sigma": 0, "points": points}
    fill = _categories(files, settings.seed)
    parts = {"categories": Part([len(names)], lambda _folder: fill)}

    def read(model: Model) -> Array:
        key = stream(settings.seed, "models", model.path.stem)
        geometry = read_geometry(model.path)
        cloud = sample(geometry, key, settings.points or len(geometry.points), model.path)
        if len(cloud) != points:
            raise UsageError(
                f"{model.path} has {len(cloud):,} points, and the first model has {points:,}. "
                "--points N samples them all to one size."
            )
        if abs(cloud).max() > _REACH:
            raise UsageError(f"{model.path} is not scaled to a span of 2 around the origin.")
        return cloud

    if first:
        tree["instances"] = instance_settings(models, len(names))
        parts["instances"] = instances_part(models, read)
        rows = {s: {(m.label, m.path.stem): i for i, m in enumerate(models[s])} for s in roots}
    elif scenes["train"]:
        progress.note(f"There are no {MODELS}: the scenes' instances are generated from the maps.")
        (train, val), rows = _numbered_rows(scenes)
        noise = Instances().noise if len(names) > 1 else 0.0
        tree["instances"] = Instances(train, val, noise, recipe_only=True)
        parts["instances"] = Part([len(names) * train, len(names) * val], None)
    if scenes["train"]:
        tree["scenes"] = _scene_settings(scenes, settings)
        parts["scenes"] = _scenes(scenes, rows)
    whole = parsing.parse(Settings, tree)
    return writing.write_dataset(out, "authors", whole, names, parts, workers, progress)


def _categories(files: list[Path], seed: int) -> Fill:
    def fill(_table: Table, rows: range, out: Arrays) -> None:
        paths = files[rows.start : rows.stop]
        keys = np.array([stream(seed, "orbits", path.stem) for path in paths])
        put_categories(np.stack([read_system(path) for path in paths]), keys, out)
        for row in np.flatnonzero(np.isnan(out["score"])):
            raise UsageError(f"{paths[row]}: its orbit diverges, or stays at one point.")

    return fill


def _label(name: str, labels: dict[str, int], user: Path) -> int:
    if name not in labels:
        raise UsageError(f"{user} is of the class {name!r}, and {MAPS} has no such CSV.")
    return labels[name]


def _find_models(entries: list[Path], labels: dict[str, int]) -> list[Model]:
    folders = [path for path in entries if path.is_dir()]
    found = [
        (folder, path)
        for folder in folders
        for path in sources.with_ending(sources.visible(folder), ".ply")
    ]
    models = (Model(_label(folder.name, labels, path), path) for folder, path in found)
    return sorted(models, key=lambda model: model.label)


def _read_scene(path: Path, labels: dict[str, int]) -> _Placed:
    try:
        objects = msgspec.convert(json.loads(sources.read_bytes(path, _TEXT_BYTES)), list[_Object])
    except (ValueError, RecursionError, msgspec.MsgspecError) as error:
        raise UsageError(f"{path} is not a list of a scene's objects: {error}") from None
    if not objects:
        raise UsageError(f"{path} has no objects.")
    models = [(_label(o.class_name, labels, path), o.file_name.rpartition(".")[0]) for o in objects]
    poses = np.array([(*o.size, *o.c_pos[:2], o.theta) for o in objects])
    poses[:, 5] = np.where(abs(poses[:, 5]) < math.pi, poses[:, 5], boxes.wrap(poses[:, 5]))
    return _Placed(path, models, poses.astype(np.float32))


_Rows = dict[str, dict[tuple[int, str], int]]
"""By split: the instance's row for each label and file stem."""


def _numbered_rows(scenes: dict[str, list[_Placed]]) -> tuple[list[int], _Rows]:
    """Without models, `000003_0007.ply` stands for generated instance 7 of its category."""
    each, rows = [], {}
    for split, placed in scenes.items():
        ends = {
            model: re.search(r"_(\d{1,6})$", model[1]) for one in placed for model in one.models
        }
        numbers = {model: int(end[1]) for model, end in ends.items() if end}
        each.append(max(numbers.values(), default=-1) + 1)
        rows[split] = {model: model[0] * each[-1] + number for model, number in numbers.items()}
    return each, rows


def _scene_settings(scenes: dict[str, list[_Placed]], settings: AuthorsImport) -> Scenes:
    """They describe what was found. Only `points` and `recipe_only` decide anything."""
    poses, usual = [one.poses for placed in scenes.values() for one in placed], Scenes()
    if max(map(len, poses)) > settings.scene_points:
        raise UsageError("A scene has more objects than --scene-points.")
    return Scenes(
        n=len(scenes["train"]),
        val=len(scenes["val"]),
        lambda_=round(sum(map(len, poses)) / len(poses), 2),
        points=settings.scene_points,
        room=max(usual.room, *(float(math.ceil(2 * abs(p[:, 3:5]).max())) for p in poses)),
        max_objects=max(usual.max_objects, *map(len, poses)),
        recipe_only=settings.recipe_only,
    )


def _scenes(scenes: dict[str, list[_Placed]], rows: _Rows) -> Part:
    for split, placed in scenes.items():
        for one in placed:
            if absent := [stem for label, stem in one.models if (label, stem) not in rows[split]]:
                raise UsageError(f"{one.path} uses the model {absent[0]!r}, which is not there.")

    def filler(folder: Path) -> Fill:
        db = dataset.open(folder)

        def layout(split: str, one: _Placed) -> Placement:
            """The tight box of the scaled model, on the floor, with its centre over `c_pos`."""
            source, used = db.instance_source(split), np.array([rows[split][m] for m in one.models])
            bounds, sizes = source.bounds(used), one.poses[:, :3].copy()
            tight = plan.tight_boxes(bounds, sizes, one.poses[:, 5].copy())
            tight[:, :2] = one.poses[:, 3:5]
            origins = plan.find_origins(bounds, sizes, tight)
            return Placement(tight, source.labels(used), used, sizes, origins)

        def fill(table: Table, block: range, out: Arrays) -> None:
            layouts = [layout(table.split, scenes[table.split][row]) for row in block]
            put_scenes(db, table, block, layouts, out)

        return fill

    return Part([len(placed) for placed in scenes.values()], filler)
