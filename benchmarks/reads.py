"""The reader and each loader on one core, in shuffled order, beside plain NumPy on .npz files."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import zarr

import fractaldb_gen
from benchmarks import plain_loaders as plain
from benchmarks.harness import Row, Rows, limited, per_call
from fractaldb_gen.dataset import Dataset
from fractaldb_gen.loaders import ShapeDataset, ThreeDETRDataset, TwoViewDataset, VoteNetDataset

SCENES = 600

_RECIPE = {"scenes.recipe_only": True}
_STORED = {"instances.recipe_only": False, "instances.per_category": 5, "instances.val": 0}
_STORES = {"HDF5": _STORED, "Zarr": _STORED | {"format": "zarr"}, "a recipe": _RECIPE}
_UNUSUAL_SETTINGS = {
    "300 HDF5 shards": {"scenes.shard_size": 2},
    "a recipe, lambda 5": _RECIPE | {"scenes.lambda": 5},
    "a recipe, lambda 25": _RECIPE | {"scenes.lambda": 25},
    "a recipe, background 0.3": _RECIPE | {"scenes.background": 0.3},
    "a recipe, 10,000 points a model": _RECIPE | {"categories.points": 10_000},
    "a recipe, 10,000 categories": _RECIPE | {"categories.n": 10_000, "categories.sigma": 0.1},
}

_votenet = partial(VoteNetDataset, use_height=True, augment=True)
_OTHER_LOADERS = {  # ours, and the plain one
    "ThreeDETRDataset": (partial(ThreeDETRDataset, augment=True), plain.detr),
    "TwoViewDataset": (TwoViewDataset, plain.two_views),
    "ShapeDataset": (partial(ShapeDataset, augment=True), plain.shape),
}
_RECIPE_SCENE_LIMIT = 0.3e-3
_LARGE_SCENE_LIMIT = 1.3e-3
_SAMPLE_LIMIT = 1e-3


def rows(scratch: Path) -> Rows:
    stores = {name: _built(scratch / name, changes) for name, changes in _STORES.items()}
    files = plain.save(stores["HDF5"], scratch / "npz", 100)
    yield from _scene_rows(scratch, stores, _per_file(plain.scene, files))
    yield from _votenet_rows(scratch, stores, _per_file(plain.votenet, files))
    for name, (loader, plain_loader) in _OTHER_LOADERS.items():
        baseline = _per_file(plain_loader, files)
        for store, db in stores.items():
            yield Row(f"`{name}` from {store}", _per_item(loader(db)), baseline, "NumPy")
    yield from _contrastive_rows(scratch)


def _scene_rows(scratch: Path, stores: dict[str, Dataset], baseline: float) -> Rows:
    for store in "HDF5", "Zarr":
        yield Row(f"A scene from {store}", _per_item(stores[store].scenes()), baseline, "npz")
    seconds = _per_item(stores["a recipe"].scenes())
    yield limited("A scene from a recipe", seconds, _RECIPE_SCENE_LIMIT)
    unusual = {name: _built(scratch / name, changes) for name, changes in _UNUSUAL_SETTINGS.items()}
    for name, db in unusual.items():
        yield limited(f"A scene from {name}", _per_item(db.scenes()), _RECIPE_SCENE_LIMIT)


def _votenet_rows(scratch: Path, stores: dict[str, Dataset], baseline: float) -> Rows:
    seconds = {store: _per_item(_votenet(db)) for store, db in stores.items()}
    for store in stores:
        yield Row(f"`VoteNetDataset` from {store}", seconds[store], baseline, "NumPy")
    endless = _per_item(_votenet(stores["HDF5"], endless=True))
    yield Row("`VoteNetDataset`, endless", endless, baseline, "NumPy")
    for store in "HDF5", "a recipe":
        yield limited(f"`VoteNetDataset` from {store}", seconds[store], _SAMPLE_LIMIT)

    group = zarr.open_group(scratch / "Zarr/scenes/train.zarr", mode="r")
    points, objects = group["points"], group["objects"]
    limit = _per_row(lambda row: (points[row], objects[row]), 100) + _SAMPLE_LIMIT
    yield Row("`VoteNetDataset` from Zarr", seconds["Zarr"], limit, "bare read + 1 ms", target=1)


def _contrastive_rows(scratch: Path) -> Rows:
    db = _built(scratch / "contrastive", {"scenes.n": 100}, preset="contrastive")
    files = plain.save(db, scratch / "large npz", 10)
    seconds = _per_item(db.scenes())
    yield Row(
        "A scene of 200,000 points from a recipe", seconds, _per_file(plain.scene, files), "npz"
    )
    yield limited("The same", seconds, _LARGE_SCENE_LIMIT)
    baseline = _per_file(plain.two_views, files)
    yield Row("`TwoViewDataset` at FAC's sizes", _per_item(TwoViewDataset(db)), baseline, "NumPy")


def _built(out: Path, changes: dict[str, Any], preset: str = "paper") -> Dataset:
    fractaldb_gen.build(preset, set={"scenes.n": SCENES, "scenes.val": 0} | changes, out=out)
    return fractaldb_gen.open(out)


def _per_row(read: Callable[[int], object], size: int) -> float:
    """The time to read one of `size` rows, in shuffled order."""
    order = np.random.default_rng(0).permutation(size)[:SCENES].tolist()
    return per_call(lambda i: read(order[i]), len(order))


def _per_item(table: Any) -> float:
    return _per_row(table.__getitem__, len(table))


def _per_file(read: Callable[[Path], object], files: list[Path]) -> float:
    return _per_row(lambda row: read(files[row]), len(files))
