"""Imported instances that have kept their triangles, and know the ways in which they can rest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fractaldb_gen.core.arrays import Array, Floats, Integers
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.core.vectors import dot, vector_at
from fractaldb_gen.shapes.instances import Mixes, StoredInstances, own_slots
from fractaldb_gen.shapes.mesh_cache import MeshCache
from fractaldb_gen.shapes.meshes import Faces, Mesh, Size, normalised, two_sided


class Poses(NamedTuple):
    """The ways in which a shape rests. The first is upright, as it was modelled."""

    poses: Floats  # (poses, 3, 3): rotations of its points
    pose_bounds: Floats  # (poses, 2, 3): its lowest and highest corner after each
    pose_shares: Array  # (poses,): how often each is drawn


@dataclass(frozen=True)
class PosedInstances(StoredInstances):
    """Rows go on past the table's end: shape `i` of `n`, in its pose `k`, is row `k * n + i`.

    The table ends with any clutter, whose categories come after the classes.
    """

    read_mesh: Callable[[int], tuple[Floats, Faces] | None]  # None for a cloud
    poses: Poses  # each array with a row for each shape
    tumbles: bool = False  # whether `rows_of` gives every pose, or only the upright

    def __len__(self) -> int:
        return self._labelled

    def shapes_and_poses(self, rows: Integers) -> tuple[Integers, Integers]:
        """Each instance's row in the table, and the number of its pose."""
        poses, shapes = np.divmod(rows, len(self.categories))
        return shapes, poses

    def rows_of(self, label: int) -> Sequence[int]:
        if label not in self._posed_rows:
            self._posed_rows[label] = self._in_poses(super().rows_of(label))
        return self._posed_rows[label]

    @cached_property
    def clutter_rows(self) -> Sequence[int]:
        return self._in_poses(range(len(self), len(self.categories)))

    def labels(self, rows: Integers) -> Integers:
        return super().labels(rows % len(self.categories))

    def parents(self, rows: Integers) -> tuple[Integers, Integers]:
        return super().parents(rows % len(self.categories))

    def mixes(self, rows: Integers) -> Mixes:
        upright = super().mixes(rows)
        shapes, poses = self.shapes_and_poses(rows)
        if not poses.any():
            return upright
        turns = zip(upright.slots[:, 0], self.poses.poses[shapes, poses], strict=True)
        pool = np.stack([rotated(upright.pool[slot], rotation) for slot, rotation in turns])
        return upright._replace(pool=pool, slots=own_slots(len(rows)))

    def bounds(self, rows: Integers) -> Floats:
        bounds: Floats = self.poses.pose_bounds[self.shapes_and_poses(rows)]
        return bounds

    def mesh(self, row: int) -> Mesh:
        return self._meshes[row]

    def real_size(self, row: int) -> Size | None:
        pose, shape = divmod(row, len(self.categories))
        if self.spans is None or not self.spans[shape]:
            return None
        low, high = self.poses.pose_bounds[shape, pose]
        depth, width, height = ((high - low) * (self.spans[shape] / 2)).tolist()
        return depth, width, height

    @cached_property
    def _labelled(self) -> int:
        return int(np.count_nonzero(self.categories < self.class_count))

    @cached_property
    def _posed_rows(self) -> dict[int, Sequence[int]]:
        return {}

    def _in_poses(self, shapes: Sequence[int]) -> Sequence[int]:
        """The rows of some shapes in all their poses, each as often as it is likely."""
        if not (self.tumbles and shapes):
            return shapes
        shares = self.poses.pose_shares[shapes]
        rows = np.add.outer(shapes, len(self.categories) * np.arange(shares.shape[1]))
        repeated: list[int] = rows.ravel().repeat(shares.ravel()).tolist()
        return repeated

    @cached_property
    def _meshes(self) -> MeshCache:
        return MeshCache(self._make_mesh)

    def _make_mesh(self, row: int) -> Mesh:
        pose, shape = divmod(row, len(self.categories))
        if not pose:
            kept = self.read_mesh(shape)
            return two_sided(*kept) if kept else self._cover_model(shape)

        upright = self._meshes[shape]
        vertices = upright.vertices * np.array([side / 2 for side in upright.size], np.float32)
        posed = normalised(rotated(vertices, self.poses.poses[shape, pose]), upright.faces)
        return upright._replace(vertices=posed.vertices, size=posed.size)


@kernel
def rotated(points: Floats, rotation: Floats) -> Floats:
    """`points @ rotation.T`, with the same bits on any machine."""
    turned = np.empty_like(points)
    for i in range(len(points)):
        for axis in range(3):
            turned[i, axis] = dot(vector_at(rotation, axis), vector_at(points, i))
    return turned
