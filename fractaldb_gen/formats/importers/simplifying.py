"""Bring a file's mesh into the form that is stored: each vertex once, and not too many faces."""

import numpy as np

from fractaldb_gen.core.arrays import Array

_FLATTEST = 0.01  # of the longest side: no side is stretched as if it were shorter
_ATTEMPTS = (
    {"agg": 2, "preserve_border": True},  # which moves no surface by more than about 0.2%
    {"agg": 3, "preserve_border": False},
    {"agg": 7, "preserve_border": False},
)
_LEAST_AREA = 0.9  # of the mesh's own. The library removes loose faces whole, which leaves holes.
_FINEST_STEP = 2**-10  # of a grid, in a cube whose side is 2
_COARSER = 1.2  # each grid's step, over the last one's


def welded(vertices: Array, faces: Array) -> tuple[Array, Array]:
    """Only the vertices that are used, and each once. An STL has them anew for every face."""
    is_used = np.zeros(len(vertices), np.bool_)
    is_used[faces] = True
    used = np.flatnonzero(is_used)
    used = used[np.lexsort(vertices[used].T)]
    in_order = vertices[used]
    is_new = np.append(True, (in_order[1:] != in_order[:-1]).any(axis=1))
    rows = np.zeros(len(vertices), np.int32)
    rows[used] = is_new.cumsum() - 1
    return in_order[is_new], rows[faces]


def simplified(vertices: Array, faces: Array, most: int) -> tuple[Array, Array]:
    """A welded mesh with at most so many faces, in the same box."""
    import fast_simplification  # type: ignore[import-untyped]

    low, sides = vertices.min(axis=0), np.ptp(vertices, axis=0)
    faces = _each_once(faces)  # some exporters write each face for both of its sides
    if len(faces) <= most:
        return vertices, faces

    # In a cube, as the library's errors are absolute, and it keeps every face that is a sliver.
    in_cube = 2 * (vertices - low) / sides.clip(min=_FLATTEST * sides.max())
    sheets = _cut_into_sheets(in_cube, faces)
    least_area = _LEAST_AREA * face_areas(in_cube, faces).sum()
    for options in _ATTEMPTS:
        scaled, fewer = fast_simplification.simplify(*sheets, target_count=most, **options)
        if len(fewer) <= most and face_areas(scaled, fewer).sum() >= least_area:
            break
    else:
        scaled, fewer = _clustered(in_cube, faces, most)
    scaled, faces = welded(scaled, fewer)
    new_sides = np.ptp(scaled, axis=0)
    stretch = np.divide(sides, new_sides, out=np.zeros(3), where=new_sides > 0)
    return low + (scaled - scaled.min(axis=0)) * stretch, faces


def face_areas(vertices: Array, faces: Array) -> Array:
    """(faces,)."""
    a, b, c = vertices[faces.T]
    areas: Array = np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2
    return areas


def _cut_into_sheets(vertices: Array, faces: Array) -> tuple[Array, Array]:
    """Part the faces along each edge that more than two share, as where an assembly's parts touch.

    The library would pull such a mesh out of shape.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    at_corner = faces.ravel()
    corners = np.arange(faces.size).reshape(-1, 3)
    edges = np.column_stack([corners.ravel(), np.roll(corners, 1, axis=1).ravel()])
    edges = np.take_along_axis(edges, at_corner[edges].argsort(axis=1), axis=1)
    names = at_corner[edges] @ np.array([len(vertices), 1], np.int64)
    order = names.argsort()
    _, firsts, counts = np.unique(names[order], return_index=True, return_counts=True)
    paired = firsts[counts == 2]
    links = edges[order[paired]].ravel(), edges[order[paired + 1]].ravel()

    graph = coo_array((np.ones(len(links[0]), np.bool_), links), (faces.size, faces.size))
    count, new_rows = connected_components(graph, directed=False)
    new_vertices = np.empty((count, 3))
    new_vertices[new_rows] = vertices[at_corner]
    return new_vertices, new_rows.reshape(-1, 3)


def _each_once(faces: Array) -> Array:
    _, firsts = np.unique(np.sort(faces, axis=1), axis=0, return_index=True)
    kept: Array = faces[np.sort(firsts)]
    return kept


def _clustered(vertices: Array, faces: Array, most: int) -> tuple[Array, Array]:
    """Merge the vertices in each cell of the finest grid that leaves at most so many faces.

    It is rougher than the library, but it joins faces that touch and share no edge.
    """
    step = _FINEST_STEP
    while True:
        cells = (vertices / step).astype(np.int64)
        _, cell_of = np.unique(cells @ [2**40, 2**20, 1], return_inverse=True)
        left = cell_of[faces]
        has_three_corners = (left != np.roll(left, 1, axis=1)).all(axis=1)
        left = _each_once(left[has_three_corners])
        if len(left) <= most:
            sums = np.column_stack([np.bincount(cell_of, along) for along in vertices.T])
            return sums / np.bincount(cell_of)[:, None], left
        step *= _COARSER
