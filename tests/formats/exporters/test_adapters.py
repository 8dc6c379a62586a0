"""What an export carries for its codebase. Those are not here, so modules are stand-ins."""

import ast
import json
import re
import runpy
import shlex
import sys
from types import SimpleNamespace
from unittest.mock import MagicMock

import numpy as np
import pytest
import yaml
from support import make_scan, run, small, write_scans

import fractaldb_gen
from fractaldb_gen.core import boxes
from fractaldb_gen.formats.exporters import EXPORTERS

WITH_ADAPTERS = [name for name in EXPORTERS if EXPORTERS[name].adapter]


@pytest.fixture
def export(tmp_path, monkeypatch):
    """Exports to data/fractal, as seen from a checkout."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())

    def to_checkout(name, db):
        run("export", name, db.folder, "--to", "data/fractal")
        return tmp_path / "data/fractal"

    return to_checkout


def stand_in(monkeypatch, **modules):
    for name, module in modules.items():
        monkeypatch.setitem(sys.modules, name.replace("__", "."), module)


def mean_size(db, label):
    return np.concatenate([s.boxes[s.labels == label, 3:6] for s in db.scenes()]).mean(axis=0)


@pytest.mark.parametrize("name", WITH_ADAPTERS)
def test_the_readmes_commands_name_its_files_and_the_first_is_printed(stores, tmp_path, name):
    to = tmp_path / "my $HOME's export"
    printed = run("export", name, stores / "hdf5", "--to", to, "--limit", 1).stdout
    blocks = re.findall(r"```bash\n(.*?)```", (to / "README.md").read_text(), re.DOTALL)
    commands = "".join(blocks).splitlines()
    assert f"    {commands[0]}\n" in printed

    words = [word.partition("=")[2] or word for line in commands for word in shlex.split(line)]
    paths = [word.replace("data/fractal", str(to)) for word in words]
    ours = [path for path in paths if path.startswith(str(to))]
    assert ours
    assert all((to / path).exists() for path in ours)
    for script in to.glob("*.py"):
        ast.parse(script.read_text(), feature_version=(3, 7))  # their environments are old


def test_votenets_templates_are_the_classes_own_in_a_room(export, presets, monkeypatch):
    db = presets["depth"]
    out = export("votenet", db)
    stand_in(monkeypatch, model_util_sunrgbd=SimpleNamespace(SunrgbdDatasetConfig=object))
    config = runpy.run_path(str(out / "fractal_config.py"))["FractalDatasetConfig"]()
    label = db.scenes()[0].labels[0]
    template, residual = config.size2class(mean_size(db, label), db.class_names[label])
    assert template == label
    assert abs(residual).max() < 1e-5


def test_votenets_padding_is_moved_out_of_the_room(export, presets, monkeypatch):
    class Stock:
        def __getitem__(self, index):
            return {"center_label": np.zeros((2, 3)), "box_label_mask": np.array([1, 0])}

    out = export("votenet", presets["depth"])
    stand_in(
        monkeypatch,
        **dict.fromkeys(["ap_helper", "eval_det", "model_util_sunrgbd"], MagicMock()),
        fractal_config=MagicMock(EXPORT=out),
        sunrgbd_detection_dataset=SimpleNamespace(SunrgbdDetectionVotesDataset=Stock),
    )
    data = runpy.run_path(str(out / "in_votenet.py"))["FractalDataset"]("val", 9, *[False] * 4)
    assert data.scan_names == ["000000", "000001"]
    assert data[0]["center_label"][:, 0].tolist() == [0, 1e4]


def test_mmdet3ds_sizes_are_the_classes_own(export, presets):
    db = presets["depth"]
    config = runpy.run_path(str(export("mmdet3d", db) / "votenet_fractal.py"))
    head = config["model"]["bbox_head"]
    label = db.scenes()[0].labels[0]
    assert head["num_classes"] == head["bbox_coder"]["num_sizes"] == len(db.class_names)
    assert head["bbox_coder"]["mean_sizes"][label] == pytest.approx(mean_size(db, label), 1e-5)


@pytest.mark.parametrize("preset", ["depth", "scan", "lidar", "walls"])
def test_openpcdets_grid_holds_every_box_however_it_is_turned(export, presets, stores, preset):
    db = presets.get(preset) or fractaldb_gen.open(stores / preset)
    config = yaml.safe_load((export("openpcdet", db) / "second.yaml").read_text())
    low, high = np.reshape(config["DATA_CONFIG"]["POINT_CLOUD_RANGE"], (2, 3))
    cells = (high - low) / config["DATA_CONFIG"]["DATA_PROCESSOR"][-1]["VOXEL_SIZE"]
    assert cells == pytest.approx([16 * round(cells[0] / 16)] * 2 + [40])
    assert cells[0] <= 1600

    for scene in [*db.scenes(), *db.scenes("val")]:
        held = boxes.corners(scene.boxes).reshape(-1, 3) if preset == "lidar" else scene.points
        x, y, z = 1.05 * held.T
        assert np.hypot(x, y).max() <= high[0]
        assert low[2] < z.min() < z.max() < high[2]

    anchors = config["MODEL"]["DENSE_HEAD"]["ANCHOR_GENERATOR_CONFIG"]
    assert [anchor["class_name"] for anchor in anchors] == config["CLASS_NAMES"]
    box, label = db.scenes()[0].boxes[0], db.scenes()[0].labels[0]
    assert anchors[label]["anchor_sizes"][0] == pytest.approx(mean_size(db, label), abs=1e-3)
    assert anchors[label]["anchor_bottom_heights"][0] == pytest.approx(box[2] - box[5] / 2, abs=1)


def test_many_classes_get_no_anchors(export, tmp_path):
    small(tmp_path / "db", ["categories.n=33"])
    out = export("openpcdet", fractaldb_gen.open(tmp_path / "db"))
    assert [path.name for path in out.glob("*.yaml")] == ["centerpoint.yaml"]


def test_openpcdets_scores(export, tmp_path, monkeypatch):
    """A false box comes first and a true one is found twice: the precision is 2 in 4 at best."""
    placed = [[0, 0, 1, 1, 1, 1, 0], [3, 0, 1, 1, 1, 1, 0]]
    scans = [make_scan("a", placed, [0, 0]), make_scan("b", [], [])]
    out = export("openpcdet", fractaldb_gen.open(write_scans(tmp_path / "db", scans)))

    def same_place(found, truth):
        return SimpleNamespace(
            cpu=lambda: SimpleNamespace(numpy=lambda: found[:, :1] == truth[:, 0])
        )

    def tensor(array):
        return SimpleNamespace(float=lambda: SimpleNamespace(cuda=lambda: array))

    stand_in(
        monkeypatch,
        torch=SimpleNamespace(tensor=tensor),
        pcdet=SimpleNamespace(datasets=SimpleNamespace(CustomDataset=object, __all__={})),
        pcdet__ops__iou3d_nms=MagicMock(**{"iou3d_nms_utils.boxes_iou3d_gpu": same_place}),
    )
    data = object.__new__(runpy.run_path(str(out / "in_openpcdet.py"))["FractalDataset"])
    data.sample_id_list, data.custom_infos = ["000000", "000001"], []
    data.include_data("test")

    def found(rows, scores):
        names = np.array(["chair"] * len(rows))
        return {"name": names, "score": np.array(scores), "boxes_lidar": np.array(placed)[rows]}

    _, scores = data.evaluation([found([0, 0, 1], [0.8, 0.7, 0.6]), found([0], [0.9])], [])
    assert scores["mAP@0.5"] == pytest.approx(0.5)


@pytest.mark.parametrize(("preset", "grid"), [("depth", 0.02), ("lidar", 0.05)])
def test_pointcept_asks_for_no_colour_and_ignores_the_scenery_alone(export, presets, preset, grid):
    db = presets[preset]
    out = export("pointcept", db)
    for name in ("semseg", "insseg"):
        config = runpy.run_path(str(out / f"{name}.py"))
        assert config["data"]["names"] == db.segment_names
        assert config["model"]["backbone"]["in_channels"] == 3
        assert not re.search("color|Chromatic|normal", json.dumps(config["data"]))
        assert f'"grid_size": {grid}' in json.dumps(config["data"]["train"])

    ignored = config["model"]["segment_ignore_index"]
    assert ignored == (-1, *range(len(db.class_names), len(db.segment_names)))
    for folder in (out / "train").iterdir():
        segment, instance = (np.load(folder / f"{name}.npy") for name in ("segment", "instance"))
        assert ((instance >= 0) == ~np.isin(segment, ignored)).all()
        pairs = set(zip(instance[instance >= 0], segment[instance >= 0], strict=True))
        assert len(pairs) == len(set(instance) - {-1})


def test_pointcept_knows_a_class_however_its_boxes_spell_it(export, tmp_path):
    scan = make_scan("a", [[0, 0, 1, 1, 1, 1, 0]], [0])
    db = fractaldb_gen.open(write_scans(tmp_path / "db", [scan], class_names=["Furniture"]))
    assert json.loads((export("pointcept", db) / "facts.json").read_text())["scenery"] == [0]


def test_csc_finds_its_list_and_no_class_that_it_lacks(export, presets):
    out = export("csc", presets["depth"])
    pairs = (out / "splits/overlap30.txt").read_text().splitlines()
    assert len(pairs) == 6
    assert not np.load(out / pairs[0].split()[0])["pcd"][:, 6].any()
