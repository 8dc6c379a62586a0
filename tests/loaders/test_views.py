import numpy as np
import pytest
from support import inside, rows_of, small

import fractaldb_gen
from fractaldb_gen import UsageError
from fractaldb_gen.loaders import Draw, TwoViewDataset
from fractaldb_gen.loaders.distinct import distinct_points


def in_scene_frame(sample):
    """The two views with their transforms undone."""
    pairs = zip(sample["points"], sample["transforms"], strict=True)
    return [points @ np.linalg.inv(matrix).T for points, matrix in pairs]


def coinciding(sample):
    """Every pair of rows at which two views without augmentation hold the same point."""
    first, second = sample["points"]
    rows_in_second = {}
    for row, point in enumerate(second.tolist()):
        rows_in_second.setdefault(tuple(point), []).append(row)
    return {
        (row, other)
        for row, point in enumerate(first.tolist())
        for other in rows_in_second.get(tuple(point), [])
    }


def test_two_views_at_facs_sizes(tmp_path):
    sizes = ["categories.n=5", "scenes.n=2", "scenes.val=0"]
    fractaldb_gen.build("contrastive", set=sizes, out=tmp_path)
    sample = TwoViewDataset(tmp_path)[Draw(1, 3)]
    assert sample["points"].shape == (2, 100_000, 3)
    assert sample["matches"].shape == (20_000, 2)

    first, second = in_scene_frame(sample)
    first_rows, second_rows = sample["matches"].T
    np.testing.assert_allclose(first[first_rows], second[second_rows], atol=1e-4)
    assert (sample["objects"][0, first_rows] == sample["objects"][1, second_rows]).all()
    assert sample["foreground"].mean() == pytest.approx(0.7, abs=0.01)
    for row, box in enumerate(fractaldb_gen.open(tmp_path).scenes()[1].boxes):
        assert (inside(second, box) == (sample["objects"][1] == row)).all()

    for matrix in sample["transforms"]:
        scale = abs(np.linalg.det(matrix)) ** (1 / 3)
        np.testing.assert_allclose(matrix @ matrix.T, scale**2 * np.eye(3), atol=1e-6)
        assert 0.8 <= scale <= 1.2
        assert abs(matrix[2, :2]).max() > 0.01  # it does not turn about z alone

    plain = TwoViewDataset(tmp_path, augment=False)[1]["points"]
    assert len(rows_of(plain[0]) & rows_of(plain[1])) == 20_000


@pytest.mark.parametrize(
    ("num_points", "shared"),
    [(None, None), (400, None), (1000, 0), (2000, 1000), (900, 900)],
)
def test_views_of_scenes_that_repeat_points_share_only_their_matches(stores, num_points, shared):
    scenes = fractaldb_gen.open(stores / "hdf5").scenes()
    data = TwoViewDataset(stores / "hdf5", "train", num_points, shared, augment=False)
    size = num_points or 1665
    pairs = size // 5 if shared is None else shared
    assert min(len(rows_of(scene.points)) for scene in scenes) <= 1000  # of 3,000
    for index, scene in enumerate(scenes):
        sample = data[index]
        matches = set(map(tuple, sample["matches"].tolist()))
        assert sample["points"].shape == (2, size, 3)
        assert sample["matches"].shape == (pairs, 2)
        assert coinciding(sample) == matches

        distinct = len(rows_of(scene.points))
        assert len(rows_of(sample["points"].reshape(-1, 3))) == min(distinct, 2 * size - pairs)
        if 3 * distinct >= 4 * pairs:
            assert len(matches) == pairs
        for row, box in enumerate(scene.boxes):
            assert (inside(sample["points"][1], box) == (sample["objects"][1] == row)).all()


def test_a_scene_without_repeats_gives_two_overlapping_runs_of_its_points(tmp_path):
    small(tmp_path, {"scenes.points": 450})
    points = fractaldb_gen.open(tmp_path).scenes()[3].points
    first, second = TwoViewDataset(tmp_path, augment=False)[3]["points"]
    [start] = np.flatnonzero((points == first[0]).all(axis=1))
    points = np.roll(points, -start, axis=0)
    np.testing.assert_array_equal(first, points[:250])
    np.testing.assert_array_equal(second, points[200:])


def test_distinct_points_are_the_first_of_each_value():
    random = np.random.default_rng(0)
    points = random.choice(np.float32([-0.0, 0.0, 1, 2, 3.5]), (300, 3))
    firsts = {}
    for row in [*range(290, 300), *range(290)]:
        firsts.setdefault(tuple(points[row].tolist()), row)
    for most in 1, 40, 1000:
        kept, rows = distinct_points(points, np.arange(300, dtype=np.int16), 290, most)
        assert rows.tolist() == list(firsts.values())[:most]
        np.testing.assert_array_equal(kept, points[rows])


@pytest.mark.parametrize(
    ("sizes", "message"),
    [
        ({"num_points": 100_000}, "contrastive"),
        ({"num_points": 100, "shared": 101}, "shared must be from 0 to num_points"),
        ({"shared": -1}, "shared must be at least 0"),
        ({"shared": 0.2}, "shared must be a whole number"),
    ],
)
def test_views_that_do_not_fit_are_refused(stores, sizes, message):
    with pytest.raises(UsageError, match=message):
        TwoViewDataset(stores / "hdf5", **sizes)
