"""OpenPCDet's custom dataset."""

from functools import cached_property

import numpy as np

from fractaldb_gen.dataset import Scene
from fractaldb_gen.formats.exporters.base import Exporter, Results, with_columns


class OpenPCDet(Exporter):
    """A scene's result is its line in the list of its split."""

    is_for_detection = True
    point_bytes = 16
    next_step = (
        "In OpenPCDet: move {to} to data/custom, put the names of its classes.json in "
        "custom_dataset.yaml and at the end of custom_dataset.py, then run `python -m "
        "pcdet.datasets.custom.custom_dataset create_custom_infos "
        "tools/cfgs/dataset_configs/custom_dataset.yaml`."
    )

    @cached_property
    def names(self) -> list[str]:
        """Label lines are split at spaces, so names have underscores, and stay distinct."""
        names: dict[str, None] = {}
        for name in self.db.class_names:
            word = "_".join(name.split())
            while not word or word in names:
                word += "_"
            names[word] = None
        return list(names)

    def write_scene(self, split: str, index: int, scene: Scene) -> str:
        serial = self.serial(split, index)
        np.save(self.path(f"points/{serial}.npy"), with_columns(scene.points, 0))
        lines = []
        for box, label in zip(scene.boxes, scene.labels, strict=True):
            words = [*map(str, box), self.names[label]]
            lines.append(" ".join(words) + "\n")
        self.write_text(f"labels/{serial}.txt", "".join(lines))
        return f"{serial}\n"

    def finish(self, results: Results) -> None:
        for split, lines in results.items():
            self.write_text(f"ImageSets/{split}.txt", "".join(lines))
        self.write_classes(self.names)
