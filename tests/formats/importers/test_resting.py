"""How imported shapes rest, and how they mix with generated ones."""

import pickle

import numpy as np
import pytest
import trimesh
from cad import MUG, PALLET, block, imported
from support import refused, run

import fractaldb_gen
from fractaldb_gen.formats.importers.resting import resting_poses

BRICK = block((0, 60), (0, 120), (0, 180))


def scenes_of(db, line, count=12):
    run("scenes", *line.split(), "--n", count, "--val", 1, "--points", 3000, "--out", db.folder)
    assert "OK" in run("verify", db.folder, "--deep").stdout
    return fractaldb_gen.open(db.folder)


def shares_by_size(points):
    _, bounds, shares = resting_poses(np.array(points), np.mean(points, axis=0))
    shares[0] = 0  # it is put down so, and not dropped
    found = {}
    for (low, high), share in zip(bounds[shares > 0], shares[shares > 0], strict=True):
        *footprint, height = (high - low).astype(float).round(1)
        size = (*sorted(footprint), height)
        found[size] = found.get(size, 0) + share
    return found


def test_a_box_lands_on_each_face_by_its_solid_angle_however_it_was_modelled():
    askew = trimesh.transformations.euler_matrix(0.3, 0.5, 0.7)
    found = shares_by_size(trimesh.creation.box([1, 2, 3], askew).vertices)
    assert found == pytest.approx({(2, 3, 1): 64.6, (1, 3, 2): 23.9, (1, 2, 3): 11.5}, abs=1)


def test_a_can_lies_on_its_side_and_a_cone_never_on_its_tip():
    can = shares_by_size(trimesh.creation.cylinder(1, 3, 256).vertices)
    assert can == pytest.approx({(2, 3, 2): 83.2, (2, 2, 3): 16.8}, abs=4)
    cone = trimesh.creation.cone(1, 3)
    poses, _, shares = resting_poses(np.array(cone.vertices), cone.center_mass)
    assert poses[shares > 0, 2, 2].min() == pytest.approx(-(10**-0.5), abs=0.01)


def test_what_can_stand_as_it_was_modelled_is_often_put_down_so():
    bottle = np.array(trimesh.creation.cylinder(1, 7).vertices)
    shares = resting_poses(bottle, np.zeros(3)).pose_shares
    assert shares[0] / shares.sum() == pytest.approx(1 / 3, abs=0.02)
    on_its_tip = trimesh.creation.cone(1, 3).apply_scale([1, -1, -1])
    assert not resting_poses(np.array(on_its_tip.vertices), on_its_tip.center_mass).pose_shares[0]


def test_a_sheet_lies_flat():
    assert shares_by_size([[0, 0, 0], [1, 0, 0], [1, 0, 2], [0, 0, 2.0]]) == {(1, 2, 0): 100}


@pytest.mark.parametrize("sensor", ["ideal", "depth"])
def test_on_a_table_each_box_is_tight_around_its_shape_in_its_pose(tmp_path, sensor):
    db = imported(tmp_path, {"mug": MUG, "brick": BRICK}, "--upright", "Brick")
    db = scenes_of(db, f"--layout table --sensor {sensor} --recipe-only")
    scenes, instances = pickle.loads(pickle.dumps(db)).scenes(), db.instances()
    heights = {0: set(), 1: set()}
    for i, scene in enumerate(scenes):
        assert scenes.generate(i).instances.tolist() == scene.instances.tolist()
        poses = scenes.column("poses")[i]
        for k, (box, row) in enumerate(zip(scene.boxes, scene.instances, strict=True)):
            rotation = instances.column("poses")[row, poses[k]]
            posed = instances.mesh(row).vertices @ rotation.T * instances.column("span")[row] / 2
            np.testing.assert_allclose(np.ptp(posed, axis=0), box[3:6], atol=1e-5)
            heights[row].add(round(float(box[5]), 3))
    assert heights[0] == {0.18}
    assert 0.08 in heights[1], "a mug lies on its side"


@pytest.mark.parametrize("layout", ["paper", "room"])
def test_furniture_stays_upright(tmp_path, layout):
    db = scenes_of(imported(tmp_path, {"chair": BRICK}), f"--layout {layout}", count=3)
    assert len(db.instances()) == 1
    for scene in db.scenes():
        np.testing.assert_allclose(scene.boxes[:, 3:6] / [0.06, 0.12, 0.18], 1, rtol=1e-4)


@pytest.mark.parametrize(
    ("options", "names", "clutter"),
    [
        ("--family goods", ["can", "mug", "carton", "bottle", "bowl"], 0),
        ("--family solids,ifs --clutter solids,ifs", ["can", "mug"], 8 * 64 + 8),
        ("--family goods --clutter imported", ["carton", "bottle", "bowl"], 2),
    ],
)
def test_imported_classes_mix_with_generated_ones(tmp_path, options, names, clutter):
    db = imported(tmp_path, {"mug": MUG, "can": BRICK}, *options.split())
    db = scenes_of(db, "--layout table")
    assert db.class_names == names
    assert set(db.instances().column("category")) == set(range(len(names)))
    assert {label for scene in db.scenes() for label in scene.labels} == set(range(len(names)))

    stage = db.stages["scenes"]
    source = stage.sources["train"]
    assert len(source.categories) - len(source) == clutter
    unlabelled = {id(source.mesh(row)) for row in source.clutter_rows}
    worlds = filter(None, (stage.layout.arrange(key, source) for key in range(10)))
    placed = [(w, thing) for w in worlds for thing in w.things() if id(thing.mesh) in unlabelled]
    assert {world.scenery_of(thing) for world, thing in placed} == (
        {"clutter"} if clutter else set()
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--upright palet", "the classes are pallet"),
        ("--clutter pallet", "leaves no class"),
        ("--family good", "goods"),
        ("--family goods --edition 1", "Leave out --edition"),
    ],
)
def test_options_that_cannot_be_meant_are_refused(tmp_path, options, message):
    PALLET.export(tmp_path / "pallet.stl")
    assert message in refused(
        "import", "shapes", tmp_path, "--out", tmp_path / "db", *options.split()
    )
