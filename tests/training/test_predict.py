import numpy as np
import pytest
import torch
from support import contents, refused, run
from training.runs import DEVICES, train

import fractaldb_gen
from fractaldb_gen import UsageError
from fractaldb_gen.detection.overlap import iou


@pytest.fixture
def scene(four_scenes):
    return fractaldb_gen.open(four_scenes / "db").scenes()[0]


def predict(checkpoint, to, *arguments):
    run("votenet", "predict", checkpoint, "--to", to, *arguments)


def read_lines(path):
    lines = [line.split() for line in path.read_text().splitlines()]
    boxes = np.array([words[:7] for words in lines], float)
    return boxes, [" ".join(words[7:-1]) for words in lines], [float(words[-1]) for words in lines]


@pytest.mark.parametrize("device", DEVICES)
def test_load_network_finds_the_objects_that_it_learnt(overfit, scene, device):
    network = fractaldb_gen.load_network(overfit(), device)
    assert isinstance(network, torch.nn.Module)
    assert not network.training
    boxes, labels, scores = network.detect(scene.points)
    assert list(scores) == sorted(scores, reverse=True)
    for truth, label in zip(scene.boxes.astype(float), scene.labels, strict=True):
        assert max(iou(box, truth) for box in boxes[labels == label]) > 0.25


def test_a_sorted_cloud_is_sampled_fairly(overfit, scene):
    order = scene.objects.argsort()
    rows, _ = fractaldb_gen.load_network(overfit()).features(scene.points[order])
    assert set(scene.objects[order][rows]) == set(range(len(scene.boxes)))


def test_map_coordinates_and_missing_points_change_no_box(overfit, scene):
    network = fractaldb_gen.load_network(overfit())
    offset = np.array([500_000.0, 5_400_000, 300])
    far = np.vstack([scene.points + offset, np.full((9, 3), np.nan)])
    expected = network.detect(scene.points).boxes + np.pad(offset, (0, 4))
    np.testing.assert_allclose(network.detect(far).boxes, expected, atol=1e-3, rtol=0)


def test_features_belong_to_rows_of_the_cloud_and_have_gradients(overfit, scene):
    network = fractaldb_gen.load_network(overfit())
    rows, features = network.features(scene.points)
    assert features.shape == (32, 256)
    assert len(set(rows)) == 32
    features.sum().backward()
    assert network.backbone_net.sa1.mlp_module.layer0.conv.weight.grad.any()
    assert network.features(scene.points[:3])[1].isfinite().all()
    for bad in np.empty((0, 3)), scene.points[:, :2], scene.points[None]:
        with pytest.raises(UsageError, match="cloud"):
            network.features(bad)


def test_boxes_are_written_in_the_scans_own_unit_and_axes(overfit, scene, tmp_path):
    x, y, z = scene.points.T.astype(float)
    np.save(tmp_path / "room.1.npy", np.column_stack([x, z, -y]) * 1000)
    predict(overfit(), tmp_path / "out", tmp_path / "room.1.npy", "--unit", "mm", "--up", "y")
    boxes, names, scores = read_lines(tmp_path / "out/room.1.txt")

    network = fractaldb_gen.load_network(overfit())
    found = network.detect(scene.points)
    expected = found.boxes[:, [0, 2, 1, 3, 5, 4]] * [1000, 1000, -1000, 1000, 1000, 1000]
    np.testing.assert_allclose(boxes[:, :6], expected, atol=0.1)
    np.testing.assert_allclose(scores, found.scores, atol=1e-3)
    assert names == [network.class_names[label] for label in found.labels]


def test_import_scans_reads_the_boxes_back(overfit, scene, tmp_path):
    (tmp_path / "scans").mkdir()
    np.save(tmp_path / "scans/room.npy", scene.points * 100)
    predict(overfit(), tmp_path / "scans", tmp_path / "scans/room.npy", "--unit", "cm")
    run("import", "scans", tmp_path / "scans", "--out", tmp_path / "db", "--unit", "cm")
    db = fractaldb_gen.open(tmp_path / "db")

    network = fractaldb_gen.load_network(overfit())
    found = network.detect(scene.points)
    np.testing.assert_allclose(db.scenes()[0].boxes, found.boxes, atol=1e-3)
    names = [db.class_names[label] for label in db.scenes()[0].labels]
    assert names == [network.class_names[label] for label in found.labels]


def test_a_scan_without_a_box_gets_an_empty_file(overfit, scene, tmp_path):
    np.savetxt(tmp_path / "room.xyz", scene.points)
    predict(overfit(), tmp_path / "out", tmp_path / "room.xyz", "--min-score", 1)
    assert (tmp_path / "out/room.txt").read_text() == ""


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ("labelled.npy", "may hold your labels"),
        ("cloud.txt", "may hold your labels"),
        ("a.xyz", "would both be written"),
        ("broken.ply", "broken.ply"),
        ("missing.ply", "missing.ply"),
    ],
)
def test_a_refusal_writes_and_replaces_nothing(overfit, scene, tmp_path, second, message):
    for name in "a.npy", "labelled.npy":
        np.save(tmp_path / name, scene.points)
    for name in "a.xyz", "cloud.txt":
        np.savetxt(tmp_path / name, scene.points)
    (tmp_path / "labelled.txt").write_text("0 0 0 1 1 1 0 chair\n")
    (tmp_path / "broken.ply").write_text("ply\n")
    before = contents(tmp_path)
    scans = tmp_path / "a.npy", tmp_path / second
    assert message in refused("votenet", "predict", overfit(), *scans, "--to", tmp_path)
    assert contents(tmp_path) == before


def test_a_classifier_gives_no_boxes(stores, tmp_path):
    train(stores / "hdf5", tmp_path, "--task classify --steps 1")
    assert "no boxes" in refused("votenet", "predict", tmp_path, "a.ply", "--to", tmp_path)
