import json
import shutil

import numpy as np
import pytest
from support import assert_boxes_fit, refused, run

import fractaldb_gen

CSV, PLY = "3DIFS_param/000001.csv", "3Dfractalmodel/000001/000001_0002.ply"
JSON = "3Dfractalscene/scene_00003.json"


@pytest.fixture(scope="module")
def exported(stores, tmp_path_factory):
    root = tmp_path_factory.mktemp("authors")
    run("export", "authors", stores / "hdf5", "--to", root / "files")
    return root / "files"


@pytest.fixture
def files(exported, tmp_path):
    return shutil.copytree(exported, tmp_path / "files")


def load(files, out, *options):
    run("import", "authors", files, "--out", out, "--scene-points", 3000, *options)
    return fractaldb_gen.open(out)


def test_the_export_has_the_authors_layout(exported, stores):
    category = fractaldb_gen.open(stores / "hdf5").categories[1]
    row = np.loadtxt(exported / CSV, delimiter=",")[0]
    assert row.tolist() == [
        *category.maps[0, :, :3].ravel(),
        *category.maps[0, :, 3],
        category.probabilities[0],
    ]
    header, body = (exported / PLY).read_bytes().split(b"end_header\n")
    assert b"property double z" in header
    assert np.frombuffer(body).reshape(500, 3).mean(axis=0) == pytest.approx(0)
    first_object = json.loads((exported / JSON).read_text())[0]
    assert list(first_object) == ["size", "c_pos", "theta", "class_name", "file_name"]


@pytest.mark.parametrize("options", [[], ["--format", "zarr", "--recipe-only"]], ids=str)
def test_a_round_trip_keeps_maps_and_layouts(exported, stores, tmp_path, options):
    old, new = fractaldb_gen.open(stores / "hdf5"), load(exported, tmp_path / "db", *options)
    for name in ("maps", "probabilities"):
        np.testing.assert_array_equal(new.categories.column(name), old.categories.column(name))
    for split in ("train", "val"):
        for a, b in zip(old.scenes(split), new.scenes(split), strict=True):
            np.testing.assert_allclose(b.boxes, a.boxes, atol=1e-6)
            assert (a.labels == b.labels).all()
            assert (a.instances == b.instances).all()
            assert_boxes_fit(b.points, b.boxes)
    run("verify", tmp_path / "db", "--deep")


def test_a_limited_export_has_the_models_of_its_scenes(stores, tmp_path):
    run("export", "authors", stores / "hdf5", "--to", tmp_path / "files", "--limit", 1)
    old = fractaldb_gen.open(stores / "hdf5").scenes()[0]
    new = load(tmp_path / "files", tmp_path / "db")
    assert len(new.instances()) == len(set(old.instances))
    np.testing.assert_allclose(new.scenes()[0].boxes, old.boxes, atol=1e-6)


def test_scenes_without_models_use_generated_instances(files, stores, tmp_path):
    for folder in files.rglob("3Dfractalmodel"):
        shutil.rmtree(folder)
    old = fractaldb_gen.open(stores / "hdf5").scenes()[3]
    new = load(files, tmp_path / "db").scenes()[3]
    x_y_yaw = [0, 1, 6]
    assert (new.boxes[:, x_y_yaw] == old.boxes[:, x_y_yaw]).all()
    assert (new.labels == old.labels).all()
    run("verify", tmp_path / "db", "--deep")


def test_maps_alone_are_categories_to_build_on(files, tmp_path):
    db = load(files / "3DIFS_param", tmp_path / "db")
    assert list(db.manifest.stages) == ["categories"]
    assert db.categories[0].points.shape == (4000, 3)
    run("scenes", "--n", 2, "--val", 1, "--out", db.folder)
    assert "imported categories" in refused("categories", "--out", db.folder)
    manifest = db.folder / "manifest.json"
    assert "imported" in refused("build", "--config", manifest, "--out", tmp_path / "b")
    (db.folder / "scenes/val/00000.h5").unlink()
    run("verify", db.folder, "--repair")
    (db.folder / "categories/00000.h5").unlink()
    assert "cannot be regenerated" in refused("verify", db.folder, "--repair", status=1)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n"),
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", "\t"),
        lambda text: (
            "a,b,c,d,e,f,g,h,i,x,y,z,p\n" + text.replace(",", ", ").replace("\n", ",\n,,,\n")
        ),
    ],
)
def test_files_as_people_save_them(files, exported, tmp_path, save):
    text = (files / CSV).read_text()
    (files / CSV).unlink()
    (files / CSV).with_suffix(".CSV").write_bytes(save(text).encode())
    (files / PLY).rename((files / PLY).with_suffix(".PLY"))
    indented = json.dumps(json.loads((files / JSON).read_text()), indent=1)
    (files / JSON).write_text(indented, "utf-8-sig", newline="\r\n")
    for folder in [files, *files.glob("*/")]:
        for name in (".DS_Store", "._000001.csv"):
            (folder / name).write_bytes(b"\0\1")
    assert load(files, tmp_path / "a").digest == load(exported, tmp_path / "b").digest


@pytest.mark.parametrize(
    ("name", "edit", "cause"),
    [
        (CSV, lambda data: b"2,0,0,0,2,0,0,0,2,1,1,1,1\n", "diverges"),
        (CSV, lambda data: data.split(b"\n")[0], "add up to 1"),
        (CSV, lambda data: data.replace(b",", b",nan,", 1), "line 1: expected a map's 13 numbers"),
        (CSV, lambda data: data * 8, "1 to 7"),
        (CSV, lambda data: b"", "0 maps"),
        (CSV, lambda data: data * 10**4, "limit"),
        (PLY, lambda data: data[:-50], "cannot be read"),
        (PLY, lambda data: data.replace(b"vertex 500", b"vertex 499")[:-24], "--points"),
        (JSON, lambda data: data[:-9], "not a list"),
        (JSON, lambda data: data.replace(b'"theta"', b'"angle"'), "theta"),
        (JSON, lambda data: data.replace(b'"theta": ', b'"theta": NaN, "was": '), "theta"),
        (JSON, lambda data: data.replace(b'"file_name": "', b'"file_name": "../'), "not there"),
        (JSON, lambda data: data.replace(b'"class_name": "', b'"class_name": "9'), "no such CSV"),
    ],
)
def test_a_broken_file_is_refused_by_name_and_leaves_nothing(files, tmp_path, name, edit, cause):
    (files / name).write_bytes(edit((files / name).read_bytes()))
    message = refused("import", "authors", files, "--out", tmp_path / "db")
    assert name in message
    assert cause in message
    assert [path.name for path in tmp_path.iterdir()] == ["files"]
