"""The layouts table and warehouse, with generated things and with a user's own."""

import collections
import itertools
import math

import numpy as np
import pytest
import trimesh
from scenes.worlds import worlds
from support import inside, local, refused, run, simulated

import fractaldb_gen
from fractaldb_gen.detection.overlap import iou
from fractaldb_gen.editions.second import SECOND
from fractaldb_gen.loaders import VoteNetDataset
from fractaldb_gen.scenes.crossing import retreat_needed
from fractaldb_gen.shapes.designs import designed
from fractaldb_gen.shapes.meshes import top_at

PRESETS = ["tabletop", "warehouse"]
BUILT_IN = {"floor", "wall", "ceiling", "support", "rack", "post"}


@pytest.fixture(scope="module")
def places(tmp_path_factory):
    root = tmp_path_factory.mktemp("places")
    return {name: (root / name, simulated(name, root / name)) for name in PRESETS}


def block(*sides, at=(0, 0, 0)):
    return trimesh.creation.box(sides).apply_translation(at)


def users_pallet():
    runners = [block(0.1, 1.2, 0.1, at=(x, 0, 0.05)) for x in (-0.35, 0, 0.35)]
    return trimesh.util.concatenate([*runners, block(0.8, 1.2, 0.04, at=(0, 0, 0.12))])


def imported(root, layout, **meshes):
    for name, mesh in meshes.items():
        (root / "in" / name).mkdir(parents=True)
        mesh.export(root / "in" / name / "model.stl")
    options = ["--keep-size", "--unit", "m", "--points", 500]
    run("import", "shapes", root / "in", "--out", root / "db", *options)
    return f"scenes --out {root}/db --layout {layout} --sensor depth --points 2000 --n 2 --val 0"


def opened(root, layout, **meshes):
    run(*imported(root, layout, **meshes).split(), "--recipe-only")
    return fractaldb_gen.open(root / "db")


def loose(db, world):
    return [thing for thing in world.things() if db.segment_names[thing.segment] not in BUILT_IN]


def bottom(thing):
    return thing.box.z - thing.box.height / 2


def below(thing, others):
    """The things that have its centre over their box, and its bottom in or on that."""
    x, y, z = foot = (thing.box.x, thing.box.y, bottom(thing) - 1e-3)
    near = (
        other
        for other in others
        if abs(other.box.z - z) <= other.box.height / 2
        and math.dist((x, y), other.box[:2]) < max(other.box[3:5])
    )
    return [other for other in near if inside(np.array([foot]), other.box, 0)[0]]


def assert_nothing_crosses(db, world):
    things = [t for t in world.things() if db.segment_names[t.segment] not in {"floor", "wall"}]
    boxes = np.array([thing.box for thing in things]) - [0, 0, 0, 0.003, 0.003, 0.003, 0]
    for (a, one), (b, other) in itertools.combinations(zip(boxes, things, strict=True), 2):
        if iou(a, b) > 1e-9:
            assert "rack" in (world.scenery_of(one), world.scenery_of(other))
            assert not retreat_needed(other.mesh, other.box, one, (0.0, 0.0, 0.0))
    for thing in loose(db, world):
        assert (abs(np.array(thing.box[:2])) < world.half_floor).all()


def assert_nothing_floats(db, world):
    for thing in loose(db, world):
        if abs(bottom(thing)) < 1e-6:
            continue
        # Somewhere under it, one of the surfaces that its centre is over comes up to it.
        across = np.linspace(-0.5, 0.5, 41)
        steps = across[:, None] * thing.box.depth + 1j * across * thing.box.width
        spots = steps.ravel() * np.exp(1j * thing.box.yaw) + thing.box.x + 1j * thing.box.y
        spots = np.column_stack([spots.real, spots.imag, np.full(spots.size, bottom(thing))])
        assert any(reaches(other, spots) for other in below(thing, world.things()))


def reaches(thing, spots):
    """Whether a thing has a level face at any of these spots, which are all as high."""
    vertices, faces = thing.mesh[:2]
    spots = local(spots, thing.box) / np.array(thing.box[3:6]) * 2
    is_level = abs(vertices[:, 2] - spots[0, 2]) * thing.box.height / 2 < 0.012
    level = faces[is_level[faces].all(axis=1)]
    return any(top_at(vertices, level, x, y) > -np.inf for x, y, _ in spots[::-1])


@pytest.mark.parametrize(("preset", "count"), [("tabletop", 80), ("warehouse", 4)])
def test_nothing_crosses_and_nothing_floats(places, preset, count):
    _, db = places[preset]
    for world in worlds(db, count):
        assert_nothing_crosses(db, world)
        assert_nothing_floats(db, world)


def test_a_large_warehouse_keeps_the_same_rules(tmp_path):
    db = simulated("warehouse", tmp_path, {"scenes.max_objects": 1000, "scenes.n": 1})
    largest = max(worlds(db, 10), key=lambda world: world.objects)
    assert largest.objects > 128
    assert_nothing_crosses(db, largest)
    assert_nothing_floats(db, largest)


@pytest.mark.parametrize("preset", PRESETS)
def test_every_class_appears(places, preset):
    _, db = places[preset]
    segments = {thing.segment for world in worlds(db, 100) for thing in world.things()}
    assert segments == set(range(len(db.segment_names)))


def test_things_on_a_table_are_apart_touching_and_stacked(places):
    _, db = places["tabletop"]
    found = collections.Counter()
    for world in worlds(db, 150):
        objects = [thing for thing in world.things() if thing.row >= 0]
        assert min(map(bottom, objects)) == pytest.approx(world.vantage.support)
        for thing in objects:
            level, lower = 1, thing
            while under := below(lower, objects):
                level, lower = level + 1, under[0]
            grown = np.add(thing.box, [0, 0, 0, 0.004, 0.004, -0.004, 0])
            touches = sum(iou(grown, np.array(other.box)) > 1e-9 for other in objects) > 1
            found[level if level > 1 else "touching" if touches else "apart"] += 1
    assert found.keys() == {"apart", "touching", 2, 3}
    assert found["apart"] > found[2] > found[3] > 5
    assert found["touching"] > 0.1 * found.total()


def test_a_users_classes_come_evenly_among_goods_that_are_unlike_them(tmp_path):
    parts = {"003_sugar_box": block(0.04, 0.09, 0.17), "obj_7": block(0.07, 0.07, 0.12)}
    db = opened(tmp_path, "table", **parts, bracket=block(0.02, 0.05, 0.06))
    things = [thing for world in worlds(db, 200) for thing in loose(db, world)]
    counts = np.bincount([thing.segment for thing in things if thing.row >= 0])
    assert counts / counts.sum() == pytest.approx([1 / 3] * 3, abs=0.05)

    on_tables = [thing for thing in things if thing.row < 0 and bottom(thing) > 0]
    of_one_part = [thing for thing in on_tables if len(thing.mesh.materials) == 1]
    goods = [thing for thing in of_one_part if thing.box.height > 0.05]
    assert len(goods) > 100
    assert min(len(thing.mesh.faces) for thing in goods) > 12  # no carton, beside a box
    ratios = np.sort([thing.box[3:6] for thing in goods]) / [0.07, 0.07, 0.12]
    assert (abs(np.log(ratios)).max(axis=1) > 0.2).all()


def test_what_is_too_large_for_a_table_stands_on_the_floor(tmp_path):
    db = opened(tmp_path, "table", pallet=users_pallet(), mug=block(0.08, 0.1, 0.09))
    heights = collections.defaultdict(list)
    for world in worlds(db, 20):
        assert_nothing_crosses(db, world)
        assert_nothing_floats(db, world)
        for thing in loose(db, world):
            heights[db.segment_names[thing.segment]].append(bottom(thing))
    assert max(heights["pallet"]) < 1e-6
    assert min(heights["mug"]) > 0.4


@pytest.mark.parametrize("layout", ["table", "warehouse"])
def test_shapes_in_the_wrong_unit_are_refused(tmp_path, layout):
    message = refused(*imported(tmp_path, layout, mug=block(4, 4.5, 4)).split())
    assert "4.5 m long" in message
    assert "--unit" in message


def test_a_warehouse_has_pallets_on_the_floor_in_racks_and_on_each_other(places):
    _, db = places["warehouse"]
    pairs, heights = set(), set()
    for world in worlds(db, 12):
        heights.add(world.vantage.heights)
        for thing in loose(db, world):
            under = below(thing, world.things()[::-1])
            support = db.segment_names[under[0].segment] if under else "floor"
            pairs.add((db.segment_names[thing.segment], support))
    assert heights == {(0.2, 0.6), (1.8, 2.4)}
    assert pairs >= {("pallet", support) for support in ("floor", "rack", "pallet", "load")}
    assert pairs >= {("crate", support) for support in ("floor", "pallet", "crate")}
    assert pairs >= {("load", "pallet"), ("drum", "pallet"), ("person", "floor")}


def test_a_fork_passes_through_every_pallet():
    for key in range(40):
        mesh = designed(SECOND.designs["warehouse pallet"], key)
        corners = (mesh.vertices * mesh.size / 2 + [0, 0, mesh.size[2] / 2])[mesh.faces]
        low, high = corners.min(axis=1), corners.max(axis=1)
        for y in (-mesh.size[1] / 4.5, mesh.size[1] / 4.5):
            in_the_way = (low[:, 1:] < [y + 0.05, 0.09]) & (high[:, 1:] > [y - 0.05, 0.03])
            assert not in_the_way.all(axis=1).any()


def test_a_users_pallet_takes_the_pallets_places_and_other_classes_the_loads(tmp_path):
    db = opened(tmp_path, "warehouse", EuroPallet=users_pallet(), motor=block(0.3, 0.5, 0.35))
    pairs = collections.Counter()
    for world in worlds(db, 4):
        assert_nothing_crosses(db, world)
        assert_nothing_floats(db, world)
        things = loose(db, world)
        for box in (thing.box for thing in things if thing.row < 0):
            assert not (box.depth > 1.15 and box.height < 0.17), "an unlabelled pallet"
        for thing in things:
            if db.segment_names[thing.segment] == "EuroPallet":
                assert top_at(*thing.mesh[:2], 0.5, 0.5) == pytest.approx(1), "it is upside down"
            for under in below(thing, things):
                pairs[db.segment_names[thing.segment], db.segment_names[under.segment]] += 1
    assert pairs["motor", "EuroPallet"] > 10
    assert pairs["clutter", "EuroPallet"] > 0


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_verifies_loads_exports_and_gives_the_same_points_again(places, tmp_path, preset):
    folder, db = places[preset]
    run("verify", folder, "--deep")
    run("export", "votenet", folder, "--to", tmp_path / "votenet")
    assert VoteNetDataset(folder, endless=True)[0]["box_label_mask"].any()
    stored = simulated(preset, tmp_path / "stored", {"scenes.recipe_only": False})
    for scene, again in zip(db.scenes(), stored.scenes(), strict=True):
        assert scene.points.tobytes() == again.points.tobytes()
        assert scene.boxes.tobytes() == again.boxes.tobytes()


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("sensor", ["lidar", "scan", "ideal"])
def test_other_sensors_see_it(tmp_path, preset, sensor):
    changes = {"scenes.sensor": sensor, "scenes.n": 2, "scenes.val": 0, "scenes.max_objects": 20}
    db = simulated(preset, tmp_path, changes)
    run("verify", tmp_path, "--deep")
    assert all((scene.objects >= 0).any() for scene in db.scenes())


@pytest.mark.parametrize(
    ("options", "part"),
    [
        ("--preset tabletop", "family goods"),
        ("--preset warehouse", "family freight"),
        ("--preset depth --set scenes.layout=table", "layout table"),
        ("--preset depth --set scenes.layout=warehouse", "layout warehouse"),
    ],
)
def test_the_first_edition_refuses_them_by_name(tmp_path, options, part):
    message = refused("build", *options.split(), "--edition", 1, "--out", tmp_path)
    assert f"Edition 1 has no {part}" in message
