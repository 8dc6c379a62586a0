"""The loaders on imported scans."""

import math

import numpy as np
import pytest
from support import inside, make_scan, rows_of, write_scans
from torch.utils.data import DataLoader

import fractaldb_gen
from fractaldb_gen import UsageError
from fractaldb_gen.loaders import (
    Draw,
    ShapeDataset,
    ThreeDETRDataset,
    TwoViewDataset,
    VoteNetDataset,
)

SCENE_LOADERS = [VoteNetDataset, ThreeDETRDataset, TwoViewDataset]
CLASSES = ["chair", "table", "piano", "lamp"]  # no piano at all, and a lamp only in validation
FLOOR = -1.5

CHAIR = [1, 2, -0.9, 0.5, 0.7, 1, 0.5]
TABLE = [1.2, 2, -1, 2, 1, 0.8, -0.3]  # the chair is pushed under it
WIDE_CHAIR = [-3, 0, -0.9, 0.9, 0.5, 1, 2]
LAMPS = [[n % 10 - 5, n // 10 - 5, 0, 0.3, 0.3, 0.3, 0] for n in range(70)]


@pytest.fixture(scope="module", params=["hdf5", "zarr"])
def scans(request, tmp_path_factory):
    train = [
        make_scan("overlap", [TABLE, CHAIR], [1, 0], points=900, floor=FLOOR),
        make_scan("small", [WIDE_CHAIR], [0], points=40, floor=FLOOR),
        make_scan("empty", [], [], points=300, floor=FLOOR),
    ]
    val = [make_scan("crowded", LAMPS, [3] * 70, points=700, floor=FLOOR)]
    out = tmp_path_factory.mktemp("scans")
    return write_scans(out, train, val, CLASSES, format=request.param)


def decoded_boxes(data, sample):
    names = ["center", "heading_class", "heading_residual", "size_class", "size_residual"]
    placed = data.config.param2obb(*(sample[f"{name}_label"] for name in names))
    return placed[sample["box_label_mask"] > 0]


def shapes_of(sample):
    return {name: value.shape for name, value in sample.items()}


@pytest.mark.parametrize("augment", [False, True])
@pytest.mark.parametrize("loader", SCENE_LOADERS)
def test_scans_of_any_size_stack_into_a_batch_by_default(scans, loader, augment):
    train = loader(scans, augment=augment)
    [batch] = DataLoader(train, batch_size=3, num_workers=1)
    assert all(value.isfinite().all() for value in batch.values())
    assert shapes_of(loader(scans, "val")[0]) == shapes_of(train[0])


def test_a_small_scan_repeats_all_its_points(scans):
    scene = fractaldb_gen.open(scans).scenes()[1]
    for num_points, expected in (None, 900), (100, 100):
        cloud = VoteNetDataset(scans, num_points=num_points)[1]["point_clouds"]
        np.testing.assert_array_equal(cloud, np.resize(scene.points, (expected, 3)))


def test_each_class_has_its_mean_training_size_as_template(scans):
    expected = [[0.7, 0.6, 1], TABLE[3:6], [1, 1, 1], [1, 1, 1]]
    for split in "train", "val":
        config = VoteNetDataset(scans, split).config
        assert config.num_class == config.num_size_cluster == 4
        np.testing.assert_allclose(config.mean_size_arr, expected, rtol=1e-6)
    data = VoteNetDataset(scans)
    assert data[0]["size_class_label"][:2].tolist() == [1, 0]
    np.testing.assert_allclose(decoded_boxes(data, data[0]), [TABLE, CHAIR], atol=1e-6)


@pytest.mark.parametrize("key", range(4))
@pytest.mark.parametrize("num_points", [500, 2000])
def test_a_point_votes_for_every_box_that_holds_it_and_the_smallest_first(scans, num_points, key):
    data = VoteNetDataset(scans, num_points=num_points, augment=True)
    sample = data[Draw(0, key)]
    points = sample["point_clouds"]
    table, chair = decoded_boxes(data, sample)
    in_table, in_chair = inside(points, table, 1e-5), inside(points, chair, 1e-5)
    assert (sample["vote_label_mask"] == in_table | in_chair).all()
    assert not sample["vote_label"][~in_table & ~in_chair].any()

    targets = points[:, None] + sample["vote_label"].reshape(-1, 3, 3)
    for rows, voted_for in [
        (in_table & ~in_chair, [table, table, table]),
        (in_chair & ~in_table, [chair, chair, chair]),
        (in_chair & in_table, [chair, table, chair]),
    ]:
        assert rows.any()
        assert abs(targets[rows] - np.array(voted_for)[:, :3]).max() < 1e-5


def test_a_point_in_five_boxes_votes_for_three(tmp_path):
    nested = [[n / 100, 0, 2, 1 + n, 1 + n, 1 + n / 4, 0] for n in (4, 3, 0, 2, 1)]
    sample = VoteNetDataset(write_scans(tmp_path, [make_scan("a", nested, [0] * 5)]))[0]
    rows = inside(sample["point_clouds"], nested[2], slack=0)
    targets_x = sample["point_clouds"][rows, :1] + sample["vote_label"][rows, ::3]
    assert rows.sum() >= 60
    assert abs(targets_x - [0, 0.04, 0.03]).max() < 1e-6


@pytest.mark.parametrize("loader", [VoteNetDataset, ThreeDETRDataset])
def test_heights_are_above_the_floor_wherever_it_is(scans, loader):
    cloud = loader(scans, use_height=True)[0]["point_clouds"]
    np.testing.assert_allclose(cloud[:, 3], cloud[:, 2] - FLOOR, atol=1e-6)
    scaled = loader(scans, use_height=True, augment=True)[Draw(2, 1)]["point_clouds"]
    assert scaled[0, 2] != FLOOR
    assert not scaled[:, 3].any()  # this scan is all floor


def test_more_than_64_boxes_are_all_kept(scans):
    assert VoteNetDataset(scans, "val")[0]["box_label_mask"].sum() == 70
    data = ThreeDETRDataset(scans, "val")
    assert data[0]["gt_box_present"].sum() == data.config.max_num_obj == 70
    with pytest.raises(UsageError, match="70 boxes, and max_objects is 64"):
        VoteNetDataset(scans, "val", max_objects=64)


def test_3detrs_boxes_hold_their_points_through_augmentation(scans):
    scene = fractaldb_gen.open(scans).scenes()[1]
    sample = ThreeDETRDataset(scans, num_points=40, augment=True)[Draw(1, 7)]
    box = [*sample["gt_box_centers"][0], *sample["gt_box_sizes"][0], -sample["gt_box_angles"][0]]
    assert math.dist(box[:3], WIDE_CHAIR[:3]) > 0.1
    assert inside(sample["point_clouds"], box).sum() == (scene.objects == 0).sum() == 20


def test_scans_without_labels_give_samples_without_boxes(tmp_path):
    scans = write_scans(tmp_path, [make_scan("a", [], [])], class_names=[], segments=False)
    data = VoteNetDataset(scans, use_height=True, augment=True)
    assert (data.config.num_class, data.config.num_size_cluster) == (0, 1)
    assert data[0]["box_label_mask"].tolist() == [0] * 64
    assert not data[0]["vote_label_mask"].any()
    assert not ThreeDETRDataset(scans, augment=True)[0]["gt_box_present"].any()
    assert not TwoViewDataset(scans)[0]["foreground"].any()
    assert len(VoteNetDataset(scans, "val")) == 0


@pytest.mark.parametrize(("index", "shared"), [(0, 100), (1, 30), (2, 100)])
def test_two_views_of_a_scan_share_only_their_matches(scans, index, shared):
    scene = fractaldb_gen.open(scans).scenes()[index]
    sample = TwoViewDataset(scans, augment=False)[index]
    first, second = sample["points"]
    first_rows, second_rows = sample["matches"].T
    assert first.shape == (500, 3)
    np.testing.assert_array_equal(first[first_rows], second[second_rows])
    assert rows_of(first) & rows_of(second) == rows_of(first[first_rows])
    assert len(rows_of(first[first_rows])) == shared
    assert rows_of(first) | rows_of(second) == rows_of(scene.points)
    assert (sample["foreground"][0] == (first[:, 2] > FLOOR)).all()


def test_views_that_no_scan_can_give_are_refused(scans, tmp_path):
    with pytest.raises(UsageError, match=r"at most 900\. Lower num_points\.$"):
        TwoViewDataset(scans, num_points=600)
    write_scans(tmp_path, [make_scan("a", [], [], points=2), make_scan("b", [], [])])
    with pytest.raises(UsageError, match="scene 0 has 2"):
        TwoViewDataset(tmp_path)


@pytest.mark.parametrize("loader", SCENE_LOADERS)
def test_scans_cannot_be_endless(scans, loader):
    with pytest.raises(UsageError, match="categories, and scans have none"):
        loader(scans, endless=True)


def test_scans_have_no_shapes(scans):
    with pytest.raises(UsageError, match="import shapes"):
        ShapeDataset(scans)


def test_use_color_gives_each_point_its_own_colour(tmp_path):
    def colours_at(points):
        return np.rint(abs(points) * 50).clip(max=255)

    scans = [make_scan(str(size), [CHAIR], [0], points=size, floor=FLOOR) for size in (900, 40)]
    scans = [scan._replace(attributes={"colours": colours_at(scan.points)}) for scan in scans]
    folder = write_scans(tmp_path / "db", scans)
    for row, scan in enumerate(scans):
        for loader in (VoteNetDataset, ThreeDETRDataset):
            cloud = loader(folder, use_color=True, use_height=True)[row]["point_clouds"]
            np.testing.assert_allclose(
                cloud[:, 3:6], colours_at(cloud[:, :3]) / 255 - 0.5, atol=1e-6
            )

        data = VoteNetDataset(folder, use_color=True, augment=True)
        start, _matrix = data.variation(scan, key=5)
        first = data.sample(row, key=5)["point_clouds"][0, 3:]
        np.testing.assert_allclose(first, colours_at(scan.points[start]) / 255 - 0.5, atol=1e-6)

        views = TwoViewDataset(folder, augment=False, use_color=True)[row]
        np.testing.assert_allclose(
            views["colours"], colours_at(views["points"]) / 255 - 0.5, atol=1e-6
        )
