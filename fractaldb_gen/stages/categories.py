"""Categories: one model of each shape, from one family or several."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from fractaldb_gen.core.arrays import Arrays, Faults, Integers
from fractaldb_gen.core.columns import Column, Columns
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.progress import Progress
from fractaldb_gen.core.workers import Workers
from fractaldb_gen.editions import edition_numbered
from fractaldb_gen.settings.dataset import Categories
from fractaldb_gen.settings.parts import FAMILIES
from fractaldb_gen.shapes.catalogue import Catalogue
from fractaldb_gen.shapes.family import Family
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
    def catalogue(self) -> Catalogue:
        edition = edition_numbered(self.manifest.settings.edition_of(self.name))
        family_type = partial(self.part_type, FAMILIES)
        seed = self.manifest.seed
        return Catalogue(seed, self.settings, edition.designs, edition.materials, family_type)

    @property
    def is_input(self) -> bool:
        return True

    def label_columns(self, split: str) -> Columns:
        columns: Columns = {}
        for share in self.catalogue.shares:
            columns |= share.family.parameters
        axes = {"point": self.settings.points, "xyz": 3}
        return columns | {"points": Column(axes, "<f4", "the model, in random order")}

    @property
    def given_names(self) -> list[str]:
        """Of the first labels, which are real classes. The rest have only their numbers."""
        return self.manifest.class_names or self.catalogue.names

    def class_names(self) -> list[str]:
        numbered = range(len(self.given_names), len(self.catalogue))
        return self.given_names + [f"{label:06d}" for label in numbered]

    def planned_counts(self) -> list[int]:
        for name, family, labels in self.catalogue.shares:
            family.check_settings()
            if not labels:
                raise UsageError(
                    f"With --n {self.settings.n}, no category is left for {name}. Raise --n."
                )
        return [len(self.catalogue)]

    def method(self) -> dict[str, int]:
        if self.record.imported:
            return {}
        return {f"family {share.name}": share.family.version for share in self.catalogue.shares}

    def prepare(self, workers: Workers, progress: Progress, work: Path | None) -> Integers:
        """Each category's number among its family's candidates."""
        numbers = np.empty(len(self.catalogue), np.int64)
        for name, family, labels in self.catalogue.shares:
            saved = work / f"search-{name}.json" if work else None
            numbers[labels] = find_candidates(family, workers, progress, saved)
        return numbers

    def fill(self, table: Table, rows: range, out: Arrays, prepared: Integers) -> None:
        for name in out.keys() - {"points"}:
            out[name][:] = 0  # in the rows of the other families
        for family, own in self._by_family(rows):
            numbers = prepared[rows.start : rows.stop][own]
            family.make(numbers, {name: array[own] for name, array in out.items()})

    def faults(self, table: Table, rows: range, arrays: Arrays) -> Faults:
        yield from clouds_outside(arrays["points"], 1)
        for family, own in self._by_family(rows):
            own_arrays = {name: array[own] for name, array in arrays.items()}
            for problem, is_wrong in family.faults(own_arrays, bool(self.record.imported)):
                among_all = np.zeros(len(rows), np.bool_)
                among_all[own] = is_wrong
                yield problem, among_all

    def _by_family(self, rows: range) -> Iterator[tuple[Family, slice]]:
        """Each family that has some of these rows, and which of them."""
        for _, family, labels in self.catalogue.shares:
            own = labels[bisect_left(labels, rows.start) : bisect_left(labels, rows.stop)]
            if own:
                yield family, slice(own[0] - rows.start, own[-1] - rows.start + 1, own.step)
