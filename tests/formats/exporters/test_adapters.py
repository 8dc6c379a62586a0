"""What an export carries for its codebase. Those are not here, so modules are stand-ins."""

import ast
import json
import re
import runpy
import shlex
import subprocess
import sys
from types import SimpleNamespace
from unittest.mock import MagicMock

import numpy as np
import pytest
import yaml
from support import inside, make_scan, run, small, write_files, write_scans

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


def stand_in_for_mmdet3d(monkeypatch, dataset=object, metric=object):
    registry = SimpleNamespace(register_module=lambda: lambda registered: registered)
    stand_in(
        monkeypatch,
        mmdet3d__datasets=SimpleNamespace(SUNRGBDDataset=dataset),
        mmdet3d__evaluation=SimpleNamespace(IndoorMetric=metric),
        mmdet3d__registry=SimpleNamespace(DATASETS=registry, METRICS=registry),
    )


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
    for script in to.rglob("*.py"):
        ast.parse(script.read_text(), feature_version=(3, 6))  # their environments are old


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
        **dict.fromkeys(["fractal_patches", "model_util_sunrgbd"], MagicMock()),
        fractal_config=MagicMock(EXPORT=out),
        sunrgbd_detection_dataset=SimpleNamespace(SunrgbdDetectionVotesDataset=Stock),
    )
    data = runpy.run_path(str(out / "in_votenet.py"))["FractalDataset"]("val", 9, *[False] * 4)
    assert data.scan_names == ["000000", "000001"]
    assert data[0]["center_label"][:, 0].tolist() == [0, 1e4]


def test_the_exported_patches_need_nothing_installed(export, presets):
    out = export("votenet", presets["depth"])
    code = "from fractal_patches import patch_3detr, patch_votenet"
    subprocess.run([sys.executable, "-ES", "-c", code], cwd=out, check=True)


def test_mmdet3ds_sizes_are_the_classes_own(export, presets):
    db = presets["depth"]
    config = runpy.run_path(str(export("mmdet3d", db) / "votenet_fractal.py"))
    head = config["model"]["bbox_head"]
    label = db.scenes()[0].labels[0]
    assert head["num_classes"] == head["bbox_coder"]["num_sizes"] == len(db.class_names)
    assert head["bbox_coder"]["mean_sizes"][label] == pytest.approx(mean_size(db, label), 1e-5)
    assert config["model"]["test_cfg"]["per_class_proposal"]


def test_mmdet3d_copies_no_box_for_each_of_many_classes(export, tmp_path):
    small(tmp_path / "db", ["categories.n=41"])
    out = export("mmdet3d", fractaldb_gen.open(tmp_path / "db"))
    config = runpy.run_path(str(out / "votenet_fractal.py"))
    assert not config["model"]["test_cfg"]["per_class_proposal"]


def test_mmdet3ds_pillars_hold_every_box_and_take_the_intensity(export, presets):
    db = presets["lidar"]
    out = export("mmdet3d", db)
    assert "data/fractal/pointpillars_fractal.py" in (out / "README.md").read_text()
    config = runpy.run_path(str(out / "pointpillars_fractal.py"))
    model = config["model"]
    low, high = np.reshape(model["voxel_encoder"]["point_cloud_range"], (2, 3))
    shape = model["middle_encoder"]["output_shape"]
    assert (high - low) / model["voxel_encoder"]["voxel_size"] == pytest.approx([*shape, 1])
    assert shape[0] % 8 == 0

    scenes = [*db.scenes(), *db.scenes("val")]
    placed = np.concatenate([scene.boxes for scene in scenes])
    x, y, z = 1.05 * boxes.corners(placed).reshape(-1, 3).T
    assert np.hypot(x, y).max() < high[0]
    assert low[2] < z.min() < z.max() < high[2]

    label = scenes[0].labels[0]
    own = placed[np.concatenate([scene.labels for scene in scenes]) == label]
    anchors = model["bbox_head"]["anchor_generator"]
    assert anchors["sizes"][label] == pytest.approx(mean_size(db, label), 1e-5)
    assert anchors["ranges"][label][2] == pytest.approx(
        (own[:, 2] - own[:, 5] / 2).mean(), abs=1e-3
    )

    load = config["train_dataloader"]["dataset"]["pipeline"][0]
    table = np.fromfile(out / "points/000000.bin", np.float32).reshape(-1, load["load_dim"])
    expected = np.column_stack([scenes[0].points, scenes[0].intensity])
    np.testing.assert_array_equal(table[:, load["use_dim"]], expected)


@pytest.mark.parametrize(("preset", "columns"), [("depth", 6), ("lidar", 7)])
def test_mmdet3ds_votenet_reads_as_many_columns_as_there_are(
    export, presets, monkeypatch, preset, columns
):
    out = export("mmdet3d", presets[preset])
    stand_in_for_mmdet3d(monkeypatch, dataset=SimpleNamespace)
    dataset = runpy.run_path(str(out / "fractal_dataset.py"))["FractalDataset"]
    assert dataset(pipeline=[{"load_dim": 6}, {}]).pipeline == [{"load_dim": columns}, {}]
    assert (out / "pointpillars_fractal.py").exists() == (preset == "lidar")


def test_mmdet3d_scores_no_class_without_a_true_box(export, presets, monkeypatch):
    class Stock:
        def compute_metrics(self, results):
            return [found["scores_3d"].tolist() for _, found in results]

    def scene(true_labels):
        found = {"labels_3d": np.arange(3), "scores_3d": np.array([0.9, 0.8, 0.7])}
        return {"gt_labels_3d": np.array(true_labels, int)}, found

    out = export("mmdet3d", presets["depth"])
    stand_in_for_mmdet3d(monkeypatch, metric=Stock)
    name = runpy.run_path(str(out / "votenet_fractal.py"))["val_evaluator"]["type"]
    metric = runpy.run_path(str(out / "fractal_dataset.py"))[name]()
    assert metric.compute_metrics([scene([0]), scene([]), scene([2])]) == [[0.9, 0.7]] * 3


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


def room(name, place):
    """3 m wide, with a table in its middle."""
    scan = make_scan(name, [[0, 0, 0.4, 1, 0.6, 0.8, 0.5]], [0])
    place = np.float32(place)
    moved = scan.boxes + np.pad(place, (0, 4))
    return scan._replace(points=scan.points.clip(-1.5, 1.5) + place, boxes=moved)


def test_rooms_far_from_the_origin_get_the_grids_of_a_room(export, tmp_path):
    rooms = [room("a", [70, 70, 0]), room("b", [-40, 20, 30]), room("c", [0, 0, 0])]
    db = fractaldb_gen.open(write_scans(tmp_path / "db", rooms[:2], rooms[2:]))
    run("export", "pointcept", db.folder, "--to", "pointcept")
    assert json.loads((tmp_path / "pointcept/facts.json").read_text())["grid"] == 0.02

    out = export("openpcdet", db)
    config = yaml.safe_load((out / "second.yaml").read_text())
    assert max(map(abs, config["DATA_CONFIG"]["POINT_CLOUD_RANGE"])) < 3
    anchor = config["MODEL"]["DENSE_HEAD"]["ANCHOR_GENERATOR_CONFIG"][0]
    assert anchor["anchor_bottom_heights"] == [0]

    origins = json.loads((out / "scans.json").read_text())
    for serial, origin in enumerate(origins["train"] + origins["val"]):
        points = np.load(out / f"points/{serial:06d}.npy")[:, :3]
        box = np.loadtxt(out / f"labels/{serial:06d}.txt", usecols=range(7))
        source = rooms[serial]
        assert (points + origin["offset"]).mean(0) == pytest.approx(source.points.mean(0), abs=1e-3)
        assert box[:3] + origin["offset"] == pytest.approx(source.boxes[0, :3], abs=1e-5)
        assert inside(points, box).sum() >= len(points) // 2


def test_centerpoint_takes_no_more_peaks_than_a_small_room_has_cells(export, tmp_path):
    db = fractaldb_gen.open(write_scans(tmp_path / "db", [room("a", [0, 0, 0])]))
    config = yaml.safe_load((export("openpcdet", db) / "centerpoint.yaml").read_text())
    data = config["DATA_CONFIG"]
    columns = 2 * data["POINT_CLOUD_RANGE"][3] / data["DATA_PROCESSOR"][-1]["VOXEL_SIZE"][0]
    peaks = config["MODEL"]["DENSE_HEAD"]["POST_PROCESSING"]["MAX_OBJ_PER_SAMPLE"]
    assert peaks == round(columns / 8) ** 2 < 500


def test_openpcdet_leaves_a_scan_in_its_sensors_frame(export, tmp_path):
    db = fractaldb_gen.open(write_scans(tmp_path / "db", [room("ahead", [8, 0, -2])]))
    points = np.load(export("openpcdet", db) / "points/000000.npy")
    assert (points[:, :3] == db.scenes()[0].points).all()


SPAWNING_SCRIPT = """
import multiprocessing
from pcdet import datasets

if __name__ == "__main__":
    data = object.__new__(datasets.__all__["FractalDataset"])
    worker = multiprocessing.get_context("spawn").Process(target=print, args=[data])
    worker.start()
    worker.join()
"""


def test_openpcdets_dataset_reaches_a_spawned_worker(export, presets, tmp_path):
    out = export("openpcdet", presets["depth"])
    checkout = {
        "pcdet/datasets.py": "__all__ = {}\nclass CustomDataset: pass",
        "pcdet/ops/iou3d_nms.py": "iou3d_nms_utils = None",
        "tools/torch.py": "",
        "tools/train.py": SPAWNING_SCRIPT,
    }
    tools = write_files(tmp_path / "checkout", checkout) / "tools"
    line = [sys.executable, out / "in_openpcdet.py", "train.py"]
    assert "FractalDataset object" in subprocess.check_output(line, cwd=tools, text=True)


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
        pcdet=SimpleNamespace(datasets=SimpleNamespace(CustomDataset=object)),
        pcdet__ops__iou3d_nms=MagicMock(**{"iou3d_nms_utils.boxes_iou3d_gpu": same_place}),
    )
    data = object.__new__(runpy.run_path(str(out / "fractal_dataset.py"))["FractalDataset"])
    data.sample_id_list, data.custom_infos = ["000000", "000001"], []
    data.include_data("test")

    def found(rows, scores):
        names = np.array(["chair"] * len(rows))
        return {"name": names, "score": np.array(scores), "boxes_lidar": np.array(placed)[rows]}

    _, scores = data.evaluation([found([0, 0, 1], [0.8, 0.7, 0.6]), found([0], [0.9])], [])
    assert scores["mAP@0.5"] == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("preset", "grid", "inputs"),
    [("depth", 0.02, ("color", "normal")), ("lidar", 0.05, ("coord", "strength"))],
)
def test_pointcept_takes_the_attributes_and_ignores_the_scenery_alone(
    export, presets, preset, grid, inputs
):
    db = presets[preset]
    out = export("pointcept", db)
    channels = sum(np.load(out / f"train/scene_000000/{name}.npy").shape[1] for name in inputs)
    for name in ("ptv3", "semseg", "insseg"):
        config = runpy.run_path(str(out / f"{name}.py"))
        assert config["data"]["names"] == db.segment_names
        assert config["model"]["backbone"]["in_channels"] == channels
        for split in ("train", "val", "test"):
            steps = json.dumps(config["data"][split])
            assert f'"grid_size": {grid}' in steps
            assert f'"feat_keys": {json.dumps(inputs)}' in steps
            assert steps.count("NormalizeColor") == inputs.count("color")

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
