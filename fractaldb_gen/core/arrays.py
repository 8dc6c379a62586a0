"""The array types that all layers share, and the reuse of arrays' memory."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float32]
Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]

Objects = NDArray[np.int16]
"""For each point of a scene, its object's row in the scene's boxes, or -1 for background."""

Arrays = dict[str, Array]
"""Arrays by name, such as some rows of a table."""

Faults = Iterator[tuple[str, Mask | np.bool_]]
"""The results of checks on some rows: a problem in words, and which of the rows have it."""


@functools.cache
def reuse_freed_memory() -> None:
    """Spare each scene the page faults for its temporary arrays, which can be half of its time.

    glibc hands free memory back to the system beyond twice the largest block that it has seen
    freed, of up to 32 MiB. So it is shown one, as by any program that has dropped a large array.
    """
    np.empty(31 * 2**20, np.uint8)
