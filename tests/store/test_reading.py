import json
import os
import pickle
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import h5py
import numpy as np
import pytest
import xarray
import zarr
from support import RECIPE, SMALL, rows_of, small

import fractaldb_gen
from fractaldb_gen import FractalError
from fractaldb_gen.store import cloud_cache

LAYOUT = {
    "categories": {
        "maps": ((6, 7, 3, 4), "float32"),
        "probabilities": ((6, 7), "float32"),
        "score": ((6,), "float32"),
        "points": ((6, 500, 3), "float32"),
    },
    "instances/train": {
        "category": ((42,), "int32"),
        "noise_category": ((42,), "int32"),
        "points": ((42, 500, 3), "float32"),
    },
    "scenes/val": {
        "count": ((5,), "int32"),
        "boxes": ((5, 20, 7), "float32"),
        "labels": ((5, 20), "int32"),
        "instances": ((5, 20), "int64"),
        "points": ((5, 3000, 3), "float32"),
        "objects": ((5, 3000), "int16"),
    },
}


def bare_hdf5(folder, name):
    parts = []
    for path in sorted(folder.glob("*.h5")):
        with h5py.File(path) as file:
            parts.append(file[name][:])
    return np.concatenate(parts)


def assert_same(a, b):
    assert len(a) == len(b) > 0
    for one, other in zip(a, b, strict=True):
        for name, value in vars(one).items():
            np.testing.assert_array_equal(value, getattr(other, name), strict=True)


@pytest.mark.parametrize("table", LAYOUT)
def test_bare_h5py_and_zarr_read_the_same_arrays_as_we_do(stores, table):
    group = zarr.open_group(stores / "zarr" / f"{table}.zarr", mode="r")
    stage, _, split = table.partition("/")
    ours = fractaldb_gen.open(stores / "hdf5").stages[stage].reader(split)
    for name, (shape, dtype) in LAYOUT[table].items():
        array = bare_hdf5(stores / "hdf5" / table, name)
        assert (array.shape, array.dtype) == (shape, dtype)
        assert group[name].shards[0] == 5
        np.testing.assert_array_equal(group[name][:], array, strict=True)
        np.testing.assert_array_equal(group[name][-1], array[-1])
        np.testing.assert_array_equal(ours.read(range(shape[0]))[name], array)


@pytest.mark.parametrize("table", LAYOUT)
def test_xarray_opens_a_zarr_table_by_its_named_axes(stores, table):
    opened = xarray.open_zarr(stores / "zarr" / f"{table}.zarr", consolidated=False, chunks=None)
    assert opened["points"].dims[1:] == ("point", "xyz")
    for name in LAYOUT[table]:
        expected = bare_hdf5(stores / "hdf5" / table, name)
        np.testing.assert_array_equal(opened[name], expected, strict=True)


@pytest.mark.parametrize("other", ["zarr", "recipe"])
def test_every_store_gives_the_same_bits(stores, other):
    a, b = fractaldb_gen.open(stores / "hdf5"), fractaldb_gen.open(stores / other)
    assert_same(a.categories, b.categories)
    for split in ("train", "val"):
        assert_same(a.instances(split), b.instances(split))
        assert_same(a.scenes(split), b.scenes(split))
        assert_same(
            a.scenes(split), [b.scenes(split).generate(i) for i in range(len(a.scenes(split)))]
        )


def test_tables_refer_to_each_other(stores):
    db = fractaldb_gen.open(stores / "hdf5")
    for row, instance in enumerate(db.instances("train")):
        assert instance.category == row // 7
        assert rows_of(instance.points[:400]) < rows_of(db.categories[instance.category].points)
        assert rows_of(instance.points[400:]) < rows_of(
            db.categories[instance.noise_category].points
        )
    for scene in db.scenes("val"):
        assert scene.labels.tolist() == [db.instances("val")[i].category for i in scene.instances]
    train, val = ({one.points.tobytes() for one in db.instances(s)} for s in ("train", "val"))
    assert (len(train), len(val), len(train & val)) == (42, 12, 0)


def test_tables_are_sequences(stores):
    scenes = fractaldb_gen.open(stores / "recipe").scenes()
    assert_same([scenes[-1], scenes[np.int64(3)]], [scenes[11], *scenes[3:4]])
    for index in (12, -13):
        with pytest.raises(IndexError):
            scenes[index]
    with pytest.raises(TypeError):
        scenes[1.0]
    with pytest.raises(ValueError, match="train, val"):
        fractaldb_gen.open(stores / "recipe").scenes("test")


def test_fewer_items_are_a_prefix_of_more(stores, tmp_path):
    small(tmp_path / "scenes", {"scenes.n": 3, "scenes.val": 0})
    fractaldb_gen.build(config={"categories": SMALL["categories"] | {"n": 2}}, out=tmp_path / "two")
    whole = fractaldb_gen.open(stores / "hdf5")
    assert_same(fractaldb_gen.open(tmp_path / "scenes").scenes(), whole.scenes()[:3])
    assert_same(fractaldb_gen.open(tmp_path / "two").categories, whole.categories[:2])


@pytest.mark.parametrize("harm", [os.remove, lambda path: os.truncate(path, 5000)])
def test_a_lost_or_cut_shard_is_named_and_never_zeros(copy, harm):
    scenes = fractaldb_gen.open(copy).scenes()
    scenes[6]
    [path] = [*copy.glob("scenes/train/00001.h5"), *copy.glob("scenes/train.zarr/points/c/1/0/0")]
    harm(path)
    with pytest.raises(FractalError, match=re.escape(str(path))):
        scenes[6]
    assert scenes[0].points.any()


def test_a_reader_notices_that_its_dataset_was_replaced(copy):
    scenes = fractaldb_gen.open(copy).scenes()
    scenes[0]
    small(copy, seed=1, shard_size=5, overwrite=True)
    for index in (0, 11):
        with pytest.raises(FractalError, match="replaced"):
            scenes[index]


def test_a_dataset_can_be_moved_pickled_and_shared_by_threads(stores, tmp_path, monkeypatch):
    monkeypatch.setattr(cloud_cache, "_CACHE_BYTES", 1)  # the models are read again and again
    fractaldb_gen.build(config=SMALL, set=RECIPE | {"categories.n": 60}, out=tmp_path / "a")
    small(tmp_path / "stored", {"categories.n": 60})
    scenes = fractaldb_gen.open(shutil.move(tmp_path / "a", tmp_path / "dé jà")).scenes()
    expected = fractaldb_gen.open(tmp_path / "stored").scenes()[:]
    assert_same(scenes, expected)
    assert_same(pickle.loads(pickle.dumps(scenes)), expected)
    with ThreadPoolExecutor(4) as threads:
        assert_same(list(threads.map(scenes.__getitem__, list(range(12)) * 20)), expected * 20)


def test_a_newer_format_is_refused_by_name(copy):
    manifest = json.loads((copy / "manifest.json").read_text())
    (copy / "manifest.json").write_text(json.dumps(manifest | {"format_version": 99}))
    with pytest.raises(FractalError, match="format_version 99"):
        fractaldb_gen.open(copy)
