"""Pointcept's default dataset, for semantic and instance segmentation."""

import numpy as np

from fractaldb_gen.core.arrays import Array
from fractaldb_gen.dataset import Scene
from fractaldb_gen.formats.exporters.base import Exporter, Results


class Pointcept(Exporter):
    """A folder for each scene, with each point's place, class and object."""

    point_bytes = 20
    next_step = (
        'In a Pointcept config: type="DefaultDataset", data_root="{to}", the names of '
        'classes.json, feat_keys=("coord",), and segment_ignore_index=(-1,) for InstanceParser.'
    )

    def write_scene(self, split: str, index: int, scene: Scene) -> None:
        segments: Array
        if scene.segments is None:
            labels = np.append(scene.labels, np.int32(-1))  # the last is the background's
            segments = labels.take(scene.objects)
        else:
            segments = scene.segments
        objects = scene.objects
        if scene.segments is not None and self.db.settings.holds_scans:
            objects = self._objects_of_one_class(scene, scene.segments)
        arrays = {
            "coord": scene.points,
            "segment": segments.astype(np.int32, copy=False),
            "instance": objects.astype(np.int32),
        }
        for name, array in arrays.items():
            np.save(self.path(f"{split}/scene_{self.serial(split, index)}/{name}.npy"), array)

    def finish(self, results: Results) -> None:
        self.write_classes(self.db.segment_names or self.db.class_names)

    def _objects_of_one_class(self, scene: Scene, segments: Array) -> Array:
        """A box also holds some floor or wall, and Pointcept takes an instance to be of one class.

        It keeps the points of the class that has its name or, failing that, of its commonest class.
        """
        segment_of = {name: row for row, name in enumerate(self.db.segment_names)}
        objects = np.full_like(scene.objects, -1)
        for row, label in enumerate(scene.labels):
            held = (scene.objects == row) & (segments >= 0)
            if held.any():
                commonest = np.bincount(segments[held]).argmax()
                own = segment_of.get(self.db.class_names[label], commonest)
                objects[held & (segments == own)] = row
        return objects
