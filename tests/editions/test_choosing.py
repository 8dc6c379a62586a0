"""Which edition a dataset gets."""

import json

import pytest
from support import contents, refused, run, small

import fractaldb_gen
from fractaldb_gen.editions import EDITIONS
from fractaldb_gen.settings.dataset import NEWEST_EDITION

FEW = ["scenes.n=2", "scenes.val=0", "categories.points=100", "instances.per_category=3"]
ROOMS = ["scenes", "--layout", "room", "--sensor", "depth", "--n", 2, "--val", 0, "--points", 900]


def build(out, *options, preset="depth"):
    return run("build", "--preset", preset, "--out", out, *options, "--set", *FEW)


def edition(folder):
    return fractaldb_gen.open(folder).settings.edition


def test_every_edition_up_to_the_newest_has_its_table():
    assert list(EDITIONS) == [str(n) for n in range(1, NEWEST_EDITION + 1)]


@pytest.mark.parametrize("preset", ["depth", "scan", "lidar"])
def test_a_preset_takes_the_newest_and_a_folder_keeps_its_own(tmp_path, preset):
    build(tmp_path / "new", preset=preset)
    build(tmp_path / "old", "--set", "edition=1", preset=preset)
    assert (edition(tmp_path / "new"), edition(tmp_path / "old")) == (NEWEST_EDITION, 1)
    assert "Nothing to do" in build(tmp_path / "old", preset=preset).stderr


def test_another_edition_is_refused_or_replaces_all_that_it_decides(tmp_path):
    build(tmp_path, "--edition", 1)
    assert "edition = 1, not 2" in refused(
        "build", "--preset", "depth", "--edition", 2, "--out", tmp_path
    )
    assert "whole dataset" in refused(*ROOMS, "--edition", 2, "--overwrite", "--out", tmp_path)
    run(*ROOMS, "--overwrite", "--out", tmp_path)
    assert edition(tmp_path) == 1
    build(tmp_path, "--edition", 2, "--overwrite")
    assert edition(tmp_path) == 2


@pytest.mark.parametrize(("options", "expected"), [([], NEWEST_EDITION), (["--edition", 1], 1)])
def test_fractals_leave_the_edition_to_their_scenes_unless_they_name_one(
    tmp_path, options, expected
):
    run("categories", "--n", 3, "--points", 200, "--out", tmp_path, *options)
    fractals = contents(tmp_path / "categories")
    run(*ROOMS, "--out", tmp_path)
    assert edition(tmp_path) == expected
    run(*ROOMS, "--edition", 3 - expected, "--overwrite", "--out", tmp_path)
    assert edition(tmp_path) == 3 - expected
    assert contents(tmp_path / "categories") == fractals


def test_the_papers_method_is_the_same_in_any_edition(stores, tmp_path):
    assert "edition" not in json.loads((stores / "hdf5/manifest.json").read_text())["settings"]
    assert small(tmp_path, edition=2).digest == fractaldb_gen.open(stores / "hdf5").digest


@pytest.mark.parametrize("number", [1, 2])
def test_a_manifest_keeps_its_edition(tmp_path, number):
    build(tmp_path / "a", "--edition", number)
    rebuild = ["build", "--config", tmp_path / "a/manifest.json", "--out"]
    assert "digest matches" in run(*rebuild, tmp_path / "b").stderr
    assert "not compared" in run(*rebuild, tmp_path / "c", "--edition", 3 - number).stderr


def test_an_edition_to_come_is_refused(tmp_path):
    message = refused("scenes", "--edition", NEWEST_EDITION + 1, "--out", tmp_path)
    assert f"at most {NEWEST_EDITION}" in message


@pytest.mark.parametrize(
    ("edition", "changes", "files"),
    [(2, {}, 40), (2, {"scenes.n": 10**6}, 245), (2, {"scenes.shard_size": 5000}, 2), (1, {}, 3)],
)
def test_a_recipe_of_scans_has_shards_for_many_workers(tmp_path, edition, changes, files):
    plan = fractaldb_gen.build("depth", set=changes, edition=edition, out=tmp_path, dry_run=True)
    assert plan.tables["scenes/train"].files == files
