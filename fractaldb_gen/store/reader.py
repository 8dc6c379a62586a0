"""Read rows of a table straight from their offsets, without parsing either format."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from fractaldb_gen.core.arrays import Array, Arrays, Integers
from fractaldb_gen.core.errors import FractalError, UsageError
from fractaldb_gen.store import manifest as manifests
from fractaldb_gen.store.content import lengths_hash
from fractaldb_gen.store.manifest import MANIFEST, DamagedManifestError, Manifest
from fractaldb_gen.store.sources import ChangedError, DiskSource, Piece, Source
from fractaldb_gen.store.tables import Table, empty_rows
from fractaldb_gen.store.threads import for_each_file


class WrongLengthsError(FractalError):
    """A shard's items cannot be found, because one of their lengths has changed."""


class _Place(NamedTuple):
    """Where one array of a shard lies."""

    path: str
    offset: int
    item_bytes: int
    shape: tuple[int, ...]  # of an item
    dtype: np.dtype
    starts: Integers | None = None  # of each item, if they are of any length
    lengths: Array | None = None

    def start_of(self, item: int) -> int:
        if self.starts is None:
            return self.offset + item * self.item_bytes
        return int(self.starts[item])


class Reader:
    """A finished table. It keeps no file open, so it can be forked, pickled and shared by threads.

    With `check_first`, each file must match its SHA-256 before it is first read, so a remote one is
    fetched whole. So is any remote file that may have changed since the dataset was opened.
    """

    def __init__(
        self,
        source: Source,
        manifest: Manifest,
        table: Table,
        *,
        check_first: bool = False,
    ) -> None:
        self.source = source.downloads(manifest.files) if check_first else source
        self.manifest = manifest
        self.table = table
        self._origin = source
        self._advice = source.repair_advice
        self._check_first = check_first
        self._record = manifest.stages[table.stage]
        self._index_ranges = [
            (name, column.valid)
            for name, column in table.columns.items()
            if column.valid is not None
        ]
        self._places: dict[int, dict[str, _Place]] = {}  # by shard and array
        self._seen: dict[str, object] = {}  # the version of each file that was last read
        self._hashed: dict[str, object] = {}  # and the version that was found whole
        self._doubted: dict[str, Reader] = {}  # for each such file, one with `check_first`

    def read(self, rows: range, *names: str) -> Arrays:
        """Consecutive rows of some arrays, or of all. An index out of its range is refused.

        Items of any length are padded to the longest of them.
        """
        columns = {name: self.table.columns[name] for name in names or self.table.columns}
        arrays = empty_rows(
            {n: each for n, each in columns.items() if not each.counted_by}, len(rows)
        )
        self._read_rows(rows, arrays)
        self._check_indices(rows, arrays)
        return {
            name: arrays[name] if name in arrays else self._padded(rows, name) for name in columns
        }

    def read_item(self, row: int, *names: str, length: int | None = None) -> Arrays:
        """One item's arrays, checked alike. With `length`, only so much of each is read."""
        item = self._read_item(row, names or self.table.columns, length)
        self._check_indices(range(row, row + 1), item)
        return item

    def blocks(self, shard: int) -> Iterator[tuple[range, Arrays]]:
        """A shard's rows a few at a time, whatever their values. Those of any length, singly."""
        if self.table.counted_by:
            for row in self.table.rows(shard):
                item = self._read_item(row, self.table.columns)
                yield range(row, row + 1), {name: array[None] for name, array in item.items()}
        else:
            for rows, arrays in self.table.blocks(shard):
                self._read_rows(rows, arrays)
                yield rows, arrays

    def read_each_into(self, name: str, out: dict[int, Array]) -> None:
        """Fill an array for each of some rows, with one visit to each file."""
        pieces_by_file: dict[str, list[Piece]] = {}
        for row, array in out.items():
            shard, item = divmod(row, self.table.shard_size)
            place = self._places_in(shard)[name]
            pieces_by_file.setdefault(place.path, []).append((place.start_of(item), array))
        self._read_pieces(pieces_by_file)

    def check(self, shards: Iterable[int]) -> None:
        """Raise unless every file of these shards matches its SHA-256. Each is hashed once."""
        paths = [path for shard in shards for path in self.manifest.shard_paths(self.table, shard)]
        list(for_each_file(lambda path: self._check_file(path, thorough=True), paths))

    def damage(self, row: int, name: str) -> FractalError:
        """The error for an item whose array `name` cannot be right."""
        path = self._places_in(row // self.table.shard_size)[name].path
        return FractalError(
            f"{self.source}/{path} is damaged: item {row} has an impossible value in `{name}`. "
            f"{self._advice}"
        )

    def _read_item(self, row: int, names: Iterable[str], length: int | None = None) -> Arrays:
        shard, first = divmod(row, self.table.shard_size)
        places = self._places_in(shard)
        item = {}
        pieces_by_file: dict[str, list[Piece]] = {}
        for name in names:
            path, offset, item_bytes, shape, dtype, starts, lengths = places[name]
            if starts is not None and lengths is not None:
                start, shape = int(starts[first]), (lengths[first], *shape[1:])
            else:
                start = offset + first * item_bytes
                shape = shape if length is None else (length, *shape[1:])
            array = item[name] = np.empty(shape, dtype)
            if array.size:
                pieces_by_file.setdefault(path, []).append((start, array))
        self._read_pieces(pieces_by_file)
        return item

    def _read_rows(self, rows: range, out: Arrays) -> None:
        """Fill arrays whose items are all of one size."""
        done = 0
        while done < len(rows):
            shard, first = divmod(rows.start + done, self.table.shard_size)
            count = min(len(rows) - done, self.table.shard_size - first)
            in_shard = {name: array[done : done + count] for name, array in out.items()}
            self._read_at(self._places_in(shard), first, in_shard)
            done += count

    def _padded(self, rows: range, name: str) -> Array:
        column, count = self.table.columns[name], self.table.counted_by[name]
        longest = self.read(rows, count)[count].max(initial=0)
        padded = np.full((len(rows), longest, *column.shape[1:]), column.padding, column.dtype)
        for i, row in enumerate(rows):
            values = self.read_item(row, name)[name]
            padded[i, : len(values)] = values
        return padded

    def _check_indices(self, rows: range, arrays: Arrays) -> None:
        for name, valid in self._index_ranges:
            array = arrays.get(name)
            if array is None or not array.size:
                continue
            for extreme in array.argmin(), array.argmax():  # far quicker to call than min and max
                if array.item(extreme) not in valid:
                    values_per_row = array.size // len(rows)
                    raise self.damage(rows[extreme // values_per_row], name)

    def _places_in(self, shard: int) -> dict[str, _Place]:
        if shard not in self._places:
            offsets = self._record.shards[self.table.name][shard].offsets
            places = {name: self._place(shard, name, offset) for name, offset in offsets.items()}
            if self.table.counted_by:
                places |= self._packed_places(shard, places)
            self._places[shard] = places
        return self._places[shard]

    def _place(self, shard: int, name: str, offset: int) -> _Place:
        path = self.manifest.container.path(self.table, shard, name)
        column = self.table.columns[name]
        is_label = "point" not in column.axes and not column.counted_by
        if is_label:  # too small to be worth a request for each item
            size = column.nbytes * len(self.table.rows(shard))
            self.source.keep_near(path, self.manifest.files[path], range(offset, offset + size))
        return _Place(path, offset, column.nbytes, column.shape, np.dtype(column.dtype))

    def _packed_places(self, shard: int, places: dict[str, _Place]) -> dict[str, _Place]:
        """The places of the arrays of any length, which follow from all the shard's lengths."""
        table, record = self.table, self._record.shards[self.table.name][shard]
        counts = {count: table.columns[count] for count in table.counted_by.values()}
        lengths = empty_rows(counts, len(table.rows(shard)))
        self._read_at(places, 0, lengths)
        if lengths_hash(lengths) != record.lengths:
            paths = " or ".join(sorted({places[count].path for count in counts}))
            raise WrongLengthsError(
                self._file_error(paths, "is damaged: an item's length is wrong")
            )
        starts, _ends = self.manifest.container.pack(table, lengths, record.offsets)
        return {
            name: places[name]._replace(starts=starts[name], lengths=lengths[count])
            for name, count in table.counted_by.items()
        }

    def _read_at(self, places: dict[str, _Place], first: int, out: Arrays) -> None:
        """Fill arrays from a shard's item `first` on."""
        pieces_by_file: dict[str, list[Piece]] = {}
        for name, array in out.items():
            if array.size:
                place = places[name]
                pieces_by_file.setdefault(place.path, []).append((place.start_of(first), array))
        self._read_pieces(pieces_by_file)

    def _read_pieces(self, pieces_by_file: dict[str, list[Piece]]) -> None:
        for path, pieces in pieces_by_file.items():
            self._doubted.get(path, self)._read_file(path, pieces)

    def _read_file(self, path: str, pieces: list[Piece]) -> None:
        try:
            self._check_file(path, thorough=self._check_first)
            if path not in self._doubted:
                self.source.read_into(path, pieces)
        except EOFError:
            raise FractalError(f"{self.source}/{path} ends too early. {self._advice}") from None
        except ChangedError:
            self._confirm_manifest()
            self._doubt(path)
        if path in self._doubted:
            self._doubted[path]._read_file(path, pieces)

    def _doubt(self, path: str) -> None:
        """A range has no checksum, so from now on a checked copy of the whole file is read."""
        self._doubted[path] = Reader(self._origin, self.manifest, self.table, check_first=True)

    def _check_file(self, path: str, *, thorough: bool) -> None:
        try:
            size, version = self.source.pinned_status(path)
        except FileNotFoundError:
            raise self._file_error(path, "is missing") from None
        expected = self.manifest.files[path]
        if size != expected.size:
            raise self._file_error(path, f"has {size:,} bytes instead of {expected.size:,}")

        if self._seen.get(path) != version:
            if self.source is self._origin:  # a download is known by its SHA-256
                is_confirmed = self._confirm_manifest()
                if not is_confirmed and not isinstance(self.source, DiskSource):
                    self._doubt(path)
            self._seen[path] = version
        if thorough and (version is None or self._hashed.get(path) != version):
            if fault := self.source.fault(path, expected):
                raise self._file_error(path, f"is damaged: {fault}")
            self._hashed[path] = version

    def _file_error(self, path: str, problem: str) -> FractalError:
        """A file of a dataset that has been replaced is not damaged, so that is ruled out first."""
        self._confirm_manifest()
        return FractalError(f"{self.source}/{path} {problem}. {self._advice}")

    def _confirm_manifest(self) -> bool:
        """Whether a whole manifest still describes this table. Raises if it describes another.

        After an --overwrite, new shards can have the old names and sizes.
        """
        try:
            version = self._origin.status(MANIFEST).version
            if version is not None and self._seen.get(MANIFEST) == version:
                return True
            now = manifests.load(self._origin)
        except (OSError, UsageError, DamagedManifestError):
            return False
        if not self._is_described_by(now):
            raise FractalError(f"{self.source} was replaced after it was opened. Open it again.")
        self._seen[MANIFEST] = version
        return True

    def _is_described_by(self, other: Manifest) -> bool:
        stage = self.table.stage
        if stage not in other.stages:
            return False
        if other.stages[stage].complete:
            return other.stages[stage].digest == self._record.digest
        return other.fingerprint(stage) == self.manifest.fingerprint(stage)  # not yet saved as done
