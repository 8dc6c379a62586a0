"""The rows of each generated table. Building, repairing and `verify --deep` all use these."""

import functools
from pathlib import Path

import numpy as np

from fractaldb_gen import dataset
from fractaldb_gen.core.arrays import Arrays, Floats, Integers
from fractaldb_gen.core.errors import FractalError
from fractaldb_gen.core.progress import Progress
from fractaldb_gen.core.workers import Workers
from fractaldb_gen.dataset import Dataset
from fractaldb_gen.pipeline.searching import find_candidates
from fractaldb_gen.scenes.layouts.paper import Placement
from fractaldb_gen.shapes.ifs import orbits, search
from fractaldb_gen.store.manifest import Manifest
from fractaldb_gen.store.tables import Table
from fractaldb_gen.store.writer import Fill


def generated(
    folder: Path,
    manifest: Manifest,
    stage: str,
    workers: Workers,
    progress: Progress,
    work: Path | None = None,
) -> Fill:
    """It can be pickled, for a cluster."""
    if stage != "categories":
        return functools.partial(_fill_from_inputs, folder, manifest.fingerprint(stage))
    assert manifest.settings.categories
    numbers = find_candidates(manifest.seed, manifest.settings.categories, workers, progress, work)
    return functools.partial(_fill_categories, search.candidate_keys(manifest.seed, numbers))


def _fill_categories(all_keys: Integers, _table: Table, rows: range, out: Arrays) -> None:
    keys = all_keys[rows.start : rows.stop]
    put_categories(orbits.draw_systems(keys), keys, out)


def put_categories(systems: Floats, keys: Integers, out: Arrays) -> None:
    out["maps"][:] = systems[..., :12].reshape(out["maps"].shape)
    out["probabilities"][:] = systems[..., 12]
    out["points"][:], out["score"][:] = orbits.grow(systems, keys, out["points"].shape[1])


@functools.lru_cache(maxsize=1)
def open_once(folder: Path, stage: str, fingerprint: str) -> Dataset:
    """A worker keeps the dataset, and the models that it has read, from task to task."""
    db = dataset.open(folder)
    if stage not in db.manifest.stages or db.manifest.fingerprint(stage) != fingerprint:
        raise FractalError(f"The settings in {folder} changed while its {stage} were being made.")
    return db


def _fill_from_inputs(
    folder: Path, fingerprint: str, table: Table, rows: range, out: Arrays
) -> None:
    db = open_once(folder, table.stage, fingerprint)
    if table.stage == "scenes":
        maker = db.scene_maker(table.split)
        put_scenes(db, table, rows, [maker.placement(row) for row in rows], out)
        return
    source, numbers = db.instance_source(table.split), np.arange(rows.start, rows.stop)
    major, noise = source.parents(numbers)[0].T
    out["category"][:], out["noise_category"][:] = major, noise if source.noise else -1
    if "points" in out:
        source.points(numbers, out["points"])


def put_scenes(
    db: Dataset, table: Table, rows: range, layouts: list[Placement], out: Arrays
) -> None:
    out["count"][:] = [len(layout.boxes) for layout in layouts]
    used = np.arange(out["boxes"].shape[1]) < out["count"][:, None]
    for name, parts in zip(Placement._fields, zip(*layouts, strict=True), strict=True):
        out[name][:] = table.columns[name].padding
        out[name][used] = np.concatenate(parts)
    if "points" in out:
        maker = db.scene_maker(table.split)
        for i, layout in enumerate(layouts):
            maker.render(rows[i], layout, out["points"][i], out["objects"][i])
