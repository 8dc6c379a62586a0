"""The heights from which to look at a cloud: its storeys, or its tables, shelves and racks."""

import numpy as np

from fractaldb_gen.core.arrays import Floats
from fractaldb_gen.detection.levelling import fair_sample, level_surfaces, sample_of

_LEAST_SHARE = 0.01  # of the points, on a surface or out of sight
_STOREY_SAMPLE = 16_384  # points
_EVERY = 16  # of them has its height tried as a floor's
_LEAST_RISE = 0.8  # of the sight, from one floor to the next
_LEAST_RISING = 0.002  # of the points, in each layer just above a floor


def storeys(points: Floats, tolerance: float, sight: float) -> list[float]:
    """The floors of a levelled cloud, from 0 up. A look from one sees up to `sight` above it.

    Walls rise from a floor. They end at a ceiling, and go on past the top of a wardrobe.
    """
    heights = fair_sample(points, _STOREY_SAMPLE)[:, 2]
    if np.count_nonzero(heights > _LEAST_RISE * sight) <= _LEAST_SHARE * len(heights):
        return [0.0]
    heights = np.sort(heights)
    tried = heights[heights > _LEAST_RISE * sight][::_EVERY]
    edges = tried + tolerance * np.arange(-2.5, 5)[:, None]
    shares = np.diff(np.searchsorted(heights, edges), axis=0) / len(heights)
    below, on, above = shares[:2], shares[2], shares[4:]  # the next layer may have floor too
    is_surface = on > np.maximum(2 * above.max(axis=0), _LEAST_SHARE)
    is_floor = is_surface & (above.min(axis=0) > 2 * below.min(axis=0) + _LEAST_RISING)

    floors = [0.0]
    while (higher := tried[is_floor & (tried > floors[-1] + _LEAST_RISE * sight)]).size:
        floors.append(float(np.median(higher[higher < higher[0] + tolerance])))
    return floors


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
