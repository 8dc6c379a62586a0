"""The read side: `open()`, and tables whose points are stored or made on demand."""

import operator
from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Generic, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from fractaldb_gen.core.arrays import Array, Arrays, Floats, Objects, reuse_freed_memory
from fractaldb_gen.core.attributes import ATTRIBUTES
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.paths import PathLike
from fractaldb_gen.scenes.placement import Placement
from fractaldb_gen.settings.dataset import DEFAULT_FOLDER, Scenes, Settings
from fractaldb_gen.stages import stages_of
from fractaldb_gen.stages.boxed import BoxedStage, Traits
from fractaldb_gen.stages.imported_scans import name_of
from fractaldb_gen.stages.instances import InstanceStage
from fractaldb_gen.stages.lazy_attributes import LazyAttributes
from fractaldb_gen.stages.scenes import SceneStage
from fractaldb_gen.stages.stage import Stage
from fractaldb_gen.stages.triangles import ImportedMesh
from fractaldb_gen.store import manifest as manifests
from fractaldb_gen.store.manifest import MANIFEST, DamagedManifestError, Manifest
from fractaldb_gen.store.sources import Source, source_at
from fractaldb_gen.store.tables import Table

Item = TypeVar("Item")

# They are read-only, since all generated scenes share them.
_NO_OFFSET = np.broadcast_to(0.0, 3)
_NO_ROTATION = np.broadcast_to(np.eye(3), (3, 3))


@dataclass(frozen=True, eq=False)
class Category:
    """A model, and what its family made it from. The last three are for the family ifs.

    They are None if the dataset has no such category, and zero if only this one is of another.
    """

    points: Floats  # (points, 3)
    maps: Floats | None = None  # (7, 3, 4), zero where unused
    probabilities: Floats | None = None  # (7,)
    score: float | None = None


@dataclass(frozen=True, eq=False)
class Instance:
    """A variation of a category."""

    points: Floats  # (points, 3): major points, then noise points
    category: int
    noise_category: int  # -1 for none


@dataclass(frozen=True, eq=False)
class Scene:
    """A cloud with labelled boxes, in metres with z up."""

    points: Floats  # (points, 3), in random order
    objects: Objects  # (points,): each point's row in `boxes`, or -1 for background
    boxes: Floats  # (count, 7): cx cy cz dx dy dz yaw
    labels: NDArray[np.int32]  # (count,)
    instances: NDArray[np.int64]  # (count,): rows in the same split's instances, or -1
    segments: NDArray[np.int16] | None = None  # (points,): rows in `segment_names`, or -1
    # A scan's file has the point p at `rotation @ p + offset`.
    offset: NDArray[np.float64] = field(default_factory=_NO_OFFSET.view)
    name: str | None = None  # the stem of a scan's file
    viewpoints: Floats | None = None  # (views, 3): where a simulated sensor stood
    rotation: NDArray[np.float64] = field(default_factory=_NO_ROTATION.view)
    attributes: Mapping[str, Array] = field(default_factory=dict)  # those that apply, by name

    @property
    def normals(self) -> Floats | None:
        """(points, 3): unit vectors, or zero where none is known."""
        return self.attributes.get("normals")

    @property
    def colours(self) -> NDArray[np.uint8] | None:
        """(points, 3): red, green and blue."""
        return self.attributes.get("colours")

    @property
    def intensity(self) -> Floats | None:
        """(points,): from 0 to 1."""
        return self.attributes.get("intensity")

    @property
    def rings(self) -> NDArray[np.int16] | None:
        """(points,): the number of the LiDAR's beam, or -1 where none is known."""
        return self.attributes.get("rings")

    @property
    def point_classes(self) -> Array:
        """(points,): `segments`, or else the label of each point's box. -1 is no class."""
        if self.segments is not None:
            return self.segments
        return np.append(self.labels, np.int32(-1)).take(self.objects)  # -1 takes the last


class Items(Sequence[Item], Generic[Item]):
    """A table as a sequence."""

    def __init__(self, stage: Stage, split: str) -> None:
        self._stage = stage
        self._split = split
        self._reader = stage.reader(split)
        self._table = self._reader.table
        self._length = self._table.items

    def __len__(self) -> int:
        return self._length

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> list[Item]: ...
    def __getitem__(self, index: int | slice) -> Item | list[Item]:
        if isinstance(index, slice):
            return [self[row] for row in range(len(self))[index]]
        return self._item(self._row(index))

    @property
    def column_names(self) -> list[str]:
        """The arrays that are stored."""
        return list(self._table.columns)

    def column(self, name: str, start: int = 0, stop: int | None = None) -> Array:
        """One stored array for a run of items, padded so that they are all of one shape."""
        if name not in self.column_names:
            stored = ", ".join(self.column_names)
            raise UsageError(f"{self._table.name} stores {stored}, and no {name}.")
        return self._reader.read(range(len(self))[start:stop], name)[name]

    def check(self, rows: Iterable[int]) -> None:
        """Raise a FractalError unless the shards that hold these rows match their SHA-256."""
        self._reader.check(self._table.shards_of(rows))

    def _row(self, index: int) -> int:
        if not -self._length <= operator.index(index) < self._length:
            raise IndexError(f"{self._table.name} has {len(self)} items, and no {index}")
        return int(index) % self._length

    @abstractmethod
    def _item(self, row: int) -> Item: ...


class CategoryTable(Items[Category]):
    """A dataset's categories. `column` gives the parameters of any family."""

    def _item(self, row: int) -> Category:
        arrays = self._stage.read(self._split, row)
        score = float(arrays["score"]) if "score" in arrays else None
        return Category(arrays["points"], arrays.get("maps"), arrays.get("probabilities"), score)


class InstanceTable(Items[Instance]):
    """One split's instances."""

    _stage: InstanceStage

    def __init__(self, stage: Stage, split: str) -> None:
        super().__init__(stage, split)
        self._length = self._stage.labelled_count(split)

    def mesh(self, index: int) -> ImportedMesh | None:
        """The `vertices` and `triangles` of a shape that was imported from a mesh."""
        return self._stage.read_mesh(self._split, self._row(index))

    def _item(self, row: int) -> Instance:
        arrays = self._stage.read(self._split, row)
        return Instance(arrays["points"], int(arrays["category"]), int(arrays["noise_category"]))


class SceneTable(Items[Scene]):
    """One split's scenes."""

    _stage: BoxedStage

    @property
    def settings(self) -> Scenes:
        """The settings of the scenes of both splits."""
        return self._stage.settings

    @property
    def traits(self) -> Traits:
        """What sets them apart from the paper's scenes."""
        return self._stage.traits

    def placement(self, index: int) -> Placement:
        """A scene's objects, without reading or making its points."""
        names = self._stage.label_columns(self._split)
        return self._stage.placement(self._stage.read_stored(self._split, self._row(index), *names))

    @property
    def can_generate(self) -> bool:
        """Whether they come from a method, and not from files, and no plugin of it is absent."""
        return not (self._stage.record.imported or self._stage.absence)

    @property
    def attributes(self) -> tuple[str, ...]:
        """The names of those that its points have, such as "colours"."""
        return self._stage.attributes

    def check_attributes(self, names: Sequence[str]) -> None:
        """Raise if its points would have one of these, but for a plugin that is absent."""
        self._stage.check_attributes(names)

    def read(self, index: int, attributes: Iterable[str] = ()) -> Scene:
        """`self[index]`, with these attributes at hand if they apply. That saves a second pass."""
        return self._item(self._row(index), self._applying(attributes) if attributes else ())

    def generate(self, index: int, attributes: Iterable[str] = ()) -> Scene:
        """As `read`, but from the method alone. So `index` may lie past the table's end."""
        if self._stage.record.imported:
            raise UsageError("These scenes were imported, so no further ones can be generated.")
        assert isinstance(self._stage, SceneStage)
        generate = partial(self._stage.generate, self._split, index)
        placement, arrays = generate(self._applying(attributes))
        objects = placement._asdict() | {"count": np.array(len(placement.boxes))}
        return self._scene(arrays | objects, lambda names: generate(names)[1])

    def _item(self, row: int, attributes: Sequence[str] = ()) -> Scene:
        arrays = self._stage.read(self._split, row, attributes)
        return self._scene(arrays, partial(self._stage.read_attributes, self._split, row))

    def _applying(self, attributes: Iterable[str]) -> list[str]:
        names = [attributes] if isinstance(attributes, str) else list(attributes)
        for name in names:
            if name not in ATTRIBUTES:
                choices = ", ".join(ATTRIBUTES)
                raise UsageError(f"There is no attribute {name!r}. Choose from {choices}.")
        return [name for name in names if name in self.attributes]

    def _scene(self, arrays: Arrays, fetch: Callable[[list[str]], Arrays]) -> Scene:
        names = self._stage.attributes
        count = int(arrays["count"])
        return Scene(
            arrays["points"],
            arrays["objects"],
            arrays["boxes"][:count],
            arrays["labels"][:count].astype(np.int32, copy=False),
            arrays["instances"][:count] if "instances" in arrays else np.full(count, -1, np.int64),
            arrays.get("segments"),
            arrays.get("offset", _NO_OFFSET),
            name_of(arrays) if "name" in arrays else None,
            arrays.get("viewpoints"),
            arrays.get("rotation", _NO_ROTATION),
            LazyAttributes(names, arrays, fetch) if names else {},
        )


class Dataset:
    """A dataset of either format. It holds no open file, so it can be forked and pickled."""

    def __init__(self, source: Source, manifest: Manifest) -> None:
        reuse_freed_memory()
        self.source = source
        self.manifest = manifest
        self.stages = stages_of(source, manifest)

    def __repr__(self) -> str:
        tables = ", ".join(f"{table.items:,} {table.name}" for table in self.tables())
        return f"<Dataset {self.source}: {tables}>"

    @property
    def folder(self) -> PathLike:
        """Where the dataset is."""
        return self.source.location

    @property
    def settings(self) -> Settings:
        """The settings that made the dataset."""
        return self.manifest.settings

    @property
    def digest(self) -> str | None:
        """The identity of the content, or None while the dataset is unfinished."""
        return self.manifest.digest

    @property
    def class_names(self) -> list[str]:
        """A name for each label that instances and scenes can have."""
        *_, last_stage = self.stages.values()
        return last_stage.class_names()

    @property
    def segment_names(self) -> list[str]:
        """A name for each class in `Scene.segments`. Empty if points have no classes."""
        scenes = self.stages.get("scenes")
        return scenes.segment_names() if isinstance(scenes, BoxedStage) else []

    @property
    def point_class_names(self) -> list[str]:
        """A name for each class in `Scene.point_classes`."""
        return self.segment_names or self.class_names

    @property
    def categories(self) -> CategoryTable:
        """The categories, which have no splits."""
        return CategoryTable(self._stage("categories", ""), "")

    def instances(self, split: str = "train") -> InstanceTable:
        """The instances of "train" or "val"."""
        return InstanceTable(self._stage("instances", split), split)

    def scenes(self, split: str = "train") -> SceneTable:
        """The scenes of "train" or "val"."""
        return SceneTable(self._stage("scenes", split), split)

    def tables(self) -> list[Table]:
        """The shape on disk of every table."""
        return [table for stage in self.stages.values() for table in stage.tables.values()]

    def _stage(self, name: str, split: str) -> Stage:
        if name not in self.stages:
            if self.settings.holds_scans:
                raise UsageError(f"{self.source} holds imported scans, which have no {name}.")
            raise UsageError(f"{self.source} has no {name}. Run `fractaldb-gen {name}`.")
        stage = self.stages[name]
        if split not in stage.splits:
            raise UsageError(f"There is no split {split!r}. Choose from {', '.join(stage.splits)}.")
        return stage


def load(source: Source, manifest_name: str = MANIFEST) -> Dataset:
    """The dataset that a manifest describes, unless the manifest contradicts itself."""
    db = Dataset(source, manifests.load(source, manifest_name))
    for stage in db.stages.values():
        if fault := stage.record_fault():
            raise DamagedManifestError(source, f"{source}/{manifest_name} is damaged ({fault}).")
    return db


def open(path: PathLike = DEFAULT_FOLDER) -> Dataset:
    """Open a dataset of either format, stored or a recipe, at a path or a URL."""
    return load(source_at(path))
