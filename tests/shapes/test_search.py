import itertools

import numpy as np
import pytest

from fractaldb_gen.core.random import draw, shuffled
from fractaldb_gen.settings.dataset import Categories
from fractaldb_gen.shapes.family import search_key
from fractaldb_gen.shapes.ifs import orbits, search


def hash32(key, n):
    """One lane of `draw_lanes`."""
    z = (key + (n + 1) * 0x9E3779B9) % 2**32
    z = (z ^ z >> 16) * 0x7FEB352D % 2**32
    z = (z ^ z >> 15 ^ (key >> 32) % 2**32) * 0x846CA68B % 2**32
    return z ^ z >> 16


def reference_model(system, key, points):
    """The method in float64, with the same choices of map."""
    maps = system[system[:, 12] > 0].astype(np.float64)
    tails = np.cumsum(maps[::-1, 12])
    state = hash32(key, 7 * 12)  # the first draw after the maps'
    point = np.zeros(3)
    orbit = []
    for _ in range(points):
        state = (state * 0xADB4A92D + ((key >> 32) | 1)) % 2**32
        chance = (state >> 8) / 2**24
        from_the_end = np.searchsorted(tails, chance, "right")
        row = max(0, len(maps) - 1 - from_the_end)
        point = maps[row, :12].reshape(3, 4) @ [*point, 1]
        orbit.append(point)
    orbit = np.array(orbit)
    centre = (orbit.min(axis=0) + orbit.max(axis=0)) / 2
    return (orbit - centre) * 2 / (orbit.max() - orbit.min())


def keys_of(numbers, seed=0):
    return np.array([draw(search_key(seed), int(number)) for number in numbers], np.int64)


def map_counts(keys):
    return np.array([orbits.map_count(key) for key in keys.tolist()])


def test_systems_follow_the_method():
    systems = orbits.draw_systems(keys_of(range(6000)))
    used = systems.any(axis=2)
    assert np.bincount(used.sum(axis=1))[2:] == pytest.approx([1000] * 6, abs=110)
    numbers = systems[used][:, :12]
    assert np.histogram(numbers, 10, (-1, 1))[0] == pytest.approx(numbers.size / 10, rel=0.03)
    assert abs(np.corrcoef(numbers.T) - np.eye(12)).max() < 0.03
    matrices = systems[..., :12].reshape(-1, 7, 3, 4)[..., :3]
    weights = abs(np.linalg.det(matrices.astype(float)))
    np.testing.assert_allclose(systems[..., 12], weights / weights.sum(1)[:, None], atol=1e-4)


def test_models_and_scores_match_float64():
    keys = keys_of(search.search(0, Categories.of(sigma=0.03, points=1000), 0, 400)[:19])
    systems = orbits.draw_systems(keys)
    assert len(keys) == 19
    assert len(set(map_counts(keys))) > 2
    models, scores = orbits.grow(systems, keys, 1000)
    for key, system, model, score in zip(keys.tolist(), systems, models, scores, strict=True):
        expected = reference_model(system, key, 1000)
        np.testing.assert_allclose(model[shuffled(draw(key, 1), 1000)], expected, atol=1e-4)
        assert score == pytest.approx(expected.var(axis=0).min(), rel=1e-4)


@pytest.mark.parametrize(
    ("scale", "shift"),
    [(1.01, [1, 2, 3]), (3, [1, -1, 1]), (-1e5, [1, 2, 3]), (0, [1, 1, 1]), (0, [1, 2, 3])],
    ids=["slow escape", "overflow", "infinity of both signs", "no span", "one point"],
)
def test_shapeless_orbits_fail_even_at_sigma_0(scale, shift):
    system = np.zeros((1, 7, 13), np.float32)
    system[0, 0] = [*np.column_stack([scale * np.eye(3), shift]).ravel(), 1]
    model, scores = orbits.grow(system, np.array([1]), 4000)
    assert not search.passes(scores, 0)[0]
    assert np.isfinite(model).all()


@pytest.mark.parametrize(
    ("sigma", "tried", "rate", "two_maps", "three_maps", "median"),
    [
        (0, 6000, 0.63, 0.15, 0.16, 0.004),
        (0.05, 150_000, 1.53e-2, 0.66, 0.23, 0.064),
        (0.10, 10**6, 1.57e-3, 0.90, 0.09, 0.117),
        (0.15, 6 * 10**6, 1.96e-4, 0.97, 0.03, 0.168),
        (0.20, 12 * 10**6, 2.6e-5, 0.99, 0.01, 0.216),
    ],
)
def test_the_accepted_are_the_known_population(sigma, tried, rate, two_maps, three_maps, median):
    keys = keys_of(search.search(3, Categories.of(sigma=sigma), 0, tried), seed=3)
    assert len(keys) == pytest.approx(rate * tried, abs=3.5 * (rate * tried) ** 0.5)
    counts = map_counts(keys)
    assert (counts == 2).mean() == pytest.approx(two_maps, abs=0.03)
    assert (counts == 3).mean() == pytest.approx(three_maps, abs=0.03)
    _, scores = orbits.grow(orbits.draw_systems(keys[:1500]), keys[:1500], 4000)
    assert scores.astype(float).min() > sigma
    assert np.median(scores) == pytest.approx(median, abs=0.004)


@pytest.mark.parametrize(
    ("sigma", "points", "tried", "many_maps"),
    [
        (0.05, 4000, 40_000, 8),
        (0.10, 4000, 300_000, 4),
        (0.15, 4000, 1_500_000, 4),
        (0.20, 4000, 10_000_000, 3),
        (0.10, 200, 100_000, 4),
        (0.10, 1000, 150_000, 4),
    ],
)
def test_the_screen_keeps_99_percent(sigma, points, tried, many_maps):
    """For the rarer categories, a far looser screen stands in for none."""
    settings = Categories.of(sigma=sigma, points=points)
    loose_screen = [(64, 0.2), (256, 0.45)] if points == 4000 else []
    good = kept = 0
    random = np.random.default_rng(0)
    for maps in range(2, 8):
        # Many maps almost never score high, so fewer of them are tried, and weigh more.
        weight = 1 if maps < many_maps else 10
        keys = random.integers(-(2**63), 2**63, tried // weight)
        for steps, factor in loose_screen:
            keys = keys[orbits.estimate(keys, maps, steps).scores > factor * sigma]
        keys = keys[orbits.estimate(keys, maps, points).scores > sigma]
        good += weight * len(keys)
        for steps, floor in search.screen(maps, settings):
            keys = keys[orbits.estimate(keys, maps, steps).scores > floor]
        kept += weight * len(keys)
    assert good > 1500
    assert kept / good >= 0.99


@pytest.mark.parametrize(("points", "tried"), [(16, 200_000), (300, 20_000), (20_000, 300)])
def test_an_estimate_is_within_its_error_of_the_score(points, tried):
    keys = keys_of(range(tried))
    keys = keys[map_counts(keys) == 2]
    estimates, errors = orbits.estimate(keys, 2, points)
    _, scores = orbits.grow(orbits.draw_systems(keys), keys, points)
    diverged = np.isnan(scores)
    assert (estimates == -1).tolist() == diverged.tolist()
    assert (abs(estimates - scores) <= errors)[~diverged].all()


@pytest.mark.parametrize("sigma", [0, 0.002, 0.05])
def test_the_search_accepts_by_the_stored_score_however_near_sigma(sigma):
    settings = Categories.of(sigma=sigma, points=30)  # too few for any hurdle
    keys = keys_of(range(60_000))
    _, scores = orbits.grow(orbits.draw_systems(keys), keys, settings.points)
    expected = np.flatnonzero(search.passes(scores, sigma))
    assert search.search(0, settings, 0, len(keys)).tolist() == expected.tolist()


def test_the_result_does_not_depend_on_how_the_range_is_cut():
    settings = Categories.of(sigma=0.1)
    cuts = [0, 1, 7, 1000, 270_001, 300_000]
    pieces = [search.search(5, settings, *cut) for cut in itertools.pairwise(cuts)]
    assert np.concatenate(pieces).tolist() == search.search(5, settings, 0, 300_000).tolist()


def test_neighbouring_seeds_share_no_candidate():
    assert len({key for seed in range(3) for key in keys_of(range(3000), seed)}) == 9000
