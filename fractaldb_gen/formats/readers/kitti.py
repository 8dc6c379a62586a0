"""KITTI's .bin: x, y, z and intensity of each point as float32, with no header."""

from pathlib import Path

import numpy as np

from fractaldb_gen.core.arrays import Array
from fractaldb_gen.formats import sources
from fractaldb_gen.formats.readers.geometry import Geometry

_COLUMNS = 4
_OTHER_WIDTHS = (3, 5, 6)  # bare points, nuScenes, and MMDetection3D's rooms
_GLANCE = 60_000  # numbers


def read(path: Path) -> Geometry:
    data = sources.read_bytes(path)
    if len(data) % (4 * _COLUMNS):
        raise ValueError(f"its {len(data):,} bytes are not rows of {_COLUMNS} float32")
    numbers = np.frombuffer(data, "<f4")

    # Nothing in the file gives its width, and a wrong one would scramble the points.
    likeliest = max(_OTHER_WIDTHS, key=lambda width: _contrast(numbers, width))
    if _contrast(numbers, likeliest) > 1.5 * _contrast(numbers, _COLUMNS):
        raise ValueError(f"it seems to have {likeliest} numbers for each point, and not {_COLUMNS}")
    return Geometry(numbers.reshape(-1, _COLUMNS)[:, :3])


def _contrast(numbers: Array, width: int) -> float:
    """How much the columns differ in rows of this width. A wrong width blends them."""
    rows = min(len(numbers), _GLANCE) // width
    if rows < 20:
        return 0.0
    magnitudes = np.log1p(abs(np.nan_to_num(numbers[: rows * width])))
    return float(magnitudes.reshape(rows, width).mean(axis=0).var())
