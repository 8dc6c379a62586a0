"""glTF and GLB. Each part stands where its nodes put it, and y is up."""

import io
import re
from dataclasses import replace
from pathlib import Path

import trimesh

from fractaldb_gen.formats import sources
from fractaldb_gen.formats.readers import meshes
from fractaldb_gen.formats.readers.geometry import Geometry, Hints

# trimesh gives zeros for the vertices that it cannot decompress.
_COMPRESSED = re.compile(rb'"extensionsRequired"\s*:\s*\[[^\]]*"(\w+_mesh\w*_compression)"')


def read(path: Path, _hints: Hints) -> Geometry:
    data = sources.read_bytes(path)
    if compressed := _COMPRESSED.search(data):
        raise ValueError(f"it needs {compressed[1].decode()}. Export it without compression")
    scene = trimesh.load_scene(
        io.BytesIO(data),
        path.suffix.lower().removeprefix("."),
        resolver=trimesh.resolvers.FilePathResolver(str(path)),  # for buffers beside the file
        process=False,
        skip_materials=True,
    )
    return replace(meshes.join(scene.dump()), up="y")
