"""PLY, as text or binary: a mesh or a cloud, with the properties of its vertices."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from fractaldb_gen.formats import sources
from fractaldb_gen.formats.readers.geometry import Geometry, from_columns
from fractaldb_gen.formats.readers.ply_elements import read_elements

_CORNERS = ("vertex_indices", "vertex_index")


def read(path: Path) -> Geometry:
    return from_bytes(sources.read_bytes(path))


def from_bytes(data: bytes) -> Geometry:
    """The content of a whole PLY file."""
    declared, elements = read_elements(data)
    if "vertex" not in elements:
        raise ValueError("it has no points in 3D")
    cloud = from_columns(elements["vertex"])
    if any(one.name == "x" and one.type.char == "f" for one in declared["vertex"].properties):
        cloud = replace(cloud, declared=np.float32)
    if "face" not in elements:
        return cloud

    from fractaldb_gen.formats.readers.polygons import triangulate  # trimesh is slow to import

    faces = elements["face"]
    corners = next((name for name in faces if name in _CORNERS), next(iter(faces)))
    return replace(cloud, faces=triangulate(cloud.points, faces[corners]))
