"""S3DIS and ScanNet in Pointcept's layout, and SemanticKITTI, as small made-up copies."""

import numpy as np
import pytest
from support import refused, rows_of, run, write_files

import fractaldb_gen

CLOUD = np.random.default_rng(0).uniform(0, 5, (60, 3)).astype(np.float32)
THIRDS = (CLOUD[:, 0] // (5 / 3)).astype(int)
SWEEP = np.column_stack([CLOUD, np.zeros(60, np.float32)]).tobytes()


def load(root, files, source="in"):
    write_files(root / "in", files)
    run("import", "scans", root / source, "--out", root / "db")
    return fractaldb_gen.open(root / "db")


def names_of(db):
    return [[scene.name for scene in db.scenes(split)] for split in ("train", "val")]


def classes_by_third(db):
    scene = db.scenes()[0]
    thirds = scene.points[:, 0] // (5 / 3)
    found = [set(scene.segments[thirds == third]) for third in range(3)]
    return [[*db.segment_names, None][row] for [row] in found]


def room(folder, labels=None, file="segment.npy"):
    files = {f"{folder}/{name}.npy": CLOUD for name in ("coord", "color", "normal")}
    return files | ({} if labels is None else {f"{folder}/{file}": np.int16(labels)[THIRDS]})


def test_s3dis_is_validated_on_area_5(tmp_path):
    files = {}
    for folder in ("Area_1/office_1", "Area_5/office_1", "Area_6/hall_2"):
        files |= room(folder, [[0], [8], [12]])
    db = load(tmp_path, files)
    assert names_of(db) == [["Area_1_office_1", "Area_6_hall_2"], ["Area_5_office_1"]]
    assert classes_by_third(db) == ["ceiling", "chair", "clutter"]


def test_scannet_has_its_20_classes_and_no_test_scan(tmp_path):
    files = room("test/scene0707_00")
    for folder in ("train/scene0000_00", "val/scene0011_00"):
        files |= room(folder, [-1, 1, 19], "segment20.npy") | room(
            folder, [7] * 3, "segment200.npy"
        )
    db = load(tmp_path, files)
    assert names_of(db) == [["scene0000_00"], ["scene0011_00"]]
    assert classes_by_third(db) == [None, "floor", "otherfurniture"]


def test_our_own_export_comes_back(presets, tmp_path):
    original = presets["depth"]
    run("export", "pointcept", original.folder, "--to", tmp_path / "in", "--limit", 1)
    db = load(tmp_path, {})
    assert db.segment_names == original.segment_names
    ours, theirs = (
        np.column_stack([s.points, s.segments]) for s in (db.scenes()[0], original.scenes()[0])
    )
    assert rows_of(ours) == rows_of(theirs)


@pytest.mark.parametrize("source", ["in", "in/dataset/sequences"])
def test_semantic_kitti_joins_moving_things_and_drops_instances(tmp_path, source):
    labels = (np.uint32([255, 52, 60]) + (7 << 16))[THIRDS].astype("<u4").tobytes()
    files = {"dataset/sequences/00/calib.txt": "P0: 1", "dataset/sequences/00/times.txt": "0.0"}
    for sequence in ("00", "08", "11"):
        files[f"dataset/sequences/{sequence}/velodyne/000000.bin"] = SWEEP
        if sequence != "11":
            files[f"dataset/sequences/{sequence}/labels/000000.label"] = labels
    db = load(tmp_path, files, source)
    assert names_of(db) == [["00_000000"], ["08_000000"]]
    assert len(db.segment_names) == 19
    assert classes_by_third(db) == ["motorcyclist", None, "road"]


def test_a_sources_own_names_replace_those_of_semantic_kitti(tmp_path):
    files = {
        "00/velodyne/0.bin": SWEEP,
        "00/labels/0.label": np.uint32([1, 10, 1])[THIRDS].tobytes(),
    }
    db = load(tmp_path, files | {"point_classes.txt": "1 floor\n10 crate"})
    assert classes_by_third(db) == ["floor", "crate", "floor"]


def test_labels_stay_with_their_points_when_some_are_missing(tmp_path):
    files = room("Area_1/hall", [0, 1, 2])
    files["Area_1/hall/coord.npy"] = np.where(np.arange(60)[:, None] % 7, CLOUD, np.nan)
    assert classes_by_third(load(tmp_path, files)) == ["ceiling", "floor", "wall"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (room("Area_1/a") | {"Area_1/a/segment.npy": np.zeros(59)}, "59 float64 values, for 60"),
        (room("Area_1/a") | {"Area_1/a/segment.npy": b"text"}, "cannot be read as labels"),
        (room("Area_1/a", [0, 1, 13]), "the label 13"),
        (room("train/a", [0, 1, 2]) | {"classes.json": "{}"}, "not a JSON list"),
        ({"00/labels/0.label": b"\0" * 240}, "Unpack the sweeps too"),
        ({"00/labels/0.label": b"\0" * 239, "00/velodyne/0.bin": SWEEP}, "cannot be read"),
    ],
)
def test_broken_folders_are_refused(tmp_path, files, message):
    source = write_files(tmp_path / "in", files)
    assert message in refused("import", "scans", source, "--out", tmp_path / "db")
