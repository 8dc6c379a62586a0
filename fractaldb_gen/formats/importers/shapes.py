"""Import a folder of meshes or point clouds for each class, such as ModelNet."""

from pathlib import Path

import numpy as np
from msgspec.structs import replace

from fractaldb_gen.core import axes
from fractaldb_gen.core.arrays import Array, Arrays
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.progress import SILENT, Progress
from fractaldb_gen.core.random import stream
from fractaldb_gen.formats.headings import METRES_IN
from fractaldb_gen.formats.importers import writing
from fractaldb_gen.formats.importers.class_folders import find_shapes
from fractaldb_gen.formats.importers.models import Model, instance_settings, instances_part
from fractaldb_gen.formats.importers.sampling import sample
from fractaldb_gen.formats.importers.writing import ImportedStage
from fractaldb_gen.formats.readers.geometry import Geometry, read_geometry
from fractaldb_gen.formats.scans import metres_per_unit
from fractaldb_gen.pipeline.summary import Summary
from fractaldb_gen.settings.dataset import Categories, Settings
from fractaldb_gen.settings.shape_import import ShapeImport
from fractaldb_gen.shapes.ifs import orbits
from fractaldb_gen.stages.instances import SIZED_SHAPES
from fractaldb_gen.stages.triangles import MESH_COLUMNS, MOST_TRIANGLES, ImportedMesh
from fractaldb_gen.store.tables import Table, item_bytes

_SHARD = 256  # meshes are slow to read, so small shards spread them over the workers
_NO_MESH = np.empty((0, 3)), np.empty((0, 3), np.int32)
_SPANS = (0.001, 100.0)  # metres
_LIKELY_SPANS = (0.02, 8.0)  # of a shape whose unit is taken to be metres


def import_shapes(
    source: Path,
    out: Path,
    settings: ShapeImport,
    *,
    workers: int | None = None,
    progress: Progress = SILENT,
) -> Summary:
    """Make the dataset `out`, with a category for each class and an instance for each shape."""
    if settings.unit and not settings.keep_size:
        raise UsageError("--unit matters only with --keep-size. Add that, or leave it out.")
    names, models = find_shapes(source, progress)

    def read(model: Model) -> Arrays:
        key = stream(settings.seed, "shapes", names[model.label], model.path.stem)
        geometry = read_geometry(model.path)
        points = sample(geometry, key, settings.points, model.path)
        vertices, triangles = _mesh(geometry, model.path) if settings.keep_triangles else _NO_MESH
        places = np.concatenate([points, vertices])  # one frame for both, which holds both
        if settings.keep_size and geometry.metres:
            places = places * metres_per_unit(geometry, settings.unit, model.path)
        places = axes.to_upright(places, settings.up or geometry.up or "z")
        places, span = _normalised(axes.to_facing_x(places, settings.front), model.path)

        arrays = {"points": places[: len(points)]}
        if settings.keep_size:
            unit = "m" if geometry.metres else settings.unit
            arrays["span"] = np.array(_in_metres(span, unit, model.path))
        if settings.keep_triangles:
            arrays |= ImportedMesh(places[len(points) :], triangles).arrays()
        return arrays

    firsts = {model.label: model for model in reversed(models["train"])}

    def fill_categories(_table: Table, rows: range, arrays: Arrays) -> None:
        arrays["maps"][:] = arrays["probabilities"][:] = 0
        for i, label in enumerate(rows):
            arrays["points"][i] = read(firsts[label])["points"]
            arrays["score"][i] = orbits.score(arrays["points"][i])

    instances = replace(instance_settings(models, len(names)), shard_size=_SHARD)
    categories = Categories.of(n=len(names), sigma=0.0, points=settings.points)
    whole = Settings(settings.seed, settings.format, settings.license, categories, instances)
    parts = {
        "categories": ImportedStage([len(names)], lambda _stage: fill_categories),
        "instances": instances_part(models, read, ["triangles"] if settings.keep_triangles else []),
    }
    kind = SIZED_SHAPES if settings.keep_size else "shapes"
    fullness = _fullness([*models["train"], *models["val"]])
    return writing.write_dataset(out, kind, whole, names, parts, workers, progress, None, fullness)


def _mesh(geometry: Geometry, path: Path) -> tuple[Array, Array]:
    """The vertices that its triangles use, each once, and those triangles."""
    if len(geometry.faces) > MOST_TRIANGLES:
        raise UsageError(
            f"{path} has {len(geometry.faces):,} triangles, and at most {MOST_TRIANGLES:,} are "
            "kept. Simplify it, or leave out --keep-triangles."
        )
    used, corners = np.unique(geometry.faces, return_inverse=True)
    vertices, rows = np.unique(geometry.points[used], axis=0, return_inverse=True)
    return vertices, rows.ravel()[corners.reshape(-1, 3)]


def _fullness(models: list[Model]) -> float:
    """The share of the room for triangles that will be used, if a mesh is as large as its file."""
    mean_size = sum(model.path.stat().st_size for model in models) / len(models)
    return min(1.0, mean_size / item_bytes(MESH_COLUMNS))


def _normalised(points: Array, path: Path) -> tuple[Array, float]:
    """Centred, and scaled alike on all axes to a longest side of 2. Also that side as it was."""
    low, high = points.min(axis=0), points.max(axis=0)
    span = (high - low).max()
    if not 0 < span < np.inf:
        raise UsageError(f"{path}: the points sampled from it have no extent.")
    scaled: Array = (points - (low + high) / 2) * (2 / span)
    return scaled.clip(-1, 1), float(span)


def _in_metres(span: float, unit: str | None, path: Path) -> float:
    metres = span * METRES_IN[unit or "m"]
    least, most = _SPANS if unit else _LIKELY_SPANS
    if not least <= metres <= most:
        advice = "Check --unit." if unit else "Give the files' --unit: m, cm, mm or ft."
        raise UsageError(f"{path} would be {metres:g} m long. {advice}")
    return metres
