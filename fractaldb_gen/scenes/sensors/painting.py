"""What software does to a depth image: it smooths the surfaces, and paints the holes in."""

import numpy as np

from fractaldb_gen.core.arrays import Array, Floats, Mask
from fractaldb_gen.core.jit import inlined, kernel

_SAME_SURFACE = 0.025  # of its range: a ray that is so near the mean around it lies on no edge
_TRACE = 1e-15  # of weight that a hole has, which keeps the sums clear of slow, subnormal numbers
_LEAST_WEIGHT = 1e-10  # deeper in a hole than this, nothing is painted


@kernel
def painted_in(
    ranges: Floats, is_valid: Mask, smears: Mask, ahead: Floats, columns: int, decay: float
) -> Floats:
    """Each ray's range from the valid ones around it, whose weights `decay` with each step.

    A valid ray at an edge keeps its own, unless it `smears`. A plane stays a plane, because
    the mean is of 1 / depth. Deep in a hole the range is inf.
    """
    nearness = np.empty(len(ranges), np.float32)
    weights = np.empty(len(ranges), np.float32)
    for ray in range(len(ranges)):
        own = np.float32(1) / (ranges[ray] * ahead[ray])
        nearness[ray] = own if is_valid[ray] else np.float32(_TRACE)
        weights[ray] = np.float32(1) if is_valid[ray] else np.float32(_TRACE)
    for values in (nearness, weights):
        image = values.reshape(-1, columns)
        _spread(image, decay)
        _spread(image.T, decay)

    painted = np.empty(len(ranges), np.float32)
    for ray in range(len(ranges)):
        mean = weights[ray] / (nearness[ray] * ahead[ray])
        is_at_edge = abs(mean - ranges[ray]) > np.float32(_SAME_SURFACE) * mean
        mean = mean if weights[ray] > _LEAST_WEIGHT else np.float32(np.inf)
        painted[ray] = ranges[ray] if is_valid[ray] & is_at_edge & ~smears[ray] else mean
    return painted


@kernel
def _spread(image: Array, decay: float) -> None:
    """Add to each row all the others, with weights that decay by the step."""
    share = np.float32(decay)
    for row in range(1, len(image)):
        _add(image[row], share, image[row - 1])
    for row in range(len(image) - 2, -1, -1):
        _add(image[row], share, image[row + 1])


@inlined
def _add(row: Array, share: np.float32, other: Array) -> None:
    for i in range(len(row)):
        row[i] += share * other[i]
