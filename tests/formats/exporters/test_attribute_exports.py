"""Each export has the points' attributes, in its consumer's scale."""

import json

import numpy as np
import pytest
from support import make_scan, run, simulated, write_scans

import fractaldb_gen
from fractaldb_gen.formats.readers.ply_elements import read_elements

COUNT = 600
SCAN = make_scan("a", [[0, 0, 1, 1, 1, 1, 0]], [0], COUNT)
RANDOM = np.random.default_rng(0)
ATTRIBUTES = {
    "normals": np.eye(3, dtype=np.float32)[RANDOM.integers(3, size=COUNT)],
    "colours": RANDOM.integers(256, size=(COUNT, 3), dtype=np.uint8),
    "intensity": RANDOM.random(COUNT, np.float32),
    "rings": RANDOM.integers(64, size=COUNT, dtype=np.int16),
}
NORMALS, COLOURS, INTENSITY, RINGS = ATTRIBUTES.values()


@pytest.fixture
def export(tmp_path):
    def of_a_scan_with(name, attributes=ATTRIBUTES):
        scan = SCAN._replace(attributes={key: ATTRIBUTES[key] for key in attributes})
        run("export", name, write_scans(tmp_path / "db", [scan]), "--to", tmp_path / "out")
        return tmp_path / "out"

    return of_a_scan_with


def test_votenets_colours_run_to_1(export):
    cloud = np.load(export("votenet") / "fractal_train/000000_pc.npz")["pc"]
    np.testing.assert_allclose(cloud, np.column_stack([SCAN.points, COLOURS / 255]), 1e-6)


def test_mmdet3ds_colours_run_to_1_and_its_intensity_follows(export):
    out = export("mmdet3d")
    [info] = json.loads((out / "fractal_infos_train.json").read_text())["data_list"]
    table = np.fromfile(out / "points/000000.bin", np.float32)
    table = table.reshape(-1, info["lidar_points"]["num_pts_feats"])
    np.testing.assert_allclose(
        table, np.column_stack([SCAN.points, COLOURS / 255, INTENSITY]), 1e-6
    )


def test_openpcdets_intensity_runs_to_1(export):
    assert (np.load(export("openpcdet") / "points/000000.npy")[:, 3] == INTENSITY).all()


def test_pointcept_has_a_file_for_each(export):
    folder = export("pointcept") / "train/scene_000000"
    for name, values in {
        "color": COLOURS,
        "normal": NORMALS,
        "strength": INTENSITY[:, None],
    }.items():
        np.testing.assert_array_equal(np.load(folder / f"{name}.npy"), values, strict=True)


@pytest.mark.parametrize(
    ("attributes", "inputs"),
    [([], ["coord"]), (["normals"], ["coord"]), (["colours", "intensity"], ["coord", "color"])],
)
def test_pointcept_asks_only_for_what_is_there(export, attributes, inputs):
    facts = json.loads((export("pointcept", attributes) / "facts.json").read_text())
    assert facts["inputs"] == inputs


def test_cscs_colours_run_to_255_in_both_views(export):
    out = export("csc")
    views = [np.load(out / f"train/000000_{side}.npz")["pcd"][:, :6] for side in (0, 1)]
    expected = np.column_stack([SCAN.points, COLOURS])
    np.testing.assert_array_equal(np.unique(np.vstack(views), axis=0), np.unique(expected, axis=0))


def test_a_ply_is_imported_with_all_of_them_and_still_tells_the_objects(export, tmp_path):
    out = export("ply")
    vertex = read_elements((out / "train/000000.ply").read_bytes())[1]["vertex"]
    objects = fractaldb_gen.open(tmp_path / "db").scenes()[0].objects
    assert vertex["object"].tolist() == objects.tolist() + [0] * 8

    run("import", "scans", out, "--out", tmp_path / "again")
    scene = fractaldb_gen.open(tmp_path / "again").scenes()[0]
    ours, theirs = np.lexsort(SCAN.points.T), np.lexsort(scene.points.T)
    for name, values in ATTRIBUTES.items():
        np.testing.assert_array_equal(scene.attributes[name][theirs], values[ours])


@pytest.mark.parametrize(
    ("changes", "files"), [({}, []), ({"scenes.attributes": "colours"}, ["color", "normal"])]
)
def test_edition_1_exports_none_unless_it_asks(tmp_path, changes, files):
    few = {"edition": 1, "scenes.n": 1, "scenes.val": 0, "scenes.recipe_only": not changes}
    db = simulated("depth", tmp_path / "db", few | changes)
    for name in ("pointcept", "votenet"):
        run("export", name, db.folder, "--to", tmp_path / name)
    written = {path.stem for path in (tmp_path / "pointcept").glob("train/*/*")}
    assert written == {"coord", "segment", "instance", *files}
    colours = np.load(tmp_path / "votenet/fractal_train/000000_pc.npz")["pc"][:, 3:]
    assert (colours == 0.5).all() == (not files)
