"""The reader and each loader on one core, in shuffled order, beside plain NumPy on .npz files."""

from functools import partial
from pathlib import Path

import numpy as np
import zarr

import fractaldb_gen
import fractaldb_gen.dataset
from benchmarks import plain_loaders as plain
from benchmarks.harness import Row, Rows, per_call
from fractaldb_gen.loaders import ShapeDataset, ThreeDETRDataset, TwoViewDataset, VoteNetDataset

SCENES = 600


def rows(scratch: Path) -> Rows:
    def make(name: str, preset: str = "paper", **changes: object) -> fractaldb_gen.dataset.Dataset:
        settings = {key.replace("__", "."): value for key, value in changes.items()}
        sizes = {"scenes.n": SCENES, "scenes.val": 0}
        fractaldb_gen.build(preset, set=sizes | settings, out=scratch / name)
        return fractaldb_gen.open(scratch / name)

    stored = {"instances__recipe_only": False, "instances__per_category": 5, "instances__val": 0}
    stores = {
        "HDF5": make("hdf5", **stored),
        "Zarr": make("zarr", format="zarr", **stored),
        "a recipe": make("recipe", scenes__recipe_only=True),
    }
    files = plain.save(stores["HDF5"], scratch / "npz", 100)
    npz = _each(lambda i: plain.scene(files[i]), len(files))
    for name, db in stores.items():
        limit = (4e-4, "limit", 1) if name == "a recipe" else (npz, "npz")
        yield Row(f"A scene from {name}", _items(db.scenes()), *limit)
    recipe = partial(make, scenes__recipe_only=True)
    untuned = {
        "300 HDF5 shards": make("shards", scenes__shard_size=2),
        "a recipe, lambda 5": recipe("sparse", scenes__lambda=5),
        "a recipe, lambda 25": recipe("dense", scenes__lambda=25),
        "a recipe, background 0.3": recipe("walls", scenes__background=0.3),
        "a recipe, 10,000 points a model": recipe("fine", categories__points=10_000),
        "a recipe, 10,000 categories": recipe("many", categories__n=10_000, categories__sigma=0.1),
    }
    for name, db in untuned.items():
        yield Row(f"A scene from {name}", _items(db.scenes()), npz, "npz")

    options = {"use_height": True, "augment": True}
    loaders = {
        "VoteNetDataset": (partial(VoteNetDataset, **options), plain.votenet),
        "ThreeDETRDataset": (partial(ThreeDETRDataset, augment=True), plain.detr),
        "TwoViewDataset": (TwoViewDataset, plain.two_views),
        "ShapeDataset": (partial(ShapeDataset, augment=True), plain.shape),
    }
    for loader, (ours, theirs) in loaders.items():
        baseline = _each(lambda i, theirs=theirs: theirs(files[i]), len(files))
        for name, db in stores.items():
            yield Row(f"`{loader}` from {name}", _items(ours(db)), baseline, "NumPy")
        if loader == "VoteNetDataset":
            endless = _items(ours(stores["HDF5"], endless=True))
            yield Row(f"`{loader}`, endless", endless, baseline, "NumPy")
            for name in ("HDF5", "a recipe"):
                yield Row(f"`{loader}` from {name}", _items(ours(stores[name])), 1e-3, "limit", 1)
            group = zarr.open_group(scratch / "zarr/scenes/train.zarr", mode="r")
            points, objects = group["points"], group["objects"]
            bare = _each(lambda i, a=points, b=objects: (a[i], b[i]), 100)
            yield Row(
                f"`{loader}` from Zarr",
                _items(ours(stores["Zarr"])),
                bare + 1e-3,
                "bare read + 1 ms",
                1,
            )

    large = make("contrastive", "contrastive", scenes__n=100)
    files = plain.save(large, scratch / "large", 10)
    baseline = _each(lambda i: plain.scene(files[i]), len(files))
    yield Row("A scene of 200,000 points from a recipe", _items(large.scenes()), baseline, "npz")
    baseline = _each(lambda i: plain.two_views(files[i]), len(files))
    yield Row("`TwoViewDataset` at FAC's sizes", _items(TwoViewDataset(large)), baseline, "NumPy")


def _each(work, size: int) -> float:
    order = np.random.default_rng(0).permutation(size)[:SCENES].tolist()
    return per_call(lambda i: work(order[i]), len(order))


def _items(table) -> float:
    return _each(table.__getitem__, len(table))
