"""Categories: one model of each shape, from a family."""

from functools import cached_property
from pathlib import Path

from fractaldb_gen.core.arrays import Arrays, Faults, Integers
from fractaldb_gen.core.columns import Column, Columns
from fractaldb_gen.core.progress import Progress
from fractaldb_gen.core.workers import Workers
from fractaldb_gen.settings.dataset import Categories
from fractaldb_gen.shapes import FAMILIES
from fractaldb_gen.shapes.family import Family, candidate_keys
from fractaldb_gen.stages.category_search import find_candidates
from fractaldb_gen.stages.stage import Stage, clouds_outside
from fractaldb_gen.store.tables import Table


class CategoryStage(Stage):
    """Its one table has no splits."""

    name = "categories"
    item_name = "category"
    splits = ("",)
    default_settings = Categories()

    @property
    def settings(self) -> Categories:
        assert self.manifest.settings.categories
        return self.manifest.settings.categories

    @cached_property
    def family(self) -> Family:
        return FAMILIES[self.settings.family](self.manifest.seed, self.settings)

    @property
    def is_input(self) -> bool:
        return True

    def label_columns(self, split: str) -> Columns:
        axes = {"point": self.settings.points, "xyz": 3}
        points = Column(axes, "<f4", "the model, in random order")
        return self.family.parameters | {"points": points}

    def class_names(self) -> list[str]:
        return self.manifest.class_names or [f"{label:06d}" for label in range(self.settings.n)]

    def planned_counts(self) -> list[int]:
        self.family.check_settings()
        return [self.settings.n]

    def method(self) -> dict[str, int]:
        if self.record.imported:
            return {}
        return {f"family {self.settings.family}": self.family.version}

    def prepare(self, workers: Workers, progress: Progress, work: Path | None) -> Integers:
        """The random key of each category."""
        numbers = find_candidates(self.family, workers, progress, work)
        return candidate_keys(self.manifest.seed, numbers)

    def fill(self, table: Table, rows: range, out: Arrays, prepared: Integers) -> None:
        self.family.make(prepared[rows.start : rows.stop], out)

    def faults(self, table: Table, rows: range, arrays: Arrays) -> Faults:
        yield from clouds_outside(arrays["points"], 1)
        yield from self.family.faults(arrays, bool(self.record.imported))
