"""What DATA names: a dataset of ours or VoteNet's files, with its identity and its splits."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fractaldb_gen import dataset
from fractaldb_gen.core.arrays import Floats
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.paths import PathLike
from fractaldb_gen.dataset import Scene
from fractaldb_gen.formats import votenet_files
from fractaldb_gen.loaders.base import SceneSource
from fractaldb_gen.stages.categories import CategoryStage
from fractaldb_gen.store import manifest
from fractaldb_gen.store.manifest import digest_of
from fractaldb_gen.store.sources import LocalFolder, source_at
from fractaldb_gen.training.labels import Labels, named_by_label

_SAME_CATEGORIES = ("n", "shard_size")  # settings that leave category i what it is


class NoLabelsError(UsageError):
    """A split has nothing for the task to learn from, or to be scored against."""


class Data:
    """`digest` tells it from all other data, and `origins` and `abstract` are as in `Labels`."""

    def __init__(self, path: PathLike) -> None:
        self.place = source_at(path)
        self._db: dataset.Dataset | None = None
        self._sources: dict[str, SceneSource] = {}
        self.digest: str
        self.origins: tuple[str, ...]
        self.abstract: frozenset[str]
        if manifest.exists(self.place) or not isinstance(self.place, LocalFolder):
            db = self._db = dataset.load(self.place)
            finished = [name for name, stage in db.manifest.stages.items() if stage.complete]
            self.digest = db.digest or db.manifest.digest_through(*finished)
            self.origins = (self.digest, _origin_of_categories(db) or self.digest)
            self.abstract = _abstract_categories(db)
        else:
            self._sources, self.digest = votenet_files.open_splits(self.place.path)
            self.origins = (origin_of_templates(self._sources["train"].templates),)
            self.abstract = named_by_label(self._sources["train"].class_names)

    def labels(self, class_names: Sequence[str], **encoding: Any) -> Labels:
        """Of some of this data's classes. `encoding` has further fields of `Labels`."""
        return Labels(list(class_names), self.origins, abstract=self.abstract, **encoding)

    def source(self, split: str) -> SceneSource:
        """The labelled scenes of a split."""
        if split not in self._sources:
            self._sources[split] = SceneSource.of(self.db, split)
        return self._sources[split]

    @property
    def absence(self) -> str | None:
        """What stored scenes lack to be endless, if that is a plugin."""
        scenes = self._db.stages.get("scenes") if self._db else None
        return scenes.absence if scenes and not scenes.is_recipe else None

    @property
    def db(self) -> dataset.Dataset:
        """The dataset, unless these are VoteNet's files."""
        return self._db or dataset.load(self.place)


def origin_of_templates(templates: Floats) -> str:
    """VoteNet's files do not say where they came from, but their mean sizes tell them apart."""
    return digest_of(templates.tolist())


def _abstract_categories(db: dataset.Dataset) -> frozenset[str]:
    """The names of the categories to which neither a user nor their family gave one."""
    categories = db.stages.get("categories")
    if not isinstance(categories, CategoryStage):
        return frozenset()
    if categories.record.imported == "authors":  # whose scripts name each file by its number
        return frozenset(filter(str.isdigit, categories.class_names()))
    return frozenset(categories.class_names()) - frozenset(categories.given_names)


def _origin_of_categories(db: dataset.Dataset) -> str | None:
    """The same for all datasets whose categories of one number are alike."""
    if db.settings.categories is None:
        return None
    stage = db.manifest.stages["categories"]
    if stage.imported:
        return stage.digest
    method = db.settings.categories.stored()
    method = {name: value for name, value in method.items() if name not in _SAME_CATEGORIES}
    return digest_of([db.manifest.seed, method])


@dataclass(frozen=True)
class Chosen(Sequence[Scene]):
    """Some rows of a sequence of scenes."""

    scenes: Sequence[Scene]
    rows: Sequence[int]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: Any) -> Any:
        return self.scenes[self.rows[index]]


@dataclass(frozen=True)
class Split:
    """A split of some data, or chosen `rows` of it."""

    data: Data
    name: str
    rows: Sequence[int] | None = None
    most: int | None = None
    """Take no more rows than this, evenly spaced, since tables may be sorted by class."""

    def source(self) -> SceneSource:
        """Its scenes."""
        whole = self.data.source(self.name)
        rows = self.rows_among(len(whole.scenes))
        if rows == range(len(whole.scenes)):
            return whole
        return whole._replace(scenes=Chosen(whole.scenes, rows))

    def rows_among(self, size: int) -> Sequence[int]:
        """The rows to use, where the whole split has `size`."""
        rows: Sequence[int] = range(size)
        if self.rows is not None:
            rows = [operator.index(row) for row in self.rows]
            if not rows or min(rows) < 0 or max(rows) >= size:
                raise UsageError(f"Choose one or more rows of {self.name}, from 0 to {size - 1}.")
        if self.most is not None and self.most < len(rows):
            rows = [rows[i * len(rows) // self.most] for i in range(self.most)]
        return rows
