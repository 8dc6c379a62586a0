"""Exports of imported scans, which differ in size and may lack boxes."""

import json

import numpy as np
import pytest
from support import inside, make_scan, refused, run, write_files, write_scans

import fractaldb_gen
from fractaldb_gen.formats.exporters import EXPORTERS
from fractaldb_gen.formats.labels.point_classes import read_point_classes
from fractaldb_gen.formats.readers.geometry import read_geometry

SIZES = {"bare": 60, "office": 900}
NAME = "café $table$"


def cloud(count):
    """Points 1 km east. The lowest are floor, the highest have no class, the rest are a table."""
    points = np.random.default_rng(0).uniform([998, -2, 0], [1002, 2, 1], (count, 3))
    labels = np.array([0, 1, -1])[np.digitize(points[:, 2], [0.6, 0.9])]
    return np.rec.fromarrays([*points.T, labels], names="x,y,z,label")


def import_scans(root, files, *options):
    run("import", "scans", write_files(root / "in", files), "--out", root / "db", *options)
    return root / "db"


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    files = {f"{name}.npy": cloud(count) for name, count in SIZES.items()}
    files["office.txt"] = f"1000 0 0.5 2 2 1 0 {NAME}"
    files["point_classes.txt"] = f"floor\n{NAME}\n"
    return import_scans(tmp_path_factory.mktemp("scans"), files, "--unlabelled", "empty")


def export(name, folder, tmp_path):
    run("export", name, folder, "--to", tmp_path / "out")
    return tmp_path / "out"


def test_votenet(scans, tmp_path):
    train = export("votenet", scans, tmp_path) / "fractal_train"
    for index, scene in enumerate(fractaldb_gen.open(scans).scenes()):
        assert (np.load(train / f"00000{index}_pc.npz")["pc"][:, :3] == scene.points).all()
        assert np.load(train / f"00000{index}_bbox.npy").shape == (len(scene.boxes), 8)
        votes = np.load(train / f"00000{index}_votes.npz")["point_votes"]
        assert (votes[:, 0] == (scene.objects >= 0)).all()


def test_votenet_gives_a_point_in_two_boxes_a_vote_for_each(tmp_path):
    table, chair = [0, 0, 0.5, 3, 2, 1, 0], [0.2, 0.1, 0.4, 0.5, 0.5, 0.6, 0]
    scan = make_scan("room", [table, chair], [1, 0])
    train = export("votenet", write_scans(tmp_path / "db", [scan]), tmp_path) / "fractal_train"
    in_both = inside(scan.points, chair, slack=0)
    offsets = np.load(train / "000000_votes.npz")["point_votes"][in_both, 1:].reshape(-1, 3, 3)
    centres = scan.points[in_both, None] + offsets
    assert len(centres) > 100
    assert abs(centres - [chair[:3], table[:3], chair[:3]]).max() < 1e-6


def test_mmdet3d_and_the_way_back_to_the_source(scans, tmp_path):
    out = export("mmdet3d", scans, tmp_path)
    infos = json.loads((out / "fractal_infos_train.json").read_text())
    assert infos["metainfo"]["classes"] == [NAME]
    bare, office = (info["instances"] for info in infos["data_list"])
    assert bare == []
    origins = json.loads((out / "scans.json").read_text())["train"]
    assert [origin["name"] for origin in origins] == list(SIZES)
    assert np.add(office[0]["bbox_3d"][:3], origins[1]["offset"]).tolist() == [1000, 0, 0.5]


def test_pointcept_has_segments_and_instances_of_one_class(scans, tmp_path):
    out = export("pointcept", scans, tmp_path)
    office = fractaldb_gen.open(scans).scenes()[1]
    assert json.loads((out / "classes.json").read_text()) == ["floor", NAME]
    assert (np.load(out / "train/scene_000001/segment.npy") == office.segments).all()
    table = (office.objects == 0) & (office.segments == 1)
    assert table.any()
    instance = np.load(out / "train/scene_000001/instance.npy")
    assert ((instance == 0) == table).all()
    assert ((instance == -1) == (office.segments != 1)).all()


def test_ply_has_segments(scans, tmp_path):
    out = export("ply", scans, tmp_path)
    assert read_point_classes(out / "point_classes.txt").names == ["floor", NAME]
    for index, scene in enumerate(fractaldb_gen.open(scans).scenes()):
        labels = read_geometry(out / f"train/00000{index}.ply").labels.values
        assert labels.tolist() == scene.segments.tolist()


@pytest.mark.parametrize("name", [name for name in EXPORTERS if name != "authors"])
def test_scans_without_any_label(tmp_path, name):
    bare = import_scans(tmp_path, {"a.npy": cloud(50)})
    notes = run("export", name, bare, "--to", tmp_path / "out").stderr
    assert ("has no boxes" in notes) == (name in ("votenet", "mmdet3d", "openpcdet"))
    assert list((tmp_path / "out").rglob("*000000*"))


def test_what_cannot_hold_scans_says_why(tmp_path):
    crowded = import_scans(tmp_path, {"a.npy": cloud(50), "a.txt": "1000 0 0.5 4 4 1 0 a\n" * 65})
    assert "imported scans" in refused("export", "authors", crowded, "--to", tmp_path / "out")
    assert "has 65 boxes" in refused("export", "votenet", crowded, "--to", tmp_path / "out")
