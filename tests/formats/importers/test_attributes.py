"""What `import scans` keeps of each point besides its place, from each kind of file."""

import io

import laspy
import numpy as np
import pytest
from pypcd4 import Encoding, PointCloud
from support import refused, run, write_files

import fractaldb_gen

COUNT = 200
RANDOM = np.random.default_rng(0)
POINTS = RANDOM.uniform(1, 5, (COUNT, 3)).round(3)
POINTS[:, 0] = RANDOM.permutation(COUNT) / 50 + 1  # so that x tells the rows apart
COLOURS = RANDOM.integers(0, 256, (COUNT, 3))
NORMALS = POINTS / np.linalg.norm(POINTS, axis=1, keepdims=True)
STRENGTHS = RANDOM.integers(0, 256, COUNT)
RINGS = np.arange(COUNT) % 32
EXPECTED = {"colours": COLOURS, "normals": NORMALS, "intensity": STRENGTHS / 255, "rings": RINGS}


def ply(encoding, faces="", points=POINTS, **columns):
    """Each column is its PLY type and its values."""
    columns = {axis: ("float", points[:, n]) for n, axis in enumerate("xyz")} | columns
    header = f"ply\nformat {encoding} 1.0\nelement vertex {len(points)}\n"
    header += "".join(f"property {kind} {name}\n" for name, (kind, _) in columns.items())
    if faces:
        header += "element face 1\nproperty list uchar int vertex_indices\n"
    formats = [
        {"float": "<f4", "uchar": "u1", "ushort": "<u2"}[kind] for kind, _ in columns.values()
    ]
    rows = np.rec.fromarrays([values for _, values in columns.values()], formats=formats)
    text = "".join(" ".join(map(str, row)) + "\n" for row in rows.tolist()) + faces
    return f"{header}end_header\n".encode() + (
        text.encode() if encoding == "ascii" else rows.tobytes()
    )


def triple(names, kind, values):
    return {name: (kind, column) for name, column in zip(names.split(), values.T, strict=True)}


def pcd(encoding, rgb_type):
    packed = PointCloud.encode_rgb(COLOURS).view(rgb_type)
    fields = ["x", "y", "z", "rgb", "intensity", "ring", "normal_x", "normal_y", "normal_z"]
    types = [*[np.float32] * 3, rgb_type, np.float32, np.uint16, *[np.float32] * 3]
    columns = [*POINTS.T, packed, STRENGTHS, RINGS, *NORMALS.T]
    file = io.BytesIO()
    PointCloud.from_points(columns, fields, types).save(file, encoding)
    return file.getvalue()


def las(scale):
    cloud = laspy.create(point_format=2)
    cloud.header.scales = [0.001] * 3
    cloud.xyz = POINTS
    cloud.red, cloud.green, cloud.blue = COLOURS.T * scale
    cloud.intensity = STRENGTHS * scale
    file = io.BytesIO()
    cloud.write(file)
    return file.getvalue()


def table(heading, *columns, delimiter=" "):
    rows = np.column_stack([POINTS, *columns]).tolist()
    return heading + "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


def raw(*columns):
    return np.column_stack([POINTS, *columns]).astype("<f4").tobytes()


def load(root, files, *options):
    result = run("import", "scans", write_files(root / "in", files), "--out", root / "db", *options)
    return fractaldb_gen.open(root / "db").scenes(), result.stderr


def in_file_order(scene, name):
    return scene.attributes[name][np.argsort(scene.points[:, 0])][
        np.argsort(np.argsort(POINTS[:, 0]))
    ]


RGB = triple("red green blue", "uchar", COLOURS)
RECORD = [("x", "f8"), ("y", "f8"), ("z", "f8"), ("rgb", "u1", 3)]
FILES = {
    "binary.ply": (
        ply("binary_little_endian", **RGB, **triple("nx ny nz", "float", 3 * NORMALS)),
        "normals colours",
    ),
    "text.ply": (
        ply("ascii", **RGB, scalar_Intensity=("ushort", STRENGTHS * 257)),
        "colours intensity",
    ),
    "floats.ply": (ply("ascii", **triple("r g b", "float", COLOURS / 255)), "colours"),
    "unset.ply": (ply("ascii", **triple("nx ny nz", "float", 0 * NORMALS)), ""),
    "bits.pcd": (pcd(Encoding.BINARY, np.float32), "normals colours intensity rings"),
    "text.pcd": (pcd(Encoding.ASCII, np.uint32), "normals colours intensity rings"),
    "16-bit.las": (las(257), "colours intensity"),
    "8-bit.las": (las(1), "colours intensity"),
    "kitti.bin": (raw(STRENGTHS / 255), "intensity"),
    "nuscenes.pcd.bin": (raw(STRENGTHS, RINGS), "intensity rings"),
    "named.csv": (table("X,Y,Z,R,G,B,laser_id\n", COLOURS, RINGS, delimiter=","), "colours rings"),
    "fields.npy": (np.rec.fromarrays([*POINTS.T, COLOURS], RECORD), "colours"),
    "unnamed.xyz": (table("", COLOURS), ""),
    "leica.pts": (
        table(f"{COUNT}\n", np.rint(STRENGTHS / 255 * 4095) - 2048, COLOURS),
        "colours intensity",
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_each_kind_of_file_gives_the_same_values(tmp_path, name):
    content, attributes = FILES[name]
    [scene], _ = load(tmp_path, {name: content})
    assert list(scene.attributes) == attributes.split()
    for attribute in scene.attributes:
        np.testing.assert_allclose(in_file_order(scene, attribute), EXPECTED[attribute], atol=2e-4)


@pytest.mark.parametrize("form", ["hdf5", "zarr"])
def test_normals_turn_with_up_and_all_follow_their_points(tmp_path, form):
    points = POINTS.copy()
    points[:9] = np.nan
    files = {"a.ply": ply("ascii", points=points, **RGB, **triple("nx ny nz", "float", NORMALS))}
    [scene], _ = load(tmp_path, files, "--up", "y", "--points", 50, "--format", form)
    lengths = np.linalg.norm(scene.points, axis=1, keepdims=True)
    np.testing.assert_allclose(scene.normals, scene.points / lengths, atol=1e-5)
    rows = abs(scene.points[:, :1] - POINTS[:, 0]).argmin(axis=1)
    np.testing.assert_array_equal(scene.colours, COLOURS[rows])
    assert "OK" in run("verify", tmp_path / "db").stdout


def test_points_on_a_face_take_the_colour_of_its_nearest_corner(tmp_path):
    corners = triple("red green blue", "uchar", 255 * np.eye(3))
    [scene], _ = load(tmp_path, {"a.ply": ply("ascii", "3 0 1 2\n", np.eye(3), **corners)})
    assert len(scene.points) > 1000
    np.testing.assert_array_equal(scene.colours.argmax(axis=1), scene.points.argmax(axis=1))


def test_scans_share_one_scale_and_what_one_lacks_is_filled(tmp_path):
    files = {"a.bin": raw(STRENGTHS), "b.bin": raw(STRENGTHS % 2), "c.ply": ply("ascii", **RGB)}
    (bright, dim, coloured), account = load(tmp_path, files)
    np.testing.assert_allclose(in_file_order(dim, "intensity"), STRENGTHS % 2 / 255)
    assert (bright.colours == 128).all()
    assert not coloured.intensity.any()
    assert "2 with intensity, 1 with colours. An intensity of 1 is 255 in .bin" in account


def test_values_that_fit_no_scale_are_left_out_and_reported(tmp_path):
    [scene], account = load(tmp_path, {"a.xyz": table("x y z reflectance\n", STRENGTHS / -7)})
    assert scene.intensity is None
    assert "Left out intensity whose values fit no usual scale" in account


def test_pointcepts_folders_keep_theirs_in_files_of_their_own(tmp_path):
    files = {"room/coord.npy": POINTS, "room/color.npy": COLOURS.astype(np.float32)}
    files |= {"room/normal.npy": NORMALS, "room/strength.npy": STRENGTHS[:, None] / 255}
    [scene], account = load(tmp_path, files)
    for attribute in ("colours", "normals", "intensity"):
        np.testing.assert_allclose(in_file_order(scene, attribute), EXPECTED[attribute], atol=1e-6)
    assert "Left out" not in account

    source = write_files(tmp_path / "in", {"room/color.npy": COLOURS[1:]})
    assert "its cloud needs (200, 3)" in refused("import", "scans", source, "--out", tmp_path / "b")
