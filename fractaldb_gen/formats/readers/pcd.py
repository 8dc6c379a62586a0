"""The Point Cloud Library's PCD: text, binary or compressed."""

import io
import itertools
import re
from pathlib import Path

import numpy as np
from pypcd4 import PointCloud

from fractaldb_gen.formats import sources
from fractaldb_gen.formats.readers import depth, text
from fractaldb_gen.formats.readers.geometry import Geometry, Hints, from_records

_HEADER_END = re.compile(rb"[\r\n][ \t]*DATA[ \t]+(\w+)[ \t]*(\r\n|\r|\n)")
_FOR_EACH_FIELD = {"FIELDS": r"\S+", "SIZE": "[1248]", "TYPE": "[FUI]", "COUNT": r"\d{1,4}"}
_ENCODINGS = ("ascii", "binary", "binary_compressed")


def read(path: Path, hints: Hints) -> Geometry:
    data = sources.read_bytes(path)
    found = _HEADER_END.search(data)
    if not found:
        raise ValueError("it has no header that ends in a DATA line")
    body = data[found.end() :]
    header, width = _read_header(data[: found.end()])
    layout = zip(header["FIELDS"], header["TYPE"], header["SIZE"], strict=True)
    types = {name: np.dtype(f"u{size}") for name, kind, size in layout if kind == "U"}
    if found[1] == b"ascii":
        # Text can hold map coordinates to the millimetre, whatever size its header declares.
        header["SIZE"] = ["8"] * len(header["SIZE"])
        body = text.tidy(body)
    lines = "".join(f"{key} {' '.join(words)}\n" for key, words in header.items())
    cloud = PointCloud.from_fileobj(io.BytesIO(lines.encode() + body))
    text.check_row_count(cloud.metadata.points, cloud.pc_data.size)
    return depth.organised(from_records(cloud.pc_data, hints, types), width)


def _read_header(data: bytes) -> tuple[dict[str, list[str]], int]:
    """The lines that give the points' layout, and the points in a row, or 0.

    pypcd4 refuses some other lines that PCL writes.
    """
    lines = (line.split() for line in text.tidy(data).decode().splitlines())
    header = {key.upper(): words for key, *words in lines}
    fields = header.get("FIELDS", [])
    header.setdefault("COUNT", ["1"] * len(fields))
    for key, pattern in _FOR_EACH_FIELD.items():
        words = header.get(key, [])
        if len(words) != len(fields) or not all(re.fullmatch(pattern, word) for word in words):
            raise ValueError(f"its header's {key} does not fit its {len(fields)} FIELDS")
    points = header.get("POINTS", [])
    if len(points) != 1 or not points[0].isdigit():
        raise ValueError("its header has no number of POINTS")
    if header["DATA"][0] not in _ENCODINGS:
        raise ValueError(f"its DATA is none of {', '.join(_ENCODINGS)}")

    stored = [count != "0" for count in header["COUNT"]]  # PCL writes padding of no bytes
    layout = {key: list(itertools.compress(header[key], stored)) for key in _FOR_EACH_FIELD}
    layout |= {"WIDTH": points, "POINTS": points, "DATA": header["DATA"]}
    width = "".join(header.get("WIDTH", []))
    return layout, int(width) if width.isdigit() else 0
