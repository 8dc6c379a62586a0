"""OFF, as in ModelNet."""

import re
from pathlib import Path

import numpy as np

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

    if vertices and faces and all(row.startswith(b"3 ") for row in rows[vertices:]):
        points = np.loadtxt(rows[:vertices], usecols=(0, 1, 2), ndmin=2)
        return Geometry(points, np.loadtxt(rows[vertices:], np.int64, usecols=(1, 2, 3), ndmin=2))
    # PLY has the same rows as these, and its reader takes polygons.
    return ply.from_bytes(_PLY_HEADER % (vertices, faces) + body, Hints())
