"""Tiles, with a detector whose answers are known: it boxes each post that it sees."""

import tracemalloc

import numpy as np
import pytest
from detection.scans import pose
from scipy.cluster.hierarchy import fclusterdata

from fractaldb_gen import UsageError
from fractaldb_gen.detection.candidates import Candidates
from fractaldb_gen.detection.detector import Detector
from fractaldb_gen.detection.tiles import Tile, Tiling, cut_up

TILING = Tiling(10.0, 1.5)


class Posts(Detector):
    """Its centres are a little off, differently in each tile, as a network's are."""

    class_names = ("post",)
    tiling = TILING

    def __init__(self):
        self.random = np.random.default_rng(0)

    def look(self, points):
        assert np.ptp(points[:, :2], axis=0).max() < 1.5 * TILING.side
        high = points[(points[:, 2] > 0.5) & (points[:, 2] < 1.2)].astype(float)
        posts = fclusterdata(high, 0.6, "distance") if len(high) > 1 else []
        boxes = [[*high[posts == post].mean(0)[:2], 0.5, 0.8, 0.8, 1, 0] for post in set(posts)]
        boxes = np.reshape(boxes, (-1, 7))
        boxes[:, :2] += self.random.uniform(-0.1, 0.1, (len(boxes), 2))
        return Candidates(boxes, np.ones(len(boxes)), np.ones((len(boxes), 1)))


def field(side, height=lambda x: 0 * x):
    """Ground, and the places of the posts on it."""
    random = np.random.default_rng(0)
    ground = random.uniform(0, side, (60 * side**2, 3)) * [1, 1, 0]
    places = 2.1 * np.indices((side // 2 - 1,) * 2).reshape(2, -1).T + 0.7
    posts = np.pad(places, [(0, 0), (0, 1)])[:, None] + random.uniform(
        [-0.2, -0.2, 0.6], [0.2, 0.2, 1], (len(places), 12, 3)
    )
    points = np.vstack([ground, *posts])
    points[:, 2] += height(points[:, 0])
    return random.permutation(points), places


@pytest.mark.parametrize(
    "height", [lambda x: 0 * x, lambda x: 0.003 * (x - 20) ** 2], ids=["flat", "dip"]
)
@pytest.mark.parametrize("turn", [pose(0), pose(20, 30, 40)], ids=["upright", "tilted"])
def test_each_object_of_a_wide_scan_is_found_once(height, turn):
    points, places = field(40, height)
    centres = Posts().detect(points @ turn.T).boxes[:, :3] @ turn
    distances = np.linalg.norm(centres[:, None, :2] - places, axis=2)
    assert len(centres) == len(places)
    assert distances.min(axis=0).max() < 0.35
    assert centres[:, 2] - height(centres[:, 0]) == pytest.approx(0.5, abs=0.15)


def test_every_place_has_an_owner_who_sees_all_around_it():
    points = np.random.default_rng(0).uniform(0, [57, 23, 1], (20_000, 3)).astype(np.float32)
    tiles = list(cut_up(Tile(points), TILING))
    assert max(np.ptp(tile.points[:, :2], axis=0).max() for tile in tiles) <= TILING.side
    for place in points[:200, :2]:
        around = points[abs(points[:, :2] - place).max(axis=1) < 0.74 * TILING.margin]
        owners = [tile for tile in tiles if tile.owns(place[None])[0]]
        assert owners
        assert all(np.isin(around[:, 0], tile.points[:, 0]).all() for tile in owners)


def test_rooms_that_lie_apart_get_a_tile_each():
    room = np.random.default_rng(0).uniform(0, [4, 4, 2], (3000, 3))
    strays = np.random.default_rng(1).uniform(0, [18, 18, 2], (40, 3))
    rooms = [room + np.array([7 * x, 7 * y, 0]) for x in range(3) for y in range(3)]
    tiles = list(cut_up(Tile(np.vstack([*rooms, strays]).astype(np.float32)), Tiling(17.0, 1.5)))
    assert [tile.owns(np.vstack(rooms)[:, :2]).sum() for tile in tiles] == [3000] * 9


def test_memory_does_not_grow_with_the_extent():
    points, places = field(8)
    far = np.vstack([points, points + np.array([90_000.0, 0, 0]), [[0, 1e7, 0]]])
    Posts().detect(far)
    tracemalloc.start()
    found = Posts().detect(far)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(found.boxes) == 2 * len(places)
    assert peak < 20 * far.nbytes


@pytest.mark.parametrize(("scale", "message"), [(1000, "too large"), (0.01, "too small")])
def test_a_scale_that_no_network_could_judge_is_refused(scale, message):
    points = scale * field(8)[0]
    with pytest.raises(UsageError, match=message):
        Posts().detect(points)
    assert not len(Posts().detect(points, check=False).boxes)
