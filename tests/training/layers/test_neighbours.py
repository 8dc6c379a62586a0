import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal
from training.reference import brute_ball, brute_sample, squared
from training.runs import DEVICES

import fractaldb_gen
from fractaldb_gen.training.layers import neighbours, points


@pytest.fixture(params=["scene", "blob", "near the origin", "repeats", "few", "sorted"])
def cloud(request, stores):
    random = np.random.default_rng(0)
    return {
        "scene": fractaldb_gen.open(stores / "walls").scenes()[0].points,
        "blob": random.normal(3, 0.3, (1537, 3)),
        "near the origin": random.normal(0, 0.03, (600, 3)),
        "repeats": np.tile(random.normal(0, 1, (300, 3)), (3, 1)),
        "sorted": np.sort(random.normal(0, 0.2, (3000, 3)), axis=0),  # its first hits come late
        "few": random.normal(0, 1, (17, 3)),
    }[request.param].astype(np.float32)


@pytest.fixture
def centres(cloud):
    return cloud[brute_sample(cloud, min(200, len(cloud)))]


def test_the_kernels_agree_with_brute_force(cloud, centres):
    buckets = neighbours.sort_into_buckets(cloud)
    assert_array_equal(cloud[neighbours.farthest_points(cloud, buckets, len(centres))], centres)
    for radius, size in (0.05, 8), (0.2, 64), (9, 100):
        found = neighbours.ball_query(buckets, centres, radius, size)
        assert_array_equal(found, brute_ball(cloud, centres, radius, size))
    nearest = [squared(centres[:13], point).argsort(kind="stable")[:3] for point in cloud]
    assert_array_equal(neighbours.three_nearest(cloud, centres[:13]), nearest)


@pytest.mark.parametrize("device", DEVICES)
def test_tensors_agree_with_brute_force(cloud, centres, device):
    xyz = torch.tensor(cloud, device=device)[None]
    chosen = points.pick(xyz, points.farthest_points(xyz, len(centres)))
    assert_array_equal(chosen[0].cpu(), centres)
    groups = points.ball_query(xyz, chosen, 0.3, 16)
    assert_array_equal(groups[0].cpu(), brute_ball(cloud, centres, 0.3, 16))


@pytest.mark.parametrize("value", [torch.nan, torch.inf, 3e38])
def test_the_votes_of_a_diverged_run_give_valid_rows(value):
    xyz = torch.full((1, 40, 3), value)
    for rows in points.farthest_points(xyz, 8), points.ball_query(xyz, xyz, 0.3, 16):
        assert 0 <= rows.min() <= rows.max() < 40
