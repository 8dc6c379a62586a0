"""The hash of a table's content, from which digests are made."""

from collections.abc import Callable
from typing import Any

import numpy as np
import xxhash

from fractaldb_gen.core.arrays import Arrays, Integers
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.core.random import draw, stream
from fractaldb_gen.store.tables import Table

_hash_of: Callable[[Any], int] = xxhash.xxh3_64_intdigest


def content_term(table: Table, rows: range, arrays: Arrays) -> int:
    """A hash of each item and its row, summed: modulo 2**64, any cut into shards adds up alike."""
    total = 0
    for name, array in arrays.items():
        if array.ndim == 1:  # an item is one number of 4 bytes, and serves as its own hash
            item_hashes = array.view("<u4").astype(np.int64)
        else:
            hashes = map(_hash_of, table.used(name, arrays))
            item_hashes = np.fromiter(hashes, np.uint64).view(np.int64)
        total += _sum_with_rows(stream(0, name), rows.start, item_hashes)
    return total % 2**64


def lengths_hash(lengths: Arrays) -> int:
    """A hash of the lengths of a shard's items. One wrong length would misplace all later items."""
    return xxhash.xxh3_64_intdigest(b"".join(lengths[name].tobytes() for name in sorted(lengths)))


@kernel
def _sum_with_rows(key: int, first_row: int, item_hashes: Integers) -> int:
    total = 0
    for i in range(len(item_hashes)):
        total += draw(draw(key, first_row + i) ^ item_hashes[i], 0)
    return total
