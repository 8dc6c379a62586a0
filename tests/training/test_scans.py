import numpy as np
import pytest
from support import assert_boxes_fit, inside, rows_of, run, write_scannet

import fractaldb_gen
from fractaldb_gen import UsageError
from fractaldb_gen.loaders import Draw, VoteNetDataset
from fractaldb_gen.settings.training import Training
from fractaldb_gen.training.data import Limited
from fractaldb_gen.training.scans import SunRgbd, open_scans

QUICK = ["--steps", 2, "--batch-size", 2, "--centres", 32, "--proposals", 8, "--num-points", 500]


@pytest.fixture
def scannet(tmp_path):
    return write_scannet(tmp_path / "scannet")


def test_scannet_samples(scannet):
    data = VoteNetDataset(open_scans(scannet, "train"), use_height=True, augment=True)
    config, sample = data.config, data[Draw(1, 4)]
    assert (len(data), config.num_class, config.num_heading_bin, config.num_size_cluster) == (
        2,
        18,
        1,
        18,
    )
    assert [config.class2type[label] for label in sample["sem_cls_label"][:2]] == [
        "chair",
        "bathtub",
    ]
    assert config.type_mean_size["chair"].tolist() == [1, 2, 1] and config.mean_size_arr.min() > 0
    names = ["center", "heading_class", "heading_residual", "size_class", "size_residual"]
    placed = config.param2obb(*(sample[f"{name}_label"][:2] for name in names))
    points, voting = sample["point_clouds"][:, :3], sample["vote_label_mask"] > 0
    assert voting.sum() == 600 and not placed[:, 6].any()
    assert_boxes_fit(points[voting], placed)
    for box in placed:
        np.testing.assert_allclose(
            (points + sample["vote_label"][:, :3])[inside(points, box)] - box[:3], 0, atol=1e-5
        )
    np.testing.assert_allclose(points[:, 2] - sample["point_clouds"][:, 3], 1, atol=0.03)


def test_our_export_reads_back_as_sun_rgbd(stores, tmp_path):
    run("export", "votenet", stores / "walls", "--to", tmp_path / "sun")
    for path in tmp_path / "sun", tmp_path / "sun/fractal":
        ours, theirs = (
            fractaldb_gen.open(stores / "walls").scenes("val")[2],
            open_scans(path, "val").scenes[2],
        )
        np.testing.assert_array_equal(theirs.boxes, ours.boxes)
        for k in range(-1, len(ours.boxes)):
            assert rows_of(theirs.points[(theirs.objects == k).all(axis=1)]) == rows_of(
                ours.points[ours.objects == k]
            )
    run(
        "votenet",
        "train",
        tmp_path / "sun",
        "--out",
        tmp_path / "run",
        "--preset",
        "sunrgbd",
        *QUICK,
    )
    (tmp_path / "sun/classes.json").write_text('["one"]')
    with pytest.raises(UsageError, match="class outside"):
        open_scans(tmp_path / "sun", "train")


def test_a_point_in_two_boxes_votes_for_both(tmp_path):
    np.savez(tmp_path / "0_pc.npz", pc=np.array([[x, 0, 0, 0, 0, 0] for x in (-0.9, 0.5, 1.9, 5)]))
    np.save(tmp_path / "0_bbox.npy", [[0, 0, 0, 1, 1, 1, 0, 0], [1, 0, 0, 1, 1, 1, 0, 0]])
    scene = SunRgbd([str(tmp_path / "0")])[0]
    assert scene.objects[scene.points[:, 0].argsort()].tolist() == [
        [0, 0, 0],
        [0, 1, 0],
        [1, 1, 1],
        [-1] * 3,
    ]


def test_limited_scenes_and_boxes_are_fixed_subsets(stores):
    scenes = fractaldb_gen.open(stores / "hdf5").scenes()
    limited = Limited(scenes, Training(scene_share=0.25, boxes_per_scene=2))
    assert len(limited) == 3 and set(limited.rows) < set(
        Limited(scenes, Training(scene_share=0.5)).rows
    )
    for i, scene in enumerate(limited):
        assert len(scene.boxes) == min(2, len(scenes[limited.rows[i]].boxes))
        assert (scene.boxes == limited[i].boxes).all()
        assert_boxes_fit(scene.points[scene.objects >= 0], scene.boxes)
        for k, box in enumerate(scene.boxes):
            assert (inside(scene.points, box) == (scene.objects == k)).all()


def test_fine_tuning_on_scannet_says_what_it_replaced(stores, scannet, tmp_path):
    run("votenet", "train", stores / "hdf5", "--out", tmp_path / "pre", *QUICK)
    line = ["votenet", "train", scannet, "--preset", "scannet", *QUICK, "--init", tmp_path / "pre"]
    result = run(*line, "--out", tmp_path / "fine", "--scene-share", 0.5, "--boxes-per-scene", 1)
    assert (
        "144 of 146 tensors. Replaced with fresh weights: pnet.conv3.weight, pnet.conv3.bias."
        in result.stderr
    )
    assert "bathtub" in run("votenet", "evaluate", tmp_path / "fine", scannet).stdout
    assert "other classes" in run("votenet", "evaluate", tmp_path / "pre", scannet, status=2).stderr

    broken = scannet / "scannet_train_detection_data/scene0001_00_vert.npy"
    broken.write_bytes(broken.read_bytes()[:300])
    message = run(*line, "--out", tmp_path / "b", "--workers", 1, status=2).stderr
    assert broken.name in message and "Traceback" not in message
