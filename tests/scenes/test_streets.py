"""Streets: their ground, what stands on it, and the classes of their traffic."""

import itertools
import json

import numpy as np
import pytest
import yaml
from scenes.worlds import worlds
from support import refused, run, simulated

import fractaldb_gen
from fractaldb_gen.detection.overlap import iou
from fractaldb_gen.editions.second import SECOND
from fractaldb_gen.scenes.layouts.street.ground import COVERS
from fractaldb_gen.scenes.space import is_free
from fractaldb_gen.scenes.world import Surface, box_maps
from fractaldb_gen.shapes.designs import designed
from fractaldb_gen.shapes.meshes import top_at
from fractaldb_gen.shapes.street.cycles import PARKED

NUSCENES_SIZES = {  # the anchors of OpenPCDet's configs
    "car": (4.63, 1.97, 1.74),
    "truck": (6.93, 2.51, 2.84),
    "construction_vehicle": (6.37, 2.85, 3.19),
    "bus": (10.5, 2.94, 3.47),
    "trailer": (12.29, 2.90, 3.87),
    "barrier": (0.50, 2.53, 0.98),
    "motorcycle": (2.11, 0.77, 1.47),
    "bicycle": (1.70, 0.60, 1.28),
    "pedestrian": (0.73, 0.67, 1.77),
    "traffic_cone": (0.41, 0.41, 1.07),
}
NUSCENES = {"categories.family": "traffic", "categories.traffic_classes": "nuscenes"}


@pytest.fixture(scope="module")
def streets(presets):
    return worlds(presets["lidar"], 40)


def boxes_of(street, *scenery):
    return [np.array(t.box) for t in street.things() if street.scenery_of(t) in scenery]


def ground_of(street):
    """Its height at any x and y, from the triangles that a sensor sees."""
    ground = Surface.of([t for t in street.things() if street.scenery_of(t) in COVERS])
    vertices, faces = ground.meshes.joined(box_maps(ground.boxes))
    return lambda x, y: top_at(vertices.astype(np.float32), faces, x, y)


def test_objects_stand_on_ground_that_climbs_and_falls(streets):
    heights = []
    for street in streets:
        ground = ground_of(street)
        for x, y, z, _, _, height, _ in boxes_of(street, ""):
            assert z - height / 2 == pytest.approx(ground(x, y), abs=0.005)
            heights.append(z - height / 2)
    assert min(heights) < -1 < 1 < max(heights)


def test_no_vehicle_stands_on_a_bank(streets):
    for street in streets:
        ground = ground_of(street)
        for x, y, _, length, _, _, yaw in boxes_of(street, ""):
            dx, dy = 0.3 * length * np.cos(yaw), 0.3 * length * np.sin(yaw)
            assert abs(ground(x + dx, y + dy) - ground(x - dx, y - dy)) < 0.25 + 0.06 * length


def test_the_origin_is_on_the_ground_and_free_for_a_sensor_at_any_height(streets):
    for street in streets:
        assert ground_of(street)(0.1, 0.2) == pytest.approx(0, abs=1e-3)
        boxes = street.surface.boxes
        assert is_free(boxes, len(boxes), -1, 9.0, 9.0, 0.0, 0.0, 1.6, 0.6, 0.6, 3.1, 0.0)


def test_plants_grow_into_no_building_and_no_object(streets):
    for street in streets[:10]:
        pairs = itertools.product(boxes_of(street, "vegetation"), boxes_of(street, "building", ""))
        assert max(iou(plant, other) for plant, other in pairs) < 1e-3


def test_traffic_keeps_to_either_side_and_cars_stand_at_any_angle(streets):
    oncoming = [lane.middle for street in streets for lane in street.road.lanes if lane.heading]
    assert 0.5 < np.mean(np.array(oncoming) > 0) < 0.9
    yaws = np.array([t.box.yaw for street in streets for t in street.things() if t.segment == 0])
    assert 0.3 < np.mean(abs(np.sin(2 * yaws)) < np.sin(np.radians(20))) < 0.8


def test_a_sweep_has_many_points_on_plants(tmp_path):
    db = simulated("lidar", tmp_path, {"scenes.n": 20})
    segments = np.concatenate([scene.segments for scene in db.scenes()])
    assert np.mean(segments == db.segment_names.index("vegetation")) > 0.04


@pytest.mark.parametrize(("name", "published"), NUSCENES_SIZES.items())
def test_sizes_are_near_those_of_nuscenes(name, published):
    sizes = np.array([designed(SECOND.designs[name], key).size for key in range(60)])
    np.testing.assert_allclose(np.median(sizes, axis=0), published, rtol=0.25)


def test_streets_have_all_of_nuscenes_classes_and_a_cyclist_is_a_bicycle(tmp_path):
    db = simulated("lidar", tmp_path, NUSCENES)
    assert db.class_names == list(NUSCENES_SIZES)
    objects = [t for street in worlds(db, 60) for t in street.things() if t.row >= 0]
    assert {thing.segment for thing in objects} == set(range(10))
    bicycles = [t.box.height for t in objects if db.class_names[t.segment] == "bicycle"]
    assert 0.3 < np.mean(np.array(bicycles) > PARKED[1]) < 0.9


def test_nuscenes_classes_are_exported(tmp_path):
    db = simulated("lidar", tmp_path / "db", NUSCENES | {"scenes.n": 3, "scenes.val": 1})
    for codebase in "openpcdet", "mmdet3d":
        run("export", codebase, db.folder, "--to", tmp_path / codebase)
    configs = [yaml.safe_load(path.read_text()) for path in tmp_path.glob("openpcdet/**/*.yaml")]
    assert list(NUSCENES_SIZES) in [config.get("CLASS_NAMES") for config in configs]
    infos = json.loads((tmp_path / "mmdet3d/fractal_infos_train.json").read_text())
    assert infos["metainfo"]["classes"] == list(NUSCENES_SIZES)


def test_furniture_and_traffic_each_choose_their_classes(tmp_path):
    choices = ["--classes", "sunrgbd", "--traffic-classes", "nuscenes", "--points", 100]
    run("categories", "--family", "furniture,traffic", *choices, "--out", tmp_path)
    assert fractaldb_gen.open(tmp_path).class_names[9:] == ["bathtub", *NUSCENES_SIZES]


def test_edition_1_has_only_kittis_classes(tmp_path):
    choices = ["--family", "traffic", "--traffic-classes", "nuscenes", "--edition", 1]
    assert "--edition 2" in refused("categories", *choices, "--out", tmp_path)
