"""`detect` and the shipped models, on scenes that they were not trained on."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest
import trimesh
from detection.scans import floor_height, pose, with_reflections
from support import contents, inside, python, refused, run, simulated
from training.runs import load

import fractaldb_gen
from benchmarks.models import COMMANDS
from fractaldb_gen import UsageError, models
from fractaldb_gen.core import axes
from fractaldb_gen.core.boxes import wrap
from fractaldb_gen.detection.candidates import Candidates
from fractaldb_gen.detection.exported import ExportedDetector
from fractaldb_gen.detection.overlap import iou
from fractaldb_gen.detection.overview import VERDICTS


@pytest.fixture(scope="module")
def furniture():
    return fractaldb_gen.load_detector(threads=1)


@pytest.fixture(scope="module")
def rooms(tmp_path_factory):
    """Of edition 1, so that they stay the same while rooms improve."""
    db = simulated("depth", tmp_path_factory.mktemp("rooms"), {"scenes.n": 8}, edition=1)
    return list(db.scenes())


@pytest.fixture(scope="module")
def room(rooms, furniture):
    """The one with the most objects that are found for sure."""
    return max(rooms, key=lambda scene: (furniture.detect(scene.points).scores > 0.5).sum())


def share_found(detector, scenes, move=lambda points, _: points, back=lambda centres: centres):
    """Of the true boxes of named classes, which hold the centre of a likely box."""
    are_found = []
    for scene in scenes:
        boxes, _, scores = detector.detect(move(scene.points, scene))
        centres = back(boxes[scores > 0.3, :3])
        named = scene.boxes[scene.labels < len(detector.class_names)]
        are_found += [inside(centres, box).any() for box in named]
    return np.mean(are_found)


def lines_of(path):
    rows = [line.split() for line in path.read_text().splitlines()]
    return np.array([row[:7] for row in rows], float), np.array([row[-1] for row in rows], float)


@pytest.mark.parametrize(
    ("name", "preset"), [("furniture", "depth"), ("traffic", "lidar"), ("objects", "tabletop")]
)
def test_a_shipped_model_scores_on_new_scenes(tmp_path, name, preset):
    from fractaldb_gen.training.evaluate import evaluate

    scores = evaluate(
        name, simulated(preset, tmp_path).folder, split="train", any_class=True, threads=1
    )
    assert scores["mAP@0.25"] > 0.6


def test_the_shipped_files_are_small_and_say_what_made_them():
    paths = [models.model_path(name) for name in models.SHIPPED]
    assert sum(path.stat().st_size for path in Path(models.__file__).parent.glob("*.onnx")) < 6e6
    for name, path in zip(models.SHIPPED, paths, strict=True):
        notes = {entry.key: json.loads(entry.value) for entry in onnx.load(path).metadata_props}
        assert notes["commands"] == [f"fractaldb-gen {command}" for command in COMMANDS[name]]
        assert notes["digest"] == notes["checkpoint"]["data"]


@pytest.mark.parametrize("turn", [pose(0, yaw=180), pose(15, 40, 90), pose(35, 200, 33)])
def test_a_turn_a_tilt_and_reflections_lose_little(furniture, rooms, turn):
    def move(points, scene):
        return with_reflections(points, floor_height(scene)) @ turn.T

    upright = share_found(furniture, rooms)
    assert upright > 0.6
    assert share_found(furniture, rooms, move, lambda centres: centres @ turn) > 0.85 * upright


def test_rooms_in_one_file_are_found_as_each_alone(furniture, presets):
    scenes = list(presets["scan"].scenes())
    shifts = [np.array([12.0 * (n % 3), 12.0 * (n // 3), 0]) for n in range(len(scenes))]
    parts = [scene.points + shift for scene, shift in zip(scenes, shifts, strict=True)]
    together = furniture.detect(np.vstack(parts))
    alone = np.vstack([furniture.detect(part).from_score(0.5).boxes for part in parts])
    assert len(alone) > 2 * len(scenes)
    assert np.mean([max(iou(box, other) for other in together.boxes) > 0.5 for box in alone]) > 0.9


def test_a_storey_of_adjoining_rooms_is_taken_upright_and_not_on_its_side(furniture, tmp_path):
    rooms = [scene.points for scene in simulated("scan", tmp_path, edition=1).scenes()]
    for first in range(len(rooms)):
        places = 5.0 * np.array([(n % 4, n // 4, 0) for n in range(16)])
        storey = np.vstack([rooms[(first + n) % len(rooms)][:9000] + places[n] for n in range(16)])
        assert len(furniture.detect(storey).from_score(0.5).boxes) > 16
        with pytest.raises(UsageError, match=r"its y axis points up|on its side"):
            furniture.detect(axes.from_upright(storey, "y"))
        with pytest.raises(UsageError, match=r"its -z axis points up|which way is up"):
            furniture.detect(axes.from_upright(storey, "-z"))


def test_a_car_gets_its_front(presets):
    traffic = fractaldb_gen.load_detector("traffic", threads=1)
    errors = []
    for scene in presets["lidar"].scenes()[:2]:
        for box in traffic.detect(scene.points).from_score(0.5).boxes:
            errors += [
                box[6] - car[6]
                for car in scene.boxes[scene.labels == 0].astype(float)
                if iou(box, car) > 0.5
            ]
    assert len(errors) > 8
    assert np.mean(abs(wrap(np.array(errors))) < 0.3) > 0.75


def test_it_prints_what_it_found_and_needs_no_pytorch(furniture, room, tmp_path):
    trimesh.PointCloud(room.points).export(tmp_path / "room.ply")
    printed = python(
        "import sys; sys.modules.update(torch=None, onnx=None, scipy=None)\n"
        f"from fractaldb_gen.cli import cli; cli(['detect', '{tmp_path}/room.ply'])"
    )
    found = furniture.detect(room.points).from_score(0.3)
    heading, *lines = printed.splitlines()
    assert f"room.ply: {len(found.boxes)} objects" in heading
    assert [line.split()[0] for line in lines] == [furniture.class_names[n] for n in found.labels]
    assert [path.name for path in tmp_path.iterdir()] == ["room.ply"]


def test_pytorch_and_onnx_runtime_find_the_same(furniture, room):
    ours, theirs = (
        furniture.detect(room.points),
        fractaldb_gen.load_network("furniture").detect(room.points),
    )
    for one, other in zip(ours.from_score(0.2), theirs.from_score(0.2), strict=True):
        np.testing.assert_allclose(one, other, atol=1e-3)


@pytest.mark.parametrize("up", axes.OTHER_UPS)
def test_a_lying_scan_is_turned_or_refused_by_name(furniture, room, tmp_path, up):
    lying = axes.from_upright(room.points, up)
    with pytest.raises(UsageError, match=f"its {up} axis points up"):
        furniture.detect(lying)
    np.save(tmp_path / "a.npy", lying)
    assert f"Give --up {up}" in refused("detect", tmp_path / "a.npy", "--up", "z")
    run("detect", tmp_path / "a.npy", "--to", tmp_path / "told", "--up", up)
    printed = run("detect", tmp_path / "a.npy", "--to", tmp_path / "turned").stdout
    assert f"its {up} axis was taken as up" in printed
    assert contents(tmp_path / "turned") == contents(tmp_path / "told")


def test_what_is_found_decides_where_the_judge_cannot(furniture, room, monkeypatch):
    undecided = np.array([0.02 if verdict == "z" else 0.14 for verdict in VERDICTS])
    monkeypatch.setattr(furniture, "judge", lambda _: undecided)
    assert furniture.detect(room.points).scores[0] > 0.5
    with pytest.raises(UsageError, match="its -z axis points up"):
        furniture.detect(axes.from_upright(room.points, "-z"))
    with pytest.raises(UsageError, match="too large"):
        furniture.detect(room.points * 3.28)


@pytest.mark.parametrize(
    ("fault", "question", "answer"),
    [("-z", "which way is up", ("--up", "z")), ("large", "what its unit is", ("--unit", "m"))],
)
def test_a_close_call_is_left_to_the_user(room, tmp_path, monkeypatch, fault, question, answer):
    torn = np.array([{"z": 0.007, fault: 0.993}.get(verdict, 0) for verdict in VERDICTS])
    one_box = Candidates(np.array([[0, 0, 0.5, 1, 1, 1, 0.0]]), np.array([0.5]), np.eye(10)[:1])
    monkeypatch.setattr(ExportedDetector, "look", lambda *_: one_box)
    monkeypatch.setattr(ExportedDetector, "judge", lambda *_: torn)
    np.save(tmp_path / "a.npy", room.points)
    line = ["detect", tmp_path / "a.npy", "--to", tmp_path / "out"]
    assert f"{question}. Give {answer[0]}." in refused(*line)
    run(*line, *answer)
    assert len((tmp_path / "out/a.txt").read_text().splitlines()) == 1


def test_a_cloud_full_of_sure_boxes_is_taken_whatever_the_judge_says(presets, monkeypatch):
    traffic = fractaldb_gen.load_detector("traffic", threads=1)
    monkeypatch.setattr(traffic, "judge", lambda _: np.eye(len(VERDICTS))[VERDICTS.index("small")])
    street = max(presets["lidar"].scenes(), key=lambda scene: len(scene.boxes))
    assert len(traffic.detect(street.points).from_score(0.5).boxes) > 3
    with pytest.raises(UsageError, match="too small"):
        traffic.detect(street.points / 10)


def test_a_dense_wedge_of_a_sweep_is_not_taken_for_a_shrunken_one(presets):
    traffic = fractaldb_gen.load_detector("traffic", threads=1)
    for scene in presets["lidar"].scenes():
        wedge = scene.points[scene.points[:, 0] > abs(scene.points[:, 1])]
        checked, unchecked = traffic.detect(wedge), traffic.detect(wedge, check=False)
        np.testing.assert_array_equal(checked.boxes, unchecked.boxes)


@pytest.mark.parametrize(
    ("factors", "fault"), [(3.28, "too large"), ((1, -1, -1), "its -z axis points up")]
)
def test_sweeps_in_feet_or_upside_down_are_refused(presets, factors, fault):
    traffic = fractaldb_gen.load_detector("traffic", threads=1)
    for scene in presets["lidar"].scenes():
        with pytest.raises(UsageError, match=fault):
            traffic.detect(scene.points * factors)


@pytest.mark.parametrize(
    ("scale", "too"), [(0.05, "small"), (0.15, "small"), (8, "large"), (100, "large")]
)
def test_a_wrong_scale_is_refused(room, tmp_path, scale, too):
    np.save(tmp_path / "a.npy", scale * room.points)
    line = ["detect", tmp_path / "a.npy", "--unit", "m", "--to", tmp_path / "out"]
    assert f"too {too} for the model" in refused(*line)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("scale", [0.05, 8])
def test_a_wrong_scale_is_taken_if_the_user_insists(room, tmp_path, scale):
    np.save(tmp_path / "a.npy", scale * room.points)
    run("detect", tmp_path / "a.npy", "--unit", "m", "--to", tmp_path / "out", "--no-check")
    assert (tmp_path / "out/a.txt").exists()


def test_a_tilted_scans_boxes_get_their_rotations_in_its_own_frame(furniture, room, tmp_path):
    turn = pose(25, 70, 130)
    to_file = axes.from_upright(turn.T, "y").T
    np.save(tmp_path / "flat.npy", axes.from_upright(1000 * room.points, "y"))
    np.save(tmp_path / "tilted.npy", 1000 * room.points @ to_file.T)
    line = [tmp_path / "flat.npy", tmp_path / "tilted.npy", "--unit", "mm", "--up", "y"]
    assert "tilted by 25 degrees" in run("detect", *line, "--to", tmp_path / "out").stdout
    assert set(contents(tmp_path / "out")) == {"flat.txt", "tilted.txt", "tilted.rotations.json"}

    entries = json.loads((tmp_path / "out/tilted.rotations.json").read_text())
    boxes, scores = lines_of(tmp_path / "out/tilted.txt")
    assert [entry["score"] for entry in entries] == pytest.approx(scores)
    assert np.array([entry["centre"] for entry in entries]) == pytest.approx(boxes[:, :3])
    best = entries[0]
    rotation = to_file.T @ best["rotation"]
    assert rotation[:, 2] == pytest.approx([0, 0, 1], abs=0.03)
    yaw = np.arctan2(rotation[1, 0], rotation[0, 0])
    box = np.array([*best["centre"] @ to_file / 1000, *np.divide(best["size"], 1000), yaw])
    assert max(iou(box, truth) for truth in room.boxes.astype(float)) > 0.6


def test_a_score_that_is_no_number_and_a_missing_model_are_refused(tmp_path):
    assert "nan is no number" in refused("detect", "a.ply", "--min-score", "nan")
    assert "furniture, traffic, objects" in refused("detect", "a.ply", "--model", "furnitur")
    for content in b"", b"no model", models.model_path("traffic").read_bytes()[:9999]:
        (tmp_path / "a.onnx").write_bytes(content)
        assert "a.onnx" in refused("detect", "a.ply", "--model", tmp_path / "a.onnx")
        assert "a.onnx" in refused("evaluate", tmp_path / "a.onnx", tmp_path)


def test_a_run_starts_from_a_shipped_model_and_then_has_its_name(presets, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("furniture").mkdir()
    line = ["--steps", 1, "--batch-size", 1, "--init", "furniture", "--device", "cpu"]
    said = run("train", presets["depth"].folder, "--out", "furniture", *line).stderr
    assert "keeps 10 of 11 classes" in said
    assert "fresh" not in said
    assert (
        load(Path("furniture"))["settings"]["cell"]
        == fractaldb_gen.load_detector(
            models.model_path("traffic").with_stem("furniture")
        ).grid.cell
    )
    assert len(fractaldb_gen.load_network("furniture").class_names) == 11
