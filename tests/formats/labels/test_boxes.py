"""One box in every label format."""

import json
import math

import numpy as np
import pytest
from support import write_files
from trimesh.transformations import euler_matrix

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.formats.labels.base import read_labels
from fractaldb_gen.formats.labels.lines import write_boxes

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


def supervisely(kind="cuboid_3d"):
    turn = xyz([0, 0, 0.5 - math.pi / 2])
    cuboid = {"position": xyz(BOX[:3]), "rotation": turn, "dimensions": xyz([1.6, 4, 1.5])}
    figure = {"objectKey": "k", "geometryType": kind, "geometry": cuboid}
    objects = [{"key": "j", "classTitle": "Bus"}, {"key": "k", "classTitle": "Car"}]
    return json.dumps({"objects": objects, "figures": [figure]})


def stated(name):
    return {"_classes.json": json.dumps({"classes": [], "format": name})}


def read(tmp_path, files, up="z", columns=()):
    """The labels of the first of `files`."""
    return read_labels(write_files(tmp_path, files) / next(iter(files)), up, columns)


DEGREES = math.degrees(0.5)
DRAWN = f"Car 0 0 0 0 0 0 0 1.5 1.6 4 2.1 0.25 7.7 {math.pi / 2 - 0.5}"  # as labelCloud has it
UNTRANSFORMED = "Car 0 0 0 0 0 0 0 1.5 1.6 4 8 -2 0.3 0.5"
IDENTITY = "R0_rect: 1 0 0 0 1 0 0 0 1\nTr_velo_to_cam: 1 0 0 0 0 1 0 0 0 0 1 0"
LABELCLOUD_KITTI = {"labels/_classes.json": '{"format": "kitti"}', "calib/a.txt": CALIBRATION}
CARS = {
    "comment": {"a.txt": f"{NUMBERS} Car #broken"},
    "name first": {"a.txt": f"# class x y z dx dy dz yaw\nCar {NUMBERS}"},
    "other words": {
        "a.csv": "Boxes\nid,Label,Center_X,Center_Y,Center_Z,Width,Length,Height,Heading (rad)\n"
        "7,Car,8,-2,0.3,1.6,4,1.5,0.5"
    },
    "declared score": {"a.txt": f"x y z l w h yaw name score\n{NUMBERS} Car 0.9"},
    "sustech objs": {"a.json": f'{{"frame": "a", "objs": {sustech([0, 0, 0.5])}}}'},
    "supervisely": {"a.pcd.json": supervisely()},
    "labelCloud's kitti": {"labels/a.txt": DRAWN, **LABELCLOUD_KITTI},
    "kitti saved by labelCloud": {"labels/a.txt": KITTI, **LABELCLOUD_KITTI},
    "untransformed": {"a.txt": UNTRANSFORMED, **stated("kitti_untransformed")},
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
        (["000003 0.5000", "shelf 2 1.0000"], ["000003", "shelf 2"]),
        (['"pipe 0.5"', '"pipe 0.75" 0.9', "pipe 1.5"], ["pipe 0.5", "pipe 0.75", "pipe 1.5"]),
        (['"cafe\u0301 #3" # mine', "C#"], ["café #3", "C#"]),
    ],
)
def test_names_are_told_from_scores(tmp_path, ends, names):
    text = "".join(f"{NUMBERS} {end}\n" for end in ends)
    assert read(tmp_path, {"a.txt": text}).names == names


def test_the_user_names_the_columns(tmp_path):
    columns = ("name", "x", "y", "z", "dx", "dy", "dz", "yaw")
    labels = read(tmp_path, {"a.txt": f"3 {NUMBERS}\npipe 0.5 {NUMBERS}"}, columns=columns)
    assert labels.names == ["3", "pipe 0.5"]
    assert labels.boxes.tolist() == [BOX] * 2


def test_written_boxes_are_read_back(tmp_path):
    names = ["pipe 0.5", "000012", "a, b", "shelf 1", "2 seat sofa", "bin #3", '12" a;b', "0.5"]
    write_boxes(tmp_path / "a.txt", [BOX] * 8, names, [0, 1, 0.5, 1e-9, 0.3, 1, 1, 1])
    labels = read_labels(tmp_path / "a.txt", "z")
    assert labels.names == names
    assert labels.boxes.tolist() == [BOX] * 8


@pytest.mark.parametrize(
    "files",
    [{"a.txt": ""}, {"a.txt": "# none\n"}, {"a.json": "[]"}, {"a.json": '{"objects": []}'}],
)
def test_a_scan_may_have_no_box(tmp_path, files):
    assert read(tmp_path, files).boxes.shape == (0, 7)


def test_kitti_covers_what_its_camera_sees(tmp_path):
    points = np.array([[10, 0, 0], [10, 7, -1], [10, 10, 0], [-10, 0, 0]])
    assert read(tmp_path, CARS["kitti"]).view.sees(points).tolist() == [True, True, False, False]


BROKEN = {
    "line 1 should be": {"a.txt": NUMBERS},
    "line 2 should be": {"a.txt": f"{NUMBERS} Car\nCar {NUMBERS}"},
    "looks like degrees": {"a.txt": "0 0 0 1 1 1 90 Car"},
    "line 1 has other columns": {"a.txt": f"{NUMBERS} 0.0 0.1 Car"},
    "has other columns than": {"a.txt": f"3 {NUMBERS}"},
    "first numbers of its lines, or the last": {"a.txt": "3 8.5 -2 0.3 4 1.6 1.5 0"},
    "a name, or a name and a score": {"a.txt": f"{NUMBERS} pipe 0.5\n{NUMBERS} pipe 0.75"},
    "a comment or part of a name": {"a.txt": f"{NUMBERS} bin #3"},
    "line 2 has #DIV/0!": {"a.txt": f"{NUMBERS} Car\n#DIV/0! 0 0 1 1 1 0 Car"},
    "line 1 has #N/A": {"a.txt": f"{NUMBERS} #N/A"},
    "may be 2.987 or 2987": {"a.csv": '"2,987",0,0,500,500,500,0.5,Car'},
    "may be 1.200 or 1200": {"a.csv": "1.200;0;0;500;500;500;0,5;Car"},
    "longer than 10,000": {"a.txt": f"{NUMBERS} {'a' * 200_000}"},
    "yaws are in degrees": {"a.txt": f"x y z dx dy dz yaw_deg name\n{NUMBERS} Car"},
    "no cuboid_3d": {"a.json": supervisely("point_cloud")},
    "does not point down": {"label_2/a.txt": UNTRANSFORMED, "calib/a.txt": IDENTITY},
    "KITTI's, or labelCloud's": {"labels/a.txt": DRAWN, "calib/a.txt": CALIBRATION},
    "has other columns": {"a.txt": "0,0,0,1,1,1,0,Car,checked"},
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
    with pytest.raises(UsageError, match=rf"a\.(txt|csv|json).*{cause}"):
        read(tmp_path, BROKEN[cause])
