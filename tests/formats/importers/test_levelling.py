"""`import scans --level`."""

import json

import numpy as np
from scipy.spatial.transform import Rotation
from support import run, write_files

import fractaldb_gen

TILT = Rotation.from_rotvec([0.6, 0.8, 0] * np.radians([30])).as_matrix()
PLACE = np.array([512_000, 5_403_000, 240.5])
CRATE = np.array([1, 0.5, 0.4, 1, 1, 0.8, 0])
FLOOR, WALL, TOP, REFLECTION = range(4)


def room():
    """Points, their normals and their classes."""
    random = np.random.default_rng(0)
    surfaces = [
        (6000, [-3, -3, 0], [3, 3, 0], [0, 0, 1]),
        (2500, [-3, -3, 0], [-3, 3, 2.5], [1, 0, 0]),
        (600, [0.55, 0.05, 0.79], [1.45, 0.95, 0.79], [0, 0, 1]),
        (100, [-2, -2, -1.5], [2, 2, -0.3], [0, 0, 1]),
    ]
    counts = [count for count, *_ in surfaces]
    points = [random.uniform(low, high, (count, 3)) for count, low, high, _ in surfaces]
    normals = np.repeat([normal for *_, normal in surfaces], counts, axis=0)
    return np.concatenate(points), normals, np.repeat(range(4), counts)


def test_a_tilted_scan_is_stored_level_and_leads_back_to_its_file(tmp_path):
    points, normals, classes = room()
    in_file = points @ TILT.T + PLACE
    box = [*TILT @ CRATE[:3] + PLACE, *CRATE[3:6], np.arctan2(TILT[1, 0], TILT[0, 0])]
    files = {
        "a.npy": np.column_stack([in_file, normals @ TILT.T, classes]),
        "labels/a.txt": " ".join(map(str, box)) + " crate\n",
        "labels/a.rotations.json": json.dumps([TILT.tolist()]),
        "point_classes.txt": "floor\nwall\ntop\nreflection\n",
    }
    source, out = write_files(tmp_path / "in", files), tmp_path / "db"
    columns = ["--columns", "x,y,z,nx,ny,nz,label"]
    account = run("import", "scans", source, "--out", out, "--level", *columns).stderr
    assert "Left out" not in account
    assert "OK" in run("verify", out).stdout

    [scene] = fractaldb_gen.open(out).scenes()
    on = scene.segments
    assert abs(scene.points[on == FLOOR, 2]).max() < 0.01
    assert scene.points[on == REFLECTION, 2].max() < -0.29
    assert abs(scene.normals[on == FLOOR] - [0, 0, 1]).max() < 0.005
    assert abs(scene.normals[on == WALL] - [1, 0, 0]).max() < 0.005
    np.testing.assert_allclose(scene.boxes[0, 2:], CRATE[2:], atol=0.01)
    assert (scene.objects[on == TOP] == 0).all()

    run("export", "openpcdet", out, "--to", tmp_path / "exported")
    [origin] = json.loads((tmp_path / "exported/scans.json").read_text())["train"]
    [exported] = (tmp_path / "exported/points").iterdir()
    for stored, rotation, offset in [
        (scene.points, scene.rotation, scene.offset),
        (np.load(exported)[:, :3], np.array(origin["rotation"]), origin["offset"]),
    ]:
        back = stored @ rotation.T + offset
        np.testing.assert_allclose(np.sort(back, 0), np.sort(in_file, 0), rtol=0, atol=1e-4)
