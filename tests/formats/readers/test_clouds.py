"""One cloud in every kind of file."""

import laspy
import numpy as np
import pytest
from pypcd4 import Encoding, PointCloud
from support import write_files

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.formats.readers.geometry import read_geometry

POINTS = np.random.default_rng(0).uniform([-9, 0, 0], [9, 30, 2], (120, 3)).round(3)
ON_A_MAP = POINTS + np.array([512_000, 5_412_000, 300])
WITH_GAPS = np.insert(POINTS, [0, 7, 7], np.nan, axis=0)


def table(points=POINTS, line="{} {} {}"):
    return "".join(line.format(*point, row=row) + "\n" for row, point in enumerate(points))


def read(tmp_path, name, content):
    return read_geometry(write_files(tmp_path, {name: content}) / name)


def text_pcd(points):
    count = len(points)
    return (
        "# .PCD v0.7\nVERSION 0.7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\n"
        f"WIDTH {count}\nHEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS {count}\nDATA ascii\n"
    ) + table(points)


def text_ply(points):
    axes = "".join(f"property float {axis}\n" for axis in "xyz")
    return f"ply\nformat ascii 1.0\nelement vertex {len(points)}\n{axes}end_header\n{table(points)}"


def floats(*extra):
    return np.column_stack([POINTS, np.tile(extra, (len(POINTS), 1))]).astype("<f4").tobytes()


CLOUDS = {
    "plain.xyz": table(),
    "normals.txt": table(line="{},{},{},0,0,1"),
    "windows.txt": "\ufeff" + table(line=" {}\t{}\t{} \r\n\r"),
    "count.pts": f"{len(POINTS)}\n" + table(line="{} {} {} -900 1 2 3"),
    "cloudcompare.txt": "//X Y Z Intensity\n" + table(line="{} {} {} 7"),
    "decimal-commas.csv": "x;y;z\n" + table(line="{};{};{}").replace(".", ","),
    "reordered.csv": "id,z (m),y (m),x (m)\n" + table(line="{row},{2},{1},{0}"),
    "pandas.csv": ",0,1,2\n" + table(line="{row},{},{},{}"),
    "gaps.xyz": table(WITH_GAPS),
    "gaps.npy": WITH_GAPS,
    "records.npy": np.rec.fromarrays(POINTS.T[::-1], names="z,y,x"),
    "gaps.pcd": text_pcd(WITH_GAPS),
    "text.ply": text_ply(POINTS),
    "kitti.bin": floats(0.3),
}


@pytest.mark.parametrize("name", CLOUDS)
def test_every_kind_gives_the_same_points(tmp_path, name):
    cloud = read(tmp_path, name, CLOUDS[name])
    np.testing.assert_allclose(cloud.points, POINTS, atol=1e-5)
    assert not len(cloud.faces)


@pytest.mark.parametrize("encoding", [Encoding.BINARY, Encoding.BINARY_COMPRESSED])
def test_a_pcds_labels_stay_with_their_points(tmp_path, encoding):
    labelled = [*WITH_GAPS.T, np.arange(len(WITH_GAPS))]
    types = [np.float32] * 3 + [np.uint32]
    PointCloud.from_points(labelled, ["x", "y", "z", "label"], types).save(
        tmp_path / "a.pcd",
        encoding,
    )
    cloud = read_geometry(tmp_path / "a.pcd")
    assert len(cloud.points) == len(POINTS)
    np.testing.assert_allclose(cloud.points, WITH_GAPS[cloud.properties["label"]], atol=1e-5)


@pytest.mark.parametrize(
    ("name", "write"),
    [("a.xyz", table), ("a.ply", text_ply), ("a.pcd", text_pcd)],
)
def test_text_keeps_map_coordinates_whatever_type_it_declares(tmp_path, name, write):
    assert (read(tmp_path, name, write(ON_A_MAP)).points == ON_A_MAP).all()


@pytest.mark.parametrize("name", ["a.las", "a.laz"])
def test_las(tmp_path, name):
    survey = laspy.create(point_format=3)
    survey.header.offsets = ON_A_MAP.min(axis=0).round()
    survey.header.scales = [0.001] * 3
    survey.x, survey.y, survey.z = ON_A_MAP.T
    survey.write(tmp_path / name)
    np.testing.assert_allclose(read_geometry(tmp_path / name).points, ON_A_MAP, rtol=0, atol=1e-6)

    with pytest.raises(UsageError, match=name):
        read(tmp_path, name, (tmp_path / name).read_bytes()[: -34 * 3])


BROKEN = {
    "prose.txt": ("hello", "no row of three numbers"),
    "word.xyz": (table() + "1 2 three\n", "line 121"),
    "first-row.xyz": ("1 2 three\n" + table(), "neither a heading"),
    "cut.xyz": (table() + "1.5 2", "line 121"),
    "index.txt": (table(line="{row} {} {} {}"), "first column may be x"),
    "wide.txt": (table().encode("utf-16"), "UTF-8"),
    "cut.pcd": (text_pcd(POINTS).rsplit("\n", 3)[0], "header promises"),
    "nothing.npy": (np.full((9, 3), np.nan), "no points"),
    "cut.bin": (floats(0.3)[:-4], "rows of 4 float32"),
    "three.bin": (floats(), "numbers for each point"),
    "nuscenes.bin": (floats(40, 12), "5 numbers"),
    "coloured.bin": (floats(0.5, 0.5, 0.5), "6 numbers"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_cloud_is_refused_with_the_cause(tmp_path, name):
    content, cause = BROKEN[name]
    with pytest.raises(UsageError, match=f"{name} cannot be read.*{cause}"):
        read(tmp_path, name, content)
