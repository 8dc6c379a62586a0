import json
import shutil

import pytest
import torch
from support import refused, run, small
from training.runs import evaluate

from fractaldb_gen.training.data import Data


def renamed(four_scenes, folder, names):
    shutil.copytree(four_scenes / "sun", folder)
    (folder / "classes.json").write_text(json.dumps(names))
    return folder


def test_classes_are_matched_by_name(four_scenes, overfit, tmp_path):
    own = evaluate(overfit(), four_scenes / "sun")["per_class"]
    names = json.loads((four_scenes / "sun/classes.json").read_text())
    first, second, third, *_ = own
    changes = {first: first.upper(), second: third, third: second}
    data = renamed(four_scenes, tmp_path / "a", [changes.get(name, f"x{name}") for name in names])
    scores = evaluate(overfit(), data)["per_class"]
    assert set(scores) == {first, second, third}
    assert scores[first] == own[first]
    assert scores[second]["AP@0.25"] < own[second]["AP@0.25"]


def test_any_class_needs_no_shared_class(four_scenes, overfit, tmp_path):
    data = renamed(four_scenes, tmp_path / "a", list("uvwxyz"))
    assert "--any-class" in refused("votenet", "evaluate", overfit(), data)
    assert evaluate(overfit(), data, "--any-class")["mAP@0.25"] > 0.9


@pytest.mark.parametrize("change", ["seed=1", "categories.sigma=0.05", "categories.points=900"])
def test_other_categories_of_the_same_numbers_are_refused(trained, tmp_path, change):
    small(tmp_path / "db", [change])
    assert "same categories" in refused("votenet", "evaluate", trained, tmp_path / "db")


def test_abstract_categories_are_known_in_each_form_of_a_dataset(stores, presets, tmp_path):
    rooms = presets["depth"]
    assert Data(rooms.folder).abstract == set(rooms.class_names[-8:])

    run("export", "votenet", stores / "hdf5", "--to", tmp_path / "votenet")
    run("export", "authors", stores / "hdf5", "--to", tmp_path / "files")
    run("import", "authors", tmp_path / "files", "--out", tmp_path / "authors", "--recipe-only")
    for path in stores / "hdf5", tmp_path / "votenet", tmp_path / "authors":
        assert Data(path).abstract == {f"00000{label}" for label in range(6)}


def test_the_same_categories_in_other_scenes_are_scored(trained, tmp_path):
    small(tmp_path / "db", ["categories.n=8", "scenes.val=3"])
    assert evaluate(trained, tmp_path / "db")["scenes"] == 3


def test_shared_classes_that_have_no_box_give_no_score(four_scenes, overfit, tmp_path):
    data = renamed(four_scenes, tmp_path / "a", [*"uvwxyz", "bed"])
    assert "none of the run's classes" in refused("votenet", "evaluate", overfit(), data)


def test_an_empty_split_is_refused(four_scenes, trained):
    assert "nothing in its val split" in refused("votenet", "evaluate", trained, four_scenes / "db")


@pytest.mark.parametrize(
    "content",
    [b"", b"not a checkpoint", {"a": 1}, {"code": print}, {"state_dict": 1}, {"a": torch.ones(1)}],
)
def test_a_bad_checkpoint_is_refused(stores, tmp_path, content):
    path = tmp_path / "bad.tar"
    if isinstance(content, bytes):
        path.write_bytes(content)
    else:
        torch.save(content, path)
    assert "bad.tar" in refused("votenet", "evaluate", path, stores / "hdf5")
    assert "bad.tar" in refused("votenet", "convert", path, "--target", "csc", "--to", f"{path}2")
