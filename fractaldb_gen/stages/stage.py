"""What a stage provides, and what all stages do alike."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import xxhash
from msgspec import UNSET

from fractaldb_gen import __version__
from fractaldb_gen.core.arrays import Arrays, Faults, Floats
from fractaldb_gen.core.attributes import ATTRIBUTES
from fractaldb_gen.core.columns import Columns
from fractaldb_gen.core.errors import FractalError, UsageError
from fractaldb_gen.core.progress import Progress
from fractaldb_gen.core.workers import Workers
from fractaldb_gen.settings.dataset import SPLITS, Section
from fractaldb_gen.store.manifest import Manifest, StageRecord
from fractaldb_gen.store.reader import Reader
from fractaldb_gen.store.sources import Source
from fractaldb_gen.store.tables import MAX_SHARDS, SHARD_BYTES, ShardId, Table, item_bytes

_PROBES = 3


class Stage(ABC):
    """One stage of one dataset, with a table for each of its splits."""

    name: ClassVar[str]
    """Of its command, its section of the settings and its folder."""

    item_name: ClassVar[str]
    splits: ClassVar[tuple[str, ...]] = SPLITS

    needs: ClassVar[tuple[str, ...]] = ()
    """The stages that come before it."""

    default_settings: ClassVar[Section | None] = None
    """How it is made when a later stage needs it, and nobody has asked for it."""

    max_shard_items: ClassVar[int] = 2**20
    """A cap on a default shard, so that a recipe, which is small, still spreads over workers."""

    item_effort: ClassVar[int] = 0
    """The bytes that take as long to write as an item takes to make."""

    def __init__(self, source: Source, manifest: Manifest, earlier: dict[str, "Stage"]) -> None:
        self.source = source
        self.manifest = manifest
        self.earlier = earlier
        self._readers: dict[str, Reader] = {}
        self._generator_checked = False

    # What each stage declares

    @abstractmethod
    def label_columns(self, split: str) -> Columns:
        """The arrays that are always stored."""

    def point_columns(self) -> Columns:
        """The arrays that a recipe leaves out, for `make_points` to make on demand.

        See `of_any_length` for items that differ in length.
        """
        return {}

    @abstractmethod
    def class_names(self) -> list[str]:
        """A name for each label that its items can have."""

    @abstractmethod
    def planned_counts(self) -> list[int]:
        """How many items each split will have. Raises a UsageError if the settings cannot work."""

    def check_fit(self) -> None:
        """Raise a UsageError if the settings can work, but suit the earlier stages badly."""
        return

    def method(self) -> dict[str, int]:
        """The name and version of each part of the generator that decides its bits."""
        return {}

    def prepare(self, workers: Workers, progress: Progress, work: Path | None) -> Any:
        """Do what must come before any shard, and return what `fill` needs of it.

        `work` is a folder for what should outlive a crash.
        """
        return None

    @abstractmethod
    def fill(self, table: Table, rows: range, out: Arrays, prepared: Any) -> None:
        """Generate some rows of a table. Building, repairing and `verify --deep` all call this."""

    def make_points(self, split: str, row: int, labels: Arrays) -> Arrays:
        """One item's `point_columns`, from its `label_columns`."""
        return {}

    def probe_points(self, split: str, row: int) -> Arrays:
        """The same, without reading the item's shard, which a repair may be about to restore."""
        return {}

    @abstractmethod
    def faults(self, table: Table, rows: range, arrays: Arrays) -> Faults:
        """Check stored rows against the method's rules."""

    @property
    def is_input(self) -> bool:
        """Whether later stages make their points from this one's stored points."""
        return False

    # Its tables

    @property
    def record(self) -> StageRecord:
        """The stage's entry in the manifest."""
        return self.manifest.stages[self.name]

    @cached_property
    def is_recipe(self) -> bool:
        """Whether its points are made on demand."""
        return getattr(self._section, "recipe_only", False)

    @property
    def format_version(self) -> int:
        """The earliest that can hold its tables."""
        for table in self.tables.values():
            if table.counted_by or table.columns.keys() & ATTRIBUTES.keys():
                return 3
        return 1

    @cached_property
    def tables(self) -> dict[str, Table]:
        """By split."""
        return {split: self._table(split) for split in self.splits}

    def shards(self) -> list[ShardId]:
        """Every shard of every split."""
        return [(table, shard) for table in self.tables.values() for shard in table.shards]

    def paths(self) -> Iterator[str]:
        """Every file that the stage has, or will have."""
        for table in self.tables.values():
            yield from self.manifest.container.metadata_paths(table)
            for shard in table.shards:
                yield from self.manifest.shard_paths(table, shard)

    def is_quick(self, shards: list[ShardId]) -> bool:
        """Whether one process is done with these before a pool would have paid off."""
        effort = 0
        for table, shard in shards:
            effort += len(table.rows(shard)) * (self.item_effort + item_bytes(table.columns))
        return effort < 20 * 10**6

    def declare(self, counts: list[int] | None, imported: str | None, kept: list[str]) -> None:
        """Enter the stage in the manifest, as unfinished."""
        counts = counts or self.planned_counts()
        items = dict(zip(map(self._table_name, self.splits), counts, strict=True))
        self.manifest.stages[self.name] = StageRecord(items, imported, kept=kept or UNSET)
        self.record.method = self.method()
        stages = [*self.earlier.values(), self]
        self.manifest.format_version = max(stage.format_version for stage in stages)
        for table in self.tables.values():
            if len(table.shards) > MAX_SHARDS:
                raise UsageError(
                    f"{table.name} would have {len(table.shards):,} shards, and the limit is "
                    f"{MAX_SHARDS:,}. Raise --shard-size, or use --recipe-only."
                )

    def record_fault(self) -> str | None:
        """How the manifest's record of the stage contradicts its settings, if it does."""
        if tuple(self.earlier) != self.needs:
            return f"its {self.name} do not follow the stages that they need"
        if list(self.record.items) != list(map(self._table_name, self.splits)):
            return f"its {self.name} have the wrong tables"
        for table in self.tables.values():
            if len(table.shards) > MAX_SHARDS:
                return f"its {table.name} has too many shards"
            listed = [list(shard.offsets) for shard in self.record.shards.get(table.name, [])]
            if self.record.complete and listed != [list(table.columns)] * len(table.shards):
                return f"its list of the shards of {table.name} is wrong"
        if self.record.complete and not self.manifest.files.keys() >= set(self.paths()):
            return f"it lacks files of its {self.name}"
        return None

    @property
    def _section(self) -> Any:
        return getattr(self.manifest.settings, self.name)

    def _table_name(self, split: str) -> str:
        return f"{self.name}/{split}" if split else self.name

    def _table(self, split: str) -> Table:
        columns = self.label_columns(split)
        if not self.is_recipe:
            columns = columns | self.point_columns()
        name = self._table_name(split)
        items = self.record.items[name]
        default_size = min(SHARD_BYTES // item_bytes(columns), self.max_shard_items)
        shard_size = max(1, min(self._section.shard_size or default_size, items))
        # Tables from before methods were recorded name no axes, and a repair must keep their bytes.
        names_axes = isinstance(self.record.method, dict)
        return Table(name, items, shard_size, columns, self.item_name if names_axes else None)

    # Reading

    def reader(self, split: str) -> Reader:
        """Files that points are made from are hashed first, as their damage would go unseen."""
        if split not in self._readers:
            if not self.record.complete:
                raise FractalError(
                    f"The {self.name} in {self.source} are unfinished. Run their command again."
                )
            self._readers[split] = Reader(
                self.source,
                self.manifest,
                self.tables[split],
                check_first=self.is_recipe or self.is_input,
            )
        return self._readers[split]

    def read_stored(self, split: str, row: int, *names: str) -> Arrays:
        """Some stored arrays of one item, or all."""
        return self.reader(split).read_item(row, *names)

    def read(self, split: str, row: int) -> Arrays:
        """All arrays of one item, be they stored or made on demand."""
        item = self.read_stored(split, row)
        if self.is_recipe:
            self.check_generator()
            item |= self.make_points(split, row, item)
        return item

    # Whether this program makes what the dataset's maker did

    def probes(self) -> dict[str, list[str]]:
        """By table: a hash of the points that each of a recipe's first items is given."""
        return {
            table.name: [self._probe(split, row) for row in range(min(_PROBES, table.items))]
            for split, table in self.tables.items()
        }

    def check_generator(self) -> None:
        """Raise unless this program's method, and a recipe's probes, are those on record."""
        if self._generator_checked:
            return
        for stage in self.earlier.values():
            if stage.is_recipe:
                stage.check_generator()

        if change := changed_part(self.record.method or {}, self.method()):
            raise FractalError(
                f"The {self.name} in {self.source} were made by {change}. {self._generator_advice}"
            )
        if self.record.probes and self.record.probes != self.probes():
            raise self.changed_generator("its probe items differ")
        self._generator_checked = True

    def changed_generator(self, evidence: str) -> FractalError:
        """The error for a recipe that gives other points, though no part has another version."""
        return FractalError(
            f"The recipe of {self.name} in {self.source} gives other points here than where "
            f"it was made: {evidence}, so the {' or '.join(self.method())} or a library under it "
            f"has changed. {self._generator_advice}"
        )

    def check_inputs(self) -> None:
        """Raise unless the stage can be generated rightly, before any of it is written.

        Points made from a damaged model would get a checksum of their own, and pass for good.
        """
        self.check_generator()
        for stage in self.earlier.values():
            if stage.is_input:
                for split, table in stage.tables.items():
                    stage.reader(split).check(table.shards)

    @property
    def _generator_advice(self) -> str:
        return f"Use fractaldb-gen {self.manifest.version}, or build the dataset again."

    def _probe(self, split: str, row: int) -> str:
        arrays = self.probe_points(split, row)
        return xxhash.xxh3_64_hexdigest(b"".join(array.tobytes() for array in arrays.values()))


def changed_part(recorded: dict[str, int], running: dict[str, int]) -> str | None:
    """In words, the first part whose version is not the recorded one. One not on record was 1."""
    for part, version in running.items():
        if version != recorded.get(part, 1):
            return (
                f"version {recorded.get(part, 1)} of the {part}, "
                f"and fractaldb-gen {__version__} has version {version}"
            )
    return None


def clouds_outside(clouds: Floats, limit: float) -> Faults:
    """The check that each of some clouds is finite, and within a cube around the origin."""
    flat = clouds.reshape(len(clouds), -1)
    inside = (flat.min(axis=1) >= -limit) & (flat.max(axis=1) <= limit)
    yield f"points are not finite and within [-{limit:g}, {limit:g}]", ~inside
