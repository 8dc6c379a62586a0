import numpy as np
import pytest
from detection.scans import pose, with_reflections
from scipy.spatial.transform import Rotation

import fractaldb_gen
from fractaldb_gen.core.boxes import wrap
from fractaldb_gen.detection.levelling import fair_sample, find_level, level_of_camera
from fractaldb_gen.detection.patches import least_axis


def ground_of(db, scene):
    is_ground = scene.segments == db.segment_names.index(
        "road" if "road" in db.segment_names else "floor"
    )
    return scene.points[is_ground].astype(float)


@pytest.mark.parametrize("preset", ["depth", "scan", "lidar"])
@pytest.mark.parametrize(("tilt", "scale"), [(0, 1), (15, 0.01), (35, 1000)])
def test_the_floor_is_found_in_any_pose_at_any_scale_with_reflections(
    presets, flat_street, preset, tilt, scale
):
    db = flat_street if preset == "lidar" else presets[preset]
    offset = np.array([500_000.0, 5_400_000, 300])
    for row, scene in enumerate(db.scenes()):
        ground = ground_of(db, scene)
        if len(ground) < 0.05 * len(scene.points):
            continue
        turn = pose(tilt, toward=70 * row, yaw=50 * row)
        points = with_reflections(scene.points.astype(float), np.median(ground[:, 2]))
        level = find_level(scale * points @ turn.T + offset)
        assert level.axes[2] @ turn[:, 2] > np.cos(np.radians(2))
        heights = level.points_from_scan(scale * ground @ turn.T + offset)[:, 2] / scale
        assert abs(np.median(heights)) < (0.15 if preset == "lidar" else 0.04)  # a kerb is 0.12


@pytest.mark.parametrize("yaw", [0, 17, 44, -100])
def test_walls_are_turned_onto_the_axes_only_when_asked(presets, yaw):
    points = presets["scan"].scenes()[0].points @ pose(0, yaw=yaw).T
    assert find_level(points).axes == pytest.approx(np.eye(3), abs=0.02)
    walls = find_level(points, along_walls=True).axes @ pose(0, yaw=yaw)
    assert abs(walls).max(axis=1) == pytest.approx(1, abs=1e-3)


def test_a_cloud_with_nothing_flat_is_not_tilted(stores):
    for scene in fractaldb_gen.open(stores / "hdf5").scenes():
        level = find_level(scene.points)
        assert level.axes.tolist() == np.eye(3).tolist()
        assert abs(level.origin[2]) < 0.15


@pytest.mark.parametrize("count", [1, 2, 40, 5000])
@pytest.mark.parametrize("shape", [(0, 0, 0), (1, 0, 0), (1, 1, 0), (1, 0, 1)])
def test_a_point_a_line_and_a_plane_get_a_finite_frame(count, shape):
    points = np.random.default_rng(0).random((count, 3)) * shape + 7
    level = find_level(points, along_walls=True)
    assert level.axes @ level.axes.T == pytest.approx(np.eye(3))
    assert level.axes[2] == pytest.approx([0, 0, 1])
    assert np.isfinite(level.points_from_scan(points)).all()


def test_boxes_go_to_the_level_frame_and_back(presets):
    scene = presets["scan"].scenes()[0]
    level = find_level(scene.points @ pose(20, 30, 40).T, along_walls=True)
    boxes = scene.boxes.astype(float)
    in_scan = level.boxes_to_scan(boxes)
    assert wrap(level.boxes_from_scan(in_scan) - boxes) == pytest.approx(0, abs=1e-5)
    rotations = level.rotations_in_scan(boxes)
    assert np.linalg.det(rotations) == pytest.approx(1)
    assert rotations[:, :, 2] == pytest.approx(np.tile(level.axes[2], (len(boxes), 1)))
    assert np.arctan2(rotations[:, 1, 0], rotations[:, 0, 0]) == pytest.approx(in_scan[:, 6])


def test_a_sample_has_every_ring_of_a_sweep_that_is_stored_by_column():
    rings = np.tile(np.arange(64), 4096)[:, None]
    assert set(fair_sample(rings, 4096).ravel()) == set(range(64))


def test_the_least_axis_is_lapacks():
    random = np.random.default_rng(0)
    for _ in range(100):
        points = random.normal(size=(30, 3)) * [3, 1, 0.1] @ pose(*random.uniform(0, 180, 3))
        scatter = points.T @ points
        values, vectors = np.linalg.eigh(scatter)
        axis = np.empty(3)
        assert least_axis(scatter, axis) == pytest.approx(values, rel=0.5)
        assert abs(axis @ vectors[:, 0]) == pytest.approx(1)


def as_a_camera_has_them(points, pitch, roll=0):
    """Also the direction of up there. The camera is at the origin, and looks toward +y."""
    turn = Rotation.from_euler("xz", [90 + pitch, roll], degrees=True).as_matrix()
    return points @ turn.T, turn[:, 2]


def test_a_frame_of_a_room_is_levelled_from_the_cameras_axes(presets):
    for row, scene in enumerate(presets["depth"].scenes()):
        _, ahead, up = (scene.points / np.linalg.norm(scene.points, axis=1)[:, None]).mean(axis=0)
        pitch = np.degrees(np.arctan2(-up, ahead))
        points, up = as_a_camera_has_them(scene.points, pitch, roll=5 * (row % 3 - 1))
        level = level_of_camera(points)
        assert level.axes[2] @ up > np.cos(np.radians(3))
        assert level.axes[0, 0] > 0.99
        assert np.linalg.det(level.axes) == pytest.approx(1)


@pytest.mark.parametrize("height", [0.6, 3])
@pytest.mark.parametrize("pitch", [30, 50, 70, 80, 90])
def test_a_camera_may_look_straight_down_at_a_carton(pitch, height):
    random = np.random.default_rng(0)
    points = random.uniform(-0.5, 0.5, (6000, 3)) * [1, 1, 0]
    points[(abs(points[:, :2]) < 0.1).all(axis=1), 2] = 0.15
    points[:400] = random.uniform([-0.1, -0.1, 0], [0.1, -0.1, 0.15], (400, 3))
    points = height * (points + np.array([0, 1 / np.tan(np.radians(pitch)), -1]))
    points, up = as_a_camera_has_them(points, pitch)
    level = level_of_camera(points)
    assert level.axes[2] == pytest.approx(up, abs=0.01)
    assert level.points_from_scan(np.zeros((1, 3)))[0, 2] == pytest.approx(height, rel=0.01)
