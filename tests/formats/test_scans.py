"""Reading one scan into our frame, and boxes back into its own."""

import numpy as np
import pytest
from support import inside

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.formats.scans import read_scan, write_boxes

ROOM = np.random.default_rng(0).uniform([-2, 0, 0], [2, 5, 2.5], (500, 3))


def saved(tmp_path, points):
    np.save(tmp_path / "scan.npy", points)
    return tmp_path / "scan.npy"


@pytest.mark.parametrize(("unit", "scale"), [(None, 1), ("m", 1), ("cm", 100), ("mm", 1000)])
def test_a_scan_near_the_origin_stays_there_in_metres(tmp_path, unit, scale):
    scan = read_scan(saved(tmp_path, ROOM * scale), unit)
    assert scan.points.dtype == np.float32
    np.testing.assert_allclose(scan.points, ROOM, atol=1e-6)
    assert not scan.frame.offset.any()


@pytest.mark.parametrize(
    ("unit", "scale"),
    [(None, 100), (None, 1000), ("m", 1000), ("mm", 1), ("cm", 1)],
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


def test_boxes_are_written_a_line_each(tmp_path):
    boxes = [[5412345.6789, 2, 3, 4, 5, 0, -0.5]]
    write_boxes(tmp_path / "a.txt", boxes, ["café\ntable"], [1])
    line = "5412345.6789 2.0000 3.0000 4.0000 5.0000 0.0001 -0.5000 café table 1.0000\n"
    assert (tmp_path / "a.txt").read_text("utf-8") == line
