"""The heights from which to look at a cloud whose things stand on tables, shelves and racks."""

import numpy as np

from fractaldb_gen.core.arrays import Floats
from fractaldb_gen.detection.levelling import level_surfaces, sample_of

_LEAST_SHARE = 0.01  # of the points, on a surface or out of sight


def supports(points: Floats, tolerance: float, sight: float) -> list[float]:
    """Of a levelled cloud. A look from one of them sees what is up to `sight` above it.

    The fullest level surfaces come first, and then the floor. Each serves for those in the lower
    half of its sight, such as the tops of cartons. What none of them sees gets a look of its own,
    since a shelf's board is hidden from below by its edge, and from above by what stands on it.
    """
    sample = sample_of(points)
    chosen: list[float] = []
    for height in *level_surfaces(sample, tolerance, _LEAST_SHARE), 0.0:
        if not any(-tolerance <= height - support <= sight / 2 for support in chosen):
            chosen.append(height)

    unseen = np.sort(sample[sample[:, 2] > 0, 2])
    for support in chosen:
        unseen = unseen[(unseen < support - tolerance) | (unseen > support + sight)]
    while len(unseen):
        count = np.searchsorted(unseen, unseen[0] + sight, side="right")
        if count > _LEAST_SHARE * len(sample):
            chosen.append(float(unseen[0]))
        unseen = unseen[count:]
    return chosen
