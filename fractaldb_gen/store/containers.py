"""HDF5 and Zarr, each as the bytes that surround a shard's raw arrays.

Arrays are uncompressed and contiguous in both formats. A format therefore only says which files
a shard has, where each array starts and what else the files hold, and one writer and one reader
serve both. The reader never parses either format, so a damaged header cannot crash it.
"""

import io
from typing import Any, NamedTuple, Protocol

import numpy as np

from fractaldb_gen.store.tables import Column, Table


class Frame(NamedTuple):
    """A shard's file, all but its arrays."""

    path: str
    size: int
    offsets: dict[str, int]  # where each array starts
    patches: list[tuple[int, bytes]]  # the other bytes, by offset; the rest is zero


class Container(Protocol):
    media_type: str

    def path(self, table: Table, shard: int, array: str) -> str:
        """The file that holds an array of a shard, relative to the dataset's folder."""

    def frames(self, table: Table, shard: int) -> list[Frame]: ...

    def metadata_paths(self, table: Table) -> list[str]: ...

    def metadata(self, table: Table) -> dict[str, bytes]:
        """The files that belong to no shard."""


class _Recorder(io.BytesIO):
    """A file that keeps a list of what is written to it, and spends no memory on the gaps."""

    def __init__(self) -> None:
        self.patches: list[tuple[int, bytes]] = []
        self.size = 0

    def write(self, data: Any, /) -> int:
        self.patches.append((self.tell(), bytes(data)))
        self.size = max(self.size, self.seek(self.tell() + len(data)))
        return len(data)

    def truncate(self, size: int | None = None, /) -> int:
        self.size = size or 0
        return self.size


class Hdf5:
    media_type = "application/x-hdf5"

    def path(self, table: Table, shard: int, array: str) -> str:
        return f"{table.name}/{shard:05d}.h5"

    def frames(self, table: Table, shard: int) -> list[Frame]:
        import h5py

        recorder, offsets = _Recorder(), {}
        with h5py.File(recorder, "w", libver=("earliest", "v108")) as file:
            for name, column in table.columns.items():
                early = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
                early.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
                shape = (len(table.rows(shard)), *column.shape)
                array = file.create_dataset(
                    name, shape, column.dtype, dcpl=early, fill_time="never", track_times=False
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

    def path(self, table: Table, shard: int, array: str) -> str:
        return f"{table.name}.zarr/{array}/c/{shard}" + "/0" * len(table.columns[array].shape)

    def frames(self, table: Table, shard: int) -> list[Frame]:
        import google_crc32c

        frames = []
        for name, column in table.columns.items():
            items = self._chunk_items(table, column)
            chunks, size = -(-len(table.rows(shard)) // items), items * column.nbytes
            index = np.full((table.shard_size // items, 2), 2**64 - 1, "<u8")  # absent
            index[:chunks, 0], index[:chunks, 1] = np.arange(chunks) * size, size
            tail = index.tobytes()
            tail += google_crc32c.value(tail).to_bytes(4, "little")
            path, end = self.path(table, shard, name), chunks * size
            frames.append(Frame(path, end + len(tail), {name: 0}, [(end, tail)]))
        return frames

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
            )
        return {f"{table.name}.zarr/{key}": data.to_bytes() for key, data in files.items()}

    @staticmethod
    def _chunk_items(table: Table, column: Column) -> int:
        return 1 if column.shape else table.shard_size


CONTAINERS: dict[str, Container] = {"hdf5": Hdf5(), "zarr": Zarr()}
