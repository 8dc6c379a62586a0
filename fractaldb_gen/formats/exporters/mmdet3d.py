"""MMDetection3D: points, JSON info files, a dataset class and a VoteNet config."""

import json

from fractaldb_gen.dataset import Scene
from fractaldb_gen.formats.exporters.base import GREY, Exporter, Results, with_columns

_DATASET = """import json
from pathlib import Path

from mmdet3d.datasets import SUNRGBDDataset
from mmdet3d.registry import DATASETS


@DATASETS.register_module()
class FractalDataset(SUNRGBDDataset):
    METAINFO = {"classes": tuple(json.loads(Path(__file__).with_name("classes.json").read_bytes()))}
"""

_CONFIG = """# For this folder as data/fractal in an MMDetection3D checkout.
_base_ = ["../../configs/votenet/votenet_8xb16_sunrgbd-3d.py"]
custom_imports = dict(imports=["data.fractal.fractal_dataset"])

classes = {classes}
coder = dict(num_sizes=classes, mean_sizes=[[1.0, 1.0, 1.0] for _ in range(classes)])
model = dict(bbox_head=dict(num_classes=classes, bbox_coder=coder))

fractal = dict(
    type="FractalDataset",
    data_root="data/fractal/",
    metainfo=None,
    modality=dict(use_lidar=True, use_camera=False),
)
train_dataloader = dict(
    dataset=dict(times=1, dataset=dict(fractal, ann_file="fractal_infos_train.json"))
)
val_dataloader = dict(dataset=dict(fractal, ann_file="fractal_infos_val.json"))
test_dataloader = val_dataloader
"""


class MMDetection3D(Exporter):
    """A scene's result is its entry in the info file, as JSON."""

    is_for_detection = True
    point_bytes = 24
    next_step = (
        "In MMDetection3D: move {to} to data/fractal, then run "
        "`PYTHONPATH=. python tools/train.py data/fractal/votenet_fractal.py`."
    )

    def write_scene(self, split: str, index: int, scene: Scene) -> str:
        name = f"{self.serial(split, index)}.bin"
        self.path(f"points/{name}").write_bytes(with_columns(scene.points, *GREY).data)
        labelled = zip(scene.boxes.tolist(), scene.labels.tolist(), strict=True)
        info = {
            "lidar_points": {"lidar_path": name, "num_pts_feats": 6},
            "instances": [{"bbox_3d": box, "bbox_label_3d": label} for box, label in labelled],
        }
        return json.dumps(info)

    def finish(self, results: Results) -> None:
        names = self.db.class_names
        labels = {name: label for label, name in enumerate(names)}
        about = json.dumps({"classes": names, "categories": labels})
        for split, infos in results.items():
            text = f'{{"metainfo": {about}, "data_list": [{", ".join(infos)}]}}\n'
            self.write_text(f"fractal_infos_{split}.json", text)
        self.write_classes(names)
        self.write_text("fractal_dataset.py", _DATASET)
        self.write_text("votenet_fractal.py", _CONFIG.format(classes=len(names)))
