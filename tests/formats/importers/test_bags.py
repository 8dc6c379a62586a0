"""ROS bags, through `import scans` and `detect`."""

import sqlite3
import struct
import sys
import tracemalloc

import numpy as np
import pytest
from formats import raw_files as raw
from support import contents, refused, run

import fractaldb_gen
from fractaldb_gen.formats.scans import read_scan, scans_in

KINDS = ["ros1", "sqlite3", "mcap", "zstd"]
POINTS = np.random.default_rng(0).uniform([-4, -3, 0], [4, 3, 2], (60, 3)).astype("f4")
DEPTHS = raw.depths()


def records(points):
    return np.rec.fromarrays(np.moveaxis(points.astype("f4"), -1, 0), names="x,y,z")


def drive(recorder, stem, count=10):
    """Message n has n + 20 points."""
    sweeps = [recorder.points(records(POINTS[: n + 20])) for n in range(count)]
    return recorder.write(stem, {"/points": sweeps})


def first_scan(bag, topic=None, camera=None):
    return read_scan(scans_in(bag, topic, camera)[0], attributes=True)


def imported(source, out, *options):
    run("import", "scans", source, "--out", out, *options)
    db = fractaldb_gen.open(out)
    return [{one.name: len(one.points) for one in db.scenes(split)} for split in ("train", "val")]


@pytest.mark.parametrize("kind", KINDS)
def test_each_message_is_a_scan_and_the_end_is_for_validation(tmp_path, kind):
    bag = drive(raw.Recorder(kind), tmp_path / "in/drive", 30)
    train, val = imported(bag, tmp_path / "one", "--every", 3, "--workers", 1)
    assert train == {f"drive_{n:06d}": n + 20 for n in range(0, 24, 3)}
    assert val == {"drive_000024": 44, "drive_000027": 47}
    imported(bag.parent, tmp_path / "two", "--every", 3, "--workers", 2)
    digests = {fractaldb_gen.open(tmp_path / out).digest for out in ("one", "two")}
    assert len(digests) == 1


def test_among_many_bags_whole_ones_are_for_validation(tmp_path):
    recorder = raw.Recorder("ros1")
    for name in "abcde":
        drive(recorder, tmp_path / "in" / name, 2)
    assert list(imported(tmp_path / "in", tmp_path / "out")[1]) == ["e_000000", "e_000001"]


def test_a_bag_beside_clouds_is_read_only_with_a_topic(tmp_path):
    drive(raw.Recorder("ros1"), tmp_path / "in/drive", 1)
    np.save(tmp_path / "in/a.npy", POINTS)
    assert imported(tmp_path / "in", tmp_path / "one")[0] == {"a": 60}
    both = imported(tmp_path / "in", tmp_path / "two", "--topic", "points")[0]
    assert both == {"a": 60, "drive_000000": 20}


@pytest.mark.parametrize("kind", ["ros1", "mcap"])
def test_a_label_file_has_its_messages_name(tmp_path, kind):
    drive(raw.Recorder(kind), tmp_path / "in/drive")
    for number in 3, 4:
        (tmp_path / f"in/drive_00000{number}.txt").write_text("0 0 1 6 4 2 0 shed")
    options = "--unlabelled", "omit", "--every", 2
    assert imported(tmp_path / "in", tmp_path / "out", *options) == [{"drive_000004": 24}, {}]


@pytest.mark.parametrize("order", "<>")
def test_any_layout_of_fields_is_read(tmp_path, order):
    fields = {"ring": "u2", "z": "f8", "x": "f4", "y": "f4", "intensity": "u1", "rgb": "f4"}
    formats = [order + kind for kind in fields.values()]
    layout = {"names": list(fields), "formats": formats, "offsets": [1, 3, 16, 20, 24, 28]}
    grid = np.zeros(60, np.dtype(layout | {"itemsize": 37}))
    grid["x"], grid["y"], grid["z"] = POINTS.T
    grid["ring"], grid["intensity"] = np.arange(60), 51
    grid["rgb"] = np.array(0x102030, "u4").view("f4")
    grid["x"][0] = np.nan
    recorder = raw.Recorder("ros1")
    message = recorder.points(grid.reshape(4, 15), padding=5)
    scan = first_scan(recorder.write(tmp_path / "a", {"/points": [message]}))
    np.testing.assert_array_equal(scan.points, POINTS[1:])
    assert scan.attributes.values["rings"].tolist() == list(range(1, 60))
    assert scan.attributes.values["intensity"] == pytest.approx(0.2, abs=1e-3)
    assert (scan.attributes.values["colours"] == [16, 32, 48]).all()


@pytest.mark.parametrize("kind", ["ros1", "sqlite3"])
def test_livox_is_read_even_from_a_bag_without_definitions(tmp_path, kind):
    recorder = raw.Recorder(kind)
    bag = recorder.write(tmp_path / "a", {"/livox/lidar": [recorder.livox(POINTS)]})
    if kind == "sqlite3":
        database = sqlite3.connect(bag / "a.db3")
        database.executescript("DROP TABLE message_definitions; UPDATE schema SET schema_version=3")
        database.close()
    scan = first_scan(bag)
    np.testing.assert_array_equal(scan.points, POINTS)
    assert scan.attributes.values["rings"][:5].tolist() == [0, 1, 2, 3, 0]
    assert scan.attributes.values["intensity"] == pytest.approx(0.2, abs=1e-3)


@pytest.mark.parametrize("kind", ["ros1", "mcap"])
def test_a_cameras_messages_are_levelled(tmp_path, kind):
    recorder = raw.Recorder(kind)
    whole = raw.steps(DEPTHS)
    inverse = struct.pack("<iff", 0, 10100, -1009) + raw.image(raw.steps(10100 / DEPTHS - 1009, 1))
    frames = {
        "/depth/image_raw": recorder.image(whole, "16UC1"),
        "/depth/big": recorder.image(whole.astype(">u2"), "16UC1"),
        "/depth/metres": recorder.image(DEPTHS.astype("f4"), "32FC1"),
        "/depth/a/compressedDepth": recorder.compressed(
            bytes(12) + raw.image(whole), "16UC1; compressedDepth png"
        ),
        "/depth/b/compressedDepth": recorder.compressed(inverse, "32FC1; compressedDepth"),
        "/of_the_same_frame": recorder.image(whole, "16UC1"),
        "/wide/image_rect": recorder.image(whole, "16UC1", "wide"),
        "/viewer/image/data": recorder.image(whole, "mono16", "0"),
        "/points": recorder.points(records(raw.cloud().reshape(-1, 3)), "depth_optical_frame"),
        "/grid": recorder.points(records(raw.cloud()), "depth_camera_link"),
    }
    wider = [90, 0, 80, 0, 90, 60, 0, 0, 1]
    infos = {
        "/colour/camera_info": recorder.info(wider, p=wider, frame="colour"),
        "/depth/camera_info": recorder.info(p=wider),
        "/wide/camera_info": recorder.info(wider, [-0.2, 0.1], frame="wide"),
        "/viewer/info/camera_info": recorder.info(frame=""),
    }
    bag = recorder.write(tmp_path / "a", {name: [one] for name, one in (frames | infos).items()})
    for topic in frames:
        scan = first_scan(bag, topic)
        in_camera = scan.frame.points_to_file(scan.points)
        np.testing.assert_allclose(in_camera, raw.cloud().reshape(-1, 3), atol=6e-4, err_msg=topic)
        assert scan.points[:, 2].max() == pytest.approx(0.08, abs=4e-3)


def test_the_topic_and_the_camera_are_asked_for_only_in_doubt(tmp_path):
    recorder = raw.Recorder("mcap")
    topics = {
        "/colour/image": [recorder.image(np.zeros((9, 9, 3), "u1"), "rgb8", "colour")],
        "/colour/camera_info": [recorder.info(frame="colour")],
    }
    assert "no point clouds or depth" in refused("detect", recorder.write(tmp_path / "a", topics))

    topics["/depth/image"] = [recorder.image(raw.steps(DEPTHS), "16UC1")]
    bag = recorder.write(tmp_path / "b", topics)
    assert "no CameraInfo for it. Give --camera" in refused("detect", bag)
    assert "colour image" in refused("detect", bag, "--topic", "colour/image")
    (tmp_path / "camera.yaml").write_text(raw.CAMERA)
    assert len(first_scan(bag / "b.mcap", camera=str(tmp_path / "camera.yaml")).points) == 160 * 120

    topics["/points"] = [recorder.points(records(POINTS))] * 2
    bag = recorder.write(tmp_path / "c", topics)
    listed = "Give --topic: /depth/image (1 Image), /points (2 PointCloud2)."
    assert listed in refused("detect", bag)
    assert listed in refused("detect", bag, "--topic", "/pionts")


@pytest.mark.parametrize("kind", KINDS)
def test_a_cut_bag_is_refused_and_nothing_is_written(tmp_path, kind):
    bag = drive(raw.Recorder(kind), tmp_path / "in/drive", 40)
    file = bag if bag.is_file() else next(bag.glob("drive*"))
    whole = file.read_bytes()
    for share in 0, 0.5, 0.97:
        file.write_bytes(whole[: int(share * len(whole))])
        before = contents(tmp_path)
        assert "cut short" in refused("import", "scans", bag, "--out", tmp_path / "out")
        assert "cut short" in refused("detect", bag, "--no-check", "--to", tmp_path / "out")
        assert contents(tmp_path) == before


def test_blank_messages_are_passed_over_unless_all_are(tmp_path):
    recorder = raw.Recorder("ros1")
    blank = [recorder.points(records(points)) for points in (POINTS[:0], 0 * POINTS)]
    bag = recorder.write(tmp_path / "a", {"/points": [*blank, recorder.points(records(POINTS))]})
    assert imported(bag, tmp_path / "out") == [{"a_000002": 60}, {}]
    said = run("detect", bag, "--no-check", "--to", tmp_path / "boxes").stderr
    assert "Passed over 2 of 3 messages" in said
    assert set(contents(tmp_path / "boxes")) == {"a_000002.txt"}
    for line in ["detect", bag], ["import", "scans", bag, "--out", tmp_path / "none"]:
        assert "spans only" in refused(*line, "--unit", "mm")


def test_detect_writes_a_file_for_each_message_and_prints_little(presets, tmp_path):
    recorder = raw.Recorder("mcap")
    points = presets["depth"].scenes()[0].points
    bag = recorder.write(tmp_path / "a", {"/points": [recorder.points(records(points))] * 8})
    np.save(tmp_path / "file.npy", points)
    alone = run("detect", tmp_path / "file.npy", "--to", tmp_path / "file").stdout
    printed = run("detect", bag, "--every", 2, "--to", tmp_path / "boxes").stdout
    assert len(printed.splitlines()) == len(alone.splitlines()) + 1
    assert "4 scans, with on average" in printed
    expected = contents(tmp_path / "file")["file.txt"]
    assert contents(tmp_path / "boxes") == {f"a_00000{n}.txt": expected for n in (0, 2, 4, 6)}
    run("detect", bag, "--every", 4, "--to", tmp_path / "a.html")
    assert "a_000004" in (tmp_path / "a.html").read_text()
    assert "for the model" in refused("detect", bag, "--unit", "ft", "--model", "traffic")


@pytest.mark.parametrize("kind", ["ros1", "sqlite3", "mcap"])
def test_a_bag_is_a_stream_and_skipped_messages_are_not_decoded(tmp_path, kind):
    recorder = raw.Recorder(kind)
    sound, broken = (recorder.points(records(np.tile(POINTS, (300, 1)))) for _ in range(2))
    broken.width += 1
    bag = recorder.write(tmp_path / "a", {"/points": [sound, *[broken] * 49] * 3})  # 32 MB
    first_scan(bag)
    tracemalloc.start()
    counts = [len(read_scan(message).points) for message in scans_in(bag, None, None)[::50]]
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert counts == [18_000] * 3
    assert peak < 12e6
    assert "(message 1) cannot be read" in refused("detect", bag, "--no-check")


def test_a_missing_library_names_its_extra(tmp_path, monkeypatch):
    for name, library, extra in ("a.bag", "rosbags", "ros"), ("a.e57", "pye57", "e57"):
        (tmp_path / name).write_text("anything")
        monkeypatch.setitem(sys.modules, library, None)
        assert f"fractaldb-gen[{extra}]" in refused("detect", tmp_path / name)
