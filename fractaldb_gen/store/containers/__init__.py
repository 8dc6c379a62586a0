"""HDF5 and Zarr, each as the bytes that surround a shard's raw arrays.

Arrays are uncompressed and contiguous in both formats. A format therefore only says which files
a shard has, where each array starts and what else the files hold, and one writer and one reader
serve both. The reader never parses either format, so a damaged header cannot crash it.
"""

import io
import math
import sys
from typing import Any, NamedTuple, Protocol

import numpy as np

from fractaldb_gen.core.columns import Column
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.store.tables import Table

_ABSENT_CHUNK = 2**64 - 1
_METADATA_BYTES = 950  # of a zarr.json, roughly


class Frame(NamedTuple):
    """A shard's file, all but its arrays."""

    path: str
    size: int
    offsets: dict[str, int]  # where each array starts
    patches: list[tuple[int, bytes]]  # the other bytes, by offset; the rest is zero


class Container(Protocol):
    """A file format."""

    media_type: str

    def check_writable(self) -> None:
        """Raise a UsageError if this Python cannot write it. Any can read it."""

    def path(self, table: Table, shard: int, array: str) -> str:
        """The file that holds an array of a shard, relative to the dataset's folder."""

    def frames(self, table: Table, shard: int) -> list[Frame]:
        """The files of a shard."""

    def metadata_paths(self, table: Table) -> list[str]:
        """The names of the files that belong to no shard."""

    def metadata(self, table: Table) -> dict[str, bytes]:
        """Those files' content, by name."""


class _Recorder(io.BytesIO):
    """A file that keeps a list of what is written to it, and spends no memory on the gaps."""

    def __init__(self) -> None:
        self.patches: list[tuple[int, bytes]] = []
        self.size = 0

    def write(self, data: Any, /) -> int:
        self.patches.append((self.tell(), bytes(data)))
        end = self.seek(self.tell() + len(data))
        self.size = max(self.size, end)
        return len(data)

    def truncate(self, size: int | None = None, /) -> int:
        self.size = size or 0
        return self.size


class Hdf5:
    """A shard is one file, with a contiguous dataset for each array."""

    media_type = "application/x-hdf5"

    def check_writable(self) -> None:
        pass

    def path(self, table: Table, shard: int, array: str) -> str:
        return f"{table.name}/{shard:05d}.h5"

    def frames(self, table: Table, shard: int) -> list[Frame]:
        import h5py

        recorder = _Recorder()
        offsets = {}
        with h5py.File(recorder, "w", libver=("earliest", "v108")) as file:
            for name, column in table.columns.items():
                allocate_now = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
                allocate_now.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
                shape = (len(table.rows(shard)), *column.shape)
                array = file.create_dataset(
                    name,
                    shape,
                    column.dtype,
                    dcpl=allocate_now,
                    fill_time="never",
                    track_times=False,
                )
                offsets[name] = array.id.get_offset()
        return [Frame(self.path(table, shard, ""), recorder.size, offsets, recorder.patches)]

    def metadata_paths(self, table: Table) -> list[str]:
        return []

    def metadata(self, table: Table) -> dict[str, bytes]:
        return {}


class Zarr:
    """Zarr v3 with the sharding codec: a file is its chunks, then their index and its CRC."""

    media_type = "application/octet-stream"

    def check_writable(self) -> None:
        if sys.version_info < (3, 11):
            raise UsageError(
                "Writing Zarr needs Python 3.11 or later, as Zarr 3 does. Use --format hdf5, which "
                "gives the same digest, or write it under a later Python: this one can read it."
            )

    def path(self, table: Table, shard: int, array: str) -> str:
        return f"{table.name}.zarr/{array}/c/{shard}" + "/0" * len(table.columns[array].shape)

    def frames(self, table: Table, shard: int) -> list[Frame]:
        return [self._frame(table, shard, name) for name in table.columns]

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
                chunks=(self._chunk_items(table, column), *column.shape),
                shards=(table.shard_size, *column.shape),
                compressors=None,
                dimension_names=(table.item_axis, *column.axes) if table.item_axis else None,
            )
        return {f"{table.name}.zarr/{key}": data.to_bytes() for key, data in files.items()}

    def _frame(self, table: Table, shard: int, name: str) -> Frame:
        import google_crc32c

        column = table.columns[name]
        chunk_items = self._chunk_items(table, column)
        chunk_bytes = chunk_items * column.nbytes
        chunks = math.ceil(len(table.rows(shard)) / chunk_items)

        # The offset and size of each chunk that a full shard has.
        index = np.full((table.shard_size // chunk_items, 2), _ABSENT_CHUNK, "<u8")
        index[:chunks, 0] = np.arange(chunks) * chunk_bytes
        index[:chunks, 1] = chunk_bytes
        tail = index.tobytes()
        tail += google_crc32c.value(tail).to_bytes(4, "little")

        end = chunks * chunk_bytes
        return Frame(self.path(table, shard, name), end + len(tail), {name: 0}, [(end, tail)])

    @staticmethod
    def _chunk_items(table: Table, column: Column) -> int:
        """A chunk is one item, unless an item is a single number."""
        return 1 if column.shape else table.shard_size


CONTAINERS: dict[str, Container] = {"hdf5": Hdf5(), "zarr": Zarr()}


class Size(NamedTuple):
    """What a table takes on the disk."""

    files: int
    bytes: int


def measure(container: Container, table: Table) -> Size:
    """The size that a table will have. All shards but the last are alike."""
    files = len(container.metadata_paths(table))
    size = _METADATA_BYTES * files
    if not table.items:
        return Size(files, size)

    last = table.shards[-1]
    copies_of = {0: last, last: 1}
    for shard, copies in copies_of.items():
        frames = container.frames(table, shard)
        files += copies * len(frames)
        size += copies * sum(frame.size for frame in frames)
    return Size(files, size)
