"""How a stage's items are made, and whether this program makes those that are on record."""

from abc import abstractmethod
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import xxhash
from msgspec import UNSET

from fractaldb_gen import __version__
from fractaldb_gen.core.arrays import Arrays, Faults, Floats
from fractaldb_gen.core.errors import FractalError, UsageError
from fractaldb_gen.core.progress import Progress
from fractaldb_gen.core.workers import Workers
from fractaldb_gen.settings.owned import ChoosesParts, PartTable
from fractaldb_gen.settings.plugin_files import LoadedFiles
from fractaldb_gen.settings.plugins import PluginError
from fractaldb_gen.settings.section import Section
from fractaldb_gen.stages.plugins import Absent, record_of, stand_in, why_absent
from fractaldb_gen.stages.stored import StoredStage
from fractaldb_gen.store.manifest import Manifest, PluginRecord, StageRecord
from fractaldb_gen.store.sources import Source
from fractaldb_gen.store.tables import MAX_SHARDS, ShardId, Table, item_bytes

_PROBES = 3


class Stage(StoredStage):
    """A subclass declares its columns, as `StageSchema` has it, and then makes and checks them."""

    default_settings: ClassVar[Section | None] = None
    """How it is made when a later stage needs it, and nobody has asked for it."""

    item_effort: ClassVar[int] = 0
    """The bytes that take as long to write as an item takes to make."""

    def __init__(self, source: Source, manifest: Manifest, earlier: dict[str, "Stage"]) -> None:
        self._plugin_files = LoadedFiles()  # first, so that it is unpickled before their parts
        super().__init__(source, manifest)
        self.earlier = earlier
        self._generator_checked = False

    # What each stage provides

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

    # What all stages do alike

    def is_quick(self, shards: list[ShardId]) -> bool:
        """Whether one process is done with these before a pool would have paid off."""
        effort = 0
        for table, shard in shards:
            effort += len(table.rows(shard)) * (self.item_effort + item_bytes(table.columns))
        return effort < 20 * 10**6

    def declare(self, counts: list[int] | None, imported: str | None, kept: list[str]) -> None:
        """Enter the stage in the manifest, as unfinished."""
        self.check_plugins()
        plugins = {} if imported else self.chosen_plugins()
        counts = counts or self.planned_counts()
        items = dict(zip(map(self._table_name, self.splits), counts, strict=True))
        self.manifest.stages[self.name] = StageRecord(items, imported, kept=kept or UNSET)
        self.record.method = self.method()
        self.record.plugins = plugins or UNSET
        stages = [*self.earlier.values(), self]
        self.manifest.format_version = max(stage.format_version for stage in stages)
        for table in self.tables.values():
            if len(table.shards) > MAX_SHARDS:
                raise UsageError(
                    f"{table.name} would have {len(table.shards):,} shards, and the limit is "
                    f"{MAX_SHARDS:,}. Raise --shard-size, or use --recipe-only."
                )

    def read(self, split: str, row: int) -> Arrays:
        """All arrays of one item, be they stored or made on demand."""
        item = self.read_stored(split, row)
        if self.is_recipe:
            self.check_generator()
            item |= self.make_points(split, row, item)
        return item

    # Its parts, which may be a user's

    def part_type(self, table: PartTable, name: str) -> Any:
        """The class of a chosen part, or a stand-in if it is a plugin that is absent."""
        found = self._recorded_plugins.get(f"{table.kind} {name}") or table[name]
        return stand_in(found) if isinstance(found, Absent) else found

    def chosen_plugins(self) -> dict[str, PluginRecord]:
        """What would be recorded of the plugins that its settings choose, as they are now."""
        found = {f"{table.kind} {name}": table.plugin(name) for table, name in self._chosen}
        return {part: record_of(plugin) for part, plugin in found.items() if plugin}

    @cached_property
    def absence(self) -> str | None:
        """In words, the plugins that it lacks to make anything. What it has stored still reads."""
        own = [one.refusal for one in self._recorded_plugins.values() if isinstance(one, Absent)]
        earlier = [stage.absence for stage in self.earlier.values()]
        return "\n".join(dict.fromkeys(filter(None, [*earlier, *own]))) or None

    def check_plugins(self) -> None:
        """Raise if there is an `absence`."""
        if self.absence:
            raise PluginError(self.absence)

    @property
    def _chosen(self) -> list[tuple[PartTable, str]]:
        return self._section.chosen() if isinstance(self._section, ChoosesParts) else []

    @cached_property
    def _recorded_plugins(self) -> dict[str, Any]:
        """The class of each, or an `Absent`."""
        record = self.manifest.stages.get(self.name)
        if not (record and record.plugins):
            return {}
        found: dict[str, Any] = {}
        for table, name in self._chosen:
            part = f"{table.kind} {name}"
            if plugin := record.plugins.get(part):
                need = why_absent(table, name, plugin, (record.method or {}).get(part, 1))
                refusal = f"Making the {self.name} in {self.source} needs {need}"
                absent = Absent(table.kind, tuple(plugin.names), refusal)
                found[part] = absent if need else table[name]
        return found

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
        self.check_plugins()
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
        has_plugins = any(stage.record.plugins for stage in [*self.earlier.values(), self])
        plugins = " and the plugins as they were" if has_plugins else ""
        return f"Use fractaldb-gen {self.manifest.version}{plugins}, or build the dataset again."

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
