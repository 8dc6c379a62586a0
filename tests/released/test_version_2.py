"""The datasets that users stored with release 0.2. `write_version_2.py` made the archive."""

import cProfile
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from released.item_hashes import field_hashes
from support import contents, run, stamps

import fractaldb_gen
from fractaldb_gen.editions.first import FIRST
from fractaldb_gen.scenes.layouts import site
from fractaldb_gen.shapes.furniture.family import Furniture

ARCHIVE = "version-2.tar.xz"
GENERATED = [
    *("depth", "scan", "kitti", "nuscenes", "waymo", "furniture"),
    *("kinect1", "kinect2", "realsense", "fractal-rooms", "solid-streets", "full-rooms"),
    *("lidar-rooms", "ideal-rooms", "ideal-streets", "bare-rooms", "bare-furniture", "stored"),
]
SHAPES = ["shapes", "sized-shapes", "bare-sized-shapes"]
SCANS = ["scans", "scans-zarr", "unlabelled-scans"]
REFUSED_SINCE = ["crowded-cars", "remixed-shapes"]  # the commands that made them, that is


@pytest.fixture
def expected(unpacked, monkeypatch):
    """What that release read. The test runs among what it wrote, and must not change that."""
    monkeypatch.chdir(unpacked)
    return json.loads(Path("expected.json").read_text())


@pytest.mark.parametrize("name", GENERATED + SHAPES + SCANS + REFUSED_SINCE)
def test_it_opens_whole_and_verifies_deeply_unchanged(expected, name):
    before = contents(name)
    assert field_hashes(fractaldb_gen.open(name)) == expected[name]
    assert expected[name]["digest"] in run("verify", name, "--deep", "--workers", 1).stdout
    assert expected[name]["digest"] in run("info", name).stdout
    assert contents(name) == before


def test_a_part_that_it_did_not_record_is_taken_for_version_1(expected, monkeypatch):
    monkeypatch.setattr(Furniture, "version", 2)
    with pytest.raises(fractaldb_gen.FractalError, match="version 1 of the family furniture"):
        fractaldb_gen.open("kinect1").scenes()[0]  # rooms of solids


def test_the_recipes_reach_every_design_and_kind_of_room(expected):
    site._stock_mesh.cache_clear()  # or a design might not be called again
    unseen = set()
    with cProfile.Profile() as profile:
        for name in ("furniture", "nuscenes"):
            db = fractaldb_gen.open(name)
            seen = np.concatenate([np.unique(scene.segments) for scene in db.scenes()])
            unseen |= {name for row, name in enumerate(db.segment_names) if row not in seen}
    called = {entry.code for entry in profile.getstats()}

    designs = list(FIRST.designs.values())
    rooms = [kind.furnish for kind in FIRST.rooms.values()]
    assert [part.__name__ for part in designs + rooms if part.__code__ not in called] == []
    assert unseen == set()


@pytest.mark.parametrize("name", ["scan", "waymo", "kinect1", "crowded-cars", "stored"])
def test_its_manifest_rebuilds_it_and_finds_it_finished(expected, name, tmp_path):
    rebuild = ["build", "--config", f"{name}/manifest.json", "--out"]
    assert "digest matches" in run(*rebuild, tmp_path).stderr
    assert "Nothing to do" in run(*rebuild, name).stderr


@pytest.mark.parametrize("name", ["kinect1", "stored", "sized-shapes"])
def test_repair_restores_a_shard_and_the_manifest_to_the_same_bytes(expected, name, tmp_path):
    copy = shutil.copytree(name, tmp_path / name)
    os.remove(max(stamps(copy / "scenes"), key=os.path.getsize))
    os.remove(copy / "manifest.json")
    run("verify", copy, "--repair")
    assert contents(copy) == contents(name)


def test_an_unfinished_build_resumes_and_keeps_its_shards(expected, tmp_path):
    copy = shutil.copytree("half-finished", tmp_path / "copy")
    written = stamps(copy / "scenes")
    run("build", "--config", "kinect1/manifest.json", "--shard-size", 2, "--out", copy)
    assert field_hashes(fractaldb_gen.open(copy)) == expected["kinect1"]
    assert written
    assert written.items() < stamps(copy).items()


@pytest.mark.parametrize("name", SHAPES + SCANS)
def test_the_same_files_import_to_the_same_dataset(expected, name, tmp_path):
    for line in json.loads(Path("imports.json").read_text())[name]:
        edition = ["--edition", 1] if line.startswith(("scenes", "import shapes")) else []
        run(*line.split(), *edition, "--out", tmp_path / name)
    found = field_hashes(fractaldb_gen.open(tmp_path / name))
    if name in SCANS:  # which are now stored in format version 3, and so have another digest
        del found["digest"], expected[name]["digest"]
    assert found == expected[name]
