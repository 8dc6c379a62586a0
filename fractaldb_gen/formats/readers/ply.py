"""PLY, as text or binary: a mesh or a cloud, with the properties of its vertices."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from fractaldb_gen.formats import sources
from fractaldb_gen.formats.readers.geometry import Geometry, Hints, from_columns
from fractaldb_gen.formats.readers.ply_elements import Columns, read_elements

_CORNERS = ("vertex_indices", "vertex_index")


def read(path: Path, hints: Hints) -> Geometry:
    return from_bytes(sources.read_bytes(path), hints)


def from_bytes(data: bytes, hints: Hints) -> Geometry:
    """The content of a whole PLY file."""
    declared, elements = read_elements(data)
    if "vertex" not in elements:
        raise ValueError("it has no points in 3D")
    types = {one.name: one.type for one in declared["vertex"].properties}
    cloud = from_columns(elements["vertex"], hints, types)
    if any(name.lower() == "x" and kind.char == "f" for name, kind in types.items()):
        cloud = replace(cloud, declared=np.float32)
    if "face" not in elements:
        return _without_lines(cloud, elements.get("edge", {}))

    from fractaldb_gen.formats.readers.polygons import triangulate  # trimesh is slow to import

    faces = elements["face"]
    corners = next((name for name in faces if name in _CORNERS), next(iter(faces)))
    return replace(cloud, faces=triangulate(cloud.points, faces[corners]))


def _without_lines(cloud: Geometry, edges: Columns) -> Geometry:
    """Edges draw something beside the points, such as the boxes of `export ply`."""
    is_point = np.ones(len(cloud.points), bool)
    for end in ("vertex1", "vertex2"):
        is_point[np.asarray(edges.get(end, []), np.int64)] = False
    return cloud.only(is_point) if is_point.any() else cloud
