import pytest
import torch
from support import refused, small
from training.runs import evaluate, train, weights

from fractaldb_gen.settings.training import Training
from fractaldb_gen.training.data import Data, Split
from fractaldb_gen.training.tasks.classify import Classifier

CLASSIFY = "--task classify --batch-size 8 --num-points 128 --no-augment"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("classify")
    small(root / "db", ["instances.per_category=80", "instances.val=10"])
    train(root / "db", root / "run", f"{CLASSIFY} --steps 50 --validations 1")
    return root


def test_it_learns(folder):
    assert evaluate(folder / "run", folder / "db")["accuracy"] > 0.6, "chance is 1 in 6"
    line = ["votenet", "evaluate", folder / "run", folder / "db", "--any-class"]
    assert "classifies shapes" in refused(*line)


def test_its_backbone_starts_a_detector(folder, stores, tmp_path):
    options = f"--steps 1 --init {folder}/run/checkpoint.tar"
    assert "fresh weights: vgen, pnet." in train(stores / "hdf5", tmp_path / "a", options)
    name = "backbone_net.sa2.mlp_module.layer1.conv.weight"
    before, after = weights(folder / "run")[name], weights(tmp_path / "a")[name]
    torch.testing.assert_close(after, before, atol=1e-3, rtol=0)
    wider = train(stores / "hdf5", tmp_path / "b", f"{options} --width 2", status=2)
    assert "width 1, not 2" in wider


def test_init_keeps_only_the_same_categories(folder, stores, tmp_path):
    small(tmp_path / "other", seed=1)
    options = f"{CLASSIFY} --steps 1 --init {folder}/run"
    assert "Kept 6 of 6" in train(stores / "hdf5", tmp_path / "a", options)
    assert "Kept 0 of 6" in train(tmp_path / "other", tmp_path / "b", options)


@pytest.mark.parametrize("option", ["--endless", "--scene-share 0.5", "--boxes-per-scene 1"])
def test_options_of_scenes_are_refused(stores, tmp_path, option):
    said = train(stores / "hdf5", tmp_path / "run", f"{CLASSIFY} --steps 1 {option}", status=2)
    assert "Shapes take no" in said


def test_a_brief_score_covers_all_classes(folder):
    split = Split(Data(folder / "db"), "val", most=6)
    samples = Classifier.samples(split, Training(centres=32), training=False)
    assert [samples[i]["label"] for i in range(len(samples))] == [0, 1, 2, 3, 4, 5]
