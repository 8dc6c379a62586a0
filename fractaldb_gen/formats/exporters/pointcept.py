"""Pointcept's default dataset, for semantic and instance segmentation."""

import numpy as np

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
        labels = np.append(scene.labels, np.int32(-1))  # the last is the background's
        arrays = {
            "coord": scene.points,
            "segment": labels.take(scene.objects),
            "instance": scene.objects.astype(np.int32),
        }
        for name, array in arrays.items():
            np.save(self.path(f"{split}/scene_{self.serial(split, index)}/{name}.npy"), array)

    def finish(self, results: Results) -> None:
        self.write_classes(self.db.class_names)
