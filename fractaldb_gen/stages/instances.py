"""Instances: variations of the categories, mixed by FractalNoiseMix or imported."""

from functools import cached_property

import numpy as np

from fractaldb_gen.core.arrays import Arrays, Faults
from fractaldb_gen.core.columns import Column, Columns
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.random import stream
from fractaldb_gen.settings.dataset import Categories, Instances
from fractaldb_gen.shapes.instances import VERSION, InstanceSource, MixedInstances, StoredInstances
from fractaldb_gen.shapes.outlines import outline
from fractaldb_gen.stages.stage import Stage, clouds_outside
from fractaldb_gen.store.cloud_cache import CloudCache
from fractaldb_gen.store.reader import Reader
from fractaldb_gen.store.tables import Table

_IMPORTED_REACH = 2  # the paper's scripts centre a span of 2 on the centroid


class InstanceStage(Stage):
    """Generated instances are listed category by category."""

    name = "instances"
    item_name = "instance"
    needs = ("categories",)
    default_settings = Instances(recipe_only=True)

    @property
    def settings(self) -> Instances:
        assert self.manifest.settings.instances
        return self.manifest.settings.instances

    @property
    def categories(self) -> Categories:
        assert self.manifest.settings.categories
        return self.manifest.settings.categories

    @property
    def is_input(self) -> bool:
        return bool(self.record.imported)

    def label_columns(self, split: str) -> Columns:
        return {
            "category": Column({}, "<i4", "the label", valid=range(self.categories.n)),
            "noise_category": Column(
                {},
                "<i4",
                "source of the noise points; -1 for none",
                valid=range(-1, self.categories.n),
            ),
        }

    def point_columns(self) -> Columns:
        axes = {"point": self.categories.points, "xyz": 3}
        return {"points": Column(axes, "<f4", "major points, then noise points")}

    def class_names(self) -> list[str]:
        return self.earlier["categories"].class_names()[: self.categories_used]

    def planned_counts(self) -> list[int]:
        if self.categories_used > self.categories.n:
            raise UsageError(
                f"instances.categories is {self.categories_used}, but there are only "
                f"{self.categories.n} categories. Lower --categories."
            )
        if self.settings.noise and self.categories.n == 1:
            raise UsageError(
                "Noise comes from another category, and there is only one. "
                "Run `instances --noise 0`, or find more categories."
            )
        return [self.categories_used * self._per_category(split) for split in self.splits]

    def method(self) -> dict[str, int]:
        return {} if self.record.imported else {"method FractalNoiseMix": VERSION}

    def fill(self, table: Table, rows: range, out: Arrays, prepared: None) -> None:
        instances = self.by_split[table.split]
        numbers = np.arange(rows.start, rows.stop)
        parents, _keys = instances.parents(numbers)
        major, noise = parents.T
        out["category"][:] = major
        out["noise_category"][:] = noise if instances.noise else -1
        if not self.is_recipe:
            instances.points(numbers, out["points"])

    def make_points(self, split: str, row: int, labels: Arrays) -> Arrays:
        return {"points": self.by_split[split].points(np.array([row]))[0]}

    def faults(self, table: Table, rows: range, arrays: Arrays) -> Faults:
        count = self.categories.n
        label = arrays["category"]
        noise = arrays["noise_category"]
        yield "the category is out of range", (label < 0) | (label >= count)
        yield "the noise category is wrong", (noise < -1) | (noise >= count) | (noise == label)
        if not self.record.imported:
            label_of_row = np.arange(rows.start, rows.stop) // self._per_category(table.split)
            yield "the category is not its row's", label != label_of_row
        if not self.is_recipe:
            reach = _IMPORTED_REACH if self.record.imported else 1
            yield from clouds_outside(arrays["points"], reach)

    @cached_property
    def by_split(self) -> dict[str, InstanceSource]:
        """Each split's instances, as scenes use them."""
        size = self.categories.points
        noise = round(self.settings.noise * size)
        sources: dict[str, InstanceSource] = {}
        if self.record.imported:
            for split, table in self.tables.items():
                reader = self.reader(split)
                labels = reader.read(range(table.items), "category")["category"]
                sources[split] = StoredInstances(
                    *_caches(reader), size, noise, labels.astype(np.int64)
                )
            return sources

        models, outlines = _caches(self.earlier["categories"].reader(""))
        for split in self.splits:
            sources[split] = MixedInstances(
                models,
                outlines,
                size,
                noise,
                key=stream(self.manifest.seed, "instances", split),
                categories=self.categories.n,
                used=self.categories_used,
                per_category=self._per_category(split),
            )
        return sources

    @property
    def categories_used(self) -> int:
        """The first so many categories have instances."""
        return self.settings.categories or self.categories.n

    def _per_category(self, split: str) -> int:
        return self.settings.per_category if split == "train" else self.settings.val


def _caches(reader: Reader) -> tuple[CloudCache, CloudCache]:
    """Of a table's models, and of their outlines."""
    return CloudCache(reader), CloudCache(reader, outline)
