"""A .bin: rows of float32 with no header. KITTI's have four columns, and nuScenes' five."""

from pathlib import Path

import numpy as np

from fractaldb_gen.core.arrays import Array
from fractaldb_gen.formats import sources
from fractaldb_gen.formats.readers.geometry import Geometry, Hints, from_columns

_KITTI = ("x", "y", "z", "intensity")
_NUSCENES = (*_KITTI, "ring")  # in files that end in .pcd.bin
_WIDTHS = range(3, 19)  # from bare points to nuScenes' radar
_GLANCE = 60_000  # numbers
_ADVICE = "Name its columns, as in --columns x,y,z,intensity,ring"


def read(path: Path, hints: Hints) -> Geometry:
    data = sources.read_bytes(path)
    names = hints.columns or (_NUSCENES if path.name.lower().endswith(".pcd.bin") else _KITTI)
    if len(data) % (4 * len(names)):
        raise ValueError(f"its {len(data):,} bytes are not rows of {len(names)} float32. {_ADVICE}")
    numbers = np.frombuffer(data, "<f4")
    if not hints.columns:
        _check_width(numbers, len(names))
    columns = numbers.reshape(-1, len(names)).T
    return from_columns(dict(zip(names, columns, strict=True)), hints)


def _check_width(numbers: Array, usual: int) -> None:
    """Nothing in the file gives its width, and a wrong one would scramble the points."""
    magnitudes = np.log1p(abs(np.nan_to_num(numbers[:_GLANCE])))
    contrasts = {
        width: _contrast(magnitudes, width) for width in _WIDTHS if len(numbers) % width == 0
    }
    # A multiple of the true width does as well as that.
    enough = max(contrasts.values()) / 1.5
    if contrasts[usual] < enough:
        likeliest = next(width for width in contrasts if contrasts[width] >= enough)
        raise ValueError(
            f"it seems to have {likeliest} numbers for each point, and not {usual}. {_ADVICE}"
        )


def _contrast(magnitudes: Array, width: int) -> float:
    """How much the columns differ in rows of this width. A wrong width blends them."""
    rows = len(magnitudes) // width
    if rows < 20:
        return 0.0
    return float(magnitudes[: rows * width].reshape(rows, width).mean(axis=0).var())
