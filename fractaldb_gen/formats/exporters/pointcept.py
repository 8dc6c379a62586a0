"""Pointcept's default dataset, for semantic and instance segmentation."""

from functools import cached_property

import numpy as np

from fractaldb_gen.core.arrays import Array
from fractaldb_gen.core.names import loosely
from fractaldb_gen.dataset import Scene
from fractaldb_gen.formats.exporters.base import Exporter, Results, stored_bytes
from fractaldb_gen.formats.exporters.extent import width_of

_INDOOR_GRID, _OUTDOOR_GRID = 0.02, 0.05  # metres, as in its configs for ScanNet and nuScenes
_WIDEST_ROOM = 60  # metres
_FILES = {"colours": "color", "normals": "normal", "intensity": "strength"}  # its scales are ours


class Pointcept(Exporter):
    """A folder for each scene, with each point's place, class, object and attributes."""

    point_bytes = 20
    attributes = tuple(_FILES)
    adapter = "pointcept"

    @cached_property
    def scenery(self) -> list[int]:
        """The classes of points that no box has the name of, such as the floor."""
        boxed = set(map(loosely, self.db.class_names))
        names = map(loosely, self.db.segment_names)
        return [row for row, name in enumerate(names) if name not in boxed]

    def carried_bytes(self) -> int:
        return stored_bytes(self.carried)

    def write_scene(self, split: str, index: int, scene: Scene) -> float:
        segments = scene.point_classes
        objects: Array = scene.objects
        if scene.segments is not None:
            if self.traits.boxes_overlap:
                objects = self._objects_of_one_class(scene, segments)
            # Pointcept would make one instance of all the objects' points that are in no box.
            is_left_over = (objects < 0) & ~np.isin(segments, [-1, *self.scenery], kind="table")
            objects = np.where(is_left_over, len(scene.boxes) + segments.astype(np.int32), objects)
        arrays = {
            "coord": scene.points,
            "segment": segments.astype(np.int32, copy=False),
            "instance": objects.astype(np.int32),
        }
        for name in self.carried:
            arrays[_FILES[name]] = scene.attributes[name].reshape(len(scene.points), -1)
        for name, array in arrays.items():
            np.save(self.path(f"{split}/scene_{self.serial(split, index)}/{name}.npy"), array)
        return width_of(scene.points)  # and not its reach, as the configs centre each scene

    def finish(self, results: Results) -> None:
        self.write_classes(self.db.point_class_names)
        widest = max((width for widths in results.values() for width in widths), default=0)
        grid = _OUTDOOR_GRID if widest > _WIDEST_ROOM else _INDOOR_GRID
        self.write_facts(grid=grid, scenery=self.scenery, inputs=self._inputs())

    def _inputs(self) -> list[str]:
        """What the networks take: as on ScanNet or on nuScenes, if the points have all of that."""
        if "colours" in self.carried:
            return ["color", "normal"] if "normals" in self.carried else ["coord", "color"]
        return ["coord", "strength"] if "intensity" in self.carried else ["coord"]

    def _objects_of_one_class(self, scene: Scene, segments: Array) -> Array:
        """A box also holds some floor or wall, and Pointcept takes an instance to be of one class.

        It keeps the points of the class that has its name or, failing that, of its commonest class.
        """
        segment_of = {loosely(name): row for row, name in enumerate(self.db.segment_names)}
        objects = np.full_like(scene.objects, -1)
        for row, label in enumerate(scene.labels):
            held = (scene.objects == row) & (segments >= 0)
            if held.any():
                commonest = np.bincount(segments[held]).argmax()
                own = segment_of.get(loosely(self.db.class_names[label]), commonest)
                objects[held & (segments == own)] = row
        return objects
