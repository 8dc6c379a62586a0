"""PLY files to look at in MeshLab."""

from pathlib import Path

import numpy as np

from fractaldb_gen.core import boxes
from fractaldb_gen.core.arrays import Array
from fractaldb_gen.core.colours import palette
from fractaldb_gen.dataset import Scene
from fractaldb_gen.formats.exporters.base import Exporter

_TYPES = {"<f4": "float", "<f8": "double", "|u1": "uchar", "<i4": "int"}
_VERTEX = [(axis, "<f4") for axis in "xyz"] + [(hue, "u1") for hue in ("red", "green", "blue")]
_EDGE = [("vertex1", "<i4"), ("vertex2", "<i4")]


def write_ply(path: Path, **elements: Array) -> None:
    """Each element is a structured array."""
    lines = ["ply", "format binary_little_endian 1.0"]
    for name, rows in elements.items():
        lines.append(f"element {name} {len(rows)}")
        lines += [f"property {_TYPES[kind]} {field}" for field, kind in rows.dtype.descr]  # type: ignore[misc]
    with path.open("wb") as file:
        file.write("\n".join([*lines, "end_header\n"]).encode())
        for rows in elements.values():
            file.write(rows.data)


class MeshLab(Exporter):
    point_bytes = 15
    next_step = "Open a file under {to} in MeshLab. Its edges are the boxes."

    def scene(self, split: str, index: int, scene: Scene) -> None:
        count = len(scene.boxes)
        xyz = np.concatenate([scene.points, boxes.corners(scene.boxes).reshape(-1, 3)])
        owners = np.concatenate([scene.objects, np.repeat(np.arange(count), 8)])
        colours = (255 * palette(count)).astype(np.uint8).T.take(owners, axis=1)
        vertex = np.rec.fromarrays([*xyz.T, *colours], _VERTEX)
        ends = len(scene.points) + 8 * np.arange(count)[:, None, None] + boxes.EDGES
        edge = np.rec.fromarrays(ends.reshape(-1, 2).T, _EDGE)
        write_ply(self.path(f"{split}/{index:06d}.ply"), vertex=vertex, edge=edge)
