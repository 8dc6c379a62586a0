"""What an imported shape keeps beside its points: its triangles, and its poses."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fractaldb_gen.core.arrays import Arrays, Faults, Floats
from fractaldb_gen.core.columns import Column, of_any_length

MOST_TRIANGLES = 50_000
MOST_POSES = 24

_VERTICES = Column({"vertex": 3 * MOST_TRIANGLES, "xyz": 3}, "<f4", "in the frame of the points")
_TRIANGLES = Column({"triangle": MOST_TRIANGLES, "corner": 3}, "<i4", "rows in vertices")
MESH_COLUMNS = {
    **of_any_length({"vertices": _VERTICES}, "vertex", least=0),
    **of_any_length({"triangles": _TRIANGLES}, "triangle", least=0),
}
"""A shape that was a cloud has no vertex and no triangle."""

POSE_COLUMNS = {
    "poses": Column(
        {"pose": MOST_POSES, "row": 3, "xyz": 3}, "<f4", "rotations; the first is none"
    ),
    "pose_bounds": Column(
        {"pose": MOST_POSES, "end": 2, "xyz": 3}, "<f4", "the lowest and highest corner in each"
    ),
    "pose_shares": Column({"pose": MOST_POSES}, "<i4", "how often each is drawn", valid=range(101)),
}
"""A row that is not used is zero."""


class ImportedMesh(NamedTuple):
    """A shape's surface as its file had it: open or closed, and wound in any way."""

    vertices: Floats  # (vertices, 3), in the frame of the instance's points
    triangles: NDArray[np.int32]  # (triangles, 3): rows in `vertices`

    def arrays(self) -> Arrays:
        """Its `MESH_COLUMNS`."""
        return self._asdict() | {
            "vertex_count": np.array(len(self.vertices)),
            "triangle_count": np.array(len(self.triangles)),
        }

    def has_its_corners(self) -> bool:
        """Whether each corner is one of the vertices."""
        return bool(((self.triangles >= 0) & (self.triangles < len(self.vertices))).all())


def mesh_faults(arrays: Arrays) -> Faults:
    """Check the `MESH_COLUMNS` and `POSE_COLUMNS` of some rows."""
    meshes = map(ImportedMesh, arrays["vertices"], arrays["triangles"])
    yield "a corner is no vertex", np.array([not mesh.has_its_corners() for mesh in meshes])
    yield "it has no pose", ~arrays["pose_shares"].any(axis=1)
    yield "a vertex is not within [-1, 1]", ~(abs(arrays["vertices"]) <= 1).all(axis=(1, 2))
