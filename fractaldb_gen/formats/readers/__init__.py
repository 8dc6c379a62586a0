"""Readers of meshes and point clouds: a file for each kind, and a table by ending.

A reader takes a path and `Hints`, and gives a `Geometry`. Where the file is broken, it raises any
exception with the cause as its text. `geometry.read_geometry` chooses one, and names the file.
"""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from fractaldb_gen.core.choices import Choices

if TYPE_CHECKING:
    from fractaldb_gen.formats.readers.geometry import Geometry, Hints

MESH_ENDINGS = (".off", ".obj", ".stl", ".glb", ".gltf")
"""The kinds of file that scanners do not write."""

IMAGE_ENDINGS = (".png", ".tif", ".tiff")
"""Those of depth images. They are not in the table, since beside a shape they are its textures."""

READERS: Choices[Callable[[Path, "Hints"], "Geometry"]] = Choices(
    "file ending",
    {
        ".off": f"{__name__}.off:read",
        ".obj": f"{__name__}.obj:read",
        ".ply": f"{__name__}.ply:read",
        ".stl": f"{__name__}.stl:read",
        ".glb": f"{__name__}.gltf:read",
        ".gltf": f"{__name__}.gltf:read",
        ".pcd": f"{__name__}.pcd:read",
        ".las": f"{__name__}.las:read",
        ".laz": f"{__name__}.las:read",
        ".e57": f"{__name__}.e57:read",
        ".bin": f"{__name__}.kitti:read",
        ".npy": f"{__name__}.npy:read",
        ".xyz": f"{__name__}.xyz:read",
        ".pts": f"{__name__}.xyz:read",
        ".asc": f"{__name__}.xyz:read",
        ".txt": f"{__name__}.xyz:read",
        ".csv": f"{__name__}.xyz:read",
    },
)
