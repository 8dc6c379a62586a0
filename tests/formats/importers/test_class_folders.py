"""Which files of a source are shapes, and of which class and split."""

import pytest
from support import write_files

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.progress import SILENT
from fractaldb_gen.formats.importers.class_folders import find_shapes

CLOUD = "0 0 0\n1 2 3\n"


def found(tmp_path, paths, others=None):
    write_files(tmp_path, dict.fromkeys(paths, CLOUD) | (others or {}))
    names, models = find_shapes(tmp_path, SILENT)
    return {
        split: [f"{names[model.label]} {model.path.stem}" for model in models[split]]
        for split in models
    }


@pytest.mark.parametrize(
    ("training", "validation"),
    [
        ("{}/train", "{}/test"),
        ("{}/Train", "{}/valid"),
        ("{}", "{}/validation"),
        ("train/{}", "val/{}"),
        ("Things40/{}/train", "Things40/{}/test"),
        ("download/Things40/training/{}", "download/Things40/testing/{}"),
    ],
)
def test_layouts(tmp_path, training, validation):
    paths = [f"{training.format(name)}/1.off" for name in ("cup", "bed")]
    paths += [f"{validation.format(name)}/2.off" for name in ("cup", "bed")]
    assert found(tmp_path, paths) == {"train": ["bed 1", "cup 1"], "val": ["bed 2", "cup 2"]}


def test_a_train_may_be_a_class(tmp_path):
    assert found(tmp_path, ["train/1.off", "bus/2.off"])["train"] == ["bus 2", "train 1"]


def test_what_comes_with_shapes_is_left_out(tmp_path):
    shapes = ["cup/1.off", "cup/2.txt", "cup/3.gltf"]
    numbers = ["cup/1.txt", "cup/1.glb", "cup/buffer.bin", "cup/README.txt", "sizes.txt"]
    notes = {"cup/about.txt": "Cups, scanned in 2020.\n", "cup/list.csv": "name,split\n1,train\n"}
    assert found(tmp_path, shapes + numbers, notes)["train"] == ["cup 1", "cup 2", "cup 3"]


@pytest.mark.parametrize(
    ("paths", "finding"),
    [
        (["train/1.off", "test/2.off"], "in no class's folder"),
        (["train/cup/1.off", "val/cup/2.off", "extra/3.off"], "beside the folders of splits"),
        (["A/cup/train/1.off", "B/cup/train/2.off"], "Is .*A the source"),
        (["Things/cup/1.off", "Things/cup/2.off", "Things/bed/3.off"], "would be the only class"),
        (["train/cup/1.off", "val/bed/2.off"], "bed has no training shape"),
    ],
)
def test_an_unclear_layout_is_refused_with_what_was_found(tmp_path, paths, finding):
    with pytest.raises(UsageError, match=finding):
        found(tmp_path, paths)
