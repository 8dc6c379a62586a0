"""HDF5 and Zarr, each as the bytes that surround a shard's raw arrays.

In both formats, an item's array is uncompressed and contiguous. A format therefore only says which
files a shard has, where each array starts and what else the files hold, and one writer and one
reader serve both. The reader never parses either format, so a damaged header cannot crash it.
"""

from typing import NamedTuple

import numpy as np

from fractaldb_gen.store.containers.base import Container
from fractaldb_gen.store.containers.hdf5 import Hdf5
from fractaldb_gen.store.containers.zarr3 import Zarr
from fractaldb_gen.store.tables import Table

CONTAINERS: dict[str, Container] = {"hdf5": Hdf5(), "zarr": Zarr()}

_METADATA_BYTES = 950  # of a zarr.json, roughly


class Size(NamedTuple):
    """What a table takes on the disk."""

    files: int
    bytes: int


def measure(container: Container, table: Table, fullness: float = 1.0) -> Size:
    """The size that a table will have, if items of any length use this share of their room."""
    files = len(container.metadata_paths(table))
    size = _METADATA_BYTES * files
    if not table.items:
        return Size(files, size)

    last = table.shards[-1]
    copies_of = {0: last, last: 1}  # all shards but the last are alike
    for shard, copies in copies_of.items():
        lengths = {
            count: np.full(len(table.rows(shard)), round(fullness * table.columns[name].shape[0]))
            for name, count in table.counted_by.items()
        }
        framings = container.framings(table, shard, lengths)
        files += copies * len(framings)
        size += copies * sum(framing.size for framing in framings)
    return Size(files, size)
