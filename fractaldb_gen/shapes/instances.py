"""FractalNoiseMix: an instance is most of one model, and a little of another."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from fractaldb_gen.core.arrays import Floats, Integers
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.core.names import loosely
from fractaldb_gen.core.random import draw, permuted
from fractaldb_gen.shapes.mesh_cache import MeshCache
from fractaldb_gen.shapes.meshes import Mesh, Size
from fractaldb_gen.shapes.outlines import instance_bounds
from fractaldb_gen.shapes.sampling import MAJOR, NOISE, gather_points

VERSION = 1
"""Datasets record it. It must rise if the same settings ever give other instances."""

Fetch = Callable[[Integers], tuple[Floats, Integers]]
"""Given rows of a table: a pool that holds their items, and each one's slot in it."""


class Mixes(NamedTuple):
    """Some instances, as the recipes for their points."""

    pool: Floats  # (models, points, 3)
    slots: Integers  # (instances, 2): the major model and the noise model in `pool`
    keys: Integers
    noise: int  # points from the noise model


def own_slots(count: int) -> Integers:
    """The `slots` of instances that each have a model of the pool to themselves."""
    return np.arange(count).repeat(2).reshape(-1, 2)


@dataclass(frozen=True)
class InstanceSource(ABC):
    """One split's instances, as scenes use them. Each method takes rows of their table."""

    models: Fetch
    outlines: Fetch  # of the same models
    size: int  # points in a model
    noise: int  # how many of an instance's points come from the noise model
    class_count: int  # of the categories that may have instances
    names: list[str]  # of the first of those, which are real classes

    is_imported: ClassVar[bool] = False

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def rows_of(self, label: int) -> Sequence[int]:
        """The instances of one category, to be drawn from evenly. A likely one may repeat."""

    @property
    def clutter_rows(self) -> Sequence[int]:
        """The same for the shapes of no class, which get no box."""
        return ()

    @abstractmethod
    def labels(self, rows: Integers) -> Integers:
        """Each instance's category."""

    @abstractmethod
    def parents(self, rows: Integers) -> tuple[Integers, Integers]:
        """Each instance's major and noise model, which without noise are the same, and its key."""

    def mixes(self, rows: Integers) -> Mixes:
        """What a kernel needs to fetch the instances' points."""
        parents, keys = self.parents(rows)
        pool, slots = self.models(parents)
        return Mixes(pool, slots, keys, self.noise)

    def points(self, rows: Integers, out: Floats | None = None) -> Floats:
        """Each instance's points, (instances, size, 3)."""
        if out is None:
            out = np.empty((len(rows), self.size, 3), np.float32)
        gather_points(*self.mixes(rows), out)
        return out

    def bounds(self, rows: Integers) -> Floats:
        """The lowest and highest corner of each instance, (instances, 2, 3)."""
        parents, keys = self.parents(rows)
        outlines, slots = self.outlines(parents)
        bounds, unsure = instance_bounds(outlines, slots, keys, self.noise, self.size)
        for k in unsure.nonzero()[0]:
            by_axis = self.points(rows[k : k + 1])[0].T.copy()
            bounds[k] = by_axis.min(axis=1), by_axis.max(axis=1)
        return bounds

    def mesh(self, row: int) -> Mesh:
        """An instance's surface. That of a mix is its major model's, as the noise is only dust."""
        parents, _keys = self.parents(np.array([row]))
        return self._model_meshes[int(parents[0, MAJOR])]

    @property
    def has_real_sizes(self) -> bool:
        """Whether any instance has a `real_size`."""
        return False

    def real_size(self, row: int) -> Size | None:
        """An instance's sides in metres, unless it is free to take any size."""
        return None

    @cached_property
    def labels_by_name(self) -> dict[str, int]:
        """By the names as `loosely` writes them."""
        return {loosely(name): label for label, name in enumerate(self.names)}

    @cached_property
    def _model_meshes(self) -> MeshCache:
        return MeshCache(self._cover_model)

    def _cover_model(self, model: int) -> Mesh:
        from fractaldb_gen.shapes.patches import surface_of  # its forms take kernels to make

        pool, [slot] = self.models(np.array([model]))
        return surface_of(pool[slot])


@dataclass(frozen=True)
class MixedInstances(InstanceSource):
    """Generated instances. Each depends on its category and index, and not on the table's size."""

    key: int
    categories: int  # all, which serve as noise
    per_category: int

    def __len__(self) -> int:
        return self.class_count * self.per_category

    def rows_of(self, label: int) -> Sequence[int]:
        return range(label * self.per_category, (label + 1) * self.per_category)

    def labels(self, rows: Integers) -> Integers:
        return rows // self.per_category

    def parents(self, rows: Integers) -> tuple[Integers, Integers]:
        noise_choices = self.categories - 1 if self.noise else 0
        return _draw_parents(self.key, rows, self.per_category, noise_choices)


@dataclass(frozen=True)
class StoredInstances(InstanceSource):
    """Imported instances, each a model of its own."""

    categories: Integers  # of each instance
    spans: Floats | None  # each one's longest side in metres, if that was kept

    is_imported = True

    def __len__(self) -> int:
        return len(self.categories)

    def rows_of(self, label: int) -> Sequence[int]:
        return self._rows_by_label.get(label, [])

    @property
    def has_real_sizes(self) -> bool:
        return self.spans is not None

    def real_size(self, row: int) -> Size | None:
        if self.spans is None:
            return None
        [(low, high)] = self.bounds(np.array([row]))
        depth, width, height = ((high - low) * (self.spans[row] / 2)).tolist()
        return depth, width, height

    @cached_property
    def _rows_by_label(self) -> dict[int, list[int]]:
        rows: dict[int, list[int]] = {}
        for row, label in enumerate(self.categories.tolist()):
            rows.setdefault(label, []).append(row)
        return rows

    def labels(self, rows: Integers) -> Integers:
        return self.categories[rows]

    def parents(self, rows: Integers) -> tuple[Integers, Integers]:
        return np.column_stack([rows, rows]), rows


@kernel
def _draw_parents(
    key: int,
    rows: Integers,
    per_category: int,
    noise_choices: int,
) -> tuple[Integers, Integers]:
    """A category's instances go through all other categories, in a random order, for noise."""
    parents = np.empty((len(rows), 2), np.int64)
    keys = np.empty(len(rows), np.int64)
    for i in range(len(rows)):
        category = rows[i] // per_category
        index = rows[i] % per_category
        category_key = draw(key, category)
        other = category
        if noise_choices:
            other = permuted(draw(category_key, 0), noise_choices, index % noise_choices)
            if other >= category:
                other += 1
        parents[i, MAJOR] = category
        parents[i, NOISE] = other
        keys[i] = draw(category_key, 1 + index)
    return parents, keys
