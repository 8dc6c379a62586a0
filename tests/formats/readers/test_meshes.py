"""Meshes as exporters write them. A right reading has the right area and bounds."""

import json
import struct

import numpy as np
import pytest
import trimesh
from support import write_files

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.formats.readers.geometry import read_geometry

CUBE = trimesh.creation.box(bounds=[[0, 0, 0], [1, 1, 1]])

# A prism on an L: two concave caps, and walls of which one is cut into triangles.
OUTLINE = [(3, 0), (3, 1), (1, 1), (1, 3), (0, 3), (0, 0)]
CORNERS = [(x, y, z) for z in (0, 1) for x, y in OUTLINE]
WALLS = [[i, i + 1, i + 7, i + 6] for i in range(5)] + [[5, 0, 6], [5, 6, 11]]
FACES = [[0, 1, 2, 3, 4, 5], [6, 7, 8, 9, 10, 11], *WALLS]
AREA = 2 * 5 + 12


def words(*values):
    return " ".join(map(str, values)) + "\n"


def rows(corners, faces):
    lines = [words(*corner) for corner in corners] + [words(len(face), *face) for face in faces]
    return "".join(lines)


def off(corners=CORNERS, faces=FACES):
    return "OFF\n" + words(len(corners), len(faces), 0) + rows(corners, faces)


def obj(corners=CORNERS, faces=FACES, first=1, after=""):
    lines = [words("v", *corner) for corner in corners]
    lines += [words("f", *(f"{first + corner}{after}" for corner in face)) for face in faces]
    return "".join(lines)


def ply(encoding, corners=CORNERS, faces=FACES):
    header = (
        f"ply\nformat {encoding} 1.0\nelement vertex {len(corners)}\n"
        "property float x\nproperty float y\nproperty float z\n"
        f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n"
    )
    if encoding == "ascii":
        return (header + rows(corners, faces)).encode()
    order = ">" if "big" in encoding else "<"
    body = [struct.pack(f"{order}3f", *corner) for corner in corners]
    body += [struct.pack(f"{order}B{len(face)}i", len(face), *face) for face in faces]
    return header.encode() + b"".join(body)


def read(tmp_path, name, content):
    return read_geometry(write_files(tmp_path, {name: content}) / name)


def area(geometry):
    return trimesh.Trimesh(geometry.points, geometry.faces, process=False).area


BINARY = ply("binary_little_endian")
PRISMS = {
    "plain.off": off(),
    "glued-header.off": off().replace("OFF\n", "OFF"),
    "comments.off": "# a prism\n" + off().replace("\n", " # note\n"),
    "face-colours.off": off().replace("3 5 0 6\n", "3 5 0 6 255 0 0\n"),
    "plain.obj": obj(),
    "relative.obj": obj(first=-len(CORNERS)),
    "normals.obj": "vn 0 0 1\n" + obj(after="//1"),
    "comments.obj": obj().replace("\n", " # note\n"),
    "continued.obj": obj().replace("f 1 2 3", "f 1 2 \\\n3"),
    "text.ply": ply("ascii"),
    "little.ply": BINARY,
    "big.ply": ply("binary_big_endian"),
    "newline.ply": BINARY + b"\n",
    "latin-1.ply": BINARY.replace(b"element vertex", b"comment caf\xe9\nelement vertex"),
    "comment-first.ply": BINARY.replace(b"ply\n", b"ply\ncomment up to end_header\n", 1),
}


@pytest.mark.parametrize("name", PRISMS)
def test_concave_and_mixed_faces(tmp_path, name):
    assert area(read(tmp_path, name, PRISMS[name])) == pytest.approx(AREA)


@pytest.mark.parametrize("sides", [5, 12, 40])
@pytest.mark.parametrize(("name", "write"), [("a.off", off), ("a.obj", obj)])
def test_a_star_of_many_sides_on_a_slope(tmp_path, name, write, sides):
    angles = np.linspace(0, 2 * np.pi, 2 * sides, endpoint=False)
    radii = np.tile([2, 1], sides)
    along, across = radii * np.cos(angles), radii * np.sin(angles)
    corners = np.column_stack([0.6 * along, across, 0.8 * along])
    star = read(tmp_path, name, write(corners, [range(2 * sides)]))
    assert area(star) == pytest.approx(2 * sides * np.sin(np.pi / sides))


def test_relative_indices_count_from_where_they_stand(tmp_path):
    parts = [obj([(0, 0, z), (1, 0, z), (0, 1, z)], [[0, 1, 2]], first=-3) for z in (0, 1)]
    mesh = read(tmp_path, "a.obj", "".join(parts))
    assert sorted(mesh.points[mesh.faces][:, 0, 2]) == [0, 1]


STL = CUBE.export(file_type="stl")
CUBES = {
    "padded.stl": STL + bytes(340),
    "solid-header.stl": b"solid" + STL[5:],
    "upper-case.stl": CUBE.export(file_type="stl_ascii").upper(),
    "newline.ply": CUBE.export(file_type="ply") + b"\r\n",
    "a.glb": CUBE.export(file_type="glb"),
}


@pytest.mark.parametrize("name", CUBES)
def test_cubes(tmp_path, name):
    assert area(read(tmp_path, name, CUBES[name])) == pytest.approx(6)


def test_gltf_places_its_parts_and_has_y_up(tmp_path):
    scene = trimesh.Scene(CUBE)
    scene.add_geometry(CUBE, transform=trimesh.transformations.translation_matrix([4, 0, 0]))
    write_files(tmp_path, scene.export(file_type="gltf"))
    mesh = read_geometry(tmp_path / "model.gltf")
    assert area(mesh) == pytest.approx(12)
    assert np.ptp(mesh.points, axis=0).tolist() == [5, 1, 1]
    assert mesh.up == "y"


@pytest.mark.parametrize(
    ("name", "whole"),
    [("a.ply", BINARY), ("a.ply", CUBE.export(file_type="ply")), ("a.stl", STL)],
    ids=["mixed", "triangles", "stl"],
)
def test_a_binary_file_cut_anywhere_is_refused_by_name(tmp_path, name, whole):
    for length in range(1, len(whole)):
        with pytest.raises(UsageError, match=name):
            read(tmp_path, name, whole[:length])


DRACO = json.dumps({"extensionsRequired": ["KHR_draco_mesh_compression"]})
BROKEN = {
    "cut.stl": (STL[:-70], "cut short"),
    "cut.off": (off()[:-20], "header promises"),
    "short-face.off": (off()[:-4], "face"),
    "short-face.ply": (ply("ascii")[:-4], "face"),
    "far-corner.obj": (obj(faces=[[0, 1, 2, 99]]), "not there"),
    "far-corner.off": (off(faces=[[0, 1, 2, 99]]), "not there"),
    "draco.gltf": (DRACO, "without compression"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_mesh_is_refused_with_the_cause(tmp_path, name):
    content, cause = BROKEN[name]
    with pytest.raises(UsageError, match=f"{name} cannot be read.*{cause}"):
        read(tmp_path, name, content)
