"""Keep the meshes that scenes are made from, as each takes longer to make than to see."""

from collections.abc import Callable
from typing import Any

from fractaldb_gen.shapes.meshes import Mesh

_CACHE_BYTES = 200 * 10**6


class MeshCache(dict[int, Mesh]):
    """`cache[row]` is `make(row)`. When it is full, or pickled, it starts again empty."""

    def __init__(self, make: Callable[[int], Mesh]) -> None:
        self._make = make
        self._bytes = 0
        self._counted: set[int] = set()  # arrays, as the poses of a shape share their faces

    def __reduce__(self) -> tuple[Any, ...]:
        return MeshCache, (self._make,)

    def __missing__(self, row: int) -> Mesh:
        if self._bytes > _CACHE_BYTES:
            self.clear()
            self._counted.clear()
            self._bytes = 0
        mesh = self[row] = self._make(row)
        for array in mesh.vertices, mesh.faces:
            if id(array) not in self._counted:
                self._counted.add(id(array))
                self._bytes += array.nbytes
        return mesh
