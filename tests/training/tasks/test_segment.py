import numpy as np
import pytest
import torch
from support import make_scan, refused, run, write_scans
from torch.testing import assert_close
from training.runs import evaluate, network_and_batch, train, weights

import fractaldb_gen
from fractaldb_gen.settings.training import Training
from fractaldb_gen.training import checkpoints
from fractaldb_gen.training.data import Data, Split
from fractaldb_gen.training.evaluate import score
from fractaldb_gen.training.labels import Labels
from fractaldb_gen.training.machine import Machine
from fractaldb_gen.training.tasks.segment import Segmenter

BOX = [0, 0, 1.5, 2, 2, 1, 0]
OPTIONS = "--task segment --num-points 300 --validations 0"


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    """A floor, and a box in the air. Scans differ in size."""
    made = [make_scan(f"room{i}", [BOX], [0], points=600 + 50 * i) for i in range(4)]
    return write_scans(tmp_path_factory.mktemp("segment") / "scans", made[:2], made[2:])


@pytest.mark.parametrize("backbone", ["pointnet2", "sr-unet"])
def test_it_learns_and_writes_a_class_for_each_row_of_a_file(scans, tmp_path, backbone):
    train(scans, tmp_path / "run", f"{OPTIONS} --backbone {backbone} --steps 30")
    scores = evaluate(tmp_path / "run", scans)
    assert scores["mIoU"] > 0.9
    assert list(scores["per_class"]) == ["floor", "furniture"]

    scan = make_scan("new", [BOX], [0], points=1000)
    for name in ("a", "b"):
        np.save(tmp_path / f"{name}.npy", np.insert(scan.points * 1000, 7, np.nan, axis=0))
        line = ["votenet", "predict", tmp_path / "run", tmp_path / f"{name}.npy", "--unit", "mm"]
        assert "1,001 points" in run(*line, "--to", tmp_path / "out").stdout
    labels = np.loadtxt(tmp_path / "out/b.labels")
    assert labels[7] == -1
    assert (np.delete(labels, 7) == scan.segments).mean() > 0.95
    assert (tmp_path / "out/point_classes.txt").read_text() == "0 floor\n1 furniture\n"
    assert "exists" in refused(*line, "--to", tmp_path / "out")


@pytest.mark.parametrize("count", [50, None])
def test_the_score_is_that_of_what_segment_answers(scans, count):
    settings = Training(task="segment", centres=32, num_points=count)
    samples = Segmenter.samples(Split(Data(scans), "val"), settings, training=False)
    network = Segmenter.seeded(settings, samples.labels)
    # So erratic that any other sample of a scene gives other answers
    network.forward = lambda batch: (1000 * batch["cloud"]["points"][..., :2]).sin()

    scenes = fractaldb_gen.open(scans).scenes("val")
    are_right = [network.segment(scene.points) == scene.segments for scene in scenes]
    scores = score(network, samples, Machine(torch.device("cpu"), 0))
    assert scores["accuracy"] == np.concatenate(are_right).mean()


def test_the_score_counts_every_point_of_a_scene(scans):
    network, batch = network_and_batch(scans, Training(task="segment", centres=32, num_points=50))
    batch["segments"][0, :100] = -1
    truth = batch["segments"]
    network.forward = lambda _batch: torch.tensor([1.0, 0.0]).expand(2, 50, 2)
    scores = network.score([batch], network.labels, any_class=False)
    assert (truth >= 0).sum() == 600 + 650 - 100
    floor = ((truth == 0).sum() / (truth >= 0).sum()).item()
    assert scores["per_class"] == {"floor": {"IoU": pytest.approx(floor)}, "furniture": {"IoU": 0}}
    assert (scores["mIoU"], scores["accuracy"]) == pytest.approx((floor / 2, floor))


@pytest.mark.parametrize("answer", ["floor", "furniture"])
def test_classes_that_only_one_side_has_count_against_the_score(scans, answer):
    network, batch = network_and_batch(scans, Training(task="segment", centres=32, num_points=50))
    always = torch.eye(2)[network.class_names.index(answer)]
    network.forward = lambda _batch: always.expand(2, 50, 2)
    scores = network.score([batch], Labels(["floor", "other"]), any_class=False)

    truth = batch["segments"]
    expected = ((truth == 0).sum() / (truth >= 0).sum()).item() if answer == "floor" else 0
    assert expected < 0.9
    assert scores["per_class"] == {"floor": {"IoU": pytest.approx(expected)}}
    assert (scores["mIoU"], scores["accuracy"]) == pytest.approx((expected, expected))


@pytest.mark.parametrize("backbone", ["pointnet2", "sr-unet"])
def test_init_keeps_the_classes_of_the_same_name(presets, tmp_path, backbone):
    db = presets["depth"]
    train(db.folder, tmp_path, f"{OPTIONS} --backbone {backbone} --steps 1 --endless")
    settings = Training(task="segment", backbone=backbone, unet="narrow")
    network = Segmenter.seeded(settings, Labels(["Wall", "lamp", "bed"], are_of_points=True))
    assert "keeps 2 of 3 classes" in checkpoints.start_from(checkpoints.load(tmp_path), network)

    last_layer = network.backbone_net.last_point_layer
    old = last_layer(weights(tmp_path), "backbone_net.")
    for name, rows in last_layer(network.state_dict(), "backbone_net.").items():
        assert_close(rows[[0, 2]], old[name][[db.segment_names.index("wall"), 0]])


def test_data_without_classes_of_points_is_refused(stores, tmp_path):
    assert "have no classes" in train(stores / "hdf5", tmp_path, OPTIONS, status=2)
