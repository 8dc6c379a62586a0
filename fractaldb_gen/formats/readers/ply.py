"""PLY, as text or binary: a mesh or a cloud, with the properties of its vertices."""

import contextlib
import io
import re
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from trimesh.exchange.ply import load_ply

from fractaldb_gen.core.arrays import Array
from fractaldb_gen.formats import sources
from fractaldb_gen.formats.readers import text
from fractaldb_gen.formats.readers.geometry import Geometry, from_columns, from_records
from fractaldb_gen.formats.readers.polygons import triangulate

_HEADER = re.compile(rb"\s*ply\s(?:.*?[\r\n])??[ \t]*end_header[ \t]*(\r\n|\r|\n)", re.DOTALL)
_COMMENT = re.compile(rb"^(comment|obj_info)\b.*\n", re.MULTILINE)
_ENDS_IN_FACES = re.compile(rb"element face [1-9]\d*\nproperty list .*\n(property .*\n)*end_header")
_ELEMENT = re.compile(rb"^element (\S+) (\d+)", re.MULTILINE)
# Text can hold map coordinates to the millimetre, whatever type its header declares.
_FLOAT_AXIS = re.compile(rb"property float(?:32)? ([xyz])$", re.MULTILINE)
_CORNERS = ("vertex_indices", "vertex_index")
_CUT_SHORT = "its length is not what its header promises. Was it cut short?"


def read(path: Path) -> Geometry:
    return from_bytes(sources.read_bytes(path))


def from_bytes(data: bytes) -> Geometry:
    """The content of a whole PLY file."""
    found = _HEADER.match(data)
    if not found:
        raise ValueError("it has no header from `ply` to `end_header`")
    header = _COMMENT.sub(b"", text.tidy(found[0]))
    body = data[found.end() :]
    # trimesh would go on to build paths and textures of these, which can fail.
    header = re.sub(rb"\b(edge|texcoord)\b", rb"unused_\1", header)
    counts = {name.decode(): int(count) for name, count in _ELEMENT.findall(header)}
    if not counts.get("vertex"):
        raise ValueError("it has no points in 3D")

    if b"\nformat ascii" in header:
        body = text.tidy(body)
        text.check_row_count(sum(counts.values()), body.count(b"\n"))
        if _ENDS_IN_FACES.search(header):
            text.check_last_face(body)
        header, widened = _FLOAT_AXIS.subn(rb"property double \1", header)
        cloud, polygons = _read_text(header + body, counts)
        if widened:
            cloud = replace(cloud, declared=np.float32)
    else:
        cloud, polygons = _read_binary(header, body, counts)
    if not len(polygons):
        return cloud
    return replace(cloud, faces=triangulate(cloud.points, polygons))


def _elements(data: bytes) -> dict[str, Any]:
    """The rows of each element, as the file has them."""
    loaded = load_ply(io.BytesIO(data), fix_texture=False, skip_materials=True)
    return {name: element.get("data") for name, element in loaded["metadata"]["_ply_raw"].items()}


def _corners(faces: Any, names: Any) -> Any:
    """The property of the faces that lists their corners."""
    name = next((name for name in names if name in _CORNERS), next(iter(names)))
    return faces[name]


def _read_text(data: bytes, counts: dict[str, int]) -> tuple[Geometry, Any]:
    elements = _elements(data)
    cloud = from_columns({name: column.ravel() for name, column in elements["vertex"].items()})
    if not counts.get("face"):
        return cloud, []
    polygons = _corners(elements["face"], elements["face"])
    if polygons.dtype != object:  # all of one size, and trimesh drops the axis of a lone face
        polygons = polygons.reshape(counts["face"], -1)
    return cloud, polygons


def _read_binary(header: bytes, body: bytes, counts: dict[str, int]) -> tuple[Geometry, Any]:
    if len(body) < sum(counts.values()):
        raise ValueError(_CUT_SHORT)
    for ending in (b"", b"\n", b"\r\n"):  # some exporters end a binary file like a text
        with contextlib.suppress(ValueError, IndexError):
            if body.endswith(ending):
                return _read_equal_faces(header + body.removesuffix(ending), counts)
    if not counts.get("face"):
        raise ValueError(_CUT_SHORT)
    return _read_mixed_faces(header + body)


def _read_equal_faces(data: bytes, counts: dict[str, int]) -> tuple[Geometry, Any]:
    """trimesh is quick, since it takes each face to be as long as the first."""
    elements = _elements(data)
    cloud = from_records(elements["vertex"])
    if not counts.get("face"):
        return cloud, []
    if "face" not in elements:
        raise ValueError(_CUT_SHORT)
    lists = _corners(elements["face"], elements["face"].dtype.names)
    sides, corners = lists["f0"], lists["f1"]
    if (sides != sides[0]).any():
        raise ValueError("its faces differ in size")
    return cloud, corners


def _read_mixed_faces(data: bytes) -> tuple[Geometry, Any]:
    """potpourri3d takes faces of any sizes. It gives no properties, and reads past a file's end."""
    import potpourri3d

    def read_padded(padding: bytes) -> tuple[Array, list[list[int]]]:
        with tempfile.NamedTemporaryFile(suffix=".ply") as file:
            file.write(data + padding)
            file.flush()
            points, polygons = potpourri3d.read_polygon_mesh(file.name)
        return points, polygons

    points, polygons = read_padded(b"\0")
    _, again = read_padded(b"\1")
    if not polygons[-1] or polygons[-1] != again[-1]:  # the last face ran into the padding
        raise ValueError(_CUT_SHORT)
    return Geometry(points), polygons
