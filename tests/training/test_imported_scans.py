"""Training on scans of different sizes, whose floor is not at z = 0."""

import numpy as np
import pytest
import torch
from support import make_scan, refused, write_scans
from training.runs import evaluate, load, metrics, train

import fractaldb_gen
from fractaldb_gen.detection.overlap import iou
from fractaldb_gen.settings.training import Training
from fractaldb_gen.training.data import Data, Split
from fractaldb_gen.training.tasks.detect.samples import DetectionSamples

NAMES = ["chair", "table", "bed"]
CHAIR, TABLE = [1, 1, -0.8, 0.5, 0.6, 0.9, 0.3], [-2, 0, -0.9, 1.6, 0.8, 0.7, -0.4]
ROOM = make_scan("room", [CHAIR, TABLE], [0, 1], points=900, floor=-1.25)
SMALL_ROOM = make_scan("small", [TABLE], [1], points=40, floor=-1.25)
EMPTY = make_scan("empty", [], [], points=300)
BEDROOM = make_scan("bedroom", [[0, 0, 0.3, 2, 1.5, 0.6, 0]], [2])
CROWD = make_scan(
    "crowd", [[x, y, 0.4, 0.5, 0.5, 0.8, 0] for x, y in np.ndindex(10, 7)], [0] * 70, points=1500
)


def test_scans_of_any_size_and_number_of_boxes_train_and_score(tmp_path):
    data = write_scans(tmp_path / "db", [ROOM, SMALL_ROOM, EMPTY, CROWD], [BEDROOM, EMPTY], NAMES)
    train(data, tmp_path / "run", "--epochs 2 --workers 1 --boxes-per-scene 69")
    checkpoint = load(tmp_path / "run")
    assert checkpoint["data"] == fractaldb_gen.open(data).digest
    np.testing.assert_allclose(checkpoint["templates"][1:], [TABLE[3:6], [1, 1, 1]], rtol=1e-6)
    assert list(evaluate(tmp_path / "run", data)["per_class"]) == ["bed"]

    samples = DetectionSamples(Split(Data(data), "train"), Training(centres=32), training=True)
    assert [samples[i]["box_label_mask"].sum() for i in range(4)] == [2, 1, 0, 70]
    assert samples[1]["cloud"]["points"].shape == (1500, 4)


def test_a_batch_without_a_box_has_a_finite_loss(tmp_path):
    data = write_scans(tmp_path / "db", [ROOM, EMPTY], [], NAMES)
    train(data, tmp_path / "run", "--epochs 1 --batch-size 1")
    assert np.isfinite(metrics(tmp_path / "run")[-1]["loss"])


def test_a_scan_is_learnt_and_its_classes_start_a_run_on_others(tmp_path):
    data = write_scans(tmp_path / "db", [ROOM], [ROOM], NAMES)
    sizes = "--steps 150 --batch-size 1 --num-points 900 --proposals 48"  # fewer may miss the chair
    train(data, tmp_path / "run", f"{sizes} --no-augment --validations 1")
    assert metrics(tmp_path / "run")[-1]["mAP@0.25"] == 1
    network = fractaldb_gen.load_network(tmp_path / "run")
    # The run knows the scan by heart, in its stored order. Undo the shuffle that `detect` makes.
    as_learnt = ROOM.points[network.one_cloud(ROOM.points).rows.argsort()]
    boxes, labels, _ = network.detect(as_learnt)
    table = boxes[labels == 1][0]
    assert iou(table, np.array(TABLE)) > 0.5

    # Here a table's template is half as large again, and its label is another.
    larger = make_scan("larger", [np.multiply(TABLE, [1, 1, 1, 1.5, 1.5, 1.5, 1])], [0])
    other = write_scans(tmp_path / "other", [larger], [], ["Table", "sofa"])
    frozen = "--learning-rate 1e-9 --norm-momentum 1e-9"
    options = f"--steps 1 --num-points 900 --proposals 48 {frozen} --init {tmp_path}/run"
    assert "1 of 2 classes and 1 of 2 sizes" in train(other, tmp_path / "next", options)
    kept, labels, _ = fractaldb_gen.load_network(tmp_path / "next").detect(as_learnt)
    assert max(iou(box, table) for box in kept[labels == 0]) > 0.99


def test_a_users_classes_that_look_like_numbers_match_on_a_second_import(tmp_path):
    names = ["000000", "100234"]
    train(write_scans(tmp_path / "first", [ROOM], [], names), tmp_path / "run", "--steps 1")
    second = write_scans(tmp_path / "second", [ROOM, EMPTY], [ROOM], names)
    assert list(evaluate(tmp_path / "run", second)["per_class"]) == names

    older = load(tmp_path / "run")
    del older["abstract_classes"]
    torch.save(older, tmp_path / "older.tar")
    assert list(evaluate(tmp_path / "older.tar", second)["per_class"]) == ["100234"]


def test_a_users_class_is_no_abstract_category_of_the_same_name(trained, tmp_path):
    data = write_scans(tmp_path / "db", [ROOM], [ROOM], ["000000", "000001"])
    assert "same categories" in refused("votenet", "evaluate", trained, data)


def test_other_scans_of_the_same_number_are_another_run(tmp_path):
    train(write_scans(tmp_path / "a", [ROOM]), tmp_path / "run", "--steps 1")
    other = write_scans(tmp_path / "b", [ROOM._replace(points=ROOM.points * np.float32(0.999))])
    assert "other data" in train(other, tmp_path / "run", "--steps 2", status=2)


@pytest.mark.parametrize(("val", "names"), [([], []), ([ROOM], NAMES)])
def test_scans_without_labels_are_refused(tmp_path, val, names):
    data = write_scans(tmp_path / "db", [EMPTY], val, names)
    assert "no boxes" in train(data, tmp_path / "run", "--steps 1", status=2)
    assert not (tmp_path / "run").exists()


def test_an_unlabelled_validation_split_is_not_scored(tmp_path):
    data = write_scans(tmp_path / "db", [ROOM], [EMPTY])
    assert "no validation" in train(data, tmp_path / "run", "--steps 1")
    assert "no boxes" in refused("votenet", "evaluate", tmp_path / "run", data, "--any-class")


@pytest.mark.parametrize(
    ("option", "message"), [("--endless", "scans have none"), ("--task classify", "single")]
)
def test_what_needs_generated_data_is_refused(tmp_path, option, message):
    data = write_scans(tmp_path / "db", [ROOM])
    assert message in train(data, tmp_path / "run", f"--steps 1 {option}", status=2)
