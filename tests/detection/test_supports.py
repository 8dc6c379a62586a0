import numpy as np
import pytest

from fractaldb_gen.detection.supports import storeys, supports

RANDOM = np.random.default_rng(0)


def sheet(count, height, side=1.0):
    return RANDOM.uniform([0, 0, height], [side, side, height + 0.002], (count, 3))


def wall(count, top):
    return RANDOM.uniform([0, 2, 0], [2, 2.002, top], (count, 3))


def supports_of(*parts):
    return supports(np.concatenate(parts).astype(np.float32), tolerance=0.02, sight=0.5)


def test_a_table_and_a_shelf_are_looked_from_but_not_a_cartons_top():
    found = supports_of(sheet(1000, 0), sheet(3000, 0.75), sheet(400, 0.9, 0.3), sheet(600, 1.4))
    assert found == pytest.approx([0.75, 0, 1.4], abs=0.005)


def test_a_bins_bottom_is_looked_from_although_its_load_is_fuller():
    assert sorted(supports_of(sheet(3000, 0.2), sheet(20, 0))) == pytest.approx([0, 0.2], abs=0.005)


def test_all_heights_are_seen_where_no_surface_shows():
    points = wall(4000, top=1.9)
    found = np.array(supports_of(points))
    above = points[:, 2:] - found
    assert ((above > -1e-6) & (above < 0.5 + 1e-6)).any(axis=1).all()
    assert len(found) == 4


@pytest.mark.parametrize("count", [1, 2, 4])
@pytest.mark.parametrize("ceiling", [0, 3000])
def test_each_storey_is_looked_from_but_no_ceiling_bed_or_wardrobe(count, ceiling):
    tops = [sheet(1000, 0.5), sheet(1000, 2.2), sheet(ceiling, 2.6, 2)]
    room = np.concatenate([sheet(3000, 0, 2), wall(6000, top=2.6), *tops])
    house = np.concatenate([room + np.array([0, 0, 2.9 * n]) for n in range(count)])
    found = storeys(house.astype(np.float32), tolerance=0.11, sight=2.5)
    assert found == pytest.approx(2.9 * np.arange(count), abs=0.02)
