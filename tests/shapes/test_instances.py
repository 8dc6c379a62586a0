import numpy as np
import pytest
from support import mixed

from fractaldb_gen.core.random import permuted


def source(categories=5, per_category=12, size=1000, noise=200):
    """Each point's coordinates are its category, its row and a random number."""
    labels, rows = np.indices((categories, size))
    pool = np.stack([labels, rows, np.random.default_rng(0).random(rows.shape)], -1).astype("f4")
    return mixed(pool, per_category, noise)


def points_of(instances, rows=None):
    return instances.points(np.arange(len(instances)) if rows is None else np.array(rows))


@pytest.mark.parametrize(
    ("size", "noise"), [(4000, 800), (16, 1), (37, 36), (1001, 500), (50, 0), (999, 2), (999, 997)]
)
def test_major_points_then_noise_points_and_none_twice(size, noise):
    instances = source(size=size, noise=noise)
    rows = np.arange(len(instances))
    clouds = points_of(instances)
    for cloud, (label, other) in zip(clouds, instances.parents(rows)[0], strict=True):
        assert cloud[:, 0].tolist() == [label] * (size - noise) + [other] * noise
        assert (other == label) == (noise == 0)
        assert len(np.unique(cloud[:, :2], axis=0)) == size
    expected = np.stack([clouds.min(axis=1), clouds.max(axis=1)], axis=1)
    np.testing.assert_array_equal(instances.bounds(rows), expected)


def test_noise_goes_through_all_other_categories_before_repeating_with_other_points():
    instances = source()
    clouds = points_of(instances).reshape(5, 3, 4, 1000, 3)
    for label, laps in enumerate(clouds):
        for lap in laps:
            assert sorted(lap[:, -1, 0]) == [other for other in range(5) if other != label]
        assert len(set(laps[0, 0, 800:, 1]) & set(laps[1, 0, 800:, 1])) < 80


def test_every_point_is_as_likely_and_instances_are_independent():
    clouds = points_of(source(2, 3000))[:3000, :, 1].astype(int)
    for part, share in (clouds[:, :800], 0.8), (clouds[:, 800:], 0.2):
        assert np.bincount(part.ravel()) / 3000 == pytest.approx(share, abs=0.035)
    shared = [
        len(np.intersect1d(a[:800], b[:800])) / 800 for a, b in clouds[:400].reshape(-1, 2, 1000)
    ]
    assert np.mean(shared) == pytest.approx(0.8, abs=0.005)
    assert np.std(shared) < 0.025


def test_an_instance_does_not_depend_on_how_many_there_are():
    few, many = points_of(source(per_category=3), [3 * 2 + 1]), points_of(source(), [12 * 2 + 1])
    np.testing.assert_array_equal(few, many)


@pytest.mark.parametrize("size", [1, 2, 3, 4, 5, 16, 17, 999])
def test_permuted_is_a_permutation(size):
    assert sorted(permuted(9, size, i) for i in range(size)) == list(range(size))
