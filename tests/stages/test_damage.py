"""A changed byte gives our error, and never other points or an IndexError."""

import shutil

import h5py
import pytest
from support import run, simulated

import fractaldb_gen
from fractaldb_gen import FractalError


def damaged(original, tmp_path, file, array, at, change):
    folder = shutil.copytree(original, tmp_path / "db")
    with h5py.File(folder / file, "r+") as shard:
        shard[array][at] = change(shard[array][at])
    return fractaldb_gen.open(folder)


@pytest.mark.parametrize(
    "read",
    [
        lambda db: db.categories[0],
        lambda db: db.instances()[0],
        lambda db: db.scenes()[0],
        lambda db: db.scenes().generate(99),
    ],
    ids=["category", "instance", "scene", "endless scene"],
)
def test_nothing_is_made_from_a_damaged_category(stores, tmp_path, read):
    file = "categories/00000.h5"
    db = damaged(stores / "recipe", tmp_path, file, "points", (5, 7, 1), lambda x: x / 2)
    with pytest.raises(FractalError, match=f"{file} is damaged.*--repair"):
        read(db)
    run("verify", db.folder, "--repair")
    assert read(db).points.tobytes() == read(fractaldb_gen.open(stores / "recipe")).points.tobytes()


def test_nothing_is_made_from_a_damaged_imported_instance(turned, tmp_path):
    run("export", "authors", turned, "--to", tmp_path / "files")
    run("import", "authors", tmp_path / "files", "--out", tmp_path / "recipe", "--recipe-only")
    file = "instances/train/00000.h5"
    db = damaged(tmp_path / "recipe", tmp_path, file, "points", (0, 7, 1), lambda x: x / 2)
    with pytest.raises(FractalError, match=f"{file} is damaged"):
        db.scenes()[0]


@pytest.mark.parametrize("array", ["boxes", "sizes", "origins", "instances"])
def test_a_recipe_s_own_table_is_checked_before_it_is_read(stores, tmp_path, array):
    file = "scenes/train/00000.h5"
    db = damaged(stores / "recipe", tmp_path, file, array, (9, 0), lambda x: x + 1)
    with pytest.raises(FractalError, match=f"{file} is damaged"):
        db.scenes()[9]


@pytest.mark.parametrize(
    ("array", "at", "change"),
    [
        ("count", 2, lambda count: count + 2**20),
        ("count", 2, lambda count: -count),
        ("count", 2, lambda count: count + 1),
        ("count", 2, lambda count: count - 1),
        ("labels", (2, 0), lambda _: 6),
        ("labels", (2, 0), lambda _: -1),
        ("instances", (2, 0), lambda row: row + 2**40),
        ("instances", (2, 0), lambda _: -1),
        ("objects", (2, 9), lambda _: 19),
        ("objects", (2, 9), lambda _: -2),
    ],
)
def test_an_impossible_index_in_a_stored_scene_is_named(stores, tmp_path, array, at, change):
    scenes = damaged(stores / "hdf5", tmp_path, "scenes/train/00001.h5", array, at, change).scenes()
    with pytest.raises(FractalError, match=r"00001.h5 is damaged: item 7 "):
        scenes[7]
    assert scenes[6].points.any()


def test_an_impossible_index_is_refused_in_a_column_and_in_an_instance(stores, tmp_path):
    db = damaged(stores / "hdf5", tmp_path, "instances/val/00001.h5", "category", 1, lambda _: 6)
    for read in (lambda: db.instances("val")[6], lambda: db.instances("val").column("category")):
        with pytest.raises(FractalError, match="item 6 has an impossible value in `category`"):
            read()


def test_a_points_impossible_class_is_refused(tmp_path):
    whole = simulated("depth", tmp_path / "whole", {"scenes.recipe_only": False}).folder
    db = damaged(whole, tmp_path, "scenes/train/00000.h5", "segments", (2, 9), lambda _: 22)
    with pytest.raises(FractalError, match="item 2 has an impossible value in `segments`"):
        db.scenes()[2]
