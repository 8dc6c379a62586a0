"""Cameras and LiDARs by name and from files, at the heights and pitches that are asked for."""

import json
from typing import get_args

import numpy as np
import pytest
from support import refused, run, simulated

import fractaldb_gen
from fractaldb_gen.core.angles import angle_of
from fractaldb_gen.core.dice import Dice
from fractaldb_gen.editions.second import SECOND
from fractaldb_gen.scenes.sensors.lidars import Lidar
from fractaldb_gen.scenes.world import Vantage
from fractaldb_gen.settings.calibration import NOMINAL
from fractaldb_gen.settings.sensors import CameraName, LidarName

FEW = {"scenes.n": 3, "scenes.val": 0}
FRAMES = FEW | {"scenes.points": 5000}
OFF_CENTRE = {"width": 600, "height": 400, "fx": 500, "fy": 400, "cx": 199.5, "cy": 99.5}


def first_world(db):
    stage = db.stages["scenes"]
    tries = (stage.layout.arrange(key, stage.instances.by_split["train"]) for key in range(99))
    return next(filter(None, tries))


def stations(db, count):
    sensor, world = db.stages["scenes"].sensors["train"], first_world(db)
    return list(filter(None, (sensor.station(Dice(key), world) for key in range(count))))


def degrees_up(points):
    return np.degrees(np.arctan2(points[:, 2], np.hypot(points[:, 0], points[:, 1])))


def height_over(db, scene, name):
    return -np.median(scene.points[scene.segments == db.segment_names.index(name), 2])


def test_every_name_is_a_device():
    assert set(get_args(CameraName)) == {"any", *SECOND.cameras} == {"any", *NOMINAL}
    assert set(get_args(LidarName)) == {"any", *SECOND.lidars}
    shares = {name: camera.share for name, camera in SECOND.cameras.items()}
    assert (shares["kinect1"] + shares["kinect2"]) / sum(shares.values()) > 0.5


@pytest.mark.parametrize(("x", "y"), [(1, 0), (0, 2), (0.0, -1), (3, 4), (1e-3, -5), (0, 0)])
def test_an_angle_is_atan2s(x, y):
    assert angle_of(float(x), float(y)) == pytest.approx(np.arctan2(y, x), abs=1e-14)


def test_a_camera_from_a_file_sees_through_its_own_pixels(tmp_path):
    (tmp_path / "camera.json").write_text(json.dumps(OFF_CENTRE))
    asked = {"scenes.camera": tmp_path / "camera.json", "scenes.pitch": 0}
    db = simulated("depth", tmp_path / "db", FRAMES | asked)
    x, y, z = np.concatenate([scene.points for scene in db.scenes()]).T
    columns, rows = 199.5 + 500 * x / y, 99.5 - 400 * z / y
    extent = [columns.min(), columns.max(), rows.min(), rows.max()]
    assert extent == pytest.approx([0, 600, 0, 400], abs=25)  # it rolls a little


def test_a_device_is_stored_by_value(tmp_path, monkeypatch):
    bop, open3d = tmp_path / "camera.json", tmp_path / "configs/lens.json"
    bop.write_text(json.dumps(OFF_CENTRE | {"depth_scale": 0.1}))
    open3d.parent.mkdir()
    matrix = [500, 0, 0, 0, 400, 0, 199.5, 99.5, 1]
    open3d.write_text(json.dumps({"width": 600, "height": 400, "intrinsic_matrix": matrix}))
    monkeypatch.chdir(tmp_path)

    db = simulated("depth", "db", FRAMES | {"scenes.camera": bop.name, "scenes.pitch": "10..20"})
    bop.unlink()
    config = tmp_path / "configs/again.yaml"
    config.write_text(
        "scenes: {n: 3, val: 0, points: 5000, layout: room, sensor: depth, recipe_only: true,\n"
        "  camera: lens.json, pitch: [10, 20]}"
    )
    assert "Nothing to do" in run("build", "--config", config, "--out", "db").stderr
    open3d.unlink()
    run("verify", "db", "--deep")
    assert "199.5" in run("info", "db").stdout
    assert "digest matches" in run("build", "--config", "db/manifest.json", "--out", "b").stderr
    np.testing.assert_array_equal(fractaldb_gen.open("b").scenes()[2].points, db.scenes()[2].points)


@pytest.mark.parametrize(("height", "pitch"), [(0.4, 0), (2.2, 60), (2.2, 90)])
def test_a_camera_has_the_height_and_the_pitch_that_are_asked(tmp_path, height, pitch):
    asked = {"scenes.sensor_height": height, "scenes.pitch": pitch, "scenes.camera": "D435"}
    db = simulated("depth", tmp_path, FRAMES | asked)
    for scene in db.scenes():
        assert height_over(db, scene, "floor") == pytest.approx(height, abs=0.03)
        _, y, z = scene.points.T
        assert abs(np.degrees(np.arctan2(-z, y)) - pitch).max() < 32


def test_a_range_is_drawn_from(tmp_path):
    asked = {"scenes.sensor_height": "0.5-0.9", "scenes.pitch": "5..25"}
    found = stations(simulated("depth", tmp_path, FRAMES | asked), 200)
    heights = [station.origin.z for station in found]
    pitches = np.degrees([station.views[0].pitch for station in found])
    assert [min(heights), max(heights)] == pytest.approx([0.5, 0.9], abs=0.03)
    assert [min(pitches), max(pitches)] == pytest.approx([5, 25], abs=1.5)


@pytest.mark.parametrize(("sensor", "heights"), [("depth", (1.5, 1.9)), ("lidar", (0.7, 0.8))])
def test_a_sensor_follows_the_worlds_vantage(tmp_path, sensor, heights):
    db = simulated("depth", tmp_path, FRAMES | {"scenes.sensor": sensor, "scenes.layout": "paper"})
    world = first_world(db)
    world.vantage = Vantage(0.5, (1.0, 1.4), (1, 2), (0.5, 0.9), (0.2, 0.3), (-0.1, 0.1), True)
    found = [db.stages["scenes"].sensors["train"].station(Dice(key), world) for key in range(40)]
    assert sum(map(bool, found)) > 10
    for station in filter(None, found):
        assert heights[0] <= station.origin.z <= heights[1]
        facing = station.origin.yaw + (np.pi / 2 if sensor == "depth" else 0)
        assert np.cos(facing) < -0.8  # from the side of +x
        assert sensor == "lidar" or 0.5 <= station.views[0].pitch <= 0.9


def test_range_and_noise_can_be_set(tmp_path):
    asked = {"scenes.min_range": 1.5, "scenes.max_range": 3, "scenes.sensor_noise": 0}
    db = simulated("depth", tmp_path / "depth", FRAMES | asked)
    for scene in db.scenes():
        ranges = np.linalg.norm(scene.points, axis=1)
        assert 1.499 < ranges.min() < ranges.max() < 3.001
        floor = scene.points[scene.segments == db.segment_names.index("floor"), 2]
        assert not len(floor) or np.median(abs(floor - np.median(floor))) < 1e-5

    db = simulated("lidar", tmp_path / "lidar", FRAMES | {"scenes.sensor_noise": 0.005})
    assert stations(db, 1)[0].noise.constant == pytest.approx(0.005)


def test_a_pitched_lidar_keeps_its_rings_about_its_own_axis(tmp_path):
    asked = {"scenes.beams": "VLP-16", "scenes.pitch": 30, "scenes.sensor_height": 4}
    db = simulated("lidar", tmp_path, FEW | asked)
    scene = db.scenes()[0]
    cos, sin = np.cos(np.radians(30)), np.sin(np.radians(30))
    in_sensor = scene.points @ np.array([[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]])
    assert abs(degrees_up(in_sensor) - (2 * scene.rings - 15)).max() < 0.8  # it sways
    assert scene.viewpoints.tolist() == [[0, 0, 0]]
    assert height_over(db, scene, "road") == pytest.approx(4, abs=0.3)


def test_a_lidar_from_a_file_has_its_lasers(tmp_path):
    (tmp_path / "angles.csv").write_text("Channel,Elevation,Azimuth\n1,1,2\n2,-20,0\n3,-4,-2")
    asked = {"scenes.beams": tmp_path / "angles.csv", "scenes.columns": 4000}
    simulated("lidar", tmp_path / "db", FEW | asked | {"scenes.recipe_only": False})
    (tmp_path / "angles.csv").unlink()
    run("verify", tmp_path / "db", "--deep")
    scene = fractaldb_gen.open(tmp_path / "db").scenes()[0]
    assert abs(degrees_up(scene.points) - np.take([-20, -4, 1], scene.rings)).max() < 0.8
    assert 3000 < (scene.rings == 0).sum() <= 4000


def test_staggered_lasers_point_to_the_left_of_their_columns():
    rays = Lidar((-1.0, 1.0), columns=360, azimuths=(0.0, 4.25)).sector(Dice(0))
    x, y, _ = rays.directions[:, : rays.size].reshape(3, 2, -1)
    leftward = np.degrees(np.arctan2(-x, y))
    assert (leftward[1] - leftward[0]) % 1 == pytest.approx(0.25, abs=1e-4)


def test_the_mid_360_never_repeats_its_pattern(tmp_path):
    db = simulated("lidar", tmp_path, FEW | {"scenes.beams": "Mid-360"})
    first, second = (station.rays for station in stations(db, 2))
    assert 8 * first.size == 20_000
    assert (first.directions != second.directions)[:, : first.size].mean() > 0.99
    elevations = degrees_up(first.directions[:, : first.size].T)
    assert [elevations.min(), elevations.max()] == pytest.approx([-7, 52], abs=0.1)
    assert "rings" not in db.scenes()[0].attributes


def test_any_lidar_is_another_in_each_scene(tmp_path):
    db = simulated("lidar", tmp_path, FEW | {"scenes.beams": "any"})
    found = stations(db, 100)
    lasers = [station.rays.size // station.rays.columns for station in found]
    assert set(lasers) == {16, 32, 40, 64, 128}
    assert lasers.count(64) > 30
    assert lasers.count(32) > 20
    assert np.ptp([station.origin.z for station in found]) > 1
    run("verify", tmp_path, "--deep")


@pytest.mark.parametrize(
    ("preset", "changes", "message"),
    [
        ("depth", "camera=kinect2 sensor_height=0.3 pitch=80", "nothing nearer than 0.4 m"),
        ("depth", "sensor_height=60", "which is in metres"),
        ("lidar", "min_range=130", "from 130 m to 120 m"),
        ("depth", "sensor_height=0,6", "or a range of such as LOW..HIGH, not '0,6'"),
        ("depth", "pitch=10..20..30", "or a range"),
        ("depth", "pitch=100", "at most 90"),
        ("depth", "camera=missing.yaml", "missing.yaml: No such file"),
        ("lidar", "beams=vlp", "Did you mean vlp16"),
        ("scan", "camera=camera.yaml", "Give the camera's name"),
        ("scan", "pitch=10", "means nothing to the sensor scan"),
    ],
)
def test_what_cannot_work_is_refused(tmp_path, preset, changes, message):
    pairs = [f"scenes.{change}" for change in changes.split()]
    assert message in refused(
        "build", "--preset", preset, "--out", tmp_path / "db", "--set", *pairs
    )


@pytest.mark.parametrize(
    ("preset", "change"),
    [
        ("depth", "camera=zed"),
        ("scan", "camera=l515"),
        ("lidar", "beams=any"),
        ("lidar", "pitch=5"),
    ],
)
def test_edition_1_refuses_what_it_lacks(tmp_path, preset, change):
    line = ["build", "--preset", preset, "--edition", 1, "--out", tmp_path / "db"]
    lacks = change.removesuffix("=5").replace("=", " ")
    assert f"Edition 1 has no scenes.{lacks}." in refused(*line, "--set", f"scenes.{change}")
