"""STL, as text or binary."""

from pathlib import Path

from fractaldb_gen.formats import sources
from fractaldb_gen.formats.readers import meshes, text
from fractaldb_gen.formats.readers.geometry import Geometry, Hints

_HEADER_BYTES = 84  # of a binary file: the last four count its triangles
_TRIANGLE_BYTES = 50
_PADDING = b"\0\x1a \r\n"  # with which exporters fill a file's last block


def read(path: Path, _hints: Hints) -> Geometry:
    data = sources.read_bytes(path)
    unpadded = data.rstrip(_PADDING)
    if b"\0" in unpadded:  # a binary file may start with `solid` too
        return meshes.load(_whole_binary(data), "stl")
    return meshes.load(_whole_text(unpadded), "stl")


def _whole_binary(data: bytes) -> bytes:
    triangles = int.from_bytes(data[_HEADER_BYTES - 4 : _HEADER_BYTES], "little")
    size = _HEADER_BYTES + triangles * _TRIANGLE_BYTES
    promise = f"its header promises {triangles:,} triangles in {size:,} bytes"
    if len(data) < size:
        raise ValueError(f"it is cut short: {promise}, and it has {len(data):,}")
    if len(data[size:].rstrip(_PADDING)) >= _TRIANGLE_BYTES:
        raise ValueError(f"{promise}, and it has {len(data):,}")
    return data[:size]


def _whole_text(data: bytes) -> bytes:
    data = text.tidy(data).lower()
    if data.rfind(b"\nvertex ") > data.rfind(b"endsolid"):
        raise ValueError("it is cut short: no `endsolid` follows its last vertex")
    return data
