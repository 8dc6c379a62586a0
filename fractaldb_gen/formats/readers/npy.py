"""A NumPy array: a row for each point, a grid of points (H, W, 3 or more), or a depth image."""

from pathlib import Path

import numpy as np

from fractaldb_gen.core.arrays import Array
from fractaldb_gen.formats import sources
from fractaldb_gen.formats.readers import depth
from fractaldb_gen.formats.readers.geometry import (
    Geometry,
    Hints,
    check_width,
    from_columns,
    from_records,
)

_MAX_COLUMNS = 12  # a wider array more likely has a column for each point


def read(path: Path, hints: Hints) -> Geometry:
    array = sources.read_array(path)
    if array.dtype.names:
        return depth.organised(from_records(array, hints), array.shape[-1])
    if not hints.grids:
        return _rows(array, hints)
    widest = max(_MAX_COLUMNS, len(hints.columns))
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[:, :, 0]
    if array.ndim == 3 and 3 <= array.shape[2] <= widest:
        if array.dtype == np.uint8:
            raise ValueError(depth.COLOUR)
        return depth.organised(_rows(array.reshape(-1, array.shape[2]), hints), array.shape[1])
    if array.ndim == 2 and min(array.shape) > widest and array.dtype.kind in "fiu":
        return depth.from_file(array, path, hints)
    return _rows(array, hints)


def _rows(array: Array, hints: Hints) -> Geometry:
    widest = max(min(_MAX_COLUMNS, len(array)), len(hints.columns))
    has_rows = array.ndim == 2 and 3 <= array.shape[1] <= widest
    if not has_rows or array.dtype.kind not in "fiu":
        raise ValueError(f"it is {array.dtype} {array.shape}, not a row of x y z for each point")
    if hints.columns:
        check_width(array.shape[1], hints)
    return from_columns(dict(zip(hints.columns or "xyz", array.T, strict=False)), hints)
