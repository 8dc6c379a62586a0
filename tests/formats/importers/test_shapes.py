import io
import json
import unicodedata

import numpy as np
import pytest
import trimesh
from support import refused, run, write_files

import fractaldb_gen

SLAB = trimesh.creation.box([4, 2, 1]).apply_translation([5, 6, 7])
QUADS = b"OFF\n4 1 0\n0 0 0\n2 0 0\n2 1 1\n0 1 1\n4 0 1 2 3\n"


def encoded(kind, shape=SLAB, **options):
    data = shape.export(file_type=kind, **options)
    return data.encode() if isinstance(data, str) else data


def box_off(*sides):
    return encoded("off", trimesh.creation.box(sides))


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def load(root, files, *options):
    run("import", "shapes", write_files(root / "in", files), "--out", root / "db", *options)
    return fractaldb_gen.open(root / "db")


MESHES = {
    "a.off": encoded("off"),
    "a.obj": encoded("obj"),
    "a.ply": encoded("ply", encoding="ascii"),
    "a.stl": encoded("stl_ascii"),
}


@pytest.mark.parametrize(
    ("name", "data"),
    [*MESHES.items(), ("a.ply", encoded("ply")), ("a.stl", encoded("stl"))],
    ids=lambda x: x[:5],
)
def test_surfaces_are_sampled_by_area_and_keep_their_proportions(tmp_path, name, data):
    points = load(tmp_path, {f"slab/{name}": data}).instances()[0].points
    faces = np.isclose(abs(points), [1, 0.5, 0.25], atol=1e-6)
    assert faces.any(axis=1).all()
    assert faces.mean(axis=0) == pytest.approx(np.array([2, 4, 8]) / 14, abs=0.025)


@pytest.mark.parametrize("name", MESHES)
def test_text_files_as_people_save_them(tmp_path, name):
    data = MESHES[name].replace(b"OFF\n", b"OFF").replace(b" ", b" \t").replace(b"\n", b" \r\n\r\n")
    messy = {
        f"slab/a.{name[2:].upper()}": b"\xef\xbb\xbf" + data,
        ".DS_Store": b"\0",
        "slab/._a.off": b"\0",
    }
    messy["slab/a.mtl"] = b"newmtl x"
    clean = {f"slab/{name}": MESHES[name]}
    assert load(tmp_path / "a", messy).digest == load(tmp_path / "b", clean).digest


def test_polygons_and_point_clouds(tmp_path):
    cloud = np.column_stack([np.linspace(0, 8, 100)] * 6) * [1, 0.5, 0.25, 9, 9, 9]
    files = {
        "c/1.off": QUADS,
        "c/2.npy": npy(cloud),
        "c/10.ply": encoded("ply", trimesh.PointCloud(cloud[:, :3])),
    }
    quad, *lines = (one.points for one in load(tmp_path, files, "--points", 250).instances())
    in_first_triangle = quad[:, 0] > 2 * quad[:, 1]
    assert in_first_triangle.mean() == pytest.approx(0.5, abs=0.1)
    for points in lines:
        assert np.ptp(points, axis=0) == pytest.approx([2, 1, 0.5])
        assert set(np.unique(points, axis=0, return_counts=True)[1]) == {2, 3}
        assert abs(points[:50, 0].mean()) < 0.3, "a prefix must be a fair sample"


@pytest.mark.parametrize("up", ["x", "y", "z", "-x", "-y", "-z"])
def test_the_up_axis_becomes_z_without_a_mirror(tmp_path, up):
    axis = "xyz".index(up[-1])
    sign = -1 if "-" in up else 1
    copies = [1, 3, 5, 7]  # they tell the origin and the three axes apart
    corner = np.repeat([[0, 0, 0], *np.eye(3)], copies, axis=0)
    db = load(tmp_path, {"c/a.npy": corner}, "--up", up, "--points", 16)
    points = db.instances()[0].points
    unique, counts = np.unique(points, axis=0, return_counts=True)
    origin, *ends = unique[counts.argsort()]
    turn = (ends - origin) / 2
    assert turn[axis].tolist() == [0, 0, sign]
    assert np.linalg.det(turn) == pytest.approx(1)


def test_modelnet_folders_become_splits_and_names_stay_text(tmp_path):
    names = ["$\\x$ {{a}} '\"", "café table", "café_table"]
    files = {
        f"{unicodedata.normalize('NFD', name)}/{split}/{i}.off": box_off(1, 2, 1 + i)
        for name in names
        for i, split in enumerate(["train", "train", "test"])
    }
    db = load(tmp_path, files, "--points", 300)
    assert db.class_names == names
    assert db.instances("train").column("category").tolist() == [0, 0, 1, 1, 2, 2]
    assert db.instances("val").column("category").tolist() == [0, 1, 2]
    run("scenes", "--n", 4, "--val", 2, "--points", 2000, "--background", 0.2, "--out", db.folder)
    run("verify", db.folder, "--deep")
    words = ["$\\x$_{{a}}_'\"", "café_table", "café_table_"]
    listed = {"votenet": names, "mmdet3d": names, "pointcept": names, "openpcdet": words}
    for name in listed:
        run("export", name, db.folder, "--to", tmp_path / name)
        assert json.loads((tmp_path / name / "classes.json").read_text()) == listed[name]
    for flags in [], ["--categories"], ["--stats"]:
        run("preview", db.folder, "--to", tmp_path / "a.png", *flags)
    assert "no maps" in refused("export", "authors", db.folder, "--to", tmp_path / "x")
    (db.folder / "instances/val/00000.h5").unlink()
    assert "cannot be regenerated" in refused("verify", db.folder, "--repair", status=1)


def test_without_test_folders_every_fifth_shape_is_held_out(tmp_path):
    db = load(tmp_path, {f"c/{height}.off": box_off(20, 20, height) for height in range(1, 12)})

    def heights(split):
        return [round(10 * np.ptp(one.points[:, 2])) for one in db.instances(split)]

    assert heights("train") == [1, 2, 3, 4, 6, 7, 8, 9, 11]
    assert heights("val") == [5, 10]


def test_gltf_has_y_up_unless_told_otherwise(tmp_path):
    files = {"slab/a.glb": encoded("glb")}
    for options, spans in ([], [2, 0.5, 1]), (["--up", "z"], [2, 1, 0.5]):
        points = load(tmp_path / str(len(options)), files, *options).instances()[0].points
        assert np.ptp(points, axis=0) == pytest.approx(spans)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("c/a.off", MESHES["a.off"][:-40], "header promises"),
        ("c/a.ply", MESHES["a.ply"][:-40], "header promises"),
        ("c/a.ply", encoded("ply")[:-9], "cannot be read"),
        ("c/a.stl", encoded("stl")[:-9], "cannot be read"),
        ("c/a.off", QUADS.replace(b"4 0 1 2 3", b"3 0 1 9"), "face"),
        ("c/a.off", QUADS.replace(b"2 0 0", b"nan 0 0"), "NaN"),
        ("c/a.off", QUADS.replace(b" 1 1", b" 0 0"), "no area"),
        ("c/a.off", QUADS.replace(b"2 0 0", "\u22122 0 0".encode()), "cannot be read"),
        ("c/a.obj", MESHES["a.obj"].replace(b"v 7", "v \u22127".encode(), 1), "cannot be read"),
        ("c/a.ply", MESHES["a.ply"].replace(b"\n7", "\n\u22127".encode(), 1), "cannot be read"),
        ("c/a.stl", MESHES["a.stl"].replace(b"x 7", "x \u22127".encode(), 1), "cannot be read"),
        ("c/a.stl", MESHES["a.stl"][:-400], "cannot be read"),
        ("c/a.off", b"", "empty"),
        ("c/a.obj", b"hello", "no points"),
        ("c/a.npy", npy(np.ones((3, 50))), "a row of x y z"),
        ("c/a.npy", npy(np.ones((50, 3))), "the same"),
        ("c/a.npy", npy(np.array([{}])), "allow_pickle"),
        ("a.off", QUADS, "CLASS/FILE"),
    ],
    ids=lambda x: str(x)[:12],
)
def test_a_broken_file_is_refused_by_name(tmp_path, name, data, cause):
    root = write_files(tmp_path / "in", {"b/fine.off": QUADS, name: data})
    message = refused("import", "shapes", root, "--out", tmp_path / "db")
    assert str(root / name) in message
    assert cause in message
    assert not (tmp_path / "db").exists()


def test_a_class_without_shapes_is_refused(tmp_path):
    root = write_files(tmp_path / "in", {"b/fine.off": QUADS, "c/a.txt": ""})
    message = refused("import", "shapes", root, "--out", tmp_path / "db")
    assert f"{root / 'c'} has no training shape" in message


@pytest.mark.parametrize("layout", ["paper", "room", "street"])
@pytest.mark.parametrize("sensor", ["ideal", "depth", "scan", "lidar"])
def test_shapes_keep_their_size_in_every_layout_and_sensor(tmp_path, layout, sensor):
    files = {"Night stand/a.off": box_off(400, 500, 600), "crate/a.off": box_off(900, 700, 800)}
    load(tmp_path, files, "--keep-size", "--unit", "mm", "--points", 1000)
    line = f"scenes --layout {layout} --sensor {sensor} --n 3 --val 0 --points 4000"
    run(*line.split(), "--out", tmp_path / "db")
    run("verify", tmp_path / "db", "--deep")

    db = fractaldb_gen.open(tmp_path / "db")
    sizes = {"Night stand": [0.4, 0.5, 0.6], "crate": [0.9, 0.7, 0.8]}
    for scene in db.scenes():
        for box, label in zip(scene.boxes, scene.labels, strict=True):
            np.testing.assert_allclose(box[3:6], sizes[db.class_names[label]], rtol=1e-4)


def test_shapes_of_no_known_size_keep_their_proportions_in_a_room(tmp_path):
    load(tmp_path, {"bed/a.off": box_off(20, 14, 8)})
    run("scenes", "--layout", "room", "--n", 5, "--val", 0, "--out", tmp_path / "db")
    sizes = np.concatenate([s.boxes[:, 3:6] for s in fractaldb_gen.open(tmp_path / "db").scenes()])
    np.testing.assert_allclose(sizes / sizes[:, :1], [[1, 0.7, 0.4]] * len(sizes), rtol=1e-4)
    assert ((sizes[:, 0] > 1.8) & (sizes[:, 0] < 2.4)).all()


@pytest.mark.parametrize("front", ["x", "y", "-x", "-y"])
def test_a_shapes_front_is_turned_to_x(tmp_path, front):
    ahead = np.eye(3)["xy".index(front[-1])] * (-1 if front.startswith("-") else 1)
    left = np.cross([0, 0, 1], ahead)
    cloud = np.array([[0, 0, 0], 2 * ahead, left, [0, 0, 1]] * 4, float)
    db = load(tmp_path, {"arrow/a.npy": npy(cloud)}, "--front", front, "--points", 16)
    points = db.instances()[0].points
    corners = {tuple(row) for row in (points - points.min(axis=0)).tolist()}
    assert corners == {(0, 0, 0), (2, 0, 0), (0, 1, 0), (0, 0, 1)}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--keep-size", "would be 900 m long. Give the files' --unit"),
        ("--keep-size --unit m", "would be 900 m long. Check --unit"),
        ("--unit mm", "only with --keep-size"),
    ],
)
def test_a_size_that_cannot_be_meant_is_refused(tmp_path, options, message):
    source = write_files(tmp_path / "in", {"crate/a.off": box_off(900, 700, 800)})
    assert message in refused(
        "import", "shapes", source, "--out", tmp_path / "db", *options.split()
    )
    assert not (tmp_path / "db").exists()
