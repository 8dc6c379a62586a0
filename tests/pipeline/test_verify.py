import itertools
import json
import os
import shutil

import h5py
import numpy as np
import pytest
from support import contents, refused, run, small, stamps

import fractaldb_gen
from fractaldb_gen.pipeline.verify import verify
from fractaldb_gen.store.files import File


def flip(path):
    data = bytearray(path.read_bytes())
    data[np.random.default_rng(len(data)).integers(len(data))] ^= 0x10
    path.write_bytes(data)


def cut(path):
    os.truncate(path, path.stat().st_size // 2)


@pytest.mark.parametrize(
    ("format", "harms"),
    [("hdf5", [flip]), ("hdf5", [cut]), ("hdf5", [os.remove]), ("zarr", [flip, cut, os.remove])],
)
def test_harm_to_any_file_is_found_and_repaired_to_the_same_bytes(tmp_path, format, harms):
    """Zarr has dozens of chunks and of files of metadata, so each kind gets all harms in turn."""
    small(tmp_path, {"scenes.points": 200}, format=format)
    whole = contents(tmp_path)
    by_kind = sorted(whole, key=lambda name: (name.endswith("zarr.json"), name))
    for name, harm in zip(by_kind, itertools.cycle(harms)):
        harm(tmp_path / name)
        verdict = verify(tmp_path, repair=True)
        assert verdict.ok
        assert {fault.file for fault in verdict.repaired} == {name}
        for kept in tmp_path.glob("*.edited-*"):  # damage cannot be told from an edit
            kept.unlink()
        assert contents(tmp_path) == whole


def test_repair_restores_every_stage_at_once_and_touches_no_healthy_shard(copy):
    whole, before = contents(copy), stamps(copy)
    harmed = {path for path in before if path.match("00001.h5") or path.match("c/1/0/0")}
    harmed.add(copy / "manifest.json")
    for path in harmed:
        flip(path)
    report = json.loads(run("verify", copy, "--json", status=1).stdout)
    assert {copy / fault["file"] for fault in report["faults"]} == harmed
    assert "repaired" in run("verify", copy, "--repair", "--deep").stdout
    [kept] = copy.glob("manifest.edited-*.json")
    kept.unlink()
    assert contents(copy) == whole
    changed = {p for p, at in stamps(copy).items() if at != before[p] and p.parent != copy}
    assert changed >= harmed - {copy / "manifest.json"}
    assert all("/c/1" in str(path) for path in changed - harmed)


def test_a_healthy_dataset_is_not_written_to(copy):
    before = stamps(copy), copy.stat().st_mtime_ns
    for flags in [], ["--deep"], ["--repair"]:
        assert "OK" in run("verify", copy, *flags).stdout
    assert (stamps(copy), copy.stat().st_mtime_ns) == before


@pytest.mark.parametrize(
    ("file", "array", "at", "value", "problem"),
    [
        ("categories/00000.h5", "score", (2,), 0.01, "item 2: the score is not above sigma 0.1"),
        ("categories/00000.h5", "points", (2, 0, 0), np.nan, "item 2: points are not finite"),
        ("instances/train/00001.h5", "category", (1,), 3, "item 6: the category is not its row's"),
        ("instances/val/00000.h5", "points", (0, 9, 1), np.inf, "item 0: points are not finite"),
        (
            "scenes/train/00001.h5",
            "points",
            (2, 5, 0),
            99,
            "item 7: a point is not finite and inside",
        ),
        ("scenes/train/00001.h5", "points", (2, 5, 2), np.nan, "item 7: a point is not finite"),
        ("scenes/train/00001.h5", "objects", (2, 5), 999, "item 7: a point is not"),
        ("scenes/train/00001.h5", "objects", (2, 5), -1, "item 7: a background point"),
        ("scenes/train/00001.h5", "boxes", (2, 0, 2), 3, "item 7: a box is not on the floor"),
        (
            "scenes/train/00001.h5",
            "boxes",
            (2, slice(2), slice(2)),
            0,
            "item 7: two boxes are too close",
        ),
        ("scenes/val/00000.h5", "labels", (4, 0), 6, "item 4: a label is out of range"),
        ("scenes/val/00000.h5", "instances", (4, 0), 12, "item 4: an instance is out of range"),
        ("scenes/val/00000.h5", "count", (4,), 10**6, "item 4: the count is out of range"),
        ("scenes/val/00000.h5", "labels", (4, -1), 0, "item 4: the padding is not empty"),
    ],
)
def test_a_fault_of_content_names_the_file_and_the_item(
    stores, tmp_path, file, array, at, value, problem
):
    folder = shutil.copytree(stores / "hdf5", tmp_path / "db")
    with h5py.File(folder / file, "r+") as shard:
        shard[array][at] = value
    assert f"{file}: {problem}" in run("verify", folder, status=1).stdout


def test_deep_finds_a_plausible_change_behind_a_matching_checksum(stores, tmp_path):
    folder, name = shutil.copytree(stores / "hdf5", tmp_path / "db"), "instances/train/00002.h5"
    with h5py.File(folder / name, "r+") as shard:
        shard["points"][3, 0] = shard["points"][3, 1]
    manifest = fractaldb_gen.open(folder).manifest
    manifest.files[name] = File.at(folder / name)
    (folder / "manifest.json").write_bytes(manifest.encode())
    assert "item" not in run("verify", folder, status=1).stdout
    assert f"{name}: item 13: its points" in run("verify", folder, "--deep", status=1).stdout
    run("verify", folder, "--deep", "--repair")
    assert contents(folder).items() >= contents(stores / "hdf5").items()


def test_a_stray_shard_is_reported_and_kept(stores, tmp_path):
    folder = shutil.copytree(stores / "hdf5", tmp_path / "db")
    stray = shutil.copy(folder / "categories/00000.h5", folder / "categories/00009.h5")
    assert "00009.h5: not in the manifest" in run("verify", folder, "--repair", status=1).stdout
    assert stray.exists()


@pytest.mark.parametrize("field", ["files", "discard"])
@pytest.mark.parametrize("path", ["../victim", "{root}/victim", "categories/../../victim"])
def test_a_manifest_cannot_reach_outside_its_folder(copy, tmp_path, field, path):
    (tmp_path / "victim").write_text("safe")
    manifest, path = fractaldb_gen.open(copy).manifest, path.format(root=tmp_path)
    manifest.discard.append(path) if field == "discard" else manifest.files.update(
        {path: File(0, "")}
    )
    for name in ("manifest.json", "manifest.backup.json"):
        (copy / name).write_bytes(manifest.encode())
    for line in ["verify", copy, "--repair"], ["categories", "--overwrite", "--out", copy]:
        assert "not a file of a dataset" in refused(*line, status=1)
    assert (tmp_path / "victim").read_text() == "safe"


def test_nothing_is_deleted_through_a_link(copy, tmp_path):
    elsewhere = (copy / "scenes").rename(tmp_path / "elsewhere")
    (copy / "scenes").symlink_to(elsewhere)
    before, manifest = contents(elsewhere), (copy / "manifest.json").read_bytes()
    assert "links out" in refused("scenes", "--n", 1, "--overwrite", "--out", copy, status=1)
    assert contents(elsewhere) == before
    assert (copy / "manifest.json").read_bytes() == manifest


def test_a_newer_format_is_not_taken_for_damage(copy):
    path = copy / "manifest.json"
    path.write_text(path.read_text().replace('"format_version": 1', '"format_version": 99'))
    assert "format_version 99" in refused("verify", copy, "--repair", status=1)
    assert "format_version 99" in refused("build", "--config", path, "--out", copy / "b", status=1)
