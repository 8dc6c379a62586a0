"""Reading one scan into our frame, and boxes back into its own."""

import laspy
import numpy as np
import pytest
import trimesh
from laspy.vlrs import known
from support import inside

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.formats.labels.lines import write_boxes
from fractaldb_gen.formats.scans import read_scan

ROOM = np.random.default_rng(0).uniform([-2, 0, 0], [2, 5, 2.5], (500, 3))


def saved(tmp_path, points):
    np.save(tmp_path / "scan.npy", points)
    return tmp_path / "scan.npy"


@pytest.mark.parametrize(
    ("unit", "scale"), [(None, 1), ("m", 1), ("cm", 100), ("mm", 1000), ("ft", 1 / 0.3048)]
)
def test_a_scan_near_the_origin_stays_there_in_metres(tmp_path, unit, scale):
    scan = read_scan(saved(tmp_path, ROOM * scale), unit)
    assert scan.points.dtype == np.float32
    np.testing.assert_allclose(scan.points, ROOM, atol=1e-6)
    assert not scan.frame.offset.any()


@pytest.mark.parametrize(
    ("unit", "scale"),
    [(None, 30), (None, 100), (None, 1000), ("m", 1000), ("mm", 1), ("cm", 1)],
)
def test_a_wrong_unit_is_refused(tmp_path, unit, scale):
    with pytest.raises(UsageError, match=r"scan\.npy spans .* --unit"):
        read_scan(saved(tmp_path, ROOM * scale), unit)


def test_a_wide_scan_is_taken_once_its_unit_is_given(tmp_path):
    assert len(read_scan(saved(tmp_path, ROOM * 100), "m").points) == len(ROOM)


@pytest.mark.parametrize("up", ["x", "y", "z", "-x", "-y", "-z"])
def test_boxes_go_back_to_the_files_frame(tmp_path, up):
    own = ROOM * 1000 + [512_345_678, 5_412_345_678, 310_000]
    scan = read_scan(saved(tmp_path, own), "mm", up)
    assert abs(scan.points).max() < 6
    np.testing.assert_allclose(scan.frame.points_to_file(scan.points), own, rtol=0, atol=1e-3)

    ours = np.array([[*scan.points.mean(axis=0), 3, 1, 1.5, 0.5]])
    [theirs] = scan.frame.boxes_to_file(ours)
    np.testing.assert_allclose(scan.frame.boxes_from_file(theirs[None]), ours, atol=1e-5)

    # Turn the file's points back by the yaw about its up axis, by Rodrigues' formula.
    axis = np.eye(3)["xyz".index(up[-1])] * (-1 if "-" in up else 1)
    spokes, cos, sin = own - theirs[:3], np.cos(theirs[6]), np.sin(theirs[6])
    local = spokes * cos - np.cross(axis, spokes) * sin + np.outer(spokes @ axis, axis) * (1 - cos)
    held = (abs(local) <= theirs[3:6] / 2).all(axis=1)
    assert held.sum() > 10
    assert (held == inside(scan.points, ours[0], slack=0)).all()


FEET = 'PROJCS["a",GEOGCS["b",UNIT["degree",0.017]],UNIT["foot",0.3048]]'
METRES = FEET.replace('"foot",0.3048', '"metre",1')


def las(tmp_path, points, system):
    """`system` is WKT, or GeoTIFF's keys."""
    survey = laspy.create(point_format=3)
    survey.header.scales = [1e-4] * 3
    survey.x, survey.y, survey.z = points.T
    if isinstance(system, str):
        record = known.WktCoordinateSystemVlr(system)
    else:
        record = known.GeoKeyDirectoryVlr()
        record.geo_keys = [known.GeoKeyEntryStruct(key, 0, 1, system[key]) for key in system]
        record.geo_keys_header.number_of_keys = len(system)
    survey.vlrs.append(record)
    survey.write(tmp_path / "a.las")
    return tmp_path / "a.las"


@pytest.mark.parametrize(
    ("system", "metres"),
    [
        (FEET, 0.3048),
        (f'COMPD_CS["c",{METRES},VERT_CS["d",UNIT["US survey foot",1.0]]]', [1, 1, 0.3048]),
        ({3076: 9003}, 0.3048),
        ({3076: 9002, 4099: 9001}, [0.3048, 0.3048, 1]),
    ],
)
def test_a_las_is_read_in_the_unit_that_it_declares(tmp_path, system, metres):
    path = las(tmp_path, ROOM / metres, system)
    scan = read_scan(path)
    np.testing.assert_allclose(scan.points, ROOM, atol=2e-4)
    np.testing.assert_allclose(scan.frame.points_to_file(scan.points), ROOM / metres, atol=2e-4)
    with pytest.raises(UsageError, match=r"declares .*ft.*, and --unit says m\b"):
        read_scan(path, "m")


@pytest.mark.parametrize("system", [{3072: 2994}, {1024: 2}, 'GEOGCS["b",UNIT["Degree",0.017]]'])
def test_a_las_on_a_map_of_unknown_unit_needs_one(tmp_path, system):
    path = las(tmp_path, ROOM, system)
    with pytest.raises(UsageError, match=r"declares .* --unit"):
        read_scan(path)
    np.testing.assert_allclose(read_scan(path, "m").points, ROOM, atol=2e-4)


@pytest.mark.parametrize("heading", ["x (mm) y (mm) z (mm)", "X_mm Y_mm Z_mm"])
def test_a_table_is_read_in_the_unit_of_its_heading(tmp_path, heading):
    np.savetxt(tmp_path / "a.txt", ROOM * 1000, header=heading)
    np.testing.assert_allclose(read_scan(tmp_path / "a.txt").points, ROOM, atol=1e-6)


def test_rows_of_zeros_met_nothing(tmp_path):
    rows = np.insert(ROOM, [0, 3, 3], [[0, 0, 0], [np.nan] * 3, [0, 0, 0]], axis=0)
    scan = read_scan(saved(tmp_path, rows))
    np.testing.assert_allclose(scan.points, ROOM, atol=1e-6)
    assert np.flatnonzero(~scan.has_return).tolist() == [0, 4, 5]


@pytest.mark.parametrize("name", ["a.obj", "a.ply"])
def test_a_mesh_gives_its_surface(tmp_path, name):
    room = trimesh.creation.box(bounds=[[0, 0, 0], [4000, 2000, 1000]])
    room.export(tmp_path / name)
    scan = read_scan(tmp_path / name, "mm")
    np.testing.assert_allclose(scan.points[: len(scan.has_return)], room.vertices / 1000)
    on_floor = scan.points[scan.points[:, 2] < 1e-6]
    assert len(on_floor) == pytest.approx(8 * 2500, rel=0.05)
    np.testing.assert_allclose(on_floor.std(axis=0), np.array([4, 2, 0]) / 12**0.5, atol=0.02)


def test_a_fine_mesh_gives_its_vertices(tmp_path):
    ball = trimesh.creation.icosphere(3, radius=0.2)
    ball.export(tmp_path / "a.ply")
    np.testing.assert_allclose(read_scan(tmp_path / "a.ply").points, ball.vertices, atol=1e-6)


def test_boxes_are_written_a_line_each(tmp_path):
    boxes = [[5412345.6789, 2, 3, 4, 5, 0, -0.5]]
    write_boxes(tmp_path / "a.txt", boxes, ["café\ntable"], [1])
    line = "5412345.6789 2.0000 3.0000 4.0000 5.0000 0.0001 -0.5000 café table 1.0000\n"
    assert (tmp_path / "a.txt").read_text("utf-8") == line
