"""OFF, as in ModelNet."""

import io
import re
from pathlib import Path

from trimesh.exchange.off import load_off

from fractaldb_gen.formats import sources
from fractaldb_gen.formats.readers import ply, text
from fractaldb_gen.formats.readers.geometry import Geometry, Hints

_COMMENT = re.compile(rb"#[^\r\n]*")
_HEADER = re.compile(rb"OFF\s*(\d+) (\d+).*\n")  # ModelNet has no break after the keyword

_PLY_HEADER = b"""ply
format ascii 1.0
element vertex %d
property double x
property double y
property double z
element face %d
property list int int vertex_indices
end_header
"""


def read(path: Path, _hints: Hints) -> Geometry:
    data = text.tidy(_COMMENT.sub(b"", sources.read_bytes(path)))
    header = _HEADER.search(data)
    if not header:
        raise ValueError("it does not start with OFF and the numbers of its vertices and faces")
    vertices, faces = int(header[1]), int(header[2])
    body = data[header.end() :]
    rows = body.splitlines()
    text.check_row_count(vertices + faces, len(rows))
    if faces:
        text.check_last_face(body)

    if all(row.startswith(b"3 ") for row in rows[vertices:]):
        mesh = load_off(io.BytesIO(data))
        return Geometry(mesh["vertices"], mesh["faces"].reshape(-1, 3))
    # trimesh would cut the polygons into fans. PLY has the same rows as these.
    return ply.from_bytes(_PLY_HEADER % (vertices, faces) + body, Hints())
