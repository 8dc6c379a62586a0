import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import assert_boxes_fit, inside, refused, rows_of, run, write_scannet
from training.runs import evaluate, train

import fractaldb_gen
from fractaldb_gen import UsageError
from fractaldb_gen.formats.votenet_files import SunRgbd
from fractaldb_gen.loaders import Draw, VoteNetDataset
from fractaldb_gen.training.data import Data


@pytest.fixture
def scannet(tmp_path):
    return write_scannet(tmp_path / "scannet")


def test_scannet_samples(scannet):
    data = VoteNetDataset(Data(scannet).source("train"), use_height=True, augment=True)
    config, sample = data.config, data[Draw(1, 4)]
    assert len(data) == 2
    assert (config.num_class, config.num_heading_bin, config.num_size_cluster) == (18, 1, 18)
    names = [config.class2type[label] for label in sample["sem_cls_label"][:2]]
    assert names == ["chair", "bathtub"]
    assert config.type_mean_size["chair"].tolist() == [1, 2, 1]
    assert config.mean_size_arr.min() > 0

    parts = ["center", "heading_class", "heading_residual", "size_class", "size_residual"]
    placed = config.param2obb(*(sample[f"{part}_label"][:2] for part in parts))
    points, voting = sample["point_clouds"][:, :3], sample["vote_label_mask"] > 0
    assert voting.sum() == 600
    assert not placed[:, 6].any()
    assert_boxes_fit(points[voting], placed)
    votes = points + sample["vote_label"][:, :3]
    for box in placed:
        assert_allclose(votes[inside(points, box)] - box[:3], 0, atol=1e-5)
    assert_allclose(points[:, 2] - sample["point_clouds"][:, 3], 1, atol=0.03)


def test_our_export_reads_back_as_sun_rgbd(stores, tmp_path):
    run("export", "votenet", stores / "walls", "--to", tmp_path / "sun")
    ours = fractaldb_gen.open(stores / "walls").scenes("val")[2]
    for path in tmp_path / "sun", tmp_path / "sun/fractal":
        theirs = Data(path).source("val").scenes[2]
        assert_array_equal(theirs.boxes, ours.boxes)
        for k in range(-1, len(ours.boxes)):
            voters = theirs.points[(theirs.objects == k).all(axis=1)]
            assert rows_of(voters) == rows_of(ours.points[ours.objects == k])

    train(tmp_path / "sun", tmp_path / "run", "--preset sunrgbd --steps 2 --num-points 500")
    assert evaluate(tmp_path / "run", tmp_path / "sun")["scenes"] == 5
    for text, message in ('["one"]', "class outside"), ("one", "JSON list"), ("{}", "JSON list"):
        (tmp_path / "sun/classes.json").write_text(text)
        with pytest.raises(UsageError, match=message):
            Data(tmp_path / "sun")


def test_a_point_in_two_boxes_votes_for_both(tmp_path):
    np.savez(tmp_path / "0_pc.npz", pc=np.array([[x, 0, 0, 0, 0, 0] for x in (-0.9, 0.5, 1.9, 5)]))
    np.save(tmp_path / "0_bbox.npy", [[0, 0, 0, 1, 1, 1, 0, 0], [1, 0, 0, 1, 1, 1, 0, 0]])
    scene = SunRgbd([str(tmp_path / "0")])[0]
    owners = scene.objects[scene.points[:, 0].argsort()]
    assert owners.tolist() == [[0, 0, 0], [0, 1, 0], [1, 1, 1], [-1, -1, -1]]


def test_fine_tuning_on_scannet_says_what_it_kept(trained, scannet, tmp_path):
    options = f"--preset scannet --steps 2 --num-points 500 --init {trained}"
    said = train(scannet, tmp_path / "fine", f"{options} --scene-share 0.5 --boxes-per-scene 1")
    assert "keeps objectness, centre, 0 of 18 classes and 0 of 18 sizes" in said
    assert "bathtub" in run("votenet", "evaluate", tmp_path / "fine", scannet).stdout
    assert "other classes" in refused("votenet", "evaluate", trained, scannet)


def test_a_broken_scan_is_named_without_a_workers_traceback(scannet, tmp_path):
    broken = scannet / "scannet_train_detection_data/scene0001_00_vert.npy"
    broken.write_bytes(broken.read_bytes()[:300])
    message = train(scannet, tmp_path / "run", "--steps 2 --workers 1", status=2)
    assert broken.name in message
    assert "Traceback" not in message
