"""A coarse look at a cloud, by which a network tells its up, and whether its scale suits."""

import numpy as np

from fractaldb_gen.core.arrays import Array, Floats
from fractaldb_gen.core.axes import OTHER_UPS
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.detection.extents import span
from fractaldb_gen.detection.levelling import fair_sample

VERDICTS = ("z", *OTHER_UPS, "large", "small")
"""The axis that points up, or what the things in the cloud are too much."""

FEET = 3.28  # in a metre
SIDE = 24  # voxels

_CELLS_IN_A_VOXEL = 5
_FURTHER = 8  # overviews
_FULL = 2048  # points. More are counted as so many, so that density says little.


def overview(points: Floats, cell: float, middle: Floats | None = None) -> Floats:
    """log(1 + count) in the voxels of a cube, by default around a point near the cloud's middle."""
    middle = _central_point(points) if middle is None else middle
    voxel = _CELLS_IN_A_VOXEL * cell
    counts = np.zeros((SIDE,) * 3, np.float32)
    _count(points, (middle - SIDE / 2 * voxel).astype(np.float32), np.float32(1 / voxel), counts)
    counts *= min(1, _FULL / max(1, counts.sum()))
    np.log(counts + 1, out=counts)  # which has vector instructions on more CPUs than `log1p`
    return counts


def middles(points: Floats, cell: float) -> list[Floats]:
    """Of the overviews that speak for a cloud. One does, unless it is wide."""
    is_wide = span(points) > 1.5 * SIDE * _CELLS_IN_A_VOXEL * cell
    return [_central_point(points), *(fair_sample(points, _FURTHER) if is_wide else ())]


def _central_point(points: Floats) -> Floats:
    sample = fair_sample(points, 256)
    median = np.sort(sample, axis=0)[len(sample) // 2]
    point: Floats = sample[np.argmin(((sample - median) ** 2).sum(axis=1))]
    return point


@kernel
def _count(points: Floats, corner: Floats, per_metre: np.float32, counts: Array) -> None:
    for i in range(len(points)):
        x = (points[i, 0] - corner[0]) * per_metre
        y = (points[i, 1] - corner[1]) * per_metre
        z = (points[i, 2] - corner[2]) * per_metre
        if 0 <= x < SIDE and 0 <= y < SIDE and 0 <= z < SIDE:
            counts[np.uint32(x), np.uint32(y), np.uint32(z)] += 1
