"""One cloud in every kind of file."""

import laspy
import numpy as np
import pytest
from pypcd4 import Encoding, PointCloud
from support import write_files

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.formats.readers.geometry import Hints, read_geometry

POINTS = np.random.default_rng(0).uniform([-9, 0, 0], [9, 30, 2], (120, 3)).round(3)
ON_A_MAP = POINTS + np.array([512_000, 5_412_000, 300])
WITH_GAPS = np.insert(POINTS, [0, 7, 7], np.nan, axis=0)


def table(points=POINTS, line="{} {} {}"):
    return "".join(line.format(*point, row=row) + "\n" for row, point in enumerate(points))


def read(tmp_path, name, content, hints=None):
    return read_geometry(write_files(tmp_path, {name: content}) / name, hints)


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
    "nuscenes.pcd.bin": floats(40, 12),
    "cloudcompare.asc": f"//X,Y,Z,R\n{len(POINTS)}\n" + table(line="{},{},{},7"),
    "paraview.csv": '"id","Points:0","Points:1","Points:2"\n' + table(line="{row},{},{},{}"),
    "survey.csv": "Point,Northing,Easting,Elevation\n" + table(line="P{row},{1},{0},{2}"),
    "comments.xyz": table(line="{} {} {} # a point\n# a remark"),
    "upper-case.ply": text_ply(POINTS).replace("float x", "float X").replace("float z", "float Z"),
    "upper-case.pcd": text_pcd(POINTS).replace("x y z", "X Y Z"),
    "old.pcd": text_pcd(POINTS).replace("VERSION 0.7", "VERSION .5").replace("COUNT 1 1 1\n", ""),
    "padded.pcd": b"FIELDS x y z _ i _\nSIZE 4 4 4 1 4 1\nTYPE F F F U F U\nCOUNT 1 1 1 4 1 0\n"
    + b"WIDTH 120\nPOINTS 120\nDATA binary\n"
    + floats(0, 9),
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
    np.testing.assert_allclose(cloud.points, WITH_GAPS[cloud.labels.values], atol=1e-5)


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


LABELS = np.arange(len(POINTS)) % 3
TABLE = np.column_stack([LABELS, POINTS, LABELS * 0])
UNNAMED = {
    "a.txt": table(TABLE, "{} {} {} {} {}"),
    "a.npy": TABLE,
    "a.bin": TABLE.astype("<f4").tobytes(),
    "named.asc": "//Scalar_Kind X Y Z Other\n" + table(TABLE, "{} {} {} {} {}"),
}


@pytest.mark.parametrize("name", UNNAMED)
def test_hints_name_the_columns_and_the_classes(tmp_path, name):
    cloud = read(tmp_path, name, UNNAMED[name], Hints(("kind", "x", "y", "z", "other"), "KIND"))
    np.testing.assert_allclose(cloud.points, POINTS, atol=1e-5)
    assert cloud.labels.values.tolist() == LABELS.tolist()


@pytest.mark.parametrize(
    ("hints", "cause"),
    [
        (Hints(("x", "y", "z")), "5 columns, and --columns names 3"),
        (Hints(tuple("axyzb"), "kind"), "no property 'kind', only a, x, y, z, b"),
    ],
)
@pytest.mark.parametrize("name", ["a.txt", "a.npy"])
def test_hints_that_do_not_fit_are_refused(tmp_path, name, hints, cause):
    with pytest.raises(UsageError, match=cause):
        read(tmp_path, name, UNNAMED[name], hints)


MILLIMETRES = (POINTS * 1000).round().astype(int)
BROKEN = {
    "ids.txt": (table(MILLIMETRES, "1{row:03}5 {} {} {}"), "first column may be x"),
    "frame.txt": (table(line="7 {} {} {}"), "first column may be x"),
    "times.txt": (table(line="{row}.5 {} {} {}"), "first column may be x"),
    "thousands.csv": (table(MILLIMETRES, '"{:,}","{:,}","{:,}"'), r"may be \d+\.\d+ or \d+\."),
    "points.csv": (table(MILLIMETRES, "{:,};{:,};{:,}").replace(",", "."), "mark for thousands"),
    "spaces.txt": ("1\u00a0250 2\u00a0500 400\n" + table(), "mark for thousands"),
    "spaces.csv": ("1 250;2 500;400\n" + table(line="{};{};{}"), "neither a heading"),
    "formula.csv": (table(line="{},{},{}") + "#DIV/0!,1,2\n", "line 121"),
    "long.csv": ("a" * 200_000 + "\n" + table(), "longer than 10,000"),
    "seven.bin": (floats(9, 0.5, -3, 0), "7 numbers"),
    "eight.bin": (floats(0, 0, 0, 0, 0), "8 numbers"),
    "four.pcd.bin": (floats(0.3), "4 numbers"),
    "type.pcd": (text_pcd(POINTS).replace("F F F", "F F"), "TYPE does not fit its 3 FIELDS"),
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
