"""VoteNet's SUN RGB-D files, which 3DETR reads too."""

import shutil
from pathlib import Path

import numpy as np

from fractaldb_gen.core import boxes
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.dataset import Scene
from fractaldb_gen.formats.exporters.base import (
    Exporter,
    ExportJob,
    Results,
    unit_colours,
    with_columns,
)
from fractaldb_gen.loaders import patches
from fractaldb_gen.loaders.base import SceneSource
from fractaldb_gen.loaders.detection import MAX_OBJECTS, too_many_objects
from fractaldb_gen.loaders.votes import holders, votes

_MOST_SCENES = 10**6


class VoteNetFiles(Exporter):
    """Three files for each scene: its points, their votes, and its boxes."""

    is_for_detection = True
    point_bytes = 64
    attributes = ("colours",)
    adapter = "votenet"

    def jobs(self) -> list[ExportJob]:
        for split, rows in self.scene_rows().items():
            if len(rows) > _MOST_SCENES:
                raise UsageError(
                    f"VoteNet's scene ids have six digits. Use --limit {_MOST_SCENES}."
                )
            most = self.db.scenes(split).column("count", 0, len(rows)).max(initial=0)
            if most > MAX_OBJECTS and self.traits.from_files:
                raise UsageError(
                    f"A scan has {most} boxes, and VoteNet's files hold {MAX_OBJECTS}. "
                    "`export mmdet3d` has no such limit.",
                )
            if most > MAX_OBJECTS:
                raise UsageError(too_many_objects(most, MAX_OBJECTS))
        return super().jobs()

    def write_scene(self, split: str, index: int, scene: Scene) -> None:
        stem = f"fractal_{split}/{index:06d}"
        voted_for = scene.objects
        if self.traits.boxes_overlap:
            voted_for = holders(scene.points, scene.objects, scene.boxes)
        offsets, flags = votes(scene.points, voted_for, scene.boxes)
        flagged = np.concatenate([flags[:, None], offsets], axis=1, dtype=np.float32)
        self.write_npz(f"{stem}_pc.npz", pc=with_columns(scene.points, *unit_colours(scene)))
        self.write_npz(f"{stem}_votes.npz", point_votes=flagged)
        np.save(self.path(f"{stem}_bbox.npy"), boxes.to_sunrgbd(scene.boxes, scene.labels))

    def finish(self, results: Results) -> None:
        (self.folder / "fractal_val").mkdir(exist_ok=True)  # VoteNet lists it even if it is empty
        self.write_classes(self.db.class_names)
        templates = SceneSource.of(self.db, "train").templates
        self.write_facts(templates=templates.tolist(), points=self.db.scenes().settings.points)
        for module in Path(patches.__file__).parent.glob("*.py"):
            shutil.copyfile(module, self.path(f"fractal_patches/{module.name}"))
