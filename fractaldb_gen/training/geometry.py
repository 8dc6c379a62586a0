"""The backbone's levels, and all the indices that it needs for one cloud."""

from typing import NamedTuple

import numpy as np

from fractaldb_gen.core.arrays import Floats
from fractaldb_gen.loaders.base import Sample
from fractaldb_gen.settings.training import Training
from fractaldb_gen.training import neighbours

RADII = (0.2, 0.4, 0.8, 1.2)


class Level(NamedTuple):
    centres: int
    radius: float
    neighbours: int


def levels(settings: Training) -> list[Level]:
    """The original's are 2048, 1024, 512 and 256 centres, with 64, 32, 16 and 16 neighbours."""
    return [
        Level(settings.centres >> depth, radius, max(8, settings.neighbours >> min(depth, 2)))
        for depth, radius in enumerate(RADII)
    ]


def backbone_indices(cloud: Floats, layers: list[Level]) -> Sample:
    """`centres` in the cloud, `groups0..3` in each level's input, and `nearest1..2` to go back up.

    Sampling a cloud that is in farthest-point order gives its first rows, so each level's centres
    are a prefix of the first level's.
    """
    buckets = neighbours.sort_into_buckets(cloud)
    chosen = neighbours.farthest_points(cloud, buckets, layers[0].centres)
    centres, out = cloud.take(chosen, axis=0), {"centres": chosen}
    for depth, level in enumerate(layers):
        out[f"groups{depth}"] = neighbours.ball_query(
            buckets, centres[: level.centres], level.radius, level.neighbours
        )
        if depth + 1 < len(layers):
            buckets = neighbours.sort_into_buckets(centres[: level.centres])
    for depth in (1, 2):
        fine, coarse = (centres[: level.centres] for level in layers[depth : depth + 2])
        out[f"nearest{depth}"] = neighbours.three_nearest(fine, coarse)
    # Half the bytes to pass from a loader's worker to the GPU.
    narrow = np.uint16 if max(len(cloud), len(centres)) <= 2**16 else np.int32
    return {name: indices.astype(narrow) for name, indices in out.items()}
