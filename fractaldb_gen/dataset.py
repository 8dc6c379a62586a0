"""The read side: `open()`, and tables whose points are stored or made on demand."""

import operator
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from fractaldb_gen.core.arrays import Arrays, Floats, Objects
from fractaldb_gen.core.errors import FractalError, UsageError
from fractaldb_gen.core.paths import local_path
from fractaldb_gen.core.random import stream
from fractaldb_gen.scenes.layouts.paper import Placement
from fractaldb_gen.scenes.maker import SceneMaker
from fractaldb_gen.settings.dataset import DEFAULT_FOLDER, SPLITS, Scenes, Settings
from fractaldb_gen.shapes.instances import InstanceSource, MixedInstances, StoredInstances, outline
from fractaldb_gen.store import manifest as manifests
from fractaldb_gen.store.manifest import Manifest
from fractaldb_gen.store.reader import CloudCache, Reader

Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class Category:
    points: Floats  # (points, 3)
    maps: Floats  # (7, 3, 4), zero where unused
    probabilities: Floats  # (7,)
    score: float


@dataclass(frozen=True, eq=False)
class Instance:
    points: Floats  # (points, 3): major points, then noise points
    category: int
    noise_category: int  # -1 for none


@dataclass(frozen=True, eq=False)
class Scene:
    points: Floats  # (points, 3), in random order
    objects: Objects  # (points,): each point's row in `boxes`, or -1 for background
    boxes: Floats  # (count, 7): cx cy cz dx dy dz yaw
    labels: NDArray[np.int32]  # (count,)
    instances: NDArray[np.int64]  # (count,): rows in the same split's instances


class Items(Sequence[Item], Generic[Item]):
    """A table as a sequence."""

    def __init__(self, dataset: "Dataset", name: str) -> None:
        self._dataset, self._reader = dataset, dataset.reader(name)
        self._split = self._reader.table.split

    def __len__(self) -> int:
        return self._reader.table.items

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> list[Item]: ...
    def __getitem__(self, index: int | slice) -> Item | list[Item]:
        if isinstance(index, slice):
            return [self[row] for row in range(len(self))[index]]
        row = self._row(index)
        return self._item(row, self._reader.read(range(row, row + 1)))

    def column(self, name: str, start: int = 0, stop: int | None = None) -> NDArray[Any]:
        """One stored array for a run of items, padding included."""
        if name not in (stored := self._reader.table.columns):
            raise UsageError(
                f"{self._reader.table.name} stores {', '.join(stored)}, and no {name}."
            )
        return self._reader.read(range(len(self))[start:stop], name)[name]

    def _row(self, index: int) -> int:
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"{self._reader.table.name} has {len(self)} items, and no {index}")
        return int(index) % len(self)

    def _item(self, row: int, arrays: Arrays) -> Item:
        raise NotImplementedError


class CategoryTable(Items[Category]):
    def _item(self, row: int, arrays: Arrays) -> Category:
        score = float(arrays.pop("score")[0])
        return Category(**{name: array[0] for name, array in arrays.items()}, score=score)


class InstanceTable(Items[Instance]):
    def _item(self, row: int, arrays: Arrays) -> Instance:
        points = arrays.get("points")
        if points is None:
            points = self._dataset.instance_source(self._split).points(np.array([row]))
        return Instance(points[0], int(arrays["category"][0]), int(arrays["noise_category"][0]))


class SceneTable(Items[Scene]):
    @property
    def settings(self) -> Scenes:
        assert self._dataset.settings.scenes
        return self._dataset.settings.scenes

    def placement(self, index: int) -> Placement:
        """A scene's objects, without reading or making its points."""
        row = self._row(index)
        return layout_of(self._reader.read(range(row, row + 1), "count", *Placement._fields), 0)

    def generate(self, index: int) -> Scene:
        """Scene `index` of this split, from the method alone. It may lie past the table's end."""
        if self._dataset.manifest.stages["scenes"].imported:
            raise UsageError("These scenes were imported, so no further ones can be generated.")
        return self._scene(index, self._dataset.scene_maker(self._split).placement(index), {})

    def _item(self, row: int, arrays: Arrays) -> Scene:
        return self._scene(row, layout_of(arrays, 0), arrays)

    def _scene(self, index: int, layout: Placement, stored: Arrays) -> Scene:
        if "points" in stored:
            points, objects = stored["points"][0], stored["objects"][0]
        else:
            maker = self._dataset.scene_maker(self._split)
            points = np.empty((maker.settings.points, 3), np.float32)
            objects = np.empty(len(points), np.int16)
            maker.render(index, layout, points, objects)
        return Scene(
            points, objects, layout.boxes, layout.labels.astype(np.int32), layout.instances
        )


def layout_of(arrays: Arrays, row: int) -> Placement:
    """One scene of a block of rows, without its padding."""
    count = arrays["count"][row]
    return Placement(*(arrays[name][row, :count] for name in Placement._fields))


class Dataset:
    """A folder of either format. It holds no open file, so it can be forked and pickled."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.folder, self.manifest = folder, manifest
        self._parts: dict[str, Any] = {}

    def __repr__(self) -> str:
        tables = ", ".join(f"{table.items:,} {table.name}" for table in self.manifest.tables())
        return f"<Dataset {self.folder}: {tables}>"

    @property
    def settings(self) -> Settings:
        return self.manifest.settings

    @property
    def digest(self) -> str | None:
        """The identity of the content, or None while the dataset is unfinished."""
        return self.manifest.digest

    @property
    def class_names(self) -> list[str]:
        """A name for each label that instances and scenes can have."""
        assert self.settings.categories
        used = self.settings.instances and self.settings.instances.categories
        count = used or self.settings.categories.n
        return (self.manifest.class_names or [f"{label:06d}" for label in range(count)])[:count]

    @property
    def categories(self) -> CategoryTable:
        return CategoryTable(self, "categories")

    def instances(self, split: str = "train") -> InstanceTable:
        return InstanceTable(self, _table_name("instances", split))

    def scenes(self, split: str = "train") -> SceneTable:
        return SceneTable(self, _table_name("scenes", split))

    def reader(self, name: str) -> Reader:
        stage = name.partition("/")[0]
        if stage not in self.manifest.stages:
            raise UsageError(f"{self.folder} has no {stage}. Run `fractaldb-gen {stage}`.")
        if not self.manifest.stages[stage].complete:
            raise FractalError(
                f"The {stage} in {self.folder} are unfinished. Run their command again."
            )
        return self._once(name, Reader, self.folder, self.manifest, name)

    def instance_source(self, split: str) -> InstanceSource:
        return self._once(f"source of {split}", self._instance_source, split)

    def scene_maker(self, split: str) -> SceneMaker:
        return self._once(f"maker of {split}", self._scene_maker, split)

    def _once(self, name: str, make: Callable[..., Item], *arguments: Any) -> Item:
        if name not in self._parts:
            self._parts[name] = make(*arguments)
        return self._parts[name]  # type: ignore[no-any-return]

    def _scene_maker(self, split: str) -> SceneMaker:
        assert self.settings.scenes
        key = stream(self.manifest.seed, "scenes", split)
        return SceneMaker(key, self.settings.scenes, self.instance_source(split))

    def _instance_source(self, split: str) -> InstanceSource:
        categories, instances = self.settings.categories, self.settings.instances
        assert categories and instances
        imported = self.manifest.stages["instances"].imported
        table = f"instances/{split}" if imported else "categories"
        clouds = self._once(f"clouds of {table}", CloudCache, self.reader(table))
        outlines = self._once(f"outlines of {table}", CloudCache, self.reader(table), outline)
        shared = clouds, outlines, categories.points, round(instances.noise * categories.points)
        if imported:
            return StoredInstances(
                *shared, self.instances(split).column("category").astype(np.int64)
            )
        return MixedInstances(
            *shared,
            key=stream(self.manifest.seed, "instances", split),
            categories=categories.n,
            used=instances.categories or categories.n,
            per_category=instances.per_category if split == "train" else instances.val,
        )


def _table_name(stage: str, split: str) -> str:
    if split not in SPLITS:
        raise UsageError(f"There is no split {split!r}. Choose from {', '.join(SPLITS)}.")
    return f"{stage}/{split}"


def open(path: str | os.PathLike[str] = DEFAULT_FOLDER) -> Dataset:
    """Open a dataset of either format, stored or a recipe."""
    folder = local_path(path).absolute()
    return Dataset(folder, manifests.load(folder))
