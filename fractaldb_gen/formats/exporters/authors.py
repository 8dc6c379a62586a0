"""Export to the layout that the paper's scripts write.

A model is 96 kB, so the paper's million take 100 GB. With a limit, only those that the exported
scenes use are written. `c_pos` holds a box's x and y, and half its object's size along z.
"""

import json
from functools import cached_property

import numpy as np

from fractaldb_gen.core.arrays import Array
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.formats.authors_layout import MAPS, MODELS, SCENES, SPLIT_FOLDERS
from fractaldb_gen.formats.exporters.base import Exporter, ExportJob
from fractaldb_gen.formats.exporters.ply_writer import write_ply
from fractaldb_gen.settings.dataset import SPLITS

_SMALL_FILE_BYTES = 4096
_POINT_BYTES = 24


class AuthorsFiles(Exporter):
    """A CSV for each category, a PLY for each instance, and a JSON for each scene."""

    next_step = (
        f"{{to}} has {MAPS}, {MODELS} and {SCENES} as the paper's scripts write them. "
        "`fractaldb-gen import authors {to} --out DIR` reads it back."
    )

    def jobs(self) -> list[ExportJob]:
        db, stages = self.db, self.db.manifest.stages
        if not db.settings.categories:
            raise UsageError("The authors' layout is for fractals, and these are imported scans.")
        is_from_maps = stages["categories"].imported in (None, "authors")
        if not is_from_maps or db.settings.categories.family != "ifs":
            raise UsageError("The authors' layout is for fractals, and these shapes have no maps.")
        if db.settings.scenes and db.settings.scenes.has_segments:
            raise UsageError("The authors' layout holds only the paper's layout and sensor.")
        categories = {"": range(len(db.categories))}
        jobs = [
            ExportJob(
                "categories",
                lambda _: db.categories,
                self._write_maps,
                categories,
                _SMALL_FILE_BYTES,
            )
        ]
        if "instances" in stages:
            models = {split: self._model_rows(split) for split in SPLITS}
            model_bytes = _POINT_BYTES * db.settings.categories.points
            jobs.append(
                ExportJob("instances", db.instances, self._write_model, models, model_bytes)
            )
        if "scenes" in stages:
            jobs.append(
                ExportJob(
                    "scenes", db.scenes, self._write_objects, self.scene_rows(), _SMALL_FILE_BYTES
                )
            )
        return jobs

    def _model_rows(self, split: str) -> list[int] | range:
        """With a limit, only the models that the exported scenes use."""
        if self.limit is None or "scenes" not in self.db.manifest.stages:
            return range(len(self.db.instances(split)))[: self.limit]
        used = self.db.scenes(split).column("instances", 0, self.limit)
        return [int(row) for row in np.unique(used) if row >= 0]

    @cached_property
    def _names(self) -> list[str]:
        return self.db.stages["categories"].class_names()

    @cached_property
    def _imported_labels(self) -> dict[str, Array]:
        """By split, the label of every instance, in rising order."""
        labels = {}
        for split in SPLITS:
            instances = self.db.instances(split)
            instances.check(range(len(instances)))
            labels[split] = instances.column("category")
        return labels

    def _file_name(self, split: str, label: int, row: int) -> str:
        """A model is numbered within its category. Generated categories are all of one size."""
        if self.db.manifest.stages["instances"].imported:
            number = row - int(np.searchsorted(self._imported_labels[split], label))
        else:
            number = row % self._per_category[split]
        return f"{self._names[label]}_{number:04d}.ply"

    @cached_property
    def _per_category(self) -> dict[str, int]:
        categories = len(self.db.class_names)
        return {split: len(self.db.instances(split)) // categories for split in SPLITS}

    def _write_maps(self, _split: str, label: int) -> None:
        category = self.db.categories[label]
        assert category.maps is not None
        assert category.probabilities is not None
        matrices = category.maps[..., :3].reshape(-1, 9)
        shifts = category.maps[..., 3]
        rows = np.column_stack([matrices, shifts, category.probabilities])
        path = self.path(f"{MAPS}/{self._names[label]}.csv")
        np.savetxt(path, rows[rows.any(axis=1)], delimiter=",")  # unused maps are zero

    def _write_model(self, split: str, row: int) -> None:
        instance = self.db.instances(split)[row]
        points = instance.points.astype(np.float64)
        points -= points.T.copy().mean(axis=1)  # faster than a mean over short rows
        folder = f"{SPLIT_FOLDERS[split]}/{MODELS}/{self._names[instance.category]}"
        vertex = points.view([(axis, "<f8") for axis in "xyz"])[:, 0]
        name = self._file_name(split, instance.category, row)
        write_ply(self.path(f"{folder}/{name}"), vertex=vertex)

    def _write_objects(self, split: str, index: int) -> None:
        placement = self.db.scenes(split).placement(index)
        objects = []
        for number, box in enumerate(placement.boxes.tolist()):
            x, y, *_, yaw = box
            label = placement.labels[number]
            size = placement.sizes[number].tolist()
            objects.append(
                {
                    "size": size,
                    "c_pos": [x, y, size[2] / 2],
                    "theta": yaw,
                    "class_name": self._names[label],
                    "file_name": self._file_name(split, label, placement.instances[number]),
                },
            )
        name = f"{SPLIT_FOLDERS[split]}/{SCENES}/scene_{index:05d}.json"
        self.write_text(name, json.dumps(objects))
