"""PLY files to look at in MeshLab."""

import colorsys

import numpy as np

from fractaldb_gen.core import boxes
from fractaldb_gen.core.arrays import Array, Arrays
from fractaldb_gen.core.attributes import ATTRIBUTES
from fractaldb_gen.dataset import Scene
from fractaldb_gen.formats.exporters.base import Exporter, Results, stored_bytes
from fractaldb_gen.formats.exporters.ply_writer import write_ply
from fractaldb_gen.formats.labels import point_classes

_PROPERTIES = {
    "colours": ("red", "green", "blue"),
    "normals": ("nx", "ny", "nz"),
    "intensity": ("intensity",),
    "rings": ("ring",),
}
_EDGE = [("vertex1", "<i4"), ("vertex2", "<i4")]
_GOLDEN_RATIO = 0.618034  # as a step in hue, it never returns to an earlier colour
_GREY = (0.75, 0.75, 0.75)


class MeshLab(Exporter):
    """The vertices are a scene's points, and then the eight corners of each box."""

    point_bytes = 17
    attributes = tuple(_PROPERTIES)
    next_step = "Open a file under {to} in MeshLab. Its edges are the boxes."

    def carried_bytes(self) -> int:
        return stored_bytes(self.carried)

    def write_scene(self, split: str, index: int, scene: Scene) -> None:
        count = len(scene.boxes)
        columns = self._vertex_columns(scene)
        fields = [(name, column.dtype) for name, column in columns.items()]
        vertices = np.rec.fromarrays(list(columns.values()), fields)

        first_corners = len(scene.points) + 8 * np.arange(count)
        ends = first_corners[:, None, None] + boxes.EDGES  # (boxes, 12, 2)
        edges = np.rec.fromarrays(ends.reshape(-1, 2).T, _EDGE)
        write_ply(self.path(f"{split}/{index:06d}.ply"), vertex=vertices, edge=edges)

    def finish(self, results: Results) -> None:
        if self.db.segment_names:
            self.write_text(point_classes.FILE_NAME, point_classes.as_text(self.db.segment_names))

    def _vertex_columns(self, scene: Scene) -> Arrays:
        """By property. Corners have their object's colour, as do points with none of their own."""
        count = len(scene.boxes)
        corners = boxes.corners(scene.boxes).reshape(-1, 3)
        positions = np.concatenate([scene.points, corners], dtype=np.float32)
        objects = np.concatenate([scene.objects, np.repeat(np.arange(count), 8)])
        channels = (255 * _palette(count)).astype(np.uint8).T.take(objects, axis=1)
        columns = dict(zip("xyz", positions.T, strict=True))
        columns.update(zip(_PROPERTIES["colours"], channels, strict=True))

        for name in self.carried:
            values = scene.attributes[name].reshape(len(scene.points), -1)
            for key, of_points in zip(_PROPERTIES[name], values.T, strict=True):
                if key not in columns:
                    columns[key] = np.full(len(positions), ATTRIBUTES[name].fill, values.dtype)
                columns[key][: len(of_points)] = of_points
        if scene.colours is not None:  # which then do not tell the objects apart
            columns["object"] = objects.astype(np.int16)
        if scene.segments is not None:
            columns["label"] = np.pad(scene.segments, (0, len(corners)), constant_values=-1)
        return columns


def _palette(count: int) -> Array:
    """RGB in 0..1 for each of `count` objects, then grey, which the background's -1 takes."""
    colours = []
    for row in range(count):
        hue = _GOLDEN_RATIO * row % 1
        brightness = 0.7 if row % 2 else 0.9
        colours.append(colorsys.hsv_to_rgb(hue, 0.8, brightness))
    return np.array([*colours, _GREY])
