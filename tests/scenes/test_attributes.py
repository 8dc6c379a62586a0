"""Normals, colours, intensity and rings, as the simulated sensors make them."""

import numpy as np
import pytest
from support import inside, refused, run, simulated

from fractaldb_gen.core.attributes import ATTRIBUTES
from fractaldb_gen.editions.second import SECOND
from fractaldb_gen.scenes.sensors import simulated as sensors
from fractaldb_gen.shapes.designs import designed

APPLYING = {
    "depth": ["normals", "colours"],
    "scan": ["normals", "colours"],
    "lidar": ["normals", "intensity", "rings"],
}


def on(db, scene, name):
    return scene.segments == db.segment_names.index(name)


@pytest.mark.parametrize("preset", APPLYING)
def test_each_sensor_has_its_own_and_asking_changes_no_point(presets, preset):
    scenes = presets[preset].scenes()
    plain, asked = scenes[1], scenes.read(1, ATTRIBUTES)
    assert [name for name in ATTRIBUTES if getattr(plain, name) is not None] == APPLYING[preset]
    for name in ("points", "objects", "segments", "boxes", *APPLYING[preset]):
        np.testing.assert_array_equal(getattr(plain, name), getattr(asked, name))
    assert {len(values) for values in asked.attributes.values()} == {len(plain.points)}


def test_a_plain_read_makes_none(presets, monkeypatch):
    monkeypatch.setattr(sensors, "Sighting", None)
    scene = presets["depth"].scenes()[0]
    with pytest.raises(TypeError):
        scene.attributes["normals"]


@pytest.mark.parametrize("preset", ["depth", "lidar"])
def test_normals_are_unit_vectors_that_face_the_sensor(presets, preset):
    for scene in presets[preset].scenes():
        np.testing.assert_allclose(np.linalg.norm(scene.normals, axis=1), 1, atol=1e-6)
        assert ((scene.normals * (scene.viewpoints - scene.points)).sum(axis=1) > 0).all()


def test_normals_are_those_of_the_surface_that_the_points_lie_on(presets):
    db = presets["scan"]
    for scene in db.scenes():
        assert (scene.normals[on(db, scene, "floor")] == [0, 0, 1]).all()
        assert (scene.normals[on(db, scene, "ceiling")] == [0, 0, -1]).all()
        points, normals = (array[scene.objects >= 0] for array in (scene.points, scene.normals))
        offsets = points[:300, None] - points[None, 300:]
        nearest = offsets[range(300), np.linalg.norm(offsets, axis=2).argmin(axis=1)]
        cosines = (nearest * normals[:300]).sum(axis=1) / np.linalg.norm(nearest, axis=1)
        assert np.median(abs(cosines)) < 0.3  # 0.5 by chance


def test_a_floor_has_one_colour_which_differs_by_room_and_walls_are_shaded(presets):
    db = presets["scan"]
    floors = set()
    for scene in db.scenes():
        [floor] = np.unique(scene.colours[on(db, scene, "floor")], axis=0)
        floors.add(tuple(floor))
        walls = np.unique(scene.colours[on(db, scene, "wall")], axis=0).astype(float)
        assert len(walls) >= 2
        assert np.ptp(walls / walls.sum(axis=1, keepdims=True), axis=0).max() < 0.005
    assert len(floors) == len(db.scenes())


def test_a_cars_windows_are_darker_to_a_laser_than_the_road(flat_street):
    db = flat_street  # whose windows return all their rays
    windows, road = [], []
    for scene in db.scenes():
        road.append(scene.intensity[on(db, scene, "road")])
        for box in scene.boxes[scene.labels == 0]:
            is_high = inside(scene.points, box) & (scene.points[:, 2] > box[2] + 0.3 * box[5])
            windows.append(scene.intensity[is_high & on(db, scene, "Car")])
    assert np.concatenate(windows).mean() < 0.6 * np.concatenate(road).mean()


def test_intensity_falls_with_the_angle_and_the_range(flat_street):
    db = flat_street
    scene = db.scenes()[0]
    assert 0 < scene.intensity.min() < scene.intensity.max() <= 1
    road = on(db, scene, "road")
    ranges = np.linalg.norm(scene.points[road], axis=1)
    reflectance = scene.intensity[road] * (1 + ranges / 60) / (0.3 + 0.7 * 1.73 / ranges)
    assert reflectance.std() < 0.005 * reflectance.mean()


@pytest.mark.parametrize("beams", ["kitti", "nuscenes"])
def test_a_ring_is_the_number_of_the_laser_from_the_lowest(tmp_path, beams):
    scene = simulated("lidar", tmp_path, {"scenes.beams": beams, "scenes.n": 1}).scenes()[0]
    elevations = np.degrees(np.arcsin(scene.points[:, 2] / np.linalg.norm(scene.points, axis=1)))
    errors = elevations - np.take(SECOND.lidars[beams].elevations, scene.rings)
    azimuths = np.arctan2(scene.points[:, 1], scene.points[:, 0])
    waves = np.column_stack([np.cos(azimuths), np.sin(azimuths)])
    tilt = waves @ np.linalg.lstsq(waves, errors, rcond=None)[0]
    assert abs(errors - tilt).max() < 0.05


def test_every_design_names_materials_of_its_edition_for_all_its_faces():
    for design in SECOND.designs.values():
        mesh = designed(design, 0)
        names, counts = zip(*mesh.materials, strict=True)
        assert set(names) <= SECOND.materials.keys()
        assert sum(counts) == len(mesh.faces)


@pytest.mark.parametrize(("preset", "format"), [("depth", "hdf5"), ("lidar", "zarr")])
def test_a_setting_says_which_are_stored_and_the_rest_are_made(presets, tmp_path, preset, format):
    *kept, made = APPLYING[preset]
    changes = {"scenes.recipe_only": False, "scenes.attributes": kept[::-1], "scenes.n": 2}
    db = simulated(preset, tmp_path, changes, format=format)
    assert db.tables()[-1].columns.keys() & ATTRIBUTES.keys() == set(kept)
    run("verify", tmp_path, "--deep")
    stored, recipe = db.scenes()[1], presets[preset].scenes()[1]
    for name in [*kept, made]:
        np.testing.assert_array_equal(stored.attributes[name], recipe.attributes[name])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--attributes normals", "the sensor ideal have none"),
        ("--sensor depth --attributes normals,colors", "have normals, colours"),
        ("--sensor depth --attributes normals --recipe-only", "A recipe stores no attributes"),
    ],
)
def test_attributes_that_cannot_be_stored_are_refused(tmp_path, options, message):
    assert message in refused("scenes", *options.split(), "--out", tmp_path / "db")
