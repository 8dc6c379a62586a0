"""Depth images and organised clouds, through `import scans` and `detect`."""

import json

import numpy as np
import pytest
from formats import raw_files as raw
from support import contents, inside, refused, run, write_files

import fractaldb_gen
from fractaldb_gen.formats.scans import read_scan

DEPTHS = raw.depths()
CLOUD = raw.cloud()
POINTS = CLOUD.reshape(-1, 3)
PNG = raw.image(raw.steps(DEPTHS))
COLOUR = raw.image(np.zeros((raw.HEIGHT, raw.WIDTH, 3), np.uint8))
GREY = raw.image(np.ones((raw.HEIGHT, raw.WIDTH), np.uint8))


@pytest.fixture
def camera(tmp_path):
    return write_files(tmp_path, {"camera.yaml": raw.CAMERA}) / "camera.yaml"


def pcd(grid):
    height, width, _ = grid.shape
    header = f"FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nWIDTH {width}\nHEIGHT {height}\n"
    return f"{header}POINTS {width * height}\nDATA binary\n".encode() + grid.astype("f4").tobytes()


FRAMES = {
    "a.png": (PNG, {}),
    "A.TIFF": (raw.image(raw.steps(DEPTHS), "TIFF"), {}),
    "big-endian.tif": (raw.image(raw.steps(DEPTHS).astype(">u2"), "TIFF"), {}),
    "float.tif": (raw.image(DEPTHS.astype("f4"), "TIFF"), {}),
    "tum.png": (raw.image(raw.steps(DEPTHS, 0.0002)), {"depth_step": 0.2}),
    "mm.png": (PNG, {"unit": "mm"}),
    "m.png": (PNG, {"unit": "m"}),
    "float.npy": (DEPTHS, {}),
    "float-mm.npy": (1000 * DEPTHS[..., None], {"unit": "mm"}),
    "whole.npy": (raw.steps(DEPTHS), {}),
    "grid.npy": (np.dstack([CLOUD, DEPTHS]), {}),
    "records.npy": (np.rec.fromarrays(CLOUD.transpose(2, 0, 1), names="x,y,z"), {}),
    "grid.pcd": (pcd(CLOUD), {}),
    "rows.npy": (POINTS, {"up": "camera"}),
}


@pytest.mark.parametrize("name", FRAMES)
def test_a_frame_is_level_and_leads_back_to_the_camera(tmp_path, camera, name):
    content, options = FRAMES[name]
    write_files(tmp_path, {name: content})
    scan = read_scan(tmp_path / name, camera=str(camera), **options)
    in_metres = scan.frame.points_to_file(scan.points) * scan.frame.metres
    np.testing.assert_allclose(in_metres, POINTS, atol=6e-4)
    heights = (POINTS @ raw.camera_axes(70) + raw.EYE)[:, 2]
    np.testing.assert_allclose(scan.points[:, 2], heights, atol=4e-3)


def test_a_grid_that_is_no_cameras_stays_as_it_is(tmp_path):
    azimuths, elevations = np.meshgrid(np.linspace(-3, 3, 90), np.linspace(-0.4, -0.1, 16))
    sweep = np.dstack([np.cos(azimuths), np.sin(azimuths), np.tan(elevations)]) * 5
    x, y = np.meshgrid(np.arange(1.0, 40), np.arange(1.0, 30))
    for grid in sweep, np.dstack([x, y, 20 + np.sin(x)]):
        write_files(tmp_path, {"a.npy": grid})
        np.testing.assert_allclose(read_scan(tmp_path / "a.npy").points, grid.reshape(-1, 3), 1e-6)


def test_zero_and_saturated_pixels_met_nothing(tmp_path, camera):
    pixels = raw.steps(DEPTHS)
    pixels[0, :2] = 0, 65535
    write_files(tmp_path, {"a.png": raw.image(pixels)})
    scan = read_scan(tmp_path / "a.png", camera=str(camera))
    assert np.flatnonzero(~scan.has_return).tolist() == [0, 1]


def test_a_lens_distortion_is_undone(tmp_path):
    k1 = -0.15
    lens = f"{raw.CAMERA}distortion_coefficients: {{data: [{k1}, 0, 0, 0, 0]}}\n"
    rays = raw.rays()
    radii = np.linspace(0, 1.4, 5000)
    seen = np.hypot(rays[..., 0], rays[..., 1])
    rays[..., :2] *= (np.interp(seen, radii * (1 + k1 * radii**2), radii) / seen)[..., None]
    depths = raw.depths(through=rays)
    write_files(tmp_path, {"a.npy": depths, "lens.yaml": lens})
    scan = read_scan(tmp_path / "a.npy", camera=str(tmp_path / "lens.yaml"))
    expected = (rays * depths[..., None]).reshape(-1, 3)
    np.testing.assert_allclose(scan.frame.points_to_file(scan.points), expected, atol=1e-4)


WRONG = {
    "small.png": (raw.image(raw.steps(DEPTHS)[:60, :80]), "160 x 120 pixels, and this one has 80"),
    "colour.png": (COLOUR, "colour image"),
    "colour.jpg": (raw.image(np.zeros((9, 9, 3), np.uint8), "JPEG"), "colour image"),
    "colour.npy": (np.ones((20, 20, 3), np.uint8), "colour image"),
    "grey.png": (GREY, "8 bits"),
    "grey.npy": (np.ones((raw.HEIGHT, raw.WIDTH), np.uint8), "8 bits"),
    "cut.png": (PNG[: len(PNG) // 2], "truncated"),
    "text.png": ("hello", "no PNG"),
    "blank.png": (raw.image(raw.steps(0 * DEPTHS)), "no points"),
    "mm.npy": (1000 * DEPTHS, "--depth-step"),
}


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_image_is_refused_with_the_cause(tmp_path, camera, name):
    content, cause = WRONG[name]
    source = write_files(tmp_path / "in", {name: content})
    for line in ["detect", source / name], ["import", "scans", source, "--out", tmp_path / "out"]:
        said = refused(*line, "--camera", camera)
        assert name in said
        assert cause in said
    assert not (tmp_path / "out").exists()


def test_a_missing_calibration_is_refused(tmp_path):
    source = write_files(tmp_path / "in", {"a.png": PNG})
    assert "needs --camera" in refused("detect", source / "a.png")
    assert "needs --camera" in refused("import", "scans", source, "--out", tmp_path / "out")
    assert "gone.yaml" in refused("detect", source / "a.png", "--camera", tmp_path / "gone.yaml")


def test_tums_layout_leaves_the_step_open(tmp_path, camera):
    files = {f"depth/1.{n}.png": raw.image(raw.steps(DEPTHS, 0.0002)) for n in range(2)}
    source = write_files(tmp_path / "in", files | {"depth.txt": "1.0 depth/1.0.png"})
    line = ["import", "scans", source, "--camera", camera, "--out", tmp_path / "out"]
    assert "--depth-step 0.2" in refused(*line)
    assert "--depth-step 0.2" in refused("detect", source / "depth/1.0.png", "--camera", camera)
    run(*line, "--depth-step", 0.2)
    heights = fractaldb_gen.open(tmp_path / "out").scenes()[0].points[:, 2]
    assert heights.max() == pytest.approx(raw.CARTON[1, 2], abs=0.01)


def labels_of_carton(pitch):
    axes = raw.camera_axes(pitch)
    x, y, z = centre = axes @ (raw.CARTON.mean(axis=0) - raw.EYE)
    pose = {
        "position": dict(zip("xyz", centre, strict=True)),
        "scale": {"x": 0.2, "y": 0.1, "z": 0.08},
        "rotation": {"x": np.radians(90 + pitch), "y": 0, "z": 0},
    }
    as_json = json.dumps([{"obj_type": "carton", "psr": pose}])
    return {"a.txt": f"{x} {y} {z} 0.2 0.1 0.08 0 carton", "b.json": as_json}


@pytest.mark.parametrize("pitch", [45, 70, 90])
def test_an_import_is_level_and_its_labels_are_in_the_cameras_frame(tmp_path, camera, pitch):
    frame = raw.image(raw.steps(raw.depths(pitch)))
    files = {"a.png": frame, "b.png": frame, **labels_of_carton(pitch)}
    source = write_files(tmp_path / "in", files)
    run("import", "scans", source, "--camera", camera, "--out", tmp_path / "out")
    run("verify", tmp_path / "out")
    scenes = list(fractaldb_gen.open(tmp_path / "out").scenes())
    assert len(scenes) == 2
    for scene in scenes:
        on_table = (scene.points @ scene.rotation.T + scene.offset) @ raw.camera_axes(pitch)
        np.testing.assert_allclose(scene.points[:, 2], (on_table + raw.EYE)[:, 2], atol=5e-3)
        np.testing.assert_allclose(scene.boxes[0, 2:], [0.04, 0.2, 0.1, 0.08, 0], atol=5e-3)
        assert inside(scene.points[scene.points[:, 2] > 0.01], scene.boxes[0], 3e-3).all()


def test_a_bop_scene_gives_its_depths_each_with_its_own_scale(tmp_path):
    scales = [1, 0.1, 1, 1, 0.5, 1, 1, 1, 1, 1]
    cameras = {str(n): {"cam_K": raw.K, "depth_scale": scale} for n, scale in enumerate(scales)}
    files = {"scene_camera.json": json.dumps(cameras), "scene_gt.json": "{}"}
    for n, scale in enumerate(scales):
        files[f"depth/{n:06d}.png"] = raw.image(raw.steps(DEPTHS, scale / 1000))
        files |= {f"rgb/{n:06d}.png": COLOUR, f"mask/{n:06d}_000000.png": GREY, f"ir/{n}.png": PNG}
    run("import", "scans", write_files(tmp_path / "in", files), "--out", tmp_path / "out")
    db = fractaldb_gen.open(tmp_path / "out")
    assert [scene.name for scene in db.scenes("val")] == ["000008", "000009"]
    assert [scene.points[:, 2].max() for scene in db.scenes()] == pytest.approx([0.08] * 8, 0.05)


def test_a_folder_of_images_is_thinned(tmp_path, camera):
    source = write_files(tmp_path / "in", {f"{n}.png": PNG for n in (8, 9, 10)})
    options = "--camera", camera, "--every", 2
    run("import", "scans", source, *options, "--out", tmp_path / "out")
    assert [one.name for one in fractaldb_gen.open(tmp_path / "out").scenes()] == ["8", "10"]


def test_images_beside_clouds_are_no_scans_without_a_camera(tmp_path):
    source = write_files(tmp_path / "in", {"a.npy": POINTS, "a.png": PNG})
    run("import", "scans", source, "--out", tmp_path / "out")
    assert len(fractaldb_gen.open(tmp_path / "out").scenes()) == 1


def test_boxes_come_back_in_the_cameras_frame_and_import_again(presets, tmp_path):
    detector = fractaldb_gen.load_detector(threads=1)
    room = max(presets["depth"].scenes(), key=lambda one: detector.detect(one.points).scores.max())
    ahead = room.points.mean(axis=0) - room.viewpoints[0]
    x, y = ahead[:2] / np.hypot(*ahead[:2])
    axes = raw.camera_axes(40) @ [[y, -x, 0], [x, y, 0], [0, 0, 1]]
    source = write_files(tmp_path / "in", {"a.npy": (room.points - room.viewpoints[0]) @ axes.T})
    line = ["detect", source / "a.npy", "--up", "camera", "--min-score", 0.3]
    printed = run(*line, "--to", source / "labels").stdout
    assert any(f"looks {pitch} degrees down" in printed for pitch in (39, 40, 41))
    assert set(contents(source / "labels")) == {"a.txt", "a.rotations.json"}

    best = json.loads((source / "labels/a.rotations.json").read_text())[0]
    rotation = axes.T @ best["rotation"]
    assert rotation[:, 2] == pytest.approx([0, 0, 1], abs=0.03)
    assert any(
        inside((best["centre"] @ axes + room.viewpoints[0])[None], box) for box in room.boxes
    )

    run("import", "scans", source, "--up", "camera", "--out", tmp_path / "out")
    [scene] = fractaldb_gen.open(tmp_path / "out").scenes()
    box = scene.boxes[0]
    assert scene.rotation @ box[:3] + scene.offset == pytest.approx(best["centre"], abs=1e-3)
    assert box[3:6] == pytest.approx(best["size"], abs=1e-3)
    front = scene.rotation @ [np.cos(box[6]), np.sin(box[6]), 0]
    assert front == pytest.approx(np.array(best["rotation"])[:, 0], abs=0.02)
