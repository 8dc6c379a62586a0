"""A cloud's voxels at each stride, and which of them a sparse convolution joins, on one core.

These depend on coordinates alone, so loader workers compute them. A voxel is one whole number, its
key, with x in the highest bits. Sorted keys let each search walk forward, with no hash table.
"""

from typing import Any, NamedTuple

import numpy as np

from fractaldb_gen.core.arrays import Array, Floats, Integers
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.training.layers.neighbours import Indices

LEVELS = 5
MOST_ACROSS = 16_000
"""Voxels along each axis."""

_AXIS_BITS = 14
_ROW_BITS = 21  # below a key, while it is sorted with the row that it came from
_X, _Y = 1 << 2 * _AXIS_BITS, 1 << _AXIS_BITS  # what a step along each adds to a key
_ODD = _X | _Y | 1
_COARSEST = 2 ** (LEVELS - 1)


class Links(NamedTuple):
    """For each output voxel in turn, the input voxels that it sums over."""

    sources: Indices
    offsets: Array  # uint8: where each source lies in the kernel's cube, with x fastest
    starts: Indices  # (outputs + 1,): each output's first link, and the end


class Voxels(NamedTuple):
    """A cloud at the strides 1, 2, 4, 8 and 16."""

    of_points: Indices  # each point's voxel at stride 1
    kept: Indices  # each such voxel's first point
    within: list[Links]  # 3 x 3 x 3, at each stride
    down: list[Links]  # 2 x 2 x 2, from each stride to the next
    up: list[Links]  # and back


def voxelise(cloud: Floats, size: float) -> Voxels:
    """A point p is in the voxel floor(p / size). The cloud must be finite."""
    marked, across = _marked_keys(cloud, size)
    if across > MOST_ACROSS:
        raise UsageError(
            f"A cloud spans {across * size:,.0f} m, and {MOST_ACROSS:,} voxels of {size:g} m are "
            "the most. Raise --voxel, or cut the cloud into tiles."
        )
    keys, of_points, rows, starts = _groups(np.sort(marked))
    voxels = Voxels(of_points, rows[starts[:-1]], [_cube_links(keys)], [], [])
    for _ in range(LEVELS - 1):
        marked, corners = _marked_parents(keys)
        keys, parents, children, starts = _groups(np.sort(marked))
        voxels.down.append(Links(children, corners[children], starts))
        voxels.up.append(Links(parents, corners, np.arange(len(parents) + 1, dtype=np.int32)))
        voxels.within.append(_cube_links(keys))
    return voxels


@kernel
def _marked_keys(cloud: Floats, size: float) -> tuple[Integers, float]:
    """Each point's key above its row, and the most voxels that the cloud spans along an axis."""
    marked = np.arange(len(cloud))
    across = 0.0
    for axis in range(3):
        cells = np.floor(cloud[:, axis] / np.float32(size))
        across = max(across, cells.max() - cells.min())
        # A whole number of the coarsest voxels keeps their borders, and one more leaves a margin.
        origin = (np.int64(cells.min()) // _COARSEST - 1) * _COARSEST
        shift = _ROW_BITS + (2 - axis) * _AXIS_BITS
        for row in range(len(cloud)):
            marked[row] |= (np.int64(cells[row]) - origin) << shift
    return marked, across


@kernel
def _marked_parents(keys: Integers) -> tuple[Integers, Array]:
    """Each voxel's parent's key above its own row, and which of the parent's corners it is."""
    marked = np.empty(len(keys), np.int64)
    corners = np.empty(len(keys), np.uint8)
    for row in range(len(keys)):
        key = keys[row]
        marked[row] = (((key & ~_ODD) >> 1) << _ROW_BITS) | row
        x, y, z = (key >> 2 * _AXIS_BITS) & 1, (key >> _AXIS_BITS) & 1, key & 1
        corners[row] = x + 2 * y + 4 * z
    return marked, corners


@kernel
def _groups(marked: Integers) -> tuple[Integers, Indices, Indices, Indices]:
    """Of sorted marked keys: the distinct keys, each row's group, and each group's rows."""
    keys = np.empty(len(marked), np.int64)
    group_of = np.empty(len(marked), np.int32)
    rows = np.empty(len(marked), np.int32)
    starts = np.zeros(len(marked) + 1, np.int32)
    count = 0
    last = -1
    for i in range(len(marked)):
        key = marked[i] >> _ROW_BITS
        count += 0 if key == last else 1
        last = key
        rows[i] = marked[i] & (2**_ROW_BITS - 1)
        group_of[np.uint32(rows[i])] = count - 1
        keys[np.uint64(count - 1)] = key
        starts[np.uint64(count)] = i + 1
    return keys[:count], group_of, rows, starts[: count + 1]


def _cube_links(keys: Integers) -> Links:
    return Links(*_link_cubes(keys))


@kernel
def _link_cubes(keys: Integers) -> tuple[Indices, Array, Indices]:
    count = len(keys)
    padded = np.full(count + 3, np.iinfo(np.int64).max // 2)
    for i in range(count):  # assigning a slice would take seconds to compile
        padded[i] = keys[i]

    # Three voxels above each other have neighbouring keys. Find each such column's first.
    firsts = np.empty((9, count), np.int32)
    steps = np.array([dx * _X + dy * _Y - 1 for dy in (-1, 0, 1) for dx in (-1, 0, 1)])
    for row_of_columns in range(0, 9, 3):
        _find_three(padded, count, steps[row_of_columns:], firsts[row_of_columns:])

    sources = np.empty(27 * count + 1, np.int32)
    offsets = np.empty(len(sources), np.uint8)
    starts = np.zeros(count + 1, np.int32)
    links = np.uint64(0)
    for voxel in range(count):
        for column in range(9):
            lowest = keys[voxel] + steps[column]
            for n in range(3):  # a miss is written over, so no branch waits on it
                source = np.uint32(firsts[column, voxel] + n)
                level = padded[source] - lowest
                sources[links] = source
                offsets[links] = column + 9 * level
                links += np.uint64(1 if level < 3 else 0)
        starts[voxel + 1] = links
    return sources[:links].copy(), offsets[:links].copy(), starts


@kernel
def _find_three(padded: Integers, count: int, steps: Integers, firsts: Indices) -> None:
    """For three steps, the first key at or past each key plus the step. The walks overlap."""
    a = b = c = np.uint64(0)
    for voxel in range(count):
        a = _walk(padded, a, padded[voxel] + steps[0])
        b = _walk(padded, b, padded[voxel] + steps[1])
        c = _walk(padded, c, padded[voxel] + steps[2])
        firsts[0, voxel], firsts[1, voxel], firsts[2, voxel] = a, b, c


@kernel
def _walk(padded: Integers, at: np.uint64, wanted: int) -> np.uint64:
    """Most walks are short, and the first two strides take no branch."""
    for _ in range(2):
        at += np.uint64(1 if padded[at] < wanted else 0)
    while padded[at] < wanted:
        at += np.uint64(1)
    return at


def by_offset(clouds: list[Links], inputs: list[int], offsets: int) -> dict[str, Any]:
    """The links of a batch, whose clouds have so many input voxels, as a convolution wants them.

    `sources` are grouped by offset, `counts` to a group, and each group is padded to its `lengths`.
    `bags` lists each output's places among them, from its `starts`. The counts and lengths are
    lists, which stay on the host: to read them from a GPU would wait for all its work so far.
    """
    counts = sum(np.bincount(links.offsets, minlength=offsets) for links in clouds)
    lengths = np.array([_padded(int(count)) for count in np.ravel(counts)])
    sources = np.zeros(lengths.sum(), np.int32)
    next_places = lengths.cumsum() - lengths
    bags, starts = [], []
    first_input = first_link = 0
    for links, count in zip(clouds, inputs, strict=True):
        bags.append(_deal(links.sources, links.offsets, first_input, next_places, sources))
        starts.append(links.starts[:-1] + np.int32(first_link))
        first_input += count
        first_link += len(links.sources)
    return {
        "sources": sources,
        "counts": np.asarray(counts).tolist(),
        "lengths": lengths.tolist(),
        "bags": np.concatenate(bags),
        "starts": np.concatenate(starts),
    }


def _padded(count: int) -> int:
    """oneDNN generates code for each shape of a product, so there are 4 lengths to an octave."""
    step = max(64, 1 << max(0, count.bit_length() - 3))
    return -(-count // step) * step


@kernel
def _deal(
    sources: Indices,
    offsets: Array,
    first_input: int,
    next_places: Integers,
    grouped: Indices,
) -> Indices:
    """Put each source in its offset's group, and return the places."""
    places = np.empty(len(sources), np.int32)
    for link in range(len(sources)):
        place = next_places[offsets[link]]
        next_places[offsets[link]] += 1
        grouped[np.uint64(place)] = first_input + sources[link]
        places[link] = place
    return places
