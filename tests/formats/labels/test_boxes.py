"""One box in every label format."""

import json
import math

import numpy as np
import pytest
from support import write_files
from trimesh.transformations import euler_matrix

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.formats.labels.base import read_labels
from fractaldb_gen.formats.scans import write_boxes

BOX = [8, -2, 0.3, 4, 1.6, 1.5, 0.5]
NUMBERS = " ".join(map(str, BOX))

CALIBRATION = """P2: 700 0 600 45 0 700 170 0 0 0 1 0
R0_rect: 1 0 0 0 1 0 0 0 1
Tr_velo_to_cam: 0 -1 0 0.1 0 0 -1 -0.2 1 0 0 -0.3
"""
KITTI = f"""Car 0.00 0 -1.5 600 170 650 200 1.5 1.6 4 2.1 0.25 7.7 {-0.5 - math.pi / 2}
DontCare -1 -1 -10 500 170 590 190 -1 -1 -1 -1000 -1000 -1000 -10
"""


def xyz(values):
    return dict(zip("xyz", values, strict=True))


def labelcloud(angles, size=BOX[3:6]):
    dimensions = dict(zip(["length", "width", "height"], size, strict=True))
    car = {"name": "Car", "centroid": xyz(BOX[:3]), "dimensions": dimensions}
    return json.dumps({"filename": "a.ply", "objects": [car | {"rotations": xyz(angles)}]})


def labelcloud_corners():
    signs = [(x, y, z) for z in (-1, 1) for x, y in [(-1, -1), (-1, 1), (1, 1), (1, -1)]]
    corners = (np.array(signs) * BOX[3:6] / 2) @ euler_matrix(0, 0, 0.5)[:3, :3].T + BOX[:3]
    return json.dumps({"objects": [{"name": "Car", "vertices": corners.tolist()}]})


def sustech(angles):
    pose = {"position": xyz(BOX[:3]), "scale": xyz(BOX[3:6]), "rotation": xyz(angles)}
    return json.dumps([{"obj_type": "Car", "obj_id": "1", "psr": pose}])


def stated(name):
    return {"_classes.json": json.dumps({"classes": [], "format": name})}


def read(tmp_path, files, up="z"):
    """The labels of the first of `files`."""
    return read_labels(write_files(tmp_path, files) / next(iter(files)), up)


DEGREES = math.degrees(0.5)
CARS = {
    "line": {"a.txt": f"{NUMBERS} Car"},
    "windows": {"a.txt": f"\ufeff# boxes\r\n\r\n  {NUMBERS}\tCar # mine\r\n"},
    "heading": {"a.txt": f"x,y,z,dx,dy,dz,yaw,name\n{NUMBERS.replace(' ', ',')},Car\n,,,\n"},
    "decimal commas": {"a.txt": f"{NUMBERS} Car 0.9".replace(" ", ";").replace(".", ",")},
    "degrees, stated": {"a.json": labelcloud([0, 0, DEGREES]), **stated("centroid_abs")},
    "degrees, evident": {"a.json": labelcloud([0, 0, DEGREES])},
    "radians, stated": {"a.json": labelcloud([0, 0, 0.5]), **stated("centroid_rel")},
    "radians, as others": {"a.json": labelcloud([0, 0, 0.5]), "b.json": labelcloud([0, 0, -1])},
    "on its side": {"a.json": labelcloud([90, 0, DEGREES], size=[4, 1.5, 1.6])},
    "corners": {"a.json": labelcloud_corners()},
    "sustech": {"a.json": sustech([0.01, -0.02, 0.5])},
    "kitti": {"label_2/a.txt": KITTI, "calib/a.txt": CALIBRATION},
}


@pytest.mark.parametrize("kind", CARS)
def test_every_format_gives_the_same_box(tmp_path, kind):
    labels = read(tmp_path, CARS[kind])
    assert labels.boxes.tolist() == [pytest.approx(BOX, abs=1e-3)]
    assert labels.names == ["Car"]


def test_a_tools_box_turns_about_the_up_axis(tmp_path):
    labels = read(tmp_path, {"a.json": sustech([0, 0.5, 0])}, up="y")
    assert labels.boxes.tolist() == [pytest.approx(BOX)]


@pytest.mark.parametrize(
    ("ends", "names"),
    [
        (["night stand", '"coffee table"'], ["night stand", "coffee table"]),
        (["shelf 1", "shelf 2", "7"], ["shelf 1", "shelf 2", "7"]),
        (["chair 0.93", "chair 1", "chair", "chair 2e-05"], ["chair"] * 4),
        (["000003 0.5000", "shelf 2 1.0"], ["000003", "shelf 2"]),
        (["cafe\u0301 #3"], ["café #3"]),
    ],
)
def test_names_are_told_from_scores(tmp_path, ends, names):
    text = "".join(f"{NUMBERS} {end}\n" for end in ends)
    assert read(tmp_path, {"a.txt": text}).names == names


def test_written_boxes_are_read_back(tmp_path):
    names = ["pipe 0.5", "000012", "a, b", "shelf 1", "2 seat sofa"]
    write_boxes(tmp_path / "a.txt", [BOX] * 5, names, [0, 1, 0.5, 1e-9, 0.3])
    labels = read_labels(tmp_path / "a.txt", "z")
    assert labels.names == names
    assert labels.boxes.tolist() == [BOX] * 5


@pytest.mark.parametrize(
    "files",
    [{"a.txt": ""}, {"a.txt": "# none\n"}, {"a.json": "[]"}, {"a.json": '{"objects": []}'}],
)
def test_a_scan_may_have_no_box(tmp_path, files):
    assert read(tmp_path, files).boxes.shape == (0, 7)


def test_kitti_covers_what_its_camera_sees(tmp_path):
    points = np.array([[10, 0, 0], [10, 7, -1], [10, 10, 0], [-10, 0, 0]])
    assert read(tmp_path, CARS["kitti"]).covers(points).tolist() == [True, True, False, False]


BROKEN = {
    "line 1 should be": {"a.txt": NUMBERS},
    "line 2 should be": {"a.txt": f"{NUMBERS} Car\nCar {NUMBERS}"},
    "looks like degrees": {"a.txt": "0 0 0 1 1 1 90 Car"},
    "line 1 has more columns": {"a.txt": f"{NUMBERS} 0.0 0.1 Car"},
    "has more columns": {"a.txt": "0,0,0,1,1,1,0,Car,checked"},
    "a side of -1": {"a.txt": "0 0 0 1 -1 1 0 Car"},
    "NaN": {"a.txt": "0 nan 0 1 1 1 0 Car"},
    "UTF-8": {"a.txt": f"{NUMBERS} café".encode("latin-1")},
    "the limit is 1,000": {"a.txt": f"{NUMBERS} Car\n" * 1001},
    "may be degrees or radians": {"a.json": labelcloud([0, 0, 3])},
    "says radians": {"a.json": labelcloud([0, 0, 90]), **stated("centroid_rel")},
    "leans by 45 degrees": {"a.json": sustech([math.pi / 4, 0, 0])},
    "psr": {"a.json": '[{"obj_type": "Car"}]'},
    "truncated": {"a.json": sustech([0, 0, 0])[:-9]},
    "there is no .*calib": {"label_2/a.txt": KITTI},
    "has no Tr_velo_to_cam": {"label_2/a.txt": KITTI, "calib/a.txt": CALIBRATION.split("Tr")[0]},
}


@pytest.mark.parametrize("cause", BROKEN)
def test_a_broken_file_is_refused_with_the_cause(tmp_path, cause):
    with pytest.raises(UsageError, match=rf"a\.(txt|json).*{cause}"):
        read(tmp_path, BROKEN[cause])
