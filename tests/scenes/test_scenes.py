import itertools
import math

import numpy as np
import pytest
from scipy import stats
from support import inside, local, mixed

from fractaldb_gen import UsageError
from fractaldb_gen.core.angles import cos_sin
from fractaldb_gen.core.random import draw, subkey
from fractaldb_gen.scenes.edition import Edition
from fractaldb_gen.scenes.layouts.paper import PaperLayout
from fractaldb_gen.scenes.sensors.ideal import IdealSensor
from fractaldb_gen.settings.dataset import Scenes
from fractaldb_gen.settings.parsing import parse


class PaperScenes:
    """The paper's layout and sensor, on four random clouds of `size` points."""

    def __init__(self, size=200, fill_cube=False, **settings):
        random = np.random.default_rng(size)
        pool = random.uniform(-1, 1, (4, size, 3))
        if not fill_cube:
            pool = pool * random.uniform(0.3, 0.8, (4, 1, 3)) + 0.2
        self.instances = mixed(pool.astype(np.float32), 50, size // 5)
        self.layout = PaperLayout(parse(Scenes, settings), Edition())
        self.sensor = IdealSensor(parse(Scenes, settings), Edition(), split_key=2)

    def world(self, index):
        return self.layout.arrange(subkey(2, index, 0), self.instances)

    def placement(self, index):
        return self.world(index).placement()

    def scene(self, index):
        total = self.sensor.settings.points
        points = np.full((total, 3), np.nan, np.float32)
        objects = np.full(total, -9, np.int16)
        out = {"points": points, "objects": objects}
        placement = self.sensor.observe(draw(2, index), self.world(index), out)
        return placement, points, objects


def test_counts_sizes_yaws_and_places_follow_their_distributions():
    scenes = PaperScenes(size=20)
    placements = [scenes.placement(i) for i in range(3000)]
    counts = np.clip([len(one.boxes) for one in placements], 7, 24)
    chances = np.diff([0, *stats.poisson(15).cdf(range(7, 24)), 1])
    assert stats.chisquare(np.bincount(counts)[7:], 3000 * chances).pvalue > 0.001
    boxes, _, rows, sizes, _ = map(np.concatenate, zip(*placements, strict=True))
    uniforms = [
        (sizes[:, 0], 0.75, 1.25),
        (sizes[:, 1] / sizes[:, 0], 0.9, 1.1),
        (sizes[:, 2] / sizes[:, 0], 0.9, 1.1),
        (boxes[:, 6].astype(float), -math.pi, math.pi),
        (np.array([one.boxes[0, 0] for one in placements]), -7.5, 7.5),
        (np.array([one.boxes[0, 1] for one in placements]), -7.5, 7.5),
    ]
    for values, low, high in uniforms:
        assert stats.kstest(values, stats.uniform(low, high - low).cdf).pvalue > 0.001
    assert abs(np.corrcoef([values for values, *_ in uniforms[:4]]) - np.eye(4)).max() < 0.02
    assert stats.chisquare(np.bincount(rows, minlength=200)).pvalue > 0.001


def test_an_empty_scene_is_drawn_again():
    scenes = PaperScenes(size=20, lambda_=0.5)
    counts = np.array([len(scenes.placement(i).boxes) for i in range(2000)])
    assert counts.min() == 1
    assert counts.mean() == pytest.approx(0.5 / (1 - math.exp(-0.5)), abs=0.04)


@pytest.mark.parametrize("case", range(20))
def test_geometry_under_random_settings(case):
    random = np.random.default_rng(case)
    size, total = int(random.integers(16, 300)), int(random.integers(200, 5000))
    room, share = random.choice([12, 15, 1000]), random.choice([0, 0.4])
    scenes = PaperScenes(
        size, lambda_=random.uniform(1, 20), points=total, room=room, background=share
    )
    placement, points, objects = scenes.scene(case)
    clouds = scenes.instances.points(placement.instances)

    assert (objects == -1).sum() == round(share * total)
    assert np.ptp(np.bincount(objects[objects >= 0])) <= 1
    for k, box in enumerate(placement.boxes):
        scaled = clouds[k].astype(float) * placement.sizes[k] / 2
        np.testing.assert_allclose(box[3:6], np.ptp(scaled, axis=0), atol=1e-6)
        assert box[2] == box[5] / 2
        assert abs(box[:2]).max() <= room / 2
        centred = scaled - (scaled.min(axis=0) + scaled.max(axis=0)) / 2
        distances = np.linalg.norm(local(points[objects == k], box)[:, None] - centred, axis=2)
        assert distances.min(axis=1).max() < 1e-4
        uses = np.bincount(distances.argmin(axis=1), minlength=size)
        assert np.ptp(uses) <= 1, "a point repeats before all are used"
        assert uses[size - size // 5 :].sum() == pytest.approx(
            uses.sum() * (size // 5) / size, abs=1
        )
        assert not inside(points[objects == -1], box).any()
    for a, b in itertools.combinations(placement.boxes.astype(float), 2):
        assert math.dist(a[:2], b[:2]) - (math.hypot(*a[3:5]) + math.hypot(*b[3:5])) / 2 >= 0.25
    assert points[:, 2].min() >= 0


def test_any_prefix_or_stride_is_a_fair_sample():
    placement, _, objects = PaperScenes().scene(0)
    for sample in objects[:1500], objects[-1500:], objects[:: len(placement.boxes)]:
        assert stats.chisquare(np.bincount(sample, minlength=len(placement.boxes))).pvalue > 0.001


def test_the_background_is_a_floor_and_four_walls_by_area():
    _, points, objects = PaperScenes(background=0.5).scene(0)
    x, y, z = points[objects == -1].T
    shares = [part.mean() for part in (z == 0, x == 8.5, x == -8.5, y == 8.5, y == -8.5)]
    assert shares == pytest.approx([0.625, *[0.094] * 4], abs=0.012)
    assert sum(shares) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("mean", [1, 3, 15, 40])
def test_the_smallest_room_that_is_allowed_holds_full_cubes(mean):
    """No scene is drawn again for lack of space, which would bend the Poisson distribution."""
    with pytest.raises(UsageError, match="--room") as refusal:
        PaperLayout(Scenes.of(lambda_=mean, room=0.1), Edition()).check_fit(real_sizes=list)
    room = float(str(refusal.value).split("--room ")[1].split()[0])
    PaperLayout(Scenes.of(lambda_=mean, room=room), Edition()).check_fit(real_sizes=list)
    tight, wide = (PaperScenes(60, True, lambda_=mean, room=side) for side in (room, 100))
    assert all(len(tight.placement(i).boxes) == len(wide.placement(i).boxes) for i in range(1000))


def test_cos_sin_matches_libm():
    for angle in np.linspace(-math.pi, math.pi, 101, dtype=np.float32):
        assert cos_sin(angle) == pytest.approx((math.cos(angle), math.sin(angle)), abs=1e-12)
