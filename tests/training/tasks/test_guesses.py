"""`train --unlabelled`."""

import numpy as np
import pytest
import torch
from support import make_scan, refused, run, write_scans
from training.runs import load, weights

import fractaldb_gen
from fractaldb_gen.core.boxes import wrap
from fractaldb_gen.detection.consensus import consensus
from fractaldb_gen.detection.overlap import iou
from fractaldb_gen.training.loop import Loop
from fractaldb_gen.training.tasks.grid import head

BRIEF = ["--steps", 4, "--batch-size", 2, "--device", "cpu"]


def as_scans(out, db, *, scale=1, boxes=True):
    """Generated frames, as if a user had imported them."""
    scans = []
    for row, scene in enumerate(db.scenes()[:4]):
        kept = slice(None if boxes else 0)
        scan = make_scan(str(row), scene.boxes[kept], 0 * scene.labels[kept], len(scene.points))
        scans.append(scan._replace(points=scene.points * np.float32(scale)))
    return write_scans(out, scans, class_names=["bed"] if boxes else [])


@pytest.fixture(scope="module")
def adapted(presets, tmp_path_factory):
    folder = tmp_path_factory.mktemp("adapted")
    scans = as_scans(folder / "scans", presets["depth"], boxes=False)
    line = ["train", presets["depth"].folder, *BRIEF, "--init", "furniture"]
    run(*line, "--unlabelled", scans, "--out", folder / "run")
    return line, scans, folder / "run"


def test_the_guesses_are_the_objects_under_the_datas_labels(presets, adapted):
    scenes, entries = presets["depth"].scenes(), load(adapted[2])
    names = [presets["depth"].class_names, entries["class_names"]]
    are_right = []
    for row, *box, label in entries["guesses"].tolist():
        scene = scenes[int(row)]
        if label != head.DOUBTFUL:
            nearest = np.argmax([iou(np.array(box), true.astype(float)) for true in scene.boxes])
            are_right.append(names[0][scene.labels[nearest]] == names[1][int(label)])
    assert len(are_right) >= 3
    assert np.mean(are_right) > 0.6


def test_the_scans_are_learnt_from_and_their_labels_are_not(presets, adapted, tmp_path):
    line, _, expected = adapted
    labelled = as_scans(tmp_path / "scans", presets["depth"])
    run(*line, "--unlabelled", labelled, "--out", tmp_path / "a")
    run(*line, "--out", tmp_path / "b")
    assert torch.equal(weights(tmp_path / "a")["last.weight"], weights(expected)["last.weight"])
    assert not torch.equal(weights(tmp_path / "b")["last.weight"], weights(expected)["last.weight"])


def test_it_resumes_with_its_first_guesses_and_only_with_its_scans(adapted, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    line, scans, expected = adapted
    with monkeypatch.context() as patch:
        patch.setattr(Loop, "_validate", interrupt)
        run(*line, "--unlabelled", scans, "--out", tmp_path, status=130)
    assert "other --unlabelled scans" in refused(*line, "--out", tmp_path)
    run(*line[:-2], "--unlabelled", scans, "--out", tmp_path)
    assert torch.equal(weights(tmp_path)["last.weight"], weights(expected)["last.weight"])


def test_what_cannot_be_learnt_from_is_refused(presets, adapted, tmp_path):
    line, scans, _ = adapted
    out = ["--out", tmp_path / "run"]
    assert "needs --init" in refused(*line[:-2], "--unlabelled", scans, *out)
    assert "other classes" in refused(*line[:-1], "traffic", "--unlabelled", scans, *out)
    in_centimetres = as_scans(tmp_path / "cm", presets["depth"], scale=100)
    assert "--unit" in refused(*line, "--unlabelled", in_centimetres, *out)
    (tmp_path / "files").mkdir()
    assert "import scans" in refused(*line, "--unlabelled", tmp_path / "files", *out)


def test_nothing_is_learnt_near_a_doubtful_box():
    boxes = np.array([[1.1, 1.1, 0.4, 1, 1, 0.8, 0], [3.1, 3.1, 0.4, 1, 1, 0.8, 0]])
    truth = head.targets(boxes, np.array([1, head.DOUBTFUL]), 16, 0.25)
    is_known = truth["is_known"].reshape(16, 16)
    assert is_known[:8].all()
    assert not is_known[11:14, 11:14].any()
    assert truth["weight"].sum() == pytest.approx(1)


def test_the_views_agree_on_a_box_in_the_scans_own_frame(presets):
    detector = fractaldb_gen.load_detector("furniture")
    turns = []
    for scene in presets["depth"].scenes()[:4]:
        found, agreed = detector.candidates(scene.points), consensus(detector, scene.points)
        for box in found.boxes[found.objectness > 0.7]:
            overlaps = [iou(box, other) for other in agreed.boxes]
            assert max(overlaps) > 0.5
            turns.append(wrap(4 * (box[6] - agreed.boxes[np.argmax(overlaps), 6])) / 4)
    assert np.median(np.abs(turns)) < 0.1
