"""Rooms and flats as they are lived in, and as people scan them."""

import itertools

import numpy as np
import pytest
import shapely
from scenes.worlds import footprint, worlds
from support import simulated

from fractaldb_gen.core.dice import Dice


@pytest.fixture(scope="module")
def flats(presets):
    return worlds(presets["scan"], 20)


def share(db, *names):
    classes = [db.segment_names.index(name) for name in names]
    return np.mean([np.isin(scene.segments, classes).mean() for scene in db.scenes()])


def test_a_flats_rooms_lie_apart_and_doorways_join_them_all(flats, presets):
    floor = presets["scan"].segment_names.index("floor")
    assert {3, 4} <= {len(flat.rooms) for flat in flats} <= {2, 3, 4}
    for flat in flats:
        for one, other in itertools.combinations(flat.rooms, 2):
            assert footprint(one).distance(footprint(other)) > 0.1
        floors = [footprint(thing.box) for thing in flat.things() if thing.segment == floor]
        assert shapely.union_all(floors).buffer(-0.3).geom_type == "Polygon"


def test_a_walk_stops_in_every_room_and_drifts_a_little(flats, presets):
    sensor = presets["scan"].stages["scenes"].sensors["train"]
    for key, flat in enumerate(flats):
        station = sensor.station(Dice(key), flat)
        stops = shapely.MultiPoint([view[:2] for view in station.views])
        assert all(footprint(room).intersects(stops) for room in flat.rooms)
        assert 0.002 < np.abs(station.drifts).max() < 0.09


def test_a_scan_shows_little_ceiling(presets):
    assert share(presets["scan"], "ceiling") < 0.025


def test_rooms_are_less_bare_than_those_of_edition_1(tmp_path):
    changes = {"scenes.n": 100, "scenes.points": 1000}
    dbs = [simulated("depth", tmp_path / str(n), changes, edition=n) for n in (1, 2)]
    first, second = (share(db, "wall", "floor") for db in dbs)
    assert second < first - 0.05
