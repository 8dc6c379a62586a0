"""PLY files to look at in MeshLab."""

import numpy as np

from fractaldb_gen.core import boxes
from fractaldb_gen.core.colours import palette
from fractaldb_gen.dataset import Scene
from fractaldb_gen.formats.exporters.base import Exporter, Results
from fractaldb_gen.formats.exporters.ply_writer import write_ply
from fractaldb_gen.formats.labels import point_classes

_POSITION = [(axis, "<f4") for axis in "xyz"]
_COLOUR = [(channel, "u1") for channel in ("red", "green", "blue")]
_EDGE = [("vertex1", "<i4"), ("vertex2", "<i4")]


class MeshLab(Exporter):
    """The vertices are a scene's points, and then the eight corners of each box."""

    point_bytes = 17
    next_step = "Open a file under {to} in MeshLab. Its edges are the boxes."

    def write_scene(self, split: str, index: int, scene: Scene) -> None:
        count = len(scene.boxes)
        corners = boxes.corners(scene.boxes).reshape(-1, 3)
        positions = np.concatenate([scene.points, corners])
        objects = np.concatenate([scene.objects, np.repeat(np.arange(count), 8)])
        channels = (255 * palette(count)).astype(np.uint8).T.take(objects, axis=1)
        columns = [*positions.T, *channels]
        fields = [*_POSITION, *_COLOUR]
        if scene.segments is not None:
            columns.append(np.pad(scene.segments, (0, len(corners)), constant_values=-1))
            fields.append(("label", "<i2"))
        vertices = np.rec.fromarrays(columns, fields)

        first_corners = len(scene.points) + 8 * np.arange(count)
        ends = first_corners[:, None, None] + boxes.EDGES  # (boxes, 12, 2)
        edges = np.rec.fromarrays(ends.reshape(-1, 2).T, _EDGE)
        write_ply(self.path(f"{split}/{index:06d}.ply"), vertex=vertices, edge=edges)

    def finish(self, results: Results) -> None:
        if self.db.segment_names:
            self.write_text(point_classes.FILE_NAME, point_classes.as_text(self.db.segment_names))
