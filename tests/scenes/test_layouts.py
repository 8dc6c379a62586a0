"""Rooms and streets, before any sensor sees them, and the settings of the paper's layout."""

import itertools
import json

import numpy as np
import pytest
import shapely
from scenes.worlds import footprint, worlds
from support import local, refused, run, simulated, small

import fractaldb_gen
from fractaldb_gen.core import boxes
from fractaldb_gen.scenes.space import is_free


def by_name(db, world):
    found = {name: [] for name in db.segment_names}
    for thing in world.things():
        found[db.segment_names[thing.segment]].append(thing.box)
    return found


def overlap(a, b):
    are_level = abs(a[2] - b[2]) < (a[5] + b[5]) / 2 - 0.002
    return are_level and footprint(a).buffer(-0.002).intersects(footprint(b))


def test_free_space_is_where_boxes_do_not_meet():
    random = np.random.default_rng(0)
    pairs = random.uniform([-1, -1, 0, 0.1, 0.1, 0.5, -3], [1, 1, 1, 2, 1, 1, 3], (300, 2, 7))
    free = [is_free(pair, 1, -1, 9.0, 9.0, *pair[1]) for pair in pairs]
    assert free == [not overlap(*pair) for pair in pairs]
    assert 0.2 < np.mean(free) < 0.8
    inside = [is_free(pair, 0, -1, 1.5, 1.2, *pair[1]) for pair in pairs]
    floor = shapely.box(-1.501, -1.201, 1.501, 1.201)
    assert inside == [floor.contains(footprint(pair[1])) for pair in pairs]


def test_furniture_is_inside_the_walls_and_only_a_seat_or_a_curtain_enters_another_box(tmp_path):
    db = simulated("scan", tmp_path, {"scenes.stand_ins": 0, "categories.classes": "all"})
    in_walls, tucked = {"door", "window"}, {"chair", "shower_curtain", "sofa"}
    for world in worlds(db, 40):
        objects = [(db.class_names[t.segment], t.box) for t in world.things() if t.row >= 0]
        standing = [(name, box) for name, box in objects if name not in in_walls]
        for _, box in standing:
            corners = boxes.corners(np.array(box))
            assert (abs(corners[:, :2]) <= np.add(world.half_floor, 0.002)).all()
            assert -1e-6 < corners[:, 2].min() < corners[:, 2].max() < world.ceiling + 1e-3
        for (name, box), (other, other_box) in itertools.combinations(standing, 2):
            if name == other or not tucked & {name, other}:
                assert not overlap(box, other_box), (name, other)


def test_things_stand_as_people_put_them(presets):
    db = presets["depth"]
    backs_to_walls, beside_beds, facing_tables, on_desks = [], [], [], []
    for world in worlds(db, 200):
        found = by_name(db, world)
        for bed in found["bed"]:
            head = boxes.corners(np.array(bed))[2:4, :2].mean(axis=0)
            backs_to_walls.append(np.min(world.half_floor - abs(head)) < 0.31)
        for stand in found["night_stand"] if found["bed"] else []:
            beside_beds.append(min(footprint(stand).distance(footprint(b)) for b in found["bed"]))
        for chair, table in itertools.product(found["chair"], found["table"]):
            if overlap(chair, table):
                facing_tables.append(local(np.array([table[:3]]), chair)[0, 0] > 0)
        for desk, thing in itertools.product(found["desk"], found["clutter"]):
            bottom = thing.z - thing.height / 2
            if footprint(desk).contains(footprint(thing)) and 0.01 < bottom < 1:
                on_desks.append(0.6 < bottom <= desk.height + 1e-6)
    assert np.mean(backs_to_walls) > 0.75  # the rest are along one, or against a closet
    assert np.median(beside_beds) < 0.2
    assert np.mean(facing_tables) > 0.95
    assert np.mean(on_desks) > 0.95


def test_a_street_has_its_scenery_and_its_traffic_keeps_apart(presets):
    db = presets["lidar"]
    kinds = set()
    for world in worlds(db, 10):
        found = by_name(db, world)
        kinds |= {name for name, placed in found.items() if placed}
        objects = [thing.box for thing in world.things() if thing.row >= 0]
        assert not any(overlap(a, b) for a, b in itertools.combinations(objects, 2))
        assert not any(footprint(box).contains(shapely.Point(0, 0)) for box in objects)
    assert kinds >= {"Car", "Pedestrian", "Cyclist", "road", "sidewalk", "building", "pole"}


@pytest.mark.parametrize("share", [0, 0.4])
def test_other_categories_stand_in_as_often_as_asked(tmp_path, share):
    db = simulated("lidar", tmp_path, {"scenes.stand_ins": share})
    labels = np.concatenate([world.placement().labels for world in worlds(db, 20)])
    assert (labels >= 3).mean() == pytest.approx(share, abs=0.06)


def test_a_scene_has_no_more_objects_than_it_may(tmp_path):
    db = simulated("depth", tmp_path, {"scenes.max_objects": 2})
    assert {len(world.placement().boxes) for world in worlds(db, 30)} <= {1, 2}


def test_the_papers_numbers_are_settings(tmp_path):
    changes = {"min_size": 0.3, "max_size": 0.5, "min_aspect": 2, "max_aspect": 3, "gap": 0.6}
    changes |= {"max_yaw": 10, "room": 12, "background": 0.2}
    small(tmp_path, {f"scenes.{name}": value for name, value in changes.items()})
    run("verify", tmp_path, "--deep")
    scenes = fractaldb_gen.open(tmp_path).scenes()
    placements = [scenes.placement(i) for i in range(len(scenes))]
    sizes = np.concatenate([placement.sizes for placement in placements])
    yaws = np.concatenate([placement.boxes[:, 6] for placement in placements])
    for values, low, high in [
        (sizes[:, 0], 0.3, 0.5),
        (sizes[:, 1:] / sizes[:, :1], 2, 3),
        (np.degrees(yaws), -10, 10),
    ]:
        assert low <= values.min() < values.max() <= high
        assert np.ptp(values) > 0.8 * (high - low)
    for placement in placements:
        for a, b in itertools.combinations(placement.boxes, 2):
            assert footprint(a).distance(footprint(b)) >= 0.6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--min-size 2", "--min-size 2 is above --max-size 1.25"),
        ("--max-size 4", "too many for a room of 15 m"),
        ("--layout room --lambda 5", "scenes.lambda means nothing to the layout room"),
        ("--stand-ins 0.5", "scenes.stand_ins means nothing to the layout paper"),
        ("--sensor depth --background 0.1", "scenes.background means nothing to the sensor depth"),
        ("--sensor depth --beams waymo", "scenes.beams means nothing to the sensor depth"),
        ("--sensor scan --points 100", "Use --points 500"),
    ],
)
def test_settings_that_cannot_be_meant_are_refused(tmp_path, options, message):
    assert message in refused("scenes", *options.split(), "--out", tmp_path / "db")
    assert not (tmp_path / "db").exists()


def test_cars_that_cannot_fit_are_an_error_and_no_endless_search(tmp_path):
    """The room of a manifest is not checked beforehand."""
    settings = {"categories": {"family": "traffic", "n": 1}, "scenes": {"lambda": 30, "n": 1}}
    manifest = tmp_path / "manifest.json"
    manifest.write_text(json.dumps({"format_version": 1, "settings": settings}))
    message = refused("build", "--config", manifest, "--out", tmp_path / "db")
    assert "do not fit in a room of 15 m" in message
