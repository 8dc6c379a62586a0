"""Each export is read back by its consumer's rules."""

import json
import resource
import runpy
import shutil
import sys
import types

import numpy as np
import pytest
import trimesh
from support import assert_boxes_fit, contents, finish, refused, rows_of, run, small, spawn

import fractaldb_gen
from fractaldb_gen.formats.exporters import EXPORTERS
from fractaldb_gen.formats.readers.ply_elements import read_elements

BOX = [1, -2, 0.3, 2, 0.4, 0.6, 0.5]


def export(name, folder, tmp_path, *options):
    out = tmp_path / name
    assert str(out) in run("export", name, folder, "--to", out, *options).stdout
    return out


def test_votenet(turned, tmp_path, monkeypatch):
    out = export("votenet", turned, tmp_path)
    train = out / "fractal_train"
    assert {path.name[:6] for path in train.iterdir()} == {"000000"}
    cloud, [row] = np.load(train / "000000_pc.npz")["pc"], np.load(train / "000000_bbox.npy")
    assert row == pytest.approx([1, -2, 0.3, 1, 0.2, 0.3, -0.5, 0])
    assert_boxes_fit(cloud[:, :3], [[*row[:3], *2 * row[3:6], -row[6]]])
    assert cloud.shape == (2000, 6)
    assert (cloud[:, 3:] == 0.5).all()
    votes = np.load(train / "000000_votes.npz")["point_votes"]
    assert (votes[:, 0] == 1).all()
    np.testing.assert_allclose(votes[:, 1:], np.tile(row[:3] - cloud[:, :3], 3), atol=1e-6)

    their_module = types.SimpleNamespace(SunrgbdDatasetConfig=object)
    monkeypatch.setitem(sys.modules, "model_util_sunrgbd", their_module)
    config = runpy.run_path(str(out / "fractal_config.py"))["FractalDatasetConfig"]()
    assert config.class2type == {0: "long box"}
    assert config.size2class(np.ones(3), "long box")[0] == 0


def test_mmdet3d(turned, tmp_path, monkeypatch):
    out = export("mmdet3d", turned, tmp_path / "data").rename(tmp_path / "data/fractal")
    monkeypatch.chdir(tmp_path)
    infos = json.loads((out / "fractal_infos_train.json").read_text())
    [info] = infos["data_list"]
    assert infos["metainfo"]["classes"] == ["long box"]
    assert info["lidar_points"]["num_pts_feats"] == 6
    assert info["instances"] == [{"bbox_3d": pytest.approx(BOX), "bbox_label_3d": 0}]
    points = np.fromfile(out / "points" / info["lidar_points"]["lidar_path"], np.float32)
    assert_boxes_fit(points.reshape(2000, 6)[:, :3], [info["instances"][0]["bbox_3d"]])
    config = runpy.run_path(str(out / "votenet_fractal.py"))
    dataset = config["val_dataloader"]["dataset"]
    assert (out / dataset["ann_file"]).exists()
    assert not dataset["modality"]["use_camera"]
    assert f"class {dataset['type']}(" in (out / "fractal_dataset.py").read_text()


def test_openpcdet(turned, tmp_path):
    out = export("openpcdet", turned, tmp_path)
    [serial] = (out / "ImageSets/train.txt").read_text().splitlines()
    [line] = (out / f"labels/{serial}.txt").read_text().splitlines()
    *numbers, name = line.split(" ")
    points = np.load(out / f"points/{serial}.npy")
    assert name == "long_box"
    assert points.shape == (2000, 4)
    assert np.array(numbers, np.float32) == pytest.approx(BOX)
    assert_boxes_fit(points[:, :3], [np.array(numbers, np.float32)])


def test_splits_that_share_a_folder_keep_their_scenes_apart(stores, tmp_path):
    out = export("openpcdet", stores / "hdf5", tmp_path, "--limit", 7)
    db = fractaldb_gen.open(stores / "hdf5")
    for split, count in ("train", 7), ("val", 5):
        serials = (out / f"ImageSets/{split}.txt").read_text().split()
        for serial, scene in zip(serials, db.scenes(split)[:count], strict=True):
            points = np.load(out / f"points/{serial}.npy")
            np.testing.assert_array_equal(points[:, :3], scene.points)


def pointcept_arrays(folder):
    return [np.load(folder / f"{name}.npy") for name in ("coord", "segment", "instance")]


def test_pointcept(stores, tmp_path):
    out = export("pointcept", stores / "walls", tmp_path)
    scene = fractaldb_gen.open(stores / "walls").scenes("val")[0]
    folders = sorted((out / "val").iterdir())
    assert len(folders) == 5
    coord, segment, instance = pointcept_arrays(folders[0])
    assert (coord.dtype, segment.dtype, instance.dtype) == ("f4", "i4", "i4")
    assert (coord == scene.points).all()
    assert (instance == scene.objects).all()
    assert (segment == np.where(instance < 0, -1, scene.labels[instance])).all()
    assert (segment < 0).any()


@pytest.mark.parametrize(("name", "width"), [("pointcontrast", 3), ("csc", 7)])
def test_pairs_share_a_frame_and_overlap(turned, tmp_path, name, width):
    out = export(name, turned, tmp_path)
    *paths, overlap = (out / "train.txt").read_text().split()
    views = [np.load(out / path)["pcd"] for path in paths]
    a, b = (rows_of(view[:, :3]) for view in views)
    assert a | b == rows_of(fractaldb_gen.open(turned).scenes()[0].points)
    assert 0.3 < float(overlap) == pytest.approx(len(a & b) / len(a), abs=1e-3)
    assert views[0].shape[1] == width
    assert not views[0][:, 6:].any()


def ply_element(path, name):
    columns = read_elements(path.read_bytes())[1][name]
    return np.rec.fromarrays(list(columns.values()), names=list(columns))


def test_ply_has_the_edges_of_each_box(turned, tmp_path):
    path = export("ply", turned, tmp_path) / "train/000000.ply"
    vertices = trimesh.load(path, process=False).vertices
    assert_boxes_fit(vertices, [BOX])
    edges = ply_element(path, "edge")
    lengths = np.linalg.norm(vertices[edges["vertex1"]] - vertices[edges["vertex2"]], axis=1)
    assert sorted(lengths) == pytest.approx([0.4] * 4 + [0.6] * 4 + [2] * 4, abs=1e-5)


def test_ply_has_a_colour_for_each_object_and_the_background(stores, tmp_path):
    path = export("ply", stores / "walls", tmp_path) / "train/000000.ply"
    scene = fractaldb_gen.open(stores / "walls").scenes()[0]
    colours = ply_element(path, "vertex")[["red", "green", "blue"]][: len(scene.points)].tolist()
    pairs = set(zip(colours, scene.objects, strict=True))
    assert len(set(colours)) == len(pairs) == len(scene.boxes) + 1


@pytest.mark.parametrize("name", list(EXPORTERS))
def test_exports_are_alike_from_any_store_and_any_workers(stores, tmp_path, monkeypatch, name):
    monkeypatch.setattr("fractaldb_gen.formats.exporters.running._TASK_ITEMS", 2)
    a = export(name, stores / "hdf5", tmp_path / "a", "--workers", 1)
    b = export(name, stores / "recipe", tmp_path / "b", "--workers", 2)
    for folder in (a, b):
        (folder / "README.md").unlink(missing_ok=True)  # it names its folder
    assert contents(a) == contents(b)
    assert len(contents(a)) >= 17


def test_a_failed_export_leaves_nothing_and_an_old_one_is_kept(stores, tmp_path):
    line = ["export", "votenet", stores / "hdf5", "--to", tmp_path / "out"]
    run(*line)
    before = contents(tmp_path)
    assert "not empty" in refused(*line)

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10**5, 10**5))

    finish(spawn(*line[:-1], tmp_path / "b", preexec_fn=fill_the_disk), 1)
    assert contents(tmp_path) == before
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


@pytest.mark.parametrize(
    ("name", "store", "table"),
    [
        *((name, "hdf5", "scenes/val") for name in EXPORTERS),
        ("votenet", "zarr", "scenes/train"),
        ("votenet", "recipe", "scenes/train"),
        ("votenet", "recipe", "categories"),
        ("authors", "hdf5", "categories"),
        ("authors", "hdf5", "instances/train"),
        ("authors", "recipe", "instances/val"),
    ],
)
def test_a_changed_byte_stops_an_export(stores, tmp_path, name, store, table):
    folder = shutil.copytree(stores / store, tmp_path / "db")
    db = fractaldb_gen.open(folder)
    [damaged] = [one for one in db.tables() if one.name == table]
    files = [folder / path for path in db.manifest.shard_paths(damaged, 0)]
    shard = max(files, key=lambda path: path.stat().st_size)
    data = bytearray(shard.read_bytes())
    data[len(data) // 2] ^= 1
    shard.write_bytes(data)
    message = refused("export", name, folder, "--to", tmp_path / "out", status=1)
    assert f"{shard} is damaged" in message
    assert list(tmp_path.iterdir()) == [folder]


def test_a_limited_export_does_not_read_later_shards(stores, tmp_path):
    folder = shutil.copytree(stores / "hdf5", tmp_path / "db")
    (folder / "scenes/train/00002.h5").unlink()
    assert len(list(export("ply", folder, tmp_path, "--limit", 10).glob("train/*"))) == 10


def test_too_many_objects_for_votenet(tmp_path):
    small(tmp_path / "db", ["scenes.lambda=70", "scenes.max_objects=120", "scenes.room=30"])
    assert "holds 64" in refused("export", "votenet", tmp_path / "db", "--to", tmp_path / "out")
