"""Simulated scans: their frames, errors and labels, and all that reads them."""

import pickle

import h5py
import numpy as np
import pytest
from support import inside, local, refused, run, simulated

from fractaldb_gen.editions.second import SECOND
from fractaldb_gen.loaders import VoteNetDataset
from fractaldb_gen.scenes.sensors.cameras import pinhole
from fractaldb_gen.scenes.sensors.casting import cast
from fractaldb_gen.scenes.sensors.labelling import are_seen
from fractaldb_gen.scenes.sensors.rays import Rays
from fractaldb_gen.scenes.sensors.returns import FLYING, LOST, Noise, measure
from fractaldb_gen.scenes.world import box_maps
from fractaldb_gen.shapes.forms import BOX
from fractaldb_gen.shapes.meshes import Meshes

PRESETS = ["depth", "scan", "lidar"]
AHEAD = np.eye(3, 4)


def returns_of(boxes, noise, rays=None, reflectances=None, pose=AHEAD):
    """The points and things that a camera reports of some plain boxes."""
    rays = rays or pinhole(10, 10, 20_000)
    hits = cast(Meshes.of([BOX] * len(boxes)), box_maps(np.array(boxes, float)), rays, pose, np.inf)
    out = np.empty((rays.size, 4), np.float32)
    measure(1, hits, rays, pose, noise, out, reflectances)
    return out[:, :3], out[:, 3]


def wall_at(depth, yaw=0.0):
    return [0, depth + 0.0005, 0, 40, 0.001, 40, yaw]


def points_of(db, scene, name):
    return scene.points[scene.segments == db.segment_names.index(name)]


@pytest.mark.parametrize(
    ("reflectance", "distance", "kept"),
    [(0.02, 2, 0.2), (0.08, 2, 0.8), (0.08, 50, 0.23), (0.4, 50, 1)],
)
def test_a_faint_material_loses_rays_and_more_from_afar(reflectance, distance, kept):
    noise = Noise(1.0, 99.0, 0.0, faintest=0.1, fading=1e-4)
    of_faces = np.full(len(BOX.faces), reflectance, np.float32)
    _, things = returns_of([wall_at(distance)], noise, pinhole(1, 1, 9999), of_faces)
    assert (things == 0).mean() == pytest.approx(kept, abs=0.02)


@pytest.mark.parametrize("z", [1, 3, 5])
def test_each_cameras_noise_is_the_published_one(z):
    millimetres = {
        "kinect1": 1.2 + 1.9 * (z - 0.4) ** 2,
        "kinect2": 1.5 - 0.5 * z + 0.3 * z**2,
        "realsense": 3.1 * z**2,
    }
    for name, expected in millimetres.items():
        points, _ = returns_of(
            [wall_at(z)], SECOND.cameras[name].noise._replace(step=0.0, warp=0.0)
        )
        assert 1000 * points[:, 1].std() == pytest.approx(expected, rel=0.05)
        assert points[:, 1].mean() == pytest.approx(z, abs=0.002)


def test_a_kinects_depth_comes_in_steps():
    points, _ = returns_of([wall_at(4)], SECOND.cameras["kinect1"].noise)
    levels = np.unique(points[:, 1].round(4))
    assert np.median(np.diff(levels)) == pytest.approx(0.00285 * 4**2, rel=0.05)


def test_rays_are_lost_out_of_range_at_grazing_angles_and_at_random():
    def lost(wall, **changes):
        _, things = returns_of(
            [wall], Noise(1.0, 5.0, 0.0)._replace(**changes), pinhole(1, 1, 9999)
        )
        return (things == LOST).mean()

    assert [lost(wall_at(z)) for z in (0.5, 3, 6)] == [1, 0, 1]
    assert lost(wall_at(3), dropout=0.2) == pytest.approx(0.2, abs=0.02)
    assert lost(wall_at(2), even_within=4.0) == pytest.approx(0.75, abs=0.02)
    assert 0.3 <= lost(wall_at(3), dark=1.0) <= 0.9
    grazing = [lost(wall_at(3, np.arccos(cos)), least_facing=0.2) for cos in (0.3, 0.15, 0.08)]
    assert grazing == pytest.approx([0, 0.5, 1], abs=0.03)


def test_a_near_surface_hides_a_far_one_and_points_fly_only_between_them():
    half_wall = [1, 2.0005, 0, 2, 0.001, 2, 0]
    points, things = returns_of([wall_at(4), half_wall], Noise(1.0, 9.0, 0.0, flying=0.5))
    assert (points[things == 0, 0] <= 0).all()
    assert points[things == 1, 1] == pytest.approx(2, abs=1e-4)
    flying = points[things == FLYING]
    assert 40 < len(flying) < 100
    assert (abs(flying[:, 0]) < 0.01).all()
    assert flying[:, 1].mean() == pytest.approx(3, abs=0.25)


def test_fusing_halves_the_noise_and_rounds_a_corner_but_keeps_a_slanted_plane():
    exact, rays = Noise(0.1, 9.0, 0.0), pinhole(40, 40, 2500)

    def plain_and_fused(boxes, noise):
        fused = noise._replace(smoothing=0.015)
        return returns_of(boxes, noise, rays)[0], returns_of(boxes, fused, rays)[0]

    np.testing.assert_allclose(*plain_and_fused([wall_at(2, yaw=0.6)], exact), atol=1e-4)
    plain, fused = plain_and_fused([wall_at(2)], exact._replace(constant=0.005))
    assert fused[:, 1].std() / plain[:, 1].std() == pytest.approx(0.55, abs=0.07)

    plain, fused = plain_and_fused([[0, 2 + 8**0.5, 0, 4, 4, 9, np.pi / 4]], exact)
    pushed_back, from_corner = (fused - plain)[:, 1], abs(plain[:, 0])
    assert np.median(pushed_back[from_corner < 0.01]) > 0.003
    assert abs(pushed_back).max() <= 0.0151
    assert abs(pushed_back[(from_corner > 0.1) & (from_corner < 0.6)]).max() < 1e-4


def test_fused_views_share_their_holes_which_are_patches():
    def lost(distance, key):
        noise = Noise(0.1, 9.0, 0.0, dropout=0.2, holes=key)
        rays = Rays.of(*np.meshgrid(*2 * [np.linspace(-3, 3, 200) / distance]))
        pose = np.column_stack([np.eye(3), [0, 5 - distance, 0]])
        return returns_of([wall_at(5)], noise, rays, pose=pose)[1].reshape(200, 200) == LOST

    near = lost(3, key=1)
    assert near.mean() == pytest.approx(0.2, abs=0.06)
    assert near[1:][near[:-1]].mean() > 0.8  # speckles would give 0.2
    assert (lost(5, key=1) == near).mean() > 0.99
    assert (lost(3, key=2) == near).mean() < 0.8


def test_an_object_that_is_hardly_seen_gets_no_box():
    side = np.random.default_rng(0).uniform(0, 1, (100, 3)).astype(np.float32) * np.float32(
        [1, 0, 1]
    )
    points = np.concatenate([side, 0.25 * side, side[:7]])
    things = np.repeat(np.int16([0, 1, 2]), [100, 100, 7])
    cubes = np.array([[0, 0, 0, 1, 1, 1, 0.0]] * 4)
    assert are_seen(cubes, points, things, 101.0).tolist() == [True, False, False, False]
    assert are_seen(cubes, points, things, 100.0).tolist() == [True, True, False, False]


@pytest.mark.parametrize("preset", PRESETS)
def test_points_have_their_objects_boxes_and_classes(presets, preset):
    db = presets[preset]
    for scene in db.scenes():
        assert len(np.unique(scene.points, axis=0)) > 0.999 * len(scene.points)
        for row, (box, label) in enumerate(zip(scene.boxes, scene.labels, strict=True)):
            own = scene.objects == row
            assert own.sum() >= 8
            assert inside(scene.points[own], box, slack=0.25).all()
            assert (scene.segments[own] == label).all()
        on_objects = np.array_split(scene.objects >= 0, 4)  # any run is a fair sample
        assert np.ptp([run.mean() for run in on_objects]) < 0.04


def test_a_box_covers_the_hidden_side_too(presets):
    db = presets["lidar"]
    shares = [
        np.ptp(local(scene.points[scene.objects == row], box), axis=0)[0] / box[3]
        for scene in db.scenes()
        for row, box in enumerate(scene.boxes)
        if scene.labels[row] == 0
    ]
    lengths = db.scenes().column("boxes")[db.scenes().column("labels") == 0, 3]
    assert min(shares) < 0.5
    assert lengths.min() > 3


@pytest.mark.parametrize("preset", PRESETS)
def test_a_placement_says_where_each_instance_is(presets, preset):
    db = presets[preset]
    for box, _, row, size, origin in zip(*db.scenes().placement(0), strict=True):
        points = db.instances()[row].points * size / 2
        turned = (points[:, 0] + 1j * points[:, 1]) * np.exp(1j * box[6])
        assert inside(np.column_stack([turned.real, turned.imag, points[:, 2]]) + origin, box).all()


def test_a_depth_frame_is_upright_with_the_camera_at_the_origin(presets):
    db = presets["depth"]
    for scene in db.scenes():
        assert scene.points.shape == (20_000, 3)
        assert scene.viewpoints.tolist() == [[0, 0, 0]]
        assert (scene.points[:, 1] > 0).all()
        floor = (scene.boxes[:, 2] - scene.boxes[:, 5] / 2).min()
        assert -1.65 <= floor <= -1
        if len(on_floor := points_of(db, scene, "floor")):
            assert np.median(on_floor[:, 2]) == pytest.approx(floor, abs=0.03)


def test_a_scan_is_seen_from_several_places_over_a_floor_at_0(presets):
    db = presets["scan"]
    for scene in db.scenes():
        assert len(np.unique(scene.viewpoints, axis=0)) == 10
        assert not any(inside(scene.viewpoints, box).any() for box in scene.boxes)
        assert np.median(points_of(db, scene, "floor")[:, 2]) == pytest.approx(0, abs=0.012)


@pytest.mark.parametrize(
    ("beams", "lasers", "lowest", "highest", "height", "ground"),
    [
        ("kitti", 64, -24.8, 2, 0, -1.73),
        ("nuscenes", 32, -30.67, 10.67, 0, -1.84),
        ("waymo", 64, -17.6, 2.4, 2.18, 0),
    ],
)
def test_a_sweep_has_its_datasets_beams(tmp_path, beams, lasers, lowest, highest, height, ground):
    db = simulated("lidar", tmp_path, {"scenes.beams": beams, "scenes.points": 25_000})
    scene = db.scenes()[0]
    assert scene.viewpoints[0] == pytest.approx([0, 0, height])
    assert np.median(points_of(db, scene, "road")[:, 2]) == pytest.approx(ground, abs=0.06)

    x, y, z = (scene.points - scene.viewpoints).T
    elevation, azimuth = np.degrees(np.arctan2(z, np.hypot(x, y))), np.arctan2(y, x)
    assert (elevation.min(), elevation.max()) == pytest.approx((lowest, highest), abs=0.8)
    assert np.histogram(azimuth, 36)[0].min() > 100  # a dark car may be near
    in_wedge = np.sort(elevation[abs(azimuth - 1.6) < 0.1])
    assert lasers * 0.9 <= 1 + (np.diff(in_wedge) > 0.12).sum() <= lasers
    per_ring = np.histogram(np.hypot(x, y), [10, 20, 30, 40])[0]
    assert per_ring[0] > 2 * per_ring[1:].max()


def test_more_points_than_one_frame_has_come_from_further_frames(tmp_path):
    db = simulated("depth", tmp_path, {"scenes.n": 1, "scenes.val": 0, "scenes.points": 400_000})
    scene = db.scenes()[0]
    assert len(np.unique(scene.points, axis=0)) > 399_000
    assert ((scene.normals * scene.points).sum(axis=1) < 0).all()


@pytest.mark.parametrize("preset", PRESETS)
def test_a_scene_is_the_same_stored_as_a_recipe_and_generated(presets, tmp_path, preset):
    stored = simulated(preset, tmp_path, {"scenes.recipe_only": False}, format="zarr", shard_size=4)
    run("verify", tmp_path, "--deep")
    run("verify", presets[preset].folder, "--deep")
    recipe = pickle.loads(pickle.dumps(presets[preset])).scenes()
    for other in (recipe[5], recipe.generate(5)):
        for name in ("points", "objects", "segments", "viewpoints", "boxes", "labels", "instances"):
            np.testing.assert_array_equal(getattr(other, name), getattr(stored.scenes()[5], name))


@pytest.mark.parametrize("layout", ["paper", "room", "street"])
@pytest.mark.parametrize("sensor", ["ideal", "depth", "scan", "lidar"])
def test_every_family_works_in_every_layout_and_sensor(tmp_path, layout, sensor):
    changes = {"scenes.layout": layout, "scenes.sensor": sensor, "scenes.points": 4000}
    changes |= {"categories.family": "ifs,solids,harmonics,furniture", "scenes.recipe_only": False}
    changes |= {"scenes.n": 3, "scenes.val": 0}
    if sensor == "ideal":
        changes["scenes.background"] = 0.4
    db = simulated("depth", tmp_path, changes)
    run("verify", tmp_path, "--deep")
    scene = db.scenes()[0]
    if (layout, sensor) == ("paper", "ideal"):
        assert (scene.segments, db.segment_names) == (None, [])
    else:
        assert (scene.segments >= len(db.class_names)).mean() > 0.1


@pytest.mark.parametrize(
    ("array", "value", "fault"),
    [
        ("points", 99, "not finite and near its box"),
        ("viewpoints", np.nan, "viewpoints are not finite"),
        ("segments", 999, "class is out of range"),
        ("segments", 20, "class is not its box's"),
    ],
)
def test_the_checks_find_wrong_scenes(tmp_path, array, value, fault):
    db = simulated("depth", tmp_path, {"scenes.recipe_only": False, "scenes.points": 2000})
    with h5py.File(tmp_path / "scenes/train/00000.h5") as file:
        arrays = {name: file[name][:] for name in file}
    arrays[array][2] = value
    stage = db.stages["scenes"]
    found = dict(stage.faults(stage.tables["train"], range(6), arrays))
    [rows] = [rows for text, rows in found.items() if fault in text]
    assert rows.nonzero()[0].tolist() == [2]


def test_a_loader_finds_the_floor_and_each_classs_size_and_is_endless(tmp_path):
    data = VoteNetDataset(
        simulated("depth", tmp_path, {"scenes.n": 20}),
        num_points=2000,
        use_height=True,
        endless=True,
    )
    cloud = data.sample(0, 12345)["point_clouds"]
    assert cloud[:, 2].min() < -0.5
    assert -0.1 < cloud[:, 3].min() <= 0
    assert data.config.type_mean_size["chair"] == pytest.approx([0.58, 0.55, 0.9], abs=0.2)


@pytest.mark.parametrize("name", ["votenet", "mmdet3d", "openpcdet", "pointcept", "csc", "ply"])
def test_simulated_scans_are_exported(presets, tmp_path, name):
    run("export", name, presets["depth"].folder, "--to", tmp_path / "out", "--limit", 1)
    assert sum(path.stat().st_size for path in (tmp_path / "out").rglob("*")) > 2 * 20_000 * 12


def test_the_authors_layout_takes_only_the_papers_scenes(presets, tmp_path):
    assert "no maps" in refused(
        "export", "authors", presets["depth"].folder, "--to", tmp_path / "a"
    )
    run("categories", "--n", 4, "--out", tmp_path / "db")
    run("scenes", "--layout", "room", "--n", 1, "--val", 0, "--out", tmp_path / "db")
    assert "paper's layout" in refused("export", "authors", tmp_path / "db", "--to", tmp_path / "b")
