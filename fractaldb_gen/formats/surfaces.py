"""A mesh as a scan. A scanned wall has a vertex every few centimetres, but a drawn one has four."""

import numpy as np

from fractaldb_gen.core.arrays import Array

_LONG_EDGE = 0.05  # metres
_POINTS_PER_SQUARE_METRE = 2500  # one every 2 cm, as in a fused scan of a room
_MOST_POINTS = 1_000_000


def filled_in(vertices: Array, faces: Array) -> tuple[Array, Array]:
    """The vertices, in metres, and then points spread evenly over the faces that have a long edge.

    Also, for each point, the row of the vertex whose properties it takes: its face's nearest.
    """
    import trimesh  # it is slow to import, and clouds do without it

    rows = np.arange(len(vertices))
    is_large = np.zeros(len(faces), bool)
    for start, end in ((0, 1), (1, 2), (2, 0)):
        edges = vertices[faces[:, end]] - vertices[faces[:, start]]
        is_large |= np.linalg.norm(edges, axis=1) > _LONG_EDGE
    large = trimesh.Trimesh(vertices, faces[is_large], process=False)
    count = min(int(large.area * _POINTS_PER_SQUARE_METRE), _MOST_POINTS)
    if not count:
        return vertices, rows

    points, on_face = large.sample(count, return_index=True, seed=0)
    corners = faces[is_large][on_face]
    distances = np.linalg.norm(vertices[corners] - points[:, None], axis=2)
    nearest = corners[np.arange(count), distances.argmin(axis=1)]
    return np.concatenate([vertices, points]), np.concatenate([rows, nearest])
