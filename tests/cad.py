"""A few CAD parts, in millimetres."""

import numpy as np
import trimesh
from support import run, write_files

import fractaldb_gen


def block(x, y, z):
    return trimesh.creation.box(bounds=np.transpose([x, y, z]))


PALLET = trimesh.util.concatenate(
    [block((0, 1200), (0, 800), z) for z in [(0, 22), (122, 144)]]
    + [block((x, x + 120), (0, 800), (22, 122)) for x in (0, 540, 1080)]
)

_CUP = trimesh.creation.revolve([[0, 0], [40, 0], [40, 100], [36, 100], [36, 5], [0, 5]])
_HANDLE = [block((39, 75), (-5, 5), (z, z + 10)) for z in (15, 75)]
MUG = trimesh.util.concatenate([_CUP, *_HANDLE, block((65, 75), (-5, 5), (25, 75))])


def imported(folder, meshes, *options):
    """A dataset of these meshes by name, from a loose STL file for each."""
    files = {f"{name}.stl": mesh.export(file_type="stl") for name, mesh in meshes.items()}
    line = ["import", "shapes", write_files(folder / "in", files), "--out", folder / "db"]
    run(*line, "--keep-size", "--unit", "mm", "--points", 300, *options)
    return fractaldb_gen.open(folder / "db")
