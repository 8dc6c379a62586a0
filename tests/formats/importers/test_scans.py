"""`import scans`, from the files to the scenes."""

import json

import laspy
import numpy as np
import pytest
from support import inside, refused, rows_of, run, write_files

import fractaldb_gen

TABLE = np.array([1, 2, 0.5, 2, 1, 1, 0.5])
CUP = np.array([1, 2, 0.75, 0.5, 0.5, 0.5, 0])  # within the table's box


def room(count, seed=0):
    return np.random.default_rng(seed).uniform([-1, 0, 0], [3, 4, 1.5], (count, 3))


def line(box, name, scale=1, shift=(0, 0, 0)):
    numbers = [*(box[:3] + shift) * scale, *box[3:6] * scale, box[6]]
    return " ".join(map(str, [*numbers, name])) + "\n"


def labelled_ply(points, labels):
    axes = "".join(f"property double {axis}\n" for axis in "xyz")
    header = f"ply\nformat binary_little_endian 1.0\nelement vertex {len(points)}\n{axes}"
    rows = np.rec.fromarrays([*points.T, labels], formats="<f8,<f8,<f8,i1")
    return f"{header}property char label\nend_header\n".encode() + rows.tobytes()


def load(root, files, *options):
    run("import", "scans", write_files(root / "in", files), "--out", root / "db", *options)
    return fractaldb_gen.open(root / "db")


def test_the_account_tells_of_boxes_that_lost_their_tilt(tmp_path):
    def box(degrees):
        pose = {"position": TABLE[:3], "scale": TABLE[3:6], "rotation": [np.radians(degrees), 0, 0]}
        psr = {key: dict(zip("xyz", values, strict=True)) for key, values in pose.items()}
        return {"obj_type": "table", "psr": psr}

    files = {"a.npy": room(500), "a.json": json.dumps([box(1), box(20), box(10)])}
    account = run("import", "scans", write_files(tmp_path / "in", files), "--out", tmp_path / "db")
    assert "Stood 2 tilted boxes upright" in account.stderr
    assert "a.json leaned by 20 degrees" in account.stderr


@pytest.mark.parametrize("store", ["hdf5", "zarr"])
def test_scans_keep_their_points_boxes_and_names(tmp_path, store):
    files = {
        "train/kitchen.npy": room(3000) * 1000,
        "train/kitchen.txt": line(CUP, '"tea cup" 0.9', 1000) + line(TABLE, "table", 1000),
        "train/hall.npy": room(40) * 1000,
        "train/hall.txt": "",
        "val/büro.npy": room(700) * 1000,
        "val/büro.txt": line(TABLE, "table", 1000) + line(TABLE, "Table", 1000),
    }
    db = load(tmp_path, files, "--unit", "mm", "--format", store)
    run("verify", db.folder, "--deep")
    (hall, kitchen), (office,) = db.scenes("train"), db.scenes("val")
    assert [hall.name, kitchen.name, office.name] == ["hall", "kitchen", "büro"]
    assert db.class_names == ["table", "tea cup"]
    assert [scene.labels.tolist() for scene in (hall, kitchen, office)] == [[], [1, 0], [0, 0]]
    assert kitchen.segments is None

    for scene, count in (hall, 40), (kitchen, 3000), (office, 700):
        np.testing.assert_allclose(np.sort(scene.points, 0), np.sort(room(count), 0), atol=1e-6)
    np.testing.assert_allclose(kitchen.boxes, [CUP, TABLE], atol=1e-6)
    in_cup, in_table = inside(kitchen.points, CUP), inside(kitchen.points, TABLE)
    assert (kitchen.objects == np.select([in_cup, in_table], [0, 1], -1)).all()


def test_a_sorted_file_gives_fair_samples_with_their_segments(tmp_path):
    points = np.sort(room(4000), axis=0)
    labels = np.digitize(points[:, 0], [0, 1]) - 1
    files = {"a.ply": labelled_ply(points, labels), "point_classes.txt": "wall\nfloor mat\n"}
    db = load(tmp_path, files, "--points", 1000)
    [scene] = db.scenes()
    assert db.segment_names == ["wall", "floor mat"]
    assert db.class_names == []
    assert len(rows_of(scene.points)) == 1000
    assert (scene.segments == np.digitize(scene.points[:, 0], [0, 1]) - 1).all()
    for sample in (scene.segments, scene.segments[:300]):
        assert np.bincount(sample + 1) / len(sample) == pytest.approx([0.25, 0.25, 0.5], abs=0.08)


def test_map_coordinates_lose_no_precision(tmp_path):
    shift = np.array([512_345.678, 5_412_345.678, 310.5])
    [scene] = load(
        tmp_path, {"a.npy": room(500) + shift, "a.txt": line(TABLE, "t", 1, shift)}
    ).scenes()
    assert abs(scene.points).max() < 5
    restored = np.sort(scene.points + scene.offset, axis=0)
    np.testing.assert_allclose(restored, np.sort(room(500) + shift, axis=0), rtol=0, atol=1e-6)
    np.testing.assert_allclose(
        scene.boxes[0, :3] + scene.offset, TABLE[:3] + shift, rtol=0, atol=1e-6
    )


def test_files_with_y_up_give_the_same_scene(tmp_path):
    x, y, z = room(500).T
    files = {"a.npy": np.column_stack([x, z, -y]), "a.txt": "1 0.5 -2 2 1 1 0.5 table"}
    upright = {"a.npy": room(500), "a.txt": line(TABLE, "table")}
    assert load(tmp_path / "y", files, "--up", "y").digest == load(tmp_path / "z", upright).digest


SWEEP = np.random.default_rng(0).uniform([-30, -30, -2, 0], [30, 30, 0, 1], (9000, 4))
AHEAD = "Car 0 0 0 0 0 9 9 2 3 5 0 2 10 0\n"


def kitti(*labels):
    files = {}
    for frame, text in enumerate(labels):
        files[f"training/velodyne/{frame}.bin"] = SWEEP.astype("<f4").tobytes()
        files[f"training/label_2/{frame}.txt"] = text
        files[f"training/calib/{frame}.txt"] = (
            "P2: 600 0 600 0 0 600 170 0 0 0 1 0\n"
            "R0_rect: 1 0 0 0 1 0 0 0 1\nTr_velo_to_cam: 0 -1 0 0 0 0 -1 0 1 0 0 0\n"
        )
    return files


def test_kitti_keeps_what_its_camera_sees(tmp_path):
    seen, empty = load(tmp_path / "a", kitti(AHEAD, "")).scenes()
    assert seen.boxes.tolist() == [pytest.approx([10, 0, -1, 5, 3, 2, -np.pi / 2])]
    assert len(seen.points) == len(empty.points) == np.sum(abs(SWEEP[:, 1]) <= SWEEP[:, 0])
    assert len(load(tmp_path / "b", kitti(AHEAD), "--whole-sweeps").scenes()[0].points) == 9000


def test_a_box_behind_kittis_camera_shows_that_all_is_labelled(tmp_path):
    scenes = load(tmp_path, kitti(AHEAD, AHEAD.replace(" 10 ", " -10 "))).scenes()
    assert [len(scene.points) for scene in scenes] == [9000, 9000]


@pytest.mark.parametrize(
    ("options", "counts"), [([], [30, 10]), (["--class-property", "user_data"], [5, 35])]
)
def test_the_classes_of_a_las(tmp_path, options, counts):
    survey = laspy.create(point_format=3)
    survey.x, survey.y, survey.z = room(40).T
    survey.classification = np.repeat([2, 6], [30, 10])
    survey.user_data = np.repeat([2, 6], [5, 35])
    survey.write(write_files(tmp_path / "in", {"point_classes.txt": "2 ground\n6 roof"}) / "a.las")
    assert np.bincount(load(tmp_path, {}, *options).scenes()[0].segments).tolist() == counts


def test_a_source_may_have_only_validation_scans(tmp_path):
    db = load(tmp_path, {"val/a.npy": room(50), "val/a.txt": line(TABLE, "table")})
    assert [len(db.scenes(split)) for split in ("train", "val")] == [0, 1]
    run("verify", db.folder, "--deep")
    run("preview", db.folder, "--to", tmp_path / "a.png")


def test_generated_scenes_still_need_a_training_split(stores):
    assert "at least 1" in refused(
        "scenes", "--n", 0, "--out", stores / "hdf5", "--dry-run", "--overwrite"
    )


def test_an_export_as_ply_comes_back_without_the_corners_of_its_boxes(stores, tmp_path):
    run("export", "ply", stores / "walls", "--to", tmp_path / "in", "--limit", 1)
    old, new = fractaldb_gen.open(stores / "walls"), load(tmp_path, {})
    assert rows_of(new.scenes()[0].points) == rows_of(old.scenes()[0].points)


def test_any_workers_give_the_same_dataset(tmp_path):
    files = {f"{i}.npy": room(100 + i, seed=i) for i in range(30)}
    files |= {f"labels/{i}.txt": line(TABLE, f"kind {i % 11 + 2}") for i in range(30)}
    alone = load(tmp_path / "a", files, "--workers", 1)
    assert alone.digest == load(tmp_path / "b", files, "--workers", 2).digest
    assert [scene.name for scene in alone.scenes("val")] == ["4", "9", "14", "19", "24", "29"]
    assert alone.class_names == [f"kind {i}" for i in range(2, 13)]


def test_what_is_not_stored_or_looks_wrong_is_reported(tmp_path):
    files = {
        "a.ply": labelled_ply(room(500), np.zeros(500)),
        "a.txt": line(TABLE, "table") * 2 + line(CUP, "cup", shift=(0, 0, 9)),
        "a.xml": "",
    }
    source = write_files(tmp_path / "in", files)
    notes = run("import", "scans", source, "--out", tmp_path / "db", "--points", 100).stderr
    assert f"1 of 3 boxes hold no point, as in {source / 'a.txt'}" in notes
    assert "no point_classes.txt" in notes
    assert "Clouds: 1 .ply, in m (assumed), with z up" in notes
    assert "Boxes: 3, named cup, table. The median one is 2 x 1 x 1 m" in notes
    assert f"neither scans nor their labels: {source / 'a.xml'}" in notes
    assert "up to 500 points" in notes


def test_an_export_for_openpcdet_comes_back(stores, tmp_path):
    run("export", "openpcdet", stores / "walls", "--to", tmp_path / "in")
    old, new = fractaldb_gen.open(stores / "walls"), load(tmp_path, {})
    for split in ("train", "val"):
        for a, b in zip(old.scenes(split), new.scenes(split), strict=True):
            assert rows_of(a.points) == rows_of(b.points)
            np.testing.assert_allclose(a.boxes, b.boxes, atol=1e-6)
            assert [old.class_names[i] for i in a.labels] == [new.class_names[i] for i in b.labels]


@pytest.mark.parametrize(
    ("files", "name", "cause"),
    [
        ({"b.npy": room(99) * 1000}, "b.npy", "--unit"),
        ({"a.txt": line(TABLE, "table", 1000)}, "a.txt", "--unit"),
        ({"a.npy": room(99) * 15, "a.txt": line(TABLE, "table", 15)}, "a.txt", "--unit"),
        (
            {"b.ply": labelled_ply(room(9), [0] * 9), "point_classes.txt": "Mine\nwall"},
            "point_classes.txt",
            "'Mine' may be a title",
        ),
        ({"a.txt": line(TABLE, "table", shift=(0, 0, 9))}, "a.txt", "hold no point"),
        ({"a.txt": "1 2 0.5 2 1 1 45 table"}, "a.txt", "degrees"),
        ({"b.txt": line(TABLE, "table")}, "b.txt", "no cloud"),
        ({"labels/a.json": json.dumps({"boxes": []})}, "a.json", "objects"),
        ({"b.ply": labelled_ply(room(9), [7] * 9), "point_classes.txt": "x"}, "b.ply", "label 7"),
    ],
)
def test_a_fault_is_refused_by_name_and_leaves_nothing(tmp_path, files, name, cause):
    source = write_files(tmp_path / "in", {"a.npy": room(500), **files})
    message = refused("import", "scans", source, "--out", tmp_path / "db")
    assert name in message
    assert cause in message
    assert list(tmp_path.iterdir()) == [source]


def test_an_occupied_out_is_refused_before_any_scan_is_read(tmp_path):
    source = write_files(tmp_path / "in", {"a.ply": b"broken"})
    assert "not empty" in refused("import", "scans", source, "--out", source)
