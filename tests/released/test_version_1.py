"""What users stored with the first release. `write_version_1.py` made the archive."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from released.item_hashes import item_hashes
from support import contents, run, stamps

import fractaldb_gen
from fractaldb_gen.scenes.sensors.ideal import IdealSensor
from fractaldb_gen.training import batches
from fractaldb_gen.training.data import Data, Split
from fractaldb_gen.training.tasks.detect import network as votenet

ARCHIVE = "version-1.tar.xz"
GENERATED = ["hdf5", "zarr", "recipe"]
IMPORTED = ["shapes", "authors"]
TRAIN = "votenet train recipe --preset cpu --batch-size 2 --centres 32 --proposals 4 --device cpu"


@pytest.fixture
def expected(unpacked, tmp_path, monkeypatch):
    """What that release read. The test runs in a fresh copy of what it wrote."""
    shutil.copytree(unpacked, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return json.loads(Path("expected.json").read_text())


def identity(folder):
    db = fractaldb_gen.open(folder)
    return {"digest": db.digest, "items": item_hashes(db)}


@pytest.mark.parametrize("name", GENERATED + IMPORTED)
def test_it_opens_whole_and_verifies_deeply_unchanged(expected, name):
    before = contents(name)
    assert identity(name) == expected[name]
    assert expected[name]["digest"] in run("verify", name, "--deep").stdout
    assert expected[name]["digest"] in run("info", name).stdout
    assert contents(name) == before


@pytest.mark.parametrize("name", GENERATED)
def test_its_manifest_rebuilds_it_and_finds_it_finished(expected, name):
    rebuild = ["build", "--config", f"{name}/manifest.json", "--out"]
    assert "digest matches" in run(*rebuild, "rebuilt").stderr
    assert identity("rebuilt") == expected[name]
    assert "Nothing to do" in run(*rebuild, name).stderr


@pytest.mark.parametrize("name", [*GENERATED, "shapes"])
def test_repair_restores_a_shard_and_the_manifest_to_the_same_bytes(expected, name):
    whole = contents(name)
    os.remove(max(stamps(f"{name}/scenes"), key=os.path.getsize))
    os.remove(f"{name}/manifest.json")
    run("verify", name, "--repair")
    assert contents(name) == whole


def test_repair_restores_zarr_metadata_without_the_names_of_axes_that_it_never_had(expected):
    whole = contents("zarr")
    os.remove("zarr/scenes/val.zarr/boxes/zarr.json")
    run("verify", "zarr", "--repair")
    assert contents("zarr") == whole


def test_a_recipe_that_records_no_method_is_taken_for_version_1(expected, monkeypatch):
    monkeypatch.setattr(IdealSensor, "version", 2)
    with pytest.raises(fractaldb_gen.FractalError, match="version 1 of the sensor ideal"):
        fractaldb_gen.open("recipe").scenes()[0]


@pytest.mark.parametrize("lost", ["README.md", "croissant.json"])
def test_repair_writes_a_lost_document_anew_under_the_same_digest(expected, lost):
    os.remove(f"zarr/{lost}")
    run("verify", "zarr", "--repair")
    run("verify", "zarr", "--deep")
    assert identity("zarr") == expected["zarr"]
    assert not list(Path("zarr").glob("*edited*"))


@pytest.mark.parametrize("name", ["half-finished", "disk-full"])
def test_an_unfinished_build_resumes_and_keeps_its_shards(expected, name):
    written = {
        path: changed
        for path, changed in stamps(f"{name}/scenes").items()
        if path.name != "zarr.json"
    }
    run("build", "--config", "config.yaml", "--out", name)
    run("verify", name, "--deep")
    assert identity(name) == expected["hdf5"]
    assert written
    assert written.items() < stamps(name).items()
    assert not Path(name, ".work").exists()


def test_the_same_files_import_to_the_same_datasets(expected):
    scenes = "--n 4 --val 2 --lambda 2 --points 300 --max-objects 10 --recipe-only"
    run("import", "shapes", "meshes", "--out", "a", "--points", 64, "--up", "y", "--edition", 1)
    run("scenes", "--out", "a", *scenes.split())
    assert identity("a") == expected["shapes"]
    run("import", "authors", "authors-files", "--out", "b", "--scene-points", 300, "--recipe-only")
    assert identity("b") == expected["authors"]


def test_a_run_scores_as_it_did_under_that_releases_protocol(expected, monkeypatch):
    """That release sampled proposals among the votes, and kept boxes without points."""
    monkeypatch.setattr(votenet, "hold_points", lambda boxes, _: np.ones(len(boxes), bool))
    network = fractaldb_gen.load_network("run")
    network.training = True  # which samples among the votes; the layers stay as they are
    samples = network.samples(Split(Data("recipe"), "val"), network.settings, training=False)
    batch = batches.collate([samples[0], samples[1]], type(network.backbone_net))
    with torch.no_grad():
        scores = network.score([batches.to_device(batch, "cpu")], samples.labels, any_class=False)
    for name in ("mAP@0.25", "recall@0.25"):
        assert scores[name] == pytest.approx(expected["run"]["scores"][name])


def test_a_run_scores_resumes_converts_and_starts_another(expected):
    scores = json.loads(run("votenet", "evaluate", "run", "recipe", "--json").stdout)
    assert scores["per_class"].keys() == expected["run"]["scores"]["per_class"].keys()

    assert "Resuming at step 3 of 4" in run(*TRAIN.split(), "--steps", 4, "--out", "run").stderr
    loss = torch.load("run/checkpoint.tar")["loss"]
    assert loss == pytest.approx(expected["run"]["loss_at_step_4"], rel=1e-3)

    run("votenet", "convert", "run", "--target", "scannet", "--to", "scannet.tar")
    started = run(*TRAIN.split(), "--steps", 1, "--init", "run", "--out", "next")
    assert "Loaded 146 of 146" in started.stderr
