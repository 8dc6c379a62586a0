"""Import meshes or point clouds, such as ModelNet or a few CAD files, as classes of shapes."""

from pathlib import Path
from typing import NamedTuple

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
from fractaldb_gen.formats.importers.resting import resting_poses, upright_only
from fractaldb_gen.formats.importers.sampling import sample
from fractaldb_gen.formats.importers.shape_classes import Generated, gather_classes
from fractaldb_gen.formats.importers.simplifying import face_areas, simplified, welded
from fractaldb_gen.formats.importers.writing import ImportedStage
from fractaldb_gen.formats.readers.geometry import Geometry, read_geometry
from fractaldb_gen.formats.scans import metres_per_unit
from fractaldb_gen.pipeline.summary import Summary
from fractaldb_gen.settings.dataset import Categories, Settings
from fractaldb_gen.settings.shape_import import ShapeImport
from fractaldb_gen.shapes.family import MeshFamily, half_sides, sample_model
from fractaldb_gen.shapes.ifs import orbits
from fractaldb_gen.shapes.posed_instances import Poses
from fractaldb_gen.stages.instances import SIZED_SHAPES
from fractaldb_gen.stages.triangles import MESH_COLUMNS, MOST_TRIANGLES, ImportedMesh
from fractaldb_gen.store.tables import Table, empty_rows, item_bytes

_SHARD = 256  # meshes are slow to read, so small shards spread them over the workers
_NO_MESH = ImportedMesh(np.empty((0, 3), np.float32), np.empty((0, 3), np.int32))
_SPANS = (0.001, 100.0)  # metres
_LIKELY_SPANS = (0.02, 8.0)  # of a shape whose unit is taken to be metres


class _Shape(NamedTuple):
    """Its points and its mesh share a frame, in which the longest side is 2."""

    points: Array
    mesh: ImportedMesh
    span: float  # that side in metres, or 0 if it may take any size

    def poses(self, is_upright: bool) -> Poses:
        """The ways in which it rests."""
        outermost = self.mesh.vertices if len(self.mesh.vertices) else self.points
        return upright_only(outermost) if is_upright else resting_poses(outermost, self._centre())

    def _centre(self) -> Array:
        """Of its mass, as if it were a thin shell: an open mesh has no inside."""
        vertices, triangles = self.mesh
        if not len(triangles):
            return np.asarray(self.points.mean(axis=0))
        return np.average(vertices[triangles].mean(axis=1), 0, face_areas(vertices, triangles))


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
    if not settings.keeps_triangles and (settings.family or settings.clutter):
        raise UsageError("Edition 1 has no --family and no --clutter. Leave out --edition.")
    names, models = find_shapes(source, progress, may_share=settings.keeps_triangles)
    classes = gather_classes(names, models, settings, progress)

    def shape_of(origin: Model | Generated) -> _Shape:
        if isinstance(origin, Generated):
            return _generate(origin, settings.points)
        return _read(origin.path, classes.names[origin.label], settings)

    def read(origin: Model | Generated) -> Arrays:
        shape = shape_of(origin)
        arrays = {"points": shape.points}
        if settings.keep_size or settings.family:
            arrays["span"] = np.array(shape.span)
        if settings.keeps_triangles:
            stands = isinstance(origin, Generated) or classes.names[origin.label] in classes.upright
            arrays |= shape.mesh.arrays() | shape.poses(stands)._asdict()
        return arrays

    firsts = {origin.label: origin for origin in reversed(classes.members["train"])}

    def fill_categories(_table: Table, rows: range, arrays: Arrays) -> None:
        arrays["maps"][:] = arrays["probabilities"][:] = 0
        for i, label in enumerate(rows):
            arrays["points"][i] = shape_of(firsts[label]).points
            arrays["score"][i] = orbits.score(arrays["points"][i])

    count = len(classes.names)
    instances = replace(
        instance_settings(classes.members, count),
        categories=classes.labelled if classes.labelled < count else None,
        shard_size=_SHARD,
    )
    categories = Categories.of(n=count, sigma=0.0, points=settings.points)
    whole = Settings(settings.seed, settings.format, settings.license, categories, instances)
    extras = {"triangles": settings.keeps_triangles, "generated": settings.family}
    kept = [name for name, is_kept in extras.items() if is_kept]
    parts = {
        "categories": ImportedStage([count], lambda _stage: fill_categories),
        "instances": instances_part(classes.members, read, kept),
    }
    kind = SIZED_SHAPES if settings.keep_size else "shapes"
    fullness = _fullness([*models["train"], *models["val"]], sum(parts["instances"].counts))
    return writing.write_dataset(
        out, kind, whole, classes.names, parts, workers, progress, None, fullness
    )


def _read(path: Path, class_name: str, settings: ShapeImport) -> _Shape:
    geometry = surface = read_geometry(path)
    vertices, triangles = _NO_MESH
    if len(geometry.faces) and settings.keeps_triangles:
        as_declared = geometry.points.astype(geometry.declared).astype(np.float64)
        vertices, triangles = welded(as_declared, geometry.faces)
    if len(triangles) > MOST_TRIANGLES:
        vertices, triangles = simplified(vertices, triangles, MOST_TRIANGLES)
        surface = Geometry(vertices, triangles)
    key = stream(settings.seed, "shapes", class_name, path.stem)
    points = sample(surface, key, settings.points, path)

    places = np.concatenate([points, vertices])
    if settings.keep_size and geometry.metres:
        places = places * metres_per_unit(geometry, settings.unit, path)
    places = axes.to_upright(places, settings.up or geometry.up or "z")
    places, span = _normalised(axes.to_facing_x(places, settings.front), path)
    unit = "m" if geometry.metres else settings.unit
    metres = _in_metres(span, unit, path) if settings.keep_size else 0.0
    return _Shape(places[: len(points)], ImportedMesh(places[len(points) :], triangles), metres)


def _generate(origin: Generated, point_count: int) -> _Shape:
    family = origin.family
    points = np.empty((point_count, 3), np.float32)
    if not isinstance(family, MeshFamily):
        arrays = empty_rows(family.parameters, 1) | {"points": points[None]}
        family.make(np.array([origin.number]), arrays)
        return _Shape(points, _NO_MESH, 0.0)

    mesh = family.mesh(origin.number, origin.key)
    sample_model(mesh, origin.key, points)
    vertices = mesh.vertices * np.array(half_sides(mesh), np.float32)
    span = max(mesh.size) if origin.has_real_size else 0.0
    return _Shape(points, ImportedMesh(vertices, mesh.faces), span)


def _fullness(models: list[Model], instances: int) -> float:
    """The share of the room for triangles that will be used, if a mesh is as large as its file."""
    room = item_bytes(MESH_COLUMNS)
    return sum(min(model.path.stat().st_size, room) for model in models) / (instances * room)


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
