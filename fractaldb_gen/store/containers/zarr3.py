"""Zarr v3 with the sharding codec: a file is one array's chunks, then their index and its CRC.

A chunk is one item, unless an item is a single number, or is of any length. The latter has room for
the most in the array's shape, and is cut into short chunks. Those past its length are left out.
"""

import math
import sys
from typing import Any

import numpy as np

from fractaldb_gen.core.arrays import Arrays, Integers
from fractaldb_gen.core.columns import Column
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.store.containers.base import Framing, Packing
from fractaldb_gen.store.tables import Table

_ABSENT_CHUNK = 2**64 - 1
_CHUNK_ROWS = 1024  # of an item of any length: longer chunks waste room, and shorter ones index


class Zarr:
    """A `Container`."""

    media_type = "application/octet-stream"

    def check_writable(self) -> None:
        if sys.version_info < (3, 11):
            raise UsageError(
                "Writing Zarr needs Python 3.11 or later, as Zarr 3 does. Use --format hdf5, which "
                "gives the same digest, or write it under a later Python: this one can read it."
            )

    def path(self, table: Table, shard: int, array: str) -> str:
        return f"{table.name}.zarr/{array}/c/{shard}" + "/0" * len(table.columns[array].shape)

    def framings(self, table: Table, shard: int, lengths: Arrays) -> list[Framing]:
        return [self._framing(table, shard, name, lengths) for name in table.columns]

    def pack(self, table: Table, lengths: Arrays, offsets: dict[str, int]) -> Packing:
        packing = Packing({}, {})
        for name, count in table.counted_by.items():
            column = table.columns[name]
            sizes = _chunks_for(lengths[count], column) * _chunk_bytes(table, column)
            packing.starts[name] = offsets[name] + np.cumsum(sizes) - sizes
            packing.ends[name] = offsets[name] + int(sizes.sum())
        return packing

    def metadata_paths(self, table: Table) -> list[str]:
        root = f"{table.name}.zarr"
        return [f"{root}/zarr.json", *(f"{root}/{name}/zarr.json" for name in table.columns)]

    def metadata(self, table: Table) -> dict[str, bytes]:
        import zarr

        files: dict[str, Any] = {}
        group = zarr.create_group(zarr.storage.MemoryStore(files), zarr_format=3)
        for name, column in table.columns.items():
            group.create_array(
                name,
                shape=(table.items, *column.shape),
                dtype=column.dtype,
                chunks=_chunk_shape(table, column),
                shards=_shard_shape(table, column),
                compressors=None,
                dimension_names=(table.item_axis, *column.axes) if table.item_axis else None,
            )
        return {f"{table.name}.zarr/{key}": data.to_bytes() for key, data in files.items()}

    def _framing(self, table: Table, shard: int, name: str, lengths: Arrays) -> Framing:
        import google_crc32c

        # Of the chunks that a full shard has room for, by item and then by rows.
        column = table.columns[name]
        grid = np.floor_divide(_shard_shape(table, column), _chunk_shape(table, column))
        is_there = np.zeros((grid[0], grid[1:].prod()), bool)
        items = len(table.rows(shard))
        if not column.counted_by:
            is_there[:items] = True
        elif lengths:
            chunks = _chunks_for(lengths[column.counted_by], column)
            is_there[:items] = np.arange(grid[1]) < chunks[:, None]

        chunk_bytes = _chunk_bytes(table, column)
        end = int(is_there.sum()) * chunk_bytes
        index = np.full((*is_there.shape, 2), _ABSENT_CHUNK, "<u8")  # each chunk's offset and size
        index[is_there, 0] = np.arange(0, end, chunk_bytes)
        index[is_there, 1] = chunk_bytes
        tail = index.tobytes()
        tail += google_crc32c.value(tail).to_bytes(4, "little")
        return Framing(self.path(table, shard, name), end + len(tail), {name: 0}, [(end, tail)])


def _chunk_shape(table: Table, column: Column) -> tuple[int, ...]:
    if column.counted_by:
        return (1, _chunk_rows(column), *column.shape[1:])
    return (1, *column.shape) if column.shape else (table.shard_size,)


def _shard_shape(table: Table, column: Column) -> tuple[int, ...]:
    if column.counted_by:  # a shard is of whole chunks
        rows = math.ceil(column.shape[0] / _chunk_rows(column)) * _chunk_rows(column)
        return (table.shard_size, rows, *column.shape[1:])
    return (table.shard_size, *column.shape)


def _chunk_bytes(table: Table, column: Column) -> int:
    return math.prod(_chunk_shape(table, column)) * np.dtype(column.dtype).itemsize


def _chunk_rows(column: Column) -> int:
    return min(_CHUNK_ROWS, column.shape[0])


def _chunks_for(lengths: Integers, column: Column) -> Integers:
    """How many chunks each item of these lengths takes."""
    return np.ceil(lengths / _chunk_rows(column)).astype(np.int64)
