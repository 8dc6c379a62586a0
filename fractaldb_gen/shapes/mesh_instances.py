"""The instances of a dataset in which some families make meshes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fractaldb_gen.core.arrays import Floats, Integers
from fractaldb_gen.shapes.catalogue import Catalogue
from fractaldb_gen.shapes.family import MeshFamily, half_sides, sample_model
from fractaldb_gen.shapes.instances import MixedInstances, Mixes, own_slots
from fractaldb_gen.shapes.mesh_cache import MeshCache
from fractaldb_gen.shapes.meshes import Mesh, Size
from fractaldb_gen.shapes.sampling import MAJOR, NOISE, gather_points

_LOW_AND_HIGH = np.array([[-1], [1]], np.float32)


@dataclass(frozen=True)
class MeshInstances(MixedInstances):
    """Such an instance is a mesh of its own, with no noise. Any others are mixed as ever."""

    catalogue: Catalogue

    def parents(self, rows: Integers) -> tuple[Integers, Integers]:
        parents, keys = super().parents(rows)
        is_mesh = self._is_mesh[parents[:, MAJOR]]
        parents[is_mesh, NOISE] = parents[is_mesh, MAJOR]
        return parents, keys

    def mixes(self, rows: Integers) -> Mixes:
        parents, keys = self.parents(rows)
        pool = np.empty((len(rows), self.size, 3), np.float32)
        for k, row in enumerate(rows.tolist()):
            if self._is_mesh[parents[k, MAJOR]]:
                sample_model(self.mesh(row), keys[k], pool[k])
            else:
                gather_points(*super().mixes(rows[k : k + 1]), pool[k : k + 1])
        return Mixes(pool, own_slots(len(rows)), keys, noise=0)

    def points(self, rows: Integers, out: Floats | None = None) -> Floats:
        pool = self.mixes(rows).pool
        if out is None:
            return pool
        out[:] = pool
        return out

    def bounds(self, rows: Integers) -> Floats:
        is_mesh = self._is_mesh[self.labels(rows)]
        if is_mesh.all():
            return self._mesh_bounds(rows)
        bounds = np.empty((len(rows), 2, 3), np.float32)
        bounds[is_mesh] = self._mesh_bounds(rows[is_mesh])
        bounds[~is_mesh] = super().bounds(rows[~is_mesh])
        return bounds

    def _mesh_bounds(self, rows: Integers) -> Floats:
        halves = [half_sides(self._meshes[row]) for row in rows.tolist()]
        return np.array(halves, np.float32).reshape(-1, 1, 3) * _LOW_AND_HIGH

    def mesh(self, row: int) -> Mesh:
        if self._is_mesh[row // self.per_category]:
            return self._meshes[row]
        return super().mesh(row)

    @property
    def has_real_sizes(self) -> bool:
        return bool(self.names)

    def real_size(self, row: int) -> Size | None:
        is_named = row // self.per_category < len(self.names)
        return self.mesh(row).size if is_named else None

    @cached_property
    def _is_mesh(self) -> np.ndarray:
        """By label."""
        is_mesh = np.zeros(len(self.catalogue), np.bool_)
        for _, family, labels in self.catalogue.shares:
            is_mesh[labels] = isinstance(family, MeshFamily)
        return is_mesh

    @cached_property
    def _meshes(self) -> MeshCache:
        return MeshCache(self._make_mesh)

    def _make_mesh(self, row: int) -> Mesh:
        _, [key] = super().parents(np.array([row]))
        return self.catalogue.mesh(row // self.per_category, key)
