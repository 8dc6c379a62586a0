import json
import pickle

import numpy as np
import pytest
from support import contents, inside, make_scan, refused, run, write_scans

import fractaldb_gen
from fractaldb_gen import UsageError

TABLE = [0, 0, 0.5, 3, 2, 1, 0.3]
CHAIR_UNDER_IT = [0.2, 0.1, 0.4, 0.5, 0.5, 0.6, -1]
SCANS = [
    make_scan(
        "kitchen é", [TABLE, CHAIR_UNDER_IT], [1, 0], 900, offset=(512345.678, 5e6 + 0.001, 9)
    ),
    make_scan("empty", [], [], 50),
    make_scan("hall", [TABLE], [1], 300),
]


@pytest.fixture(params=["hdf5", "zarr"])
def folder(request, tmp_path):
    return write_scans(tmp_path / "db", SCANS, SCANS[2:], format=request.param, shard_size=2)


def test_each_scan_comes_back_at_its_own_size(folder):
    db = fractaldb_gen.open(folder)
    assert (db.class_names, db.segment_names) == (["chair", "table"], ["floor", "furniture"])
    for scan, scene in zip(SCANS, pickle.loads(pickle.dumps(db.scenes())), strict=True):
        assert scene.name == scan.name
        for name in ("points", "boxes", "labels", "offset", "segments"):
            np.testing.assert_array_equal(getattr(scene, name), getattr(scan, name))
        assert (scene.instances == -1).all()


@pytest.mark.parametrize("container", ["hdf5", "zarr"])
def test_a_scan_takes_only_its_own_room(tmp_path, container):
    scans = [make_scan(str(n), [], [], 3000 if n else 100_000) for n in range(20)]
    folder = write_scans(tmp_path / "db", scans, format=container)
    needed = sum(16 * len(scan.points) for scan in scans)
    files = [path for path in (folder / "scenes").rglob("*") if path.is_file()]
    assert needed < sum(path.stat().st_size for path in files) < 1.1 * needed


def test_a_point_in_two_boxes_is_the_smaller_one_s(folder):
    scene = fractaldb_gen.open(folder).scenes()[0]
    in_chair = inside(scene.points, CHAIR_UNDER_IT, slack=0)
    in_table = inside(scene.points, TABLE, slack=0)
    assert (in_chair & in_table).sum() > 100
    np.testing.assert_array_equal(scene.objects, np.select([in_chair, in_table], [1, 0], -1))


def test_scans_verify_and_describe_themselves(folder):
    assert "OK" in run("verify", folder, "--deep").stdout
    summary = json.loads(run("info", folder, "--json").stdout)
    assert list(summary["tables"]) == ["scenes/train", "scenes/val"]
    assert summary["format_version"] == 3
    assert "lambda" not in run("info", folder).stdout + (folder / "README.md").read_text()
    for document in ("README.md", "croissant.json"):
        assert "PC-FractalDB" not in (folder / document).read_text()


def test_scans_need_no_classes(tmp_path):
    folder = write_scans(tmp_path / "db", SCANS[1:2], class_names=[], segments=False)
    db = fractaldb_gen.open(folder)
    assert (db.class_names, db.segment_names, db.scenes()[0].segments) == ([], [], None)
    assert "OK" in run("verify", folder).stdout


def test_scans_have_no_other_stage_and_no_command_replaces_them(folder):
    db = fractaldb_gen.open(folder)
    for ask in (lambda: db.categories, db.instances, lambda: db.scenes().generate(9)):
        with pytest.raises(UsageError, match="imported"):
            ask()
    before = contents(folder)
    for command in ("categories", "instances", "scenes"):
        assert "imported scans" in refused(command, "--overwrite", "--out", folder)
    assert contents(folder) == before


@pytest.mark.parametrize(
    ("array", "at", "value", "problem"),
    [
        ("segments", (0, 3), 2, "a point's class is out of range"),
        ("objects", (0, 3), 2, "a point is outside its box"),
        ("labels", (0, 1), 2, "a label is out of range"),
    ],
)
def test_an_impossible_index_is_refused_and_reported(tmp_path, array, at, value, problem):
    folder = write_scans(tmp_path / "db", SCANS)
    right = fractaldb_gen.open(folder).scenes().column(array, 0, 1)
    wrong = right.copy()
    wrong[at] = value
    shard = folder / "scenes/train/00000.h5"
    shard.write_bytes(shard.read_bytes().replace(right.tobytes(), wrong.tobytes()))
    with pytest.raises(fractaldb_gen.FractalError, match=f"item 0 .* `{array}`"):
        fractaldb_gen.open(folder).scenes()[0]
    assert f"item 0: {problem}" in run("verify", folder, status=1).stdout
