"""Load a file with trimesh, and join its parts into one."""

import io
from typing import Any

import numpy as np
import trimesh

from fractaldb_gen.formats.readers.geometry import Geometry


def load(data: bytes, kind: str) -> Geometry:
    """All the parts of a file that places none of them by a transform."""
    scene = trimesh.load_scene(io.BytesIO(data), kind, process=False, skip_materials=True)
    return join(list(scene.geometry.values()))


def join(parts: list[Any]) -> Geometry:
    """trimesh's parts as one mesh or, if none has a face, as one cloud."""
    meshes = [part for part in parts if len(getattr(part, "faces", ()))]
    if meshes:
        vertices = [mesh.vertices for mesh in meshes]
        faces = [mesh.faces for mesh in meshes]
        return Geometry(*trimesh.util.append_faces(vertices, faces))
    return Geometry(np.concatenate([np.empty((0, 3)), *(part.vertices for part in parts)]))
