import json
import struct

import numpy as np
import pytest

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.settings.calibration import Intrinsics, intrinsics_of

BY_ROWS = [600.5, 0, 330.0, 0, 601.0, 230.25, 0, 0, 1]
BY_COLUMNS = [600.5, 0, 0, 0, 601.0, 0, 330.0, 230.25, 1]
CAMERA = Intrinsics(640, 480, 600.5, 601.0, 330.0, 230.25)

ROS_FILE = """image_width: 640
image_height: 480
camera_matrix:
  rows: 3
  cols: 3
  data: [600.5,   0.  , 330.  ,
           0. , 601.  , 230.25,
           0. ,   0.  ,   1.  ]
distortion_model: plumb_bob
distortion_coefficients: {rows: 1, cols: 5, data: [0., -0., 0e-05, 0, 0]}
"""
ROS_1_MESSAGE = f"height: 480\nwidth: 640\nD: []\nK: {BY_ROWS}\nbinning_x: 0\n---\nheight: 4"
ROS_2_MESSAGE = "height: 480\nwidth: 640\nk:\n" + "".join(f"- {n}\n" for n in BY_ROWS) + "---\n"
OPEN3D = {"width": 640, "height": 480, "intrinsic_matrix": BY_COLUMNS}
BOP = {"width": 640, "height": 480, "fx": 600.5, "fy": 601, "cx": 330, "cy": 230.25}


def read(tmp_path, content, *arguments, encoding="utf-8"):
    text = content if isinstance(content, str) else json.dumps(content, indent="\t")
    (tmp_path / "camera").write_text(text, encoding)
    return intrinsics_of(tmp_path / "camera", *arguments)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "content", [ROS_FILE, ROS_1_MESSAGE, ROS_2_MESSAGE, OPEN3D, {"intrinsic": OPEN3D}, BOP]
)
def test_every_kind_of_file_gives_the_same_camera(tmp_path, content, encoding):
    assert read(tmp_path, content, encoding=encoding) == CAMERA


def test_a_binned_region_is_a_smaller_image(tmp_path):
    region = {"x_offset": 30, "y_offset": 0, "width": 400, "height": 0}
    message = {"width": 640, "height": 480, "k": BY_ROWS, "binning_x": 2, "roi": region}
    assert read(tmp_path, message) == Intrinsics(200, 480, 300.25, 601.0, 150.0, 230.25)


def test_a_bop_scene_takes_its_size_from_its_images(tmp_path):
    moved = [600.5, 0, 300.0, *BY_ROWS[3:]]
    scene = {"0": {"cam_K": BY_ROWS, "depth_scale": 0.1}, "7": {"cam_K": moved}}
    with pytest.raises(UsageError, match="no image size"):
        read(tmp_path, scene)
    assert read(tmp_path, scene, (720, 540), "000007") == Intrinsics(
        720, 540, 600.5, 601, 300, 230.25
    )
    assert read(tmp_path, scene["7"], (720, 540), "frame").cx == 300  # one entry, saved alone

    (tmp_path / "depth").mkdir()
    header = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II", 640, 480)
    (tmp_path / "depth/000000.png").write_bytes(header)
    assert read(tmp_path, scene) == Intrinsics(640, 480, 600.5, 601.0, 330.0, 230.25, (), 1e-4)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"width": 640, "height": 480, "K": [0] * 9}, "not calibrated"),
        ({"width": 640, "height": 480, "K": BY_COLUMNS}, "by rows"),
        (OPEN3D | {"intrinsic_matrix": BY_ROWS}, "by columns"),
        (OPEN3D | {"intrinsic_matrix": BY_ROWS[:8]}, "has 8"),
        (OPEN3D | {"width": -1}, "width"),
        (ROS_FILE.replace("image_height: 480", ""), "no image_height"),
        (ROS_FILE.replace("600.5", "nan"), "'nan' in place of a number"),
        (ROS_FILE.replace("plumb_bob", "equidistant"), "fisheye"),
        (ROS_FILE[:100], "neither valid JSON nor YAML"),
        ("lasers: []", "no camera's calibration"),
        ("", "no camera's calibration"),
    ],
)
def test_a_wrong_file_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(UsageError, match=cause):
        read(tmp_path, content)


def test_an_image_of_another_size_is_refused_unless_a_name_is_scaled_to_it(tmp_path):
    with pytest.raises(UsageError, match=r"640 x 480 pixels, and this one has 848 x 480"):
        read(tmp_path, ROS_FILE, (848, 480))
    assert intrinsics_of("D435", (848, 480)).fx == pytest.approx(424)
    with pytest.raises(UsageError, match="another shape"):
        intrinsics_of("d435", (640, 480))
    with pytest.raises(UsageError, match="Did you mean d435"):
        intrinsics_of("d435x")


def test_slopes_undo_a_distortion():
    k1, k2, p1, p2 = -0.3, 0.1, 0.002, -0.001
    x, y = 0.5, -0.3
    r2 = x * x + y * y
    radial = 1 + k1 * r2 + k2 * r2**2
    column = 330 + 600 * (x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x))
    row = 230 + 600 * (y * radial + p1 * (r2 + 2 * y * y) + 2 * p2 * x * y)
    camera = Intrinsics(640, 480, 600, 600, 330, 230, (k1, k2, p1, p2))
    assert camera.slopes(column, row) == pytest.approx((x, y))


def test_a_pixel_that_no_ray_reaches_has_no_slopes():
    x, _ = Intrinsics(640, 480, 300, 300, 320, 240, (-0.35,)).slopes([400, 639], [240, 479])
    assert np.isnan(x).tolist() == [False, True]
