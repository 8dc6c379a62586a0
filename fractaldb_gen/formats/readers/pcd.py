"""The Point Cloud Library's PCD: text, binary or compressed."""

import io
import re
from pathlib import Path

from pypcd4 import PointCloud

from fractaldb_gen.formats import sources
from fractaldb_gen.formats.readers import text
from fractaldb_gen.formats.readers.geometry import Geometry, from_records

_HEADER_END = re.compile(rb"[\r\n][ \t]*DATA[ \t]+(\w+)[ \t]*(\r\n|\r|\n)")


def read(path: Path) -> Geometry:
    data = sources.read_bytes(path)
    found = _HEADER_END.search(data)
    if not found:
        raise ValueError("it has no header that ends in a DATA line")
    header = text.tidy(data[: found.end()])
    body = data[found.end() :]
    if found[1] == b"ascii":
        header = _with_doubles(header)
        body = text.tidy(body)
    cloud = PointCloud.from_fileobj(io.BytesIO(header + body))
    text.check_row_count(cloud.metadata.points, cloud.pc_data.size)
    return from_records(cloud.pc_data)


def _with_doubles(header: bytes) -> bytes:
    """Text can hold map coordinates to the millimetre, whatever size its header declares."""
    return re.sub(rb"(?m)^SIZE .*", lambda sizes: re.sub(rb"\d+", b"8", sizes[0]), header)
