"""VoteNet's SUN RGB-D files, which 3DETR reads too."""

import numpy as np

from fractaldb_gen.core import boxes
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.dataset import Scene
from fractaldb_gen.formats.exporters.base import GREY, Batch, Exporter, Results, with_columns
from fractaldb_gen.loaders.detection import MAX_OBJECTS, too_many_objects
from fractaldb_gen.loaders.scans import holders
from fractaldb_gen.loaders.votenet import votes

_MOST_SCENES = 10**6

_CONFIG = '''"""VoteNet's SUN RGB-D config, with these classes and one size template for all."""

import json
from pathlib import Path

import numpy as np
from model_util_sunrgbd import SunrgbdDatasetConfig


class FractalDatasetConfig(SunrgbdDatasetConfig):
    def __init__(self):
        super().__init__()
        names = json.loads(Path(__file__).resolve().with_name("classes.json").read_text())
        self.num_class, self.num_size_cluster = len(names), 1
        self.class2type = dict(enumerate(names))
        self.type2class = {name: label for label, name in enumerate(names)}
        self.mean_size_arr = np.ones((1, 3))
        self.type_mean_size = dict.fromkeys(names, self.mean_size_arr[0])

    def size2class(self, size, type_name):
        return 0, size - self.mean_size_arr[0]
'''


class VoteNetFiles(Exporter):
    """Three files for each scene: its points, their votes, and its boxes."""

    is_for_detection = True
    point_bytes = 64
    next_step = (
        "In VoteNet: link {to}/fractal_train and fractal_val as "
        "sunrgbd/sunrgbd_pc_bbox_votes_50k_v1_train and _val, link fractal_config.py into "
        "sunrgbd/, and use its FractalDatasetConfig for SunrgbdDatasetConfig in train.py and "
        "sunrgbd_detection_dataset.py.\n"
        "In 3DETR: --dataset_name sunrgbd --dataset_root_dir {to}/fractal, with the names of "
        "classes.json in its SunrgbdDatasetConfig."
    )

    def batches(self) -> list[Batch]:
        for split, rows in self.scene_rows().items():
            if len(rows) > _MOST_SCENES:
                raise UsageError(
                    f"VoteNet's scene ids have six digits. Use --limit {_MOST_SCENES}."
                )
            most = self.db.scenes(split).column("count", 0, len(rows)).max(initial=0)
            if most > MAX_OBJECTS and self.db.settings.holds_scans:
                raise UsageError(
                    f"A scan has {most} boxes, and VoteNet's files hold {MAX_OBJECTS}. "
                    "`export mmdet3d` has no such limit.",
                )
            if most > MAX_OBJECTS:
                raise UsageError(too_many_objects(most, MAX_OBJECTS))
        return super().batches()

    def write_scene(self, split: str, index: int, scene: Scene) -> None:
        stem = f"fractal_{split}/{index:06d}"
        voted_for = scene.objects
        if self.db.settings.holds_scans:  # the boxes of scans may overlap
            voted_for = holders(scene.points, scene.objects, scene.boxes)
        offsets, flags = votes(scene.points, voted_for, scene.boxes)
        flagged = np.concatenate([flags[:, None], offsets], axis=1, dtype=np.float32)
        self.write_npz(f"{stem}_pc.npz", pc=with_columns(scene.points, *GREY))
        self.write_npz(f"{stem}_votes.npz", point_votes=flagged)
        np.save(self.path(f"{stem}_bbox.npy"), boxes.to_sunrgbd(scene.boxes, scene.labels))

    def finish(self, results: Results) -> None:
        (self.folder / "fractal_val").mkdir(exist_ok=True)  # VoteNet lists it even if it is empty
        self.write_classes(self.db.class_names)
        self.write_text("fractal_config.py", _CONFIG)
