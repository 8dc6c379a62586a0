"""Wavefront OBJ. Materials and textures are not read."""

import re
from pathlib import Path

import numpy as np
import tinyobjloader

from fractaldb_gen.formats import sources
from fractaldb_gen.formats.readers import meshes, text
from fractaldb_gen.formats.readers.geometry import Geometry, Hints, check_corners
from fractaldb_gen.formats.readers.polygons import triangulate

_COMMENTED_ROW = re.compile(rb"^((?:v[tn]?|f) [^#\n]*?) ?#.*", re.MULTILINE)  # names may have a #
_POLYGON_OR_RELATIVE = re.compile(rb"\nf (?:\S+ \S+ \S+ |[^\n-]*-)")


def read(path: Path, _hints: Hints) -> Geometry:
    data = text.tidy(sources.read_bytes(path))
    if b"#" in data:
        data = _COMMENTED_ROW.sub(rb"\1", data)
    data = data.replace(b"\\\n", b"")  # a backslash continues a line
    if _POLYGON_OR_RELATIVE.search(data):  # trimesh is quicker, but can misread such faces
        return _read_polygons(data)
    return meshes.load(data, "obj")


def _read_polygons(data: bytes) -> Geometry:
    # tinyobjloader takes a coordinate that is no number for 0, so trimesh reads the vertices.
    vertex_lines = re.findall(rb"^v .*\n", data, re.MULTILINE)
    points = meshes.load(b"".join(vertex_lines), "obj").points

    config = tinyobjloader.ObjReaderConfig()
    config.triangulate = False
    reader = tinyobjloader.ObjReader()
    if not reader.ParseFromString(data.decode(), "", config):
        raise ValueError(reader.Error())

    polygons = []
    for shape in reader.GetShapes():
        # Its `numpy_indices` gives wrong values under NumPy 2.
        corners = np.array([corner.vertex_index for corner in shape.mesh.indices], np.int64)
        check_corners(corners, points)
        ends = np.cumsum(shape.mesh.num_face_vertices, dtype=np.int64)
        polygons += np.split(corners, ends)[:-1]
    return Geometry(points, triangulate(points, polygons))
