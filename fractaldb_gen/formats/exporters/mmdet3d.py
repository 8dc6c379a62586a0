"""MMDetection3D: points, JSON info files, a dataset class and a VoteNet config."""

import json

from fractaldb_gen.dataset import Scene
from fractaldb_gen.formats.exporters.base import GREY, Exporter, Results, with_columns
from fractaldb_gen.loaders.patches.scoring import MANY_CLASSES
from fractaldb_gen.loaders.sizes import size_templates


class MMDetection3D(Exporter):
    """A scene's result is its entry in the info file, as JSON."""

    is_for_detection = True
    point_bytes = 24
    adapter = "mmdet3d"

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
        sizes = size_templates(self.db).tolist()
        self.write_facts(sizes=sizes, per_class_proposal=len(names) <= MANY_CLASSES)
