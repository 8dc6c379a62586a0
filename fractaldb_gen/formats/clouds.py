"""Read a mesh or a point cloud from a user's file."""

import codecs
import io
import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from fractaldb_gen.core.arrays import Array
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.random import shuffled

ENDINGS = (".off", ".obj", ".ply", ".stl", ".npy")
MAX_FILE_BYTES = 2**30


def visible(folder: Path) -> list[Path]:
    """A folder's entries in natural order, less what operating systems leave there."""
    entries = (path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX")))
    return sorted(entries, key=lambda p: (re.sub(r"\d+", lambda n: n[0].zfill(20), p.name), p.name))


def with_ending(folder: Path | None, ending: str) -> list[Path]:
    return [path for path in visible(folder) if path.suffix.lower() == ending] if folder else []


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    if not path.is_file():
        raise UsageError(f"{path} is not a file that can be read.")
    if path.stat().st_size > limit:
        raise UsageError(f"{path} is larger than the limit of {limit / 2**20:g} MiB.")
    return path.read_bytes().removeprefix(codecs.BOM_UTF8)


def read_points(path: Path, key: int, count: int | None) -> Array:
    """`count` points in random order, by area on a mesh. None gives a cloud's own number."""
    vertices, faces = _read(path)
    if len(faces):
        import trimesh

        mesh = trimesh.Trimesh(vertices, faces, process=False)
        if not mesh.area > 0:
            raise UsageError(f"{path}: its faces have no area.")
        return np.asarray(mesh.sample(count or len(vertices), seed=key % 2**64))
    return vertices[np.resize(shuffled(key, len(vertices)), count or len(vertices))]


def _read(path: Path) -> tuple[Array, Array]:
    data, kind = read_bytes(path), path.suffix.lower()[1:]
    if not data.strip():
        raise UsageError(f"{path} is empty.")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error", DeprecationWarning)  # NumPy's, at text that is no number
            vertices, faces = _read_npy(data) if kind == "npy" else _read_mesh(data, kind)
        _check(vertices, faces)
    except ModuleNotFoundError:
        raise
    except Exception as error:  # parsers fail in every way on broken files
        reason = str(error).strip(" .!") or type(error).__name__
        raise UsageError(f"{path} cannot be read as {kind.upper()}: {reason}.") from None
    return vertices, faces


def _check(vertices: Array, faces: Array) -> None:
    if vertices.ndim != 2 or vertices.shape[1] != 3 or not len(vertices):
        raise ValueError("it has no points in 3D")
    if not np.isfinite(vertices).all():
        raise ValueError("a coordinate is NaN or infinite")
    if (vertices == vertices[0]).all():
        raise ValueError("all its points are the same")
    if len(faces) and not 0 <= faces.min() <= faces.max() < len(vertices):
        raise ValueError("a face names a vertex that is not there")


def _read_npy(data: bytes) -> tuple[Array, Array]:
    array = np.lib.format.read_array(io.BytesIO(data), allow_pickle=False)
    if (
        array.ndim != 2
        or not 3 <= array.shape[1] <= min(12, len(array))
        or array.dtype.kind not in "fiu"
    ):
        raise ValueError(f"it is {array.dtype} {array.shape}, not a row of x y z for each point")
    return array[:, :3].astype(np.float64), np.empty((0, 3), np.int64)


def _read_mesh(data: bytes, kind: str) -> tuple[Array, Array]:
    import trimesh

    header = re.match(rb"\s*ply\s.*?end_header[ \t]*\r?\n?", data, re.DOTALL)
    is_text = b"ascii" in header[0].split()[:3] if header else b"\0" not in data
    if is_text:  # trimesh's parsers each mind some of blank lines, tabs, indents and accents
        lines = data.decode("utf-8", "replace").splitlines()
        data = "".join(" ".join(words) + "\n" for line in lines if (words := line.split())).encode(
            "ascii", "replace"
        )
        _check_length(data, kind)
    scene: Any = trimesh.load_scene(io.BytesIO(data), kind, process=False, skip_materials=True)
    parts = list(scene.geometry.values())
    meshes = [part for part in parts if len(getattr(part, "faces", ()))]
    if meshes:
        return trimesh.util.append_faces([m.vertices for m in meshes], [m.faces for m in meshes])  # type: ignore[no-any-return]
    return np.concatenate([np.empty((0, 3)), *(part.vertices for part in parts)]), np.empty((0, 3))


def _check_length(text: bytes, kind: str) -> None:
    """trimesh takes a text file that was cut short for a smaller shape."""
    if kind == "off" and (
        head := re.search(rb"OFF\s*(\d+) (\d+).*\n", re.sub(rb"#.*\n", b"\n", text))
    ):
        wanted, body = int(head[1]) + int(head[2]), head.string[head.end() :]
    elif kind == "ply":
        top, _, body = text.partition(b"end_header\n")
        wanted = sum(map(int, re.findall(rb"^element \S+ (\d+)", top, re.MULTILINE)))
    else:
        return
    rows = sum(map(bool, body.splitlines()))
    if rows != wanted:
        raise ValueError(f"its header promises {wanted:,} rows, and it has {rows:,}")
