"""Import what the paper's scripts write: maps, and models and scenes where there are any.

Each CSV is a category, whatever its score, in the order of the names. Its model is a new orbit of
the maps, and a system that diverges is refused. Each PLY is an instance, with no noise category.
They must be of one size, unless `points` samples them. Scenes keep their labels and sizes. Each
tight box stands on the floor with its centre over `c_pos`, and `theta` is its yaw. Their gaps are
not checked. Everything is the training split, but for what is under `val/`.
"""

import math
from pathlib import Path

import numpy as np

from fractaldb_gen.core.arrays import Arrays
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.progress import SILENT, Progress
from fractaldb_gen.core.random import stream
from fractaldb_gen.formats import sources
from fractaldb_gen.formats.authors_layout import MAPS, MODELS, SCENES, SPLIT_FOLDERS
from fractaldb_gen.formats.importers import writing
from fractaldb_gen.formats.importers.authors_maps import CsvClasses, read_system
from fractaldb_gen.formats.importers.authors_scenes import (
    ModelName,
    SceneFile,
    check_models,
    generated_rows,
    read_scene,
)
from fractaldb_gen.formats.importers.models import (
    Model,
    ModelsBySplit,
    instance_settings,
    instances_part,
)
from fractaldb_gen.formats.importers.sampling import sample
from fractaldb_gen.formats.importers.writing import ImportedStage
from fractaldb_gen.formats.readers.geometry import read_geometry
from fractaldb_gen.pipeline.summary import Summary
from fractaldb_gen.scenes.placement import Placement, find_origins, tight_boxes
from fractaldb_gen.settings import parsing
from fractaldb_gen.settings.dataset import Categories, Instances, Scenes, Settings
from fractaldb_gen.settings.imports import AuthorsImport
from fractaldb_gen.settings.parsing import parse
from fractaldb_gen.shapes.ifs.family import put_systems
from fractaldb_gen.stages.scenes import SceneStage
from fractaldb_gen.stages.stage import Stage
from fractaldb_gen.store.tables import Table
from fractaldb_gen.store.writer import Fill

_REACH = 2  # a model spans up to 2, and is centred on its centroid

_ScenesBySplit = dict[str, list[SceneFile]]
_RowsBySplit = dict[str, dict[ModelName, int]]  # each model's row among the instances


def import_authors(
    source: Path,
    out: Path,
    settings: AuthorsImport,
    *,
    workers: int | None = None,
    progress: Progress = SILENT,
) -> Summary:
    """Make the dataset `out`, with as many stages as `source` has files for."""
    files = sources.with_ending(sources.entries_of(source, MAPS) or sources.visible(source), ".csv")
    if not files:
        raise UsageError(f"{source} has no {MAPS}/*.csv.")
    labels = CsvClasses(files)
    roots = {split: source / folder for split, folder in SPLIT_FOLDERS.items()}
    models = {split: _find_models(root, labels) for split, root in roots.items()}
    scenes = {split: _read_scenes(root, labels) for split, root in roots.items()}

    classes = len(files)
    points = settings.points or _points_of_first(models["train"])
    tree: parsing.Tree = {
        "seed": settings.seed,
        "format": settings.format,
        "license": settings.license,
        "categories": {"n": classes, "sigma": 0, "points": points},
    }
    parts = {"categories": _categories_part(files, settings.seed)}

    rows: _RowsBySplit = {}
    if models["train"]:
        tree["instances"] = instance_settings(models, classes)
        parts["instances"] = _models_part(models, points, settings)
        rows = {split: _rows_of(found) for split, found in models.items()}
    elif scenes["train"]:
        progress.note(f"There are no {MODELS}: the scenes' instances are generated from the maps.")
        train, rows["train"] = generated_rows(scenes["train"])
        val, rows["val"] = generated_rows(scenes["val"])
        noise = Instances().noise if classes > 1 else 0.0
        tree["instances"] = Instances(train, val, noise, recipe_only=True)
        parts["instances"] = ImportedStage([classes * train, classes * val], None)

    if scenes["train"]:
        tree["scenes"] = _scene_settings(scenes, settings)
        parts["scenes"] = _scenes_part(scenes, rows)
    whole = parsing.parse(Settings, tree)
    return writing.write_dataset(out, "authors", whole, labels.names, parts, workers, progress)


def _categories_part(files: list[Path], seed: int) -> ImportedStage:
    def fill(_table: Table, rows: range, out: Arrays) -> None:
        paths = files[rows.start : rows.stop]
        keys = np.array([stream(seed, "orbits", path.stem) for path in paths])
        put_systems(np.stack([read_system(path) for path in paths]), keys, out)
        for path, score in zip(paths, out["score"], strict=True):
            if np.isnan(score):
                raise UsageError(f"{path}: its orbit diverges, or stays at one point.")

    return ImportedStage([len(files)], lambda _stage: fill)


def _find_models(root: Path, labels: CsvClasses) -> list[Model]:
    models = []
    for folder in filter(Path.is_dir, sources.entries_of(root, MODELS)):
        for path in sources.with_ending(sources.visible(folder), ".ply"):
            models.append(Model(labels.of(folder.name, path), path))
    return sorted(models, key=lambda model: model.label)


def _points_of_first(models: list[Model]) -> int:
    return len(read_geometry(models[0].path).points) if models else Categories().points


def _rows_of(models: list[Model]) -> dict[ModelName, int]:
    return {ModelName(model.label, model.path.stem): row for row, model in enumerate(models)}


def _models_part(models: ModelsBySplit, points: int, settings: AuthorsImport) -> ImportedStage:
    def read(model: Model) -> Arrays:
        key = stream(settings.seed, "models", model.path.stem)
        geometry = read_geometry(model.path)
        if not settings.points and len(geometry.points) != points:
            raise UsageError(
                f"{model.path} has {len(geometry.points):,} points, and the first model has "
                f"{points:,}. --points N samples them all to one size.",
            )
        cloud = sample(geometry, key, points, model.path)
        if abs(cloud).max() > _REACH:
            raise UsageError(f"{model.path} is not scaled to a span of 2 around the origin.")
        return {"points": cloud}

    return instances_part(models, read)


def _read_scenes(root: Path, labels: CsvClasses) -> list[SceneFile]:
    paths = sources.with_ending(sources.entries_of(root, SCENES), ".json")
    return [read_scene(path, labels) for path in paths]


def _scene_settings(scenes: _ScenesBySplit, settings: AuthorsImport) -> Scenes:
    """They describe what was found. Only `points` and `recipe_only` decide anything."""
    files = scenes["train"] + scenes["val"]
    counts = [len(scene.models) for scene in files]
    if max(counts) > settings.scene_points:
        raise UsageError("A scene has more objects than --scene-points.")
    farthest = max(abs(scene.places).max() for scene in files)
    usual = Scenes()
    found = {
        "n": len(scenes["train"]),
        "val": len(scenes["val"]),
        "lambda": round(sum(counts) / len(counts), 2),
        "points": settings.scene_points,
        "room": max(usual.room, float(math.ceil(2 * farthest))),
        "max_objects": max(usual.max_objects, *counts),
        "recipe_only": settings.recipe_only,
    }
    return parse(Scenes, found, "scenes")  # which refuses more than a dataset may have


def _scenes_part(scenes: _ScenesBySplit, rows: _RowsBySplit) -> ImportedStage:
    for split in scenes:
        check_models(scenes[split], rows[split])

    def filler(stage: Stage) -> Fill:
        assert isinstance(stage, SceneStage)
        stage.check_inputs()

        def place(split: str, scene: SceneFile) -> Placement:
            """The tight box of each scaled model, on the floor, with its centre over `c_pos`."""
            instances = stage.instances.by_split[split]
            used = np.array([rows[split][model] for model in scene.models])
            bounds = instances.bounds(used)
            tight = tight_boxes(bounds, scene.sizes, scene.yaws)
            tight[:, :2] = scene.places
            origins = find_origins(bounds, scene.sizes, tight)
            return Placement(tight, instances.labels(used), used, scene.sizes, origins)

        def fill(table: Table, block: range, out: Arrays) -> None:
            placements = [place(table.split, scenes[table.split][row]) for row in block]
            stage.put_scenes(table, block, placements, out)

        return fill

    return ImportedStage([len(files) for files in scenes.values()], filler)
