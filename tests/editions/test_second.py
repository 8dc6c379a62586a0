"""What edition 2 puts right. Each test also sees the fault in edition 1, so it can fail."""

import itertools

import numpy as np
import pytest
from scenes.worlds import worlds
from support import simulated

from fractaldb_gen.core.dice import Dice
from fractaldb_gen.editions.first import FIRST
from fractaldb_gen.editions.second import SECOND
from fractaldb_gen.scenes.layouts.room import shell
from fractaldb_gen.scenes.layouts.site import rule


def both(preset, root, changes=()):
    return [simulated(preset, root / str(n), changes, edition=n) for n in (1, 2)]


def ray_directions(db, key):
    """(sectors, lasers, columns, 3), in the scene's frame."""
    station = db.stages["scenes"].sensors["train"].station(Dice(key), worlds(db, 1)[0])
    rays = station.rays
    in_view = rays.directions[:, : rays.size].T.reshape(-1, rays.columns, 3)
    return np.array([in_view @ pose[:, :3].T for pose in station.poses()])


def test_a_ring_goes_on_unbroken_from_sector_to_sector(tmp_path):
    def steps(db):
        sweeps = np.array([ray_directions(db, key) for key in range(10)])
        elevations = np.degrees(np.arcsin(sweeps[..., 2]))
        return abs(elevations[..., 0] - np.roll(elevations[..., -1], -1, axis=1))

    first, second = map(steps, both("lidar", tmp_path, {"scenes.n": 1}))
    assert np.median(first) > 0.2
    assert second.max() < 0.005


def test_kittis_lasers_are_closer_together_above_than_below(tmp_path):
    db = simulated("lidar", tmp_path, {"scenes.n": 1})
    column = ray_directions(db, 0)[0, :, 0]
    gaps = np.degrees(np.linalg.norm(np.diff(column, axis=0), axis=1))
    assert gaps[:31] == pytest.approx(0.51, abs=0.005)
    assert gaps[32:] == pytest.approx(0.34, abs=0.005)


def test_a_sweep_of_nuscenes_has_the_road_along_y_and_reaches_100_m(tmp_path):
    def heading_and_reach(db):
        scenes = list(db.scenes())
        cars = np.concatenate([scene.boxes[scene.labels == 0] for scene in scenes])
        reach = max(np.linalg.norm(scene.points, axis=1).max() for scene in scenes)
        return cars, reach

    first, second = both("lidar", tmp_path, {"scenes.beams": "nuscenes", "scenes.points": 30_000})
    cars, reach = heading_and_reach(first)
    assert np.median(abs(np.cos(cars[:, 6]))) > 0.99
    assert reach == pytest.approx(70, abs=1)
    cars, reach = heading_and_reach(second)
    assert np.median(abs(np.sin(cars[:, 6]))) > 0.9
    assert 85 < reach < 100.1
    in_own_lane = cars[(abs(cars[:, 0]) < 1) & (abs(cars[:, 1]) < 12)]
    assert np.median(np.sin(in_own_lane[:, 6])) > 0.9  # toward +y, as the sensor's car drives


def triangles(thing, margin=0.0):
    x, y, z, *size, yaw = thing.box
    cos, sin = np.cos(yaw), np.sin(yaw)
    vertices = thing.mesh.vertices * (np.array(size) / 2 - margin)
    return (vertices @ [[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]] + [x, y, z])[thing.mesh.faces]


def within_bounds(some, others):
    low, high = others.min(axis=(0, 1), initial=np.inf), others.max(axis=(0, 1), initial=-np.inf)
    return some[((some.max(axis=1) > low) & (some.min(axis=1) < high)).all(axis=1)]


def pierces(some, others):
    """Whether any edge passes through any triangle, after Möller and Trumbore."""
    starts = some.reshape(-1, 1, 3)
    edges = np.roll(some, 1, axis=1).reshape(-1, 1, 3) - starts
    u, v = others[:, 1] - others[:, 0], others[:, 2] - others[:, 0]
    p, offsets = np.cross(edges, v), starts - others[:, 0]
    q = np.cross(offsets, u)
    with np.errstate(all="ignore"):
        a, b, t = np.array([offsets * p, edges * q, v * q]).sum(axis=-1) / (u * p).sum(axis=-1)
        return ((a > 0) & (b > 0) & (a + b < 1) & (t > 0) & (t < 1)).any()


def crosses(world, db):
    """Doors and windows are set into the walls, which are left out."""
    shell_classes = [db.segment_names.index(name) for name in ("floor", "wall", "ceiling")]
    things = [thing for thing in world.things() if thing.segment not in shell_classes]
    for earlier, later in itertools.combinations(things, 2):
        if np.hypot(earlier.box.x - later.box.x, earlier.box.y - later.box.y) > 2.5:
            continue
        one = within_bounds(triangles(earlier), other := triangles(later, margin=0.001))
        other = within_bounds(other, one)
        if len(other) and (pierces(one, other) or pierces(other, one)):
            return True
    return False


def test_no_surfaces_cross_and_chairs_are_still_tucked_in(tmp_path):
    first, second = both("scan", tmp_path, {"scenes.n": 1, "scenes.stand_ins": 0})
    assert sum(crosses(world, first) for world in worlds(first, 10)) >= 2
    assert not any(crosses(world, second) for world in worlds(second, 25))

    def chairs(db):
        labels = [world.placement().labels for world in worlds(db, 120)]
        return np.count_nonzero(np.concatenate(labels) == db.class_names.index("chair"))

    assert chairs(second) > 0.9 * chairs(first)


def test_an_object_in_plain_view_has_a_box(tmp_path):
    def most_points_without_a_box(db):
        """Of beds and sofas, of which a frame seldom has two."""
        labels = [db.class_names.index(name) for name in ("bed", "sofa")]
        unboxed = (scene.segments[scene.objects < 0] for scene in db.scenes())
        return max(np.count_nonzero(classes == label) for classes in unboxed for label in labels)

    first, second = map(most_points_without_a_box, both("depth", tmp_path, {"scenes.n": 300}))
    assert first > 500
    assert second < 100


def test_a_rule_that_draws_once_more_moves_nothing_else(tmp_path, monkeypatch):
    db = simulated("depth", tmp_path, {"scenes.n": 1})
    before = [[thing.box for thing in world.things()] for world in worlds(db, 5)]
    add_pillars = shell.add_pillars.__wrapped__

    @rule("pillars")
    def with_a_last_draw(room):
        add_pillars(room)
        room.dice.chance(0.5)

    for changed, is_same in ((with_a_last_draw, True), (with_a_last_draw.__wrapped__, False)):
        monkeypatch.setattr(shell, "add_pillars", changed)
        after = [[thing.box for thing in world.things()] for world in worlds(db, 5)]
        assert (after == before) == is_same


def test_each_turn_of_each_rule_has_other_draws():
    dice = Dice(7)
    draws = [dice.of(name).between(0, 1) for name in ("a", "b", "a")] + [dice.between(0, 1)]
    assert len(set(draws)) == 4
    assert Dice(7).of("b").between(0, 1) == draws[1]


def test_a_revision_keeps_the_entries_that_it_does_not_name():
    assert SECOND.lidars["waymo"] is FIRST.lidars["waymo"]
    assert SECOND.lidars["kitti"] != FIRST.lidars["kitti"]


@pytest.mark.parametrize(
    ("beams", "fewest", "rays"),
    [("nuscenes", 22_000, 32 * 1088), ("kitti", 105_000, 64 * 2080), ("waymo", 125_000, 64 * 2648)],
)
def test_a_sweep_has_as_many_points_as_returned(tmp_path, beams, fewest, rays):
    first, second = both("lidar", tmp_path, {"scenes.beams": beams, "scenes.val": 0})
    assert {len(scene.points) for scene in first.scenes()} == {120_000}
    lengths = {len(scene.points) for scene in second.scenes()}
    assert len(lengths) == 6
    assert fewest < min(lengths) < max(lengths) < rays
