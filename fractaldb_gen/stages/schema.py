"""A stage's tables: their columns, shards and files."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import Any, ClassVar

from fractaldb_gen.core.attributes import ATTRIBUTES
from fractaldb_gen.core.columns import Columns
from fractaldb_gen.settings.dataset import SPLITS
from fractaldb_gen.store.manifest import Manifest, StageRecord
from fractaldb_gen.store.tables import MAX_SHARDS, SHARD_BYTES, ShardId, Table, item_bytes


class StageSchema(ABC):
    """One stage of one dataset, with a table for each of its splits."""

    name: ClassVar[str]
    """Of its command, its section of the settings and its folder."""

    item_name: ClassVar[str]
    splits: ClassVar[tuple[str, ...]] = SPLITS

    needs: ClassVar[tuple[str, ...]] = ()
    """The stages that come before it."""

    max_shard_items: ClassVar[int] = 2**20
    """A cap on a default shard, so that a recipe, which is small, still spreads over workers."""

    def __init__(self, manifest: Manifest) -> None:
        self.manifest = manifest

    @abstractmethod
    def label_columns(self, split: str) -> Columns:
        """The arrays that are always stored."""

    def point_columns(self) -> Columns:
        """The arrays that a recipe leaves out, for `make_points` to make on demand.

        See `of_any_length` for items that differ in length.
        """
        return {}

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

    def record_fault(self) -> str | None:
        """How the manifest's record of the stage contradicts its settings, if it does."""
        names = tuple(self.manifest.stages)
        earlier = names[: names.index(self.name)]
        if earlier != self.needs:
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
