"""What detectors with anchors must know of a dataset's classes, besides their sizes."""

import numpy as np
from numpy.typing import ArrayLike

from fractaldb_gen.core.arrays import Array

MOST_ANCHORED_CLASSES = 32
"""Each anchor scores every class, so that head grows with the square of their number."""


def mean_bottoms(labels: ArrayLike, bottoms: ArrayLike, classes: int) -> Array:
    """Each class's mean height of a box's underside, given that of each box."""
    sums = np.bincount(labels, bottoms, minlength=classes)
    counts = np.bincount(labels, minlength=classes)
    means: Array = (sums / counts.clip(1)).round(3)
    return means
