"""A NumPy array with a row for each point."""

import io
from pathlib import Path

import numpy as np

from fractaldb_gen.formats import sources
from fractaldb_gen.formats.readers.geometry import (
    Geometry,
    Hints,
    check_width,
    from_columns,
    from_records,
)

_MAX_COLUMNS = 12  # a wider array more likely has a column for each point


def read(path: Path, hints: Hints) -> Geometry:
    array = np.lib.format.read_array(io.BytesIO(sources.read_bytes(path)), allow_pickle=False)
    if array.dtype.names:
        return from_records(array, hints)
    widest = max(min(_MAX_COLUMNS, len(array)), len(hints.columns))
    has_rows = array.ndim == 2 and 3 <= array.shape[1] <= widest
    if not has_rows or array.dtype.kind not in "fiu":
        raise ValueError(f"it is {array.dtype} {array.shape}, not a row of x y z for each point")
    if hints.columns:
        check_width(array.shape[1], hints)
    return from_columns(dict(zip(hints.columns or "xyz", array.T, strict=False)), hints)
