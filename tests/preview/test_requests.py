"""What `preview` puts in a page, read with no browser."""

import json
import re

import numpy as np
import onnx
import pytest
from support import make_scan, refused, run, write_scans

import fractaldb_gen
from fractaldb_gen.models import model_path
from fractaldb_gen.preview.colours import class_colours
from fractaldb_gen.training.data import Data


@pytest.fixture
def data_of(tmp_path):
    def read(*command, element="data"):
        run(*command, "--to", tmp_path / "a.html")
        text = (tmp_path / "a.html").read_text("utf-8")
        elements = dict(re.findall(r'id="([\w-]+)" type="application/json">(.*?)</script>', text))
        return json.loads(elements[element])

    return read


def titles(data):
    return [scene["name"] for scene in data["scenes"]]


def test_a_scene_is_chosen_by_its_name_in_either_split_or_by_its_number(data_of, tmp_path):
    train, val = ([make_scan(name, [], []) for name in names] for names in ("ab0", ["c", "01"]))
    folder = write_scans(tmp_path / "db", train, val)
    firsts = {"b": "b", "c.ply": "c", "01": "01", "1": "b", "0": "a", "0.ply": "0", "-1": "0"}
    for wanted, first in firsts.items():
        assert titles(data_of("preview", folder, "--scene", wanted))[0] == first
    line = ["preview", folder, "--to", tmp_path / "a.png", "--scene"]
    assert "no scene 'e'" in refused(*line, "e")
    assert "no train scene 'c'" in refused(*line, "c", "--split", "train")


def test_the_worst_are_sought_in_all_of_the_validation_split(data_of, mislabelled):
    line = ["preview", mislabelled.folder, "--run", "furniture", "--worst", "--count", 2]
    assert titles(data_of(*line)) == ["altered", "bare"]
    assert titles(data_of(*line, "--min-score", 1))[1] != "bare"


def test_a_report_of_any_class_counts_a_box_of_the_wrong_one(data_of, mislabelled):
    data = data_of("evaluate", "furniture", mislabelled.folder, "--any-class")
    [altered] = [scene for scene in data["scenes"] if scene["name"] == "altered"]
    assert [box["hits"] for box in altered["predicted"][:2]] == [[0, 0], [1, 1]]
    [row] = data["report"]["classes"]
    assert (row["name"], row["true"]) == ("any", len(mislabelled.names) + 5)


def test_a_model_of_other_classes_is_matched_whatever_the_class(data_of, stores):
    assert data_of("preview", stores / "hdf5", "--run", "furniture", "--count", 1)["anyClass"]


@pytest.mark.parametrize("same_categories", [True, False])
def test_an_exported_models_numbers_name_only_the_categories_that_it_learnt(
    data_of, stores, tmp_path, same_categories
):
    model = onnx.load(model_path("objects"))
    notes = {entry.key: json.loads(entry.value) for entry in model.metadata_props}
    notes["class_names"] = [f"{label:06d}" for label in range(len(notes["class_names"]))]
    if same_categories:
        notes["checkpoint"]["origins"] = Data(stores / "hdf5").origins
    onnx.helper.set_model_props(model, {key: json.dumps(notes[key]) for key in notes})
    onnx.save(model, tmp_path / "a.onnx")

    data = data_of("preview", stores / "hdf5", "--run", tmp_path / "a.onnx", "--count", 1)
    assert data["anyClass"] != same_categories


def test_no_box_is_called_false_in_scans_without_labels(data_of, tmp_path):
    folder = write_scans(tmp_path / "db", [make_scan("a", [], [])], class_names=[])
    line = ["preview", folder, "--run", "furniture"]
    assert not data_of(*line)["scenes"][0]["isMatched"]
    assert "no labels" in refused(*line, "--worst", "--to", tmp_path / "b.html")


def test_a_file_is_shown_without_a_model_and_a_huge_one_is_thinned(data_of, tmp_path):
    np.save(tmp_path / "a.npy", np.random.default_rng(0).random((600_000, 3), np.float32))
    [scene] = data_of("preview", tmp_path / "a.npy")["scenes"]
    cloud = data_of("preview", tmp_path / "a.npy", element="cloud-0")
    assert (scene["pointCount"], len(cloud["xyz"])) == (600_000, 500_000 * 16)
    assert "predicted" not in scene


def test_no_two_of_a_thousand_classes_share_a_colour_and_a_few_are_far_apart():
    names = [f"{label:06d}" for label in range(1000)]
    colours = class_colours(["Night stand", "wall", "dresser", *names])
    assert len(set(colours.values())) == len(colours)
    assert colours["Night stand"] == class_colours(["night_stand"])["night_stand"]
    assert class_colours(names[:5]).items() <= colours.items()
    rgb = np.array([list(bytes.fromhex(colour[1:])) for colour in colours.values()])[:20]
    assert np.sort(np.linalg.norm(rgb[:, None] - rgb, axis=2))[:, 1].min() > 35


def test_bad_requests(stores, tmp_path):
    db, scan = stores / "hdf5", tmp_path / "a.npy"
    page, picture = ["--to", tmp_path / "a.html"], ["--to", tmp_path / "a.png"]
    np.save(scan, np.eye(3))
    refusals = {
        ".png": ["preview", db, *page, "--stats"],
        ".html": ["preview", db, *picture, "--count", 2],
        "go with --run": ["preview", db, *page, "--worst"],
        "--scene and --worst": ["preview", db, *page, "--worst", "--scene", 1, "--run", "traffic"],
        "no scan's file": ["preview", db, *page, "--unit", "mm"],
        "--split goes with a dataset": ["preview", scan, *page, "--split", "val"],
        "--run and --count make a page": ["preview", scan, *picture, "--run", "traffic"],
        "must end in .html": ["evaluate", "furniture", db, *picture],
        "goes with --to": ["evaluate", "furniture", db, "--min-score", 0.5],
    }
    for words, line in refusals.items():
        assert words in refused(*line)
    many = ["scenes.n=1001", "scenes.recipe_only=true"]
    fractaldb_gen.build("tiny", set=many, out=tmp_path / "db")
    assert "holds 1,000" in refused("preview", tmp_path / "db", *page, "--count", 1001)
    assert not (tmp_path / "a.html").exists()
