"""HDF5: a shard is one file, with a contiguous dataset for each array.

An array of any length is a dataset of HDF5's variable-length type. Its items are references to
objects in "global heap collections". h5py would lay those out as it likes, and only from whole
arrays, so they are written here, by the HDF5 File Format Specification: after all the datasets,
each item has one collection, with an object for each of its arrays.
"""

import io
import struct
from typing import Any

import numpy as np

from fractaldb_gen.core.arrays import Arrays, Integers
from fractaldb_gen.store.containers.base import Framing, Packing, Patch
from fractaldb_gen.store.tables import Table

_FILE_SIZE_AT = 40  # in a superblock of version 0
_COLLECTION_HEADER = struct.Struct("<4sB3xQ")  # signature, version, size
_OBJECT_HEADER = struct.Struct("<H6xQ")  # number, size
_FREE_SPACE = 0  # the number of the object that takes up the rest of a collection
_LEAST_COLLECTION = 4096  # bytes
_REFERENCE = np.dtype([("values", "<u4"), ("collection", "<u8"), ("object", "<u4")])


class Hdf5:
    """A `Container`."""

    media_type = "application/x-hdf5"

    def check_writable(self) -> None:
        pass

    def path(self, table: Table, shard: int, array: str) -> str:
        return f"{table.name}/{shard:05d}.h5"

    def framings(self, table: Table, shard: int, lengths: Arrays) -> list[Framing]:
        recorder, datasets = _record_datasets(table, len(table.rows(shard)))
        size, patches = recorder.size, recorder.patches
        offsets = datasets | dict.fromkeys(table.counted_by, size)
        if lengths:
            heap = _Heap(table, lengths, size)
            size = heap.end
            patches += heap.headers()
            patches += [(datasets[name], heap.references(name)) for name in table.counted_by]
            patches.append((_FILE_SIZE_AT, size.to_bytes(8, "little")))
        return [Framing(self.path(table, shard, ""), size, offsets, patches)]

    def pack(self, table: Table, lengths: Arrays, offsets: dict[str, int]) -> Packing:
        heap = _Heap(table, lengths, offsets[next(iter(table.counted_by))])
        return Packing(heap.starts, dict.fromkeys(heap.starts, heap.end))

    def metadata_paths(self, table: Table) -> list[str]:
        return []

    def metadata(self, table: Table) -> dict[str, bytes]:
        return {}


class _Heap:
    """The collections of a run of items, from the offset `start` on."""

    def __init__(self, table: Table, lengths: Arrays, start: int) -> None:
        self._columns = table.columns
        self._numbers = {name: number for number, name in enumerate(table.counted_by, 1)}
        self._nbytes = {
            name: lengths[count].astype(np.int64) * table.columns[name].row_bytes
            for name, count in table.counted_by.items()
        }

        within: dict[str, Integers] = {}  # where each object's values start in its collection
        used = np.full(len(next(iter(lengths.values()))), _COLLECTION_HEADER.size)
        for name, nbytes in self._nbytes.items():
            within[name] = used + _OBJECT_HEADER.size
            used = within[name] + (nbytes + 7) // 8 * 8
        self._used = used
        self._sizes = np.maximum(used + _OBJECT_HEADER.size, _LEAST_COLLECTION)
        self._collections = start + np.cumsum(self._sizes) - self._sizes

        self.starts = {name: self._collections + offsets for name, offsets in within.items()}
        self.end = start + int(self._sizes.sum())

    def headers(self) -> list[Patch]:
        """Of each collection, of its objects and of its free space."""
        patches = []
        for start, size, used in np.c_[self._collections, self._sizes, self._used].tolist():
            patches.append((start, _COLLECTION_HEADER.pack(b"GCOL", 1, size)))
            patches.append((start + used, _OBJECT_HEADER.pack(_FREE_SPACE, size - used)))
        for name, number in self._numbers.items():
            for start, nbytes in np.c_[self.starts[name], self._nbytes[name]].tolist():
                patches.append((start - _OBJECT_HEADER.size, _OBJECT_HEADER.pack(number, nbytes)))
        return patches

    def references(self, name: str) -> bytes:
        """What the dataset `name` holds."""
        references = np.empty(len(self._collections), _REFERENCE)
        references["values"] = self._nbytes[name] // np.dtype(self._columns[name].dtype).itemsize
        references["collection"] = self._collections
        references["object"] = self._numbers[name]
        return references.tobytes()


class _Recorder(io.BytesIO):
    """A file that keeps a list of what is written to it, and spends no memory on the gaps."""

    def __init__(self) -> None:
        self.patches: list[Patch] = []
        self.size = 0

    def write(self, data: Any, /) -> int:
        self.patches.append((self.tell(), bytes(data)))
        end = self.seek(self.tell() + len(data))
        self.size = max(self.size, end)
        return len(data)

    def truncate(self, size: int | None = None, /) -> int:
        self.size = size or 0
        return self.size


def _record_datasets(table: Table, items: int) -> tuple[_Recorder, dict[str, int]]:
    """What h5py writes for unfilled datasets of so many items, and where each of them starts."""
    import h5py

    recorder = _Recorder()
    offsets = {}
    with h5py.File(recorder, "w", libver=("earliest", "v108")) as file:
        for name, column in table.columns.items():
            form: dict[str, Any]
            if column.counted_by:
                form = {"shape": (items,), "dtype": h5py.vlen_dtype(column.dtype)}
            else:
                form = {
                    "shape": (items, *column.shape),
                    "dtype": column.dtype,
                    "fill_time": "never",
                }
            allocate_now = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
            allocate_now.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
            dataset = file.create_dataset(name, dcpl=allocate_now, track_times=False, **form)
            offsets[name] = dataset.id.get_offset()
    return recorder, offsets
