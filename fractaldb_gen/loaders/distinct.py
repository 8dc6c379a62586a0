"""Finding a cloud's distinct points. A scene with few objects repeats theirs to reach its size."""

import numpy as np
from numpy.typing import NDArray

from fractaldb_gen.core.arrays import Array, Floats
from fractaldb_gen.core.jit import inlined, kernel

_SLOTS_PER_POINT = 4  # a table this empty rarely needs a second look


def distinct_points(points: Floats, tags: Array, start: int, most: int) -> tuple[Floats, Array]:
    """Up to `most` distinct points with a number for each, as met going round from row `start`."""
    most = min(most, len(points))
    kept_points = np.empty((most, 3), np.float32)
    kept_tags = np.empty(most, tags.dtype)
    table = np.zeros(_SLOTS_PER_POINT * most, np.uint32)
    count = _keep_distinct(points, tags, start, table, kept_points, kept_tags)
    return kept_points[:count], kept_tags[:count]


@kernel
def _keep_distinct(
    points: Floats,
    tags: Array,
    start: int,
    table: NDArray[np.uint32],
    kept_points: Floats,
    kept_tags: Array,
) -> int:
    """Fill the two `kept` arrays as far as possible, and return how far.

    `table` is a hash table of the kept points' rows plus one, with 0 for a free slot.
    """
    count = 0
    for step in range(start, start + len(points)):
        if count == len(kept_points):
            break
        row = np.uint64(step if step < len(points) else step - len(points))
        x, y, z = points[row, 0], points[row, 1], points[row, 2]
        slot = _first_slot(x, y, z, len(table))
        while table[slot] and not _is_at(kept_points, table[slot] - np.uint64(1), x, y, z):
            slot = (slot + np.uint64(1)) % np.uint64(len(table))
        if not table[slot]:
            kept_points[count, 0], kept_points[count, 1], kept_points[count, 2] = x, y, z
            kept_tags[count] = tags[row]
            count += 1
            table[slot] = count
    return count


@inlined
def _first_slot(x: float, y: float, z: float, slots: int) -> np.uint64:
    """A point's hash, from 0 to `slots` - 1."""
    mixed = np.uint64(0)
    for coordinate in (x, y, z):
        bits = np.float32(coordinate + np.float32(0)).view(np.uint32)  # adding 0 turns -0 into 0
        mixed = (mixed + bits) * np.uint64(0x9E3779B97F4A7C15)
    return ((mixed >> np.uint64(32)) * np.uint64(slots)) >> np.uint64(32)


@inlined
def _is_at(points: Floats, row: np.uint64, x: float, y: float, z: float) -> bool:
    return bool(points[row, 0] == x and points[row, 1] == y and points[row, 2] == z)
