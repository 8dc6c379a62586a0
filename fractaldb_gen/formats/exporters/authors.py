"""Export to the layout that the paper's scripts write. It has no splits: ours go in `val/`."""

import json
from functools import cached_property

import numpy as np

from fractaldb_gen.core.arrays import Array
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.formats.exporters.base import Batch, Exporter
from fractaldb_gen.formats.exporters.ply import write_ply
from fractaldb_gen.settings.dataset import SPLITS

MAPS, MODELS, SCENES = "3DIFS_param", "3Dfractalmodel", "3Dfractalscene"
SPLIT_FOLDERS = {"train": ".", "val": "val"}


class AuthorsFiles(Exporter):
    next_step = (
        f"{{to}} has {MAPS}, {MODELS} and {SCENES} as the paper's scripts write them. "
        "`fractaldb-gen import authors {to} --out DIR` reads it back."
    )

    def batches(self) -> list[Batch]:
        """With a limit, only the models that the exported scenes use."""
        db, stages = self.db, self.db.manifest.stages
        if stages["categories"].imported == "shapes":
            raise UsageError("The authors' layout is for fractals, and these shapes have no maps.")
        assert db.settings.categories
        batches = [Batch("categories", self._maps, {"": range(len(db.categories))}, 4096)]
        if "instances" in stages:
            models = {split: self._model_rows(split) for split in SPLITS}
            batches.append(
                Batch("instances", self._model, models, 24 * db.settings.categories.points)
            )
        if "scenes" in stages:
            batches.append(Batch("scenes", self._layout, self.scene_rows(), 4096))
        return batches

    def _model_rows(self, split: str) -> list[int] | range:
        if self.limit is None or "scenes" not in self.db.manifest.stages:
            return range(len(self.db.instances(split)))[: self.limit]
        used = self.db.scenes(split).column("instances", 0, self.limit)
        return np.unique(used[used >= 0]).tolist()  # type: ignore[no-any-return]

    @cached_property
    def _names(self) -> list[str]:
        return self.db.manifest.class_names or [f"{i:06d}" for i in range(len(self.db.categories))]

    @cached_property
    def _labels(self) -> dict[str, Array]:
        return {split: self.db.instances(split).column("category") for split in SPLITS}

    def _file_name(self, split: str, row: int) -> str:
        labels = self._labels[split]  # in rising order
        first = np.searchsorted(labels, labels[row])
        return f"{self._names[labels[row]]}_{row - first:04d}.ply"

    def _maps(self, _split: str, label: int) -> None:
        category = self.db.categories[label]
        maps = category.maps
        rows = np.column_stack([maps[..., :3].reshape(-1, 9), maps[..., 3], category.probabilities])
        path = self.path(f"{MAPS}/{self._names[label]}.csv")
        np.savetxt(path, rows[rows.any(axis=1)], delimiter=",")

    def _model(self, split: str, row: int) -> None:
        instance = self.db.instances(split)[row]
        points = instance.points.astype(np.float64)
        points -= points.T.copy().mean(axis=1)
        folder = f"{SPLIT_FOLDERS[split]}/{MODELS}/{self._names[instance.category]}"
        vertex = points.view([(axis, "<f8") for axis in "xyz"])[:, 0]
        write_ply(self.path(f"{folder}/{self._file_name(split, row)}"), vertex=vertex)

    def _layout(self, split: str, index: int) -> None:
        layout = self.db.scenes(split).placement(index)
        objects = [
            {
                "size": size,
                "c_pos": [box[0], box[1], size[2] / 2],
                "theta": box[6],
                "class_name": self._names[label],
                "file_name": self._file_name(split, row),
            }
            for box, label, row, size, _ in zip(*(part.tolist() for part in layout), strict=True)
        ]
        self.write_text(
            f"{SPLIT_FOLDERS[split]}/{SCENES}/scene_{index:05d}.json", json.dumps(objects)
        )
