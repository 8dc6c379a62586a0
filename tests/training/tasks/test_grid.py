"""`fractaldb-gen train`, its head, and its exported form."""

import json
import pickle

import numpy as np
import onnx
import pytest
import torch
from support import ROOT, local, make_scan, refused, run, simulated, write_scans
from training.runs import DEVICES, load, train, weights

import fractaldb_gen
from fractaldb_gen.core.boxes import wrap
from fractaldb_gen.detection.grid import SLICES, UNDER_FLOOR, Grid
from fractaldb_gen.detection.overlap import iou
from fractaldb_gen.loaders import ResumableSampler
from fractaldb_gen.settings.training import resolve
from fractaldb_gen.training.data import Data, Split
from fractaldb_gen.training.tasks.grid import head
from fractaldb_gen.training.tasks.grid.network import GridNet

BOXES = np.array([[1.1, 1.3, 0.4, 1.6, 0.6, 0.8, 2.5], [3.2, 2.9, 1.0, 0.5, 0.9, 1.4, -0.3]])
BRIEF = ["--steps", 4, "--batch-size", 2, "--device", "cpu"]


def scans_of(out, scale=1.0, names=("chair", "table"), count=4):
    random = np.random.default_rng(0)
    scans = []
    for number in range(count):
        placed = BOXES + np.pad(random.uniform(-0.3, 0.3, (2, 2)), [(0, 0), (0, 5)])
        scan = make_scan(str(number), placed, [0, 1], points=3000)
        boxes = scan.boxes * np.float32([*[scale] * 6, 1])
        scans.append(scan._replace(points=scan.points * np.float32(scale), boxes=boxes))
    return write_scans(out, scans, scans[:2], names)


@pytest.fixture(scope="module")
def brief(presets, tmp_path_factory):
    out = tmp_path_factory.mktemp("brief")
    run("train", presets["depth"].folder, "--out", out, *BRIEF)
    return out


def decoded_targets(boxes, step=0.25, side=16):
    truth = head.targets(boxes, np.arange(len(boxes)), side, step)
    places = np.pad((np.indices((side, side)).reshape(2, -1).T + 0.5) * step, [(0, 0), (0, 1)])
    return truth, head.decoded(torch.tensor(truth["box"]), torch.tensor(places), step).numpy()


def test_each_place_near_a_box_learns_that_box_with_its_front():
    truth, decoded = decoded_targets(BOXES)
    learns = truth["weight"] > 0
    errors = decoded[learns] - BOXES[truth["label"][learns]]
    assert wrap(errors) == pytest.approx(0, abs=1e-5)
    assert np.bincount(truth["label"], truth["weight"]) == pytest.approx([1, 1])
    assert not decoded_targets(BOXES[:0])[0]["weight"].any()


def test_all_four_ways_to_write_a_box_teach_one_outline():
    """So where labels have no front, and only the front's outputs are noise, the box is right."""
    box = BOXES[0]
    across = box[[0, 1, 2, 4, 3, 5, 6]]
    ways = [(across if n % 2 else box) + np.eye(7)[6] * n * np.pi / 2 for n in range(4)]
    learnt = [head.targets(way[None], np.zeros(1, int), 1, 2.0)["box"] for way in ways]
    mean = torch.tensor(np.mean(learnt, axis=0))
    [found] = head.decoded(mean, torch.tensor([[1.0, 1, 0]]), 2.0).double().numpy()
    assert iou(found, box) == pytest.approx(1, abs=1e-4)


def test_boxes_on_each_other_are_learnt_in_tiers_of_their_own():
    stack = np.array([[1.1, 1.1, z, 0.8, 0.6, 0.5, 0.3] for z in (0.25, 0.75, 1.25)])
    tiers = Grid(1 / 16, 1 / 7, stacked=True).tiers
    truth = head.targets(stack, np.arange(3), 8, 0.25, tiers)
    places = [(x / 4 + 1 / 8, y / 4 + 1 / 8, z) for x in range(8) for y in range(8) for z in tiers]
    decoded = head.decoded(torch.tensor(truth["box"]), torch.tensor(places), 0.25).numpy()
    learns = truth["weight"] > 0
    assert decoded[learns] == pytest.approx(stack[truth["label"][learns]], abs=1e-5)
    assert np.bincount(truth["label"], truth["weight"]) == pytest.approx([1, 1, 1])


def test_a_picture_has_each_voxels_top_point():
    points = np.random.default_rng(0).uniform(-1, 4, (3000, 3)).astype(np.float32)
    expected = np.zeros((16, 32, SLICES))
    for x, y, z in (points - [0.25, -0.5, -UNDER_FLOOR / 8]) * [8, 8, 8]:
        if 0 <= x < 16 and 0 <= y < 32 and 0 <= z < SLICES:
            voxel = int(x), int(y), int(z)
            expected[voxel] = max(expected[voxel], int(128 + 128 * (z % 1)))
    picture = Grid(1 / 8, 1 / 8).picture(points, np.array([0.25, -0.5]), (16, 32))
    assert abs(picture - expected).max() <= 1


def samples_of(data, **given):
    split = Split(Data(data), "train")
    return GridNet.samples(
        split, GridNet.fitted(resolve("grid", given), split, None), training=True
    )


def test_a_crops_targets_lie_around_its_points(tmp_path):
    """The scans have nothing but the floor and the two boxes."""
    samples = samples_of(scans_of(tmp_path))
    cell, height = samples.settings.cell, samples.settings.slice_height
    side = round(samples.settings.crop / cell / 4)
    places = np.pad((np.indices((side, side)).reshape(2, -1).T + 0.5) * 4 * cell, [(0, 0), (0, 1)])
    held = []
    for sample in (samples.sample(0, key) for key in range(30)):
        for crop, picture in enumerate(sample["cloud"]["picture"]):
            voxels = (np.argwhere(picture) + 0.5 - [0, 0, UNDER_FLOOR]) * [cell, cell, height]
            boxes = head.decoded(torch.tensor(sample["box"][crop]), torch.tensor(places), 4 * cell)
            boxes = boxes.numpy()[sample["nearness"][crop] == 1]
            if len(boxes) == 2:
                high = voxels[voxels[:, 2] > 0.5]
                in_box = [(abs(local(high, box)) < box[3:6] / 2 + 0.12).all(1) for box in boxes]
                held.append(np.any(in_box, axis=0).mean())
    assert len(held) > 5
    assert np.mean(held) > 0.9


def test_a_copy_in_another_process_gives_the_same_crops_from_any_position(presets):
    samples = samples_of(presets["depth"].folder)
    copy = pickle.loads(pickle.dumps(samples))
    draws = list(ResumableSampler(len(samples), stop=3))
    *_, last = (samples[draw]["cloud"]["picture"] for draw in draws)
    assert last.any()
    assert np.array_equal(copy[draws[-1]]["cloud"]["picture"], last)


@pytest.mark.parametrize("scale", [1 / 8, 4])
def test_the_grid_follows_the_data_so_that_any_size_is_learnt_alike(tmp_path, scale):
    ours, scaled = samples_of(scans_of(tmp_path / "a")), samples_of(scans_of(tmp_path / "b", scale))
    for name in "cell", "slice_height", "crop":
        assert getattr(scaled.settings, name) == pytest.approx(scale * getattr(ours.settings, name))
    for key in range(10):
        expected, sample = ours.sample(0, key), scaled.sample(0, key)
        assert (sample["cloud"]["picture"] != expected["cloud"]["picture"]).mean() < 1e-4
        assert sample["box"] == pytest.approx(expected["box"], abs=1e-4)


def test_only_things_that_are_raised_get_a_stacked_grid(presets, tmp_path):
    assert samples_of(simulated("tabletop", tmp_path).folder).settings.stacked
    for preset in "depth", "lidar":
        assert not samples_of(presets[preset].folder).settings.stacked


def test_abstract_categories_are_one_class_only_beside_named_ones(presets, stores):
    *named, other = samples_of(presets["depth"].folder).labels.class_names
    assert (named, other) == (presets["depth"].class_names[:10], "object")
    fractals = fractaldb_gen.open(stores / "hdf5")
    assert samples_of(fractals.folder).labels.class_names == fractals.class_names


def test_generated_data_is_endless_and_scans_are_not(presets, tmp_path):
    assert samples_of(presets["depth"].folder).endless
    assert not samples_of(scans_of(tmp_path)).endless


@pytest.mark.parametrize("device", DEVICES)
def test_it_learns_boxes_and_classes_with_no_option(tmp_path, device):
    data = scans_of(tmp_path / "db", scale=0.1)
    line = ["--steps", 90, "--batch-size", 3, "--width", 1, "--device", device, "--no-compile"]
    run("train", data, "--out", tmp_path / "run", *line)
    assert json.loads(run("evaluate", tmp_path / "run", data, "--json").stdout)["mAP@0.25"] > 0.9


def test_a_run_resumes_to_the_weights_of_an_unbroken_one(presets, brief, tmp_path, monkeypatch):
    from fractaldb_gen.training.loop import Loop

    def interrupt(*_):
        raise KeyboardInterrupt

    line = ["train", presets["depth"].folder, "--out", tmp_path, *BRIEF]
    with monkeypatch.context() as patch:
        patch.setattr(Loop, "_validate", interrupt)
        run(*line, status=130)
    assert "Resuming at step 1 of 4" in run(*line).stderr
    for name, tensor in weights(brief).items():
        assert torch.equal(weights(tmp_path)[name], tensor), name


def test_init_keeps_its_width_its_grid_and_the_shared_classes(presets, tmp_path):
    run("train", presets["depth"].folder, "--out", tmp_path / "a", *BRIEF, "--width", 2)
    start = load(tmp_path / "a")
    line = [*BRIEF, "--learning-rate", 1e-9, "--init", tmp_path / "a"]
    data = scans_of(tmp_path / "scans", names=("lamp", "Table"))
    assert "1 of 2 classes" in run("train", data, "--out", tmp_path / "b", *line).stderr
    for name in "width", "cell", "slice_height":
        assert load(tmp_path / "b")["settings"][name] == start["settings"][name]
    old, new = (head.split(weights(tmp_path / name)["last.weight"], 0) for name in "ab")
    torch.testing.assert_close(new.box, old.box)
    table = start["class_names"].index("table")
    torch.testing.assert_close(new.class_scores[1], old.class_scores[table])

    run("train", scans_of(tmp_path / "mugs", 0.1), "--out", tmp_path / "c", *line)
    assert load(tmp_path / "c")["settings"]["cell"] < start["settings"]["cell"] / 5


def test_a_gpu_gets_a_larger_network_and_a_run_keeps_its_own():
    on_gpu = resolve("grid", {}, on_gpu=True)
    assert on_gpu.width > resolve("grid", {}).width
    assert resolve("grid", {}, resumed=on_gpu) == on_gpu


def test_features_describe_the_places_of_their_rows(presets, brief):
    network = fractaldb_gen.load_network(brief)
    points = presets["depth"].scenes()[0].points
    rows, features = network.features(points)
    assert features.shape == (len(set(rows)), network.backbone_net.channels)
    features.sum().backward()
    assert network.backbone_net.stem[0].weight.grad.any()


def test_the_two_trainers_refuse_what_is_the_others(presets, brief, trained, tmp_path):
    rooms = presets["depth"].folder
    for data in scans_of(tmp_path / "mugs", 0.1), simulated("lidar", tmp_path / "street").folder:
        assert "`fractaldb-gen train` suits" in train(data, tmp_path / "a", status=2)
    assert "only with each other" in train(rooms, tmp_path / "a", "--task grid", status=2)
    assert "no weights of" in train(rooms, tmp_path / "a", f"--init {brief}", status=2)
    assert "no weights of" in refused("train", rooms, "--out", tmp_path / "a", "--init", trained)
    assert "can be exported" in refused("export", "onnx", trained, "--to", tmp_path / "a.onnx")
    assert brief.name in refused(
        "votenet", "convert", brief, "--target", "sunrgbd", "--to", tmp_path / "x"
    )


def test_its_help_fits_a_screen():
    assert len(run("train", "--help").stdout.splitlines()) <= 32


def test_an_exported_file_answers_as_pytorch_does_and_is_a_checkpoint(presets, brief, tmp_path):
    path = tmp_path / "model.onnx"
    run("export", "onnx", brief, "--to", path)
    onnx.checker.check_model(path)
    assert str(ROOT).encode() not in path.read_bytes()
    graph = onnx.load(path).graph
    inputs = {name for node in graph.node if node.op_type == "Conv" for name in node.input[1:]}
    assert inputs - {""} <= {weight.name for weight in graph.initializer}  # so they can be fused
    network, exported = fractaldb_gen.load_network(brief), fractaldb_gen.load_detector(path)
    assert (exported.class_names, exported.grid) == (network.class_names, network.grid)
    for scene, shape in zip(presets["depth"].scenes(), [(16, 16), (96, 160)], strict=False):
        picture = network.grid.picture(scene.points + np.float32([3, 0, 1.4]), np.zeros(2), shape)
        for ours, theirs in zip(exported.propose(picture), network.propose(picture), strict=True):
            np.testing.assert_allclose(ours, theirs, atol=1e-4, rtol=1e-4)
        assert exported.judge(scene.points) == pytest.approx(network.judge(scene.points), abs=1e-4)

    for name, tensor in fractaldb_gen.load_network(path).named_parameters():
        assert torch.equal(tensor, weights(brief)[name])
    assert "exists" in refused("export", "onnx", brief, "--to", path)
