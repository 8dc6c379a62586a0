"""This export as a dataset of OpenPCDet.

With several GPUs its loaders are spawned, and each imports the class from here.
"""

from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
from pcdet import datasets
from pcdet.ops.iou3d_nms import iou3d_nms_utils

EXPORT = Path(__file__).resolve().parent
THRESHOLDS = (0.25, 0.5, 0.7)  # of 3D IoU


class FractalDataset(datasets.CustomDataset):
    """It needs no info files, and scores any classes, where the stock one knows KITTI's alone."""

    def __init__(self, **options: object) -> None:
        super().__init__(**dict(options, root_path=EXPORT))

    def include_data(self, mode: str) -> None:
        for serial in self.sample_id_list:
            lines = (EXPORT / "labels" / f"{serial}.txt").read_text("utf-8").splitlines()
            words = np.array([line.split(" ") for line in lines], str).reshape(-1, 8)
            labels = {"name": words[:, 7], "gt_boxes_lidar": words[:, :7].astype(np.float32)}
            self.custom_infos.append({"point_cloud": {"lidar_idx": serial}, "annos": labels})

    def evaluation(self, det_annos: list, class_names: list, **_options: object) -> tuple:
        """Mean average precision over the classes that have a true box."""
        truths = [info["annos"] for info in self.custom_infos]
        names, counts = np.unique(np.concatenate([t["name"] for t in truths]), return_counts=True)
        results = {}
        for threshold in THRESHOLDS:
            judged = defaultdict(list)
            for scene, found in enumerate(det_annos):
                for name, score, is_hit in judge(found, truths[scene], threshold):
                    judged[name].append((score, is_hit))
            by_class = map(average_precision, (judged[name] for name in names), counts)
            results[f"mAP@{threshold}"] = float(np.mean(list(by_class)))
        return "  ".join(f"{name} {value:.3f}" for name, value in results.items()), results


def judge(found: dict, truth: dict, threshold: float) -> list:
    """Each found box's class and score, and whether it is the first to find a true box."""
    overlaps = np.zeros((len(found["name"]), 1 + len(truth["name"])))  # the first is for no box
    if overlaps[:, 1:].size:
        pair = found["boxes_lidar"], truth["gt_boxes_lidar"]
        ious = iou3d_nms_utils.boxes_iou3d_gpu(*(torch.tensor(b).float().cuda() for b in pair))
        overlaps[:, 1:] = ious.cpu().numpy() * (found["name"][:, None] == truth["name"])

    taken = set()
    verdicts = []
    for row in np.argsort(-found["score"]):
        nearest = overlaps[row].argmax()
        is_hit = overlaps[row, nearest] >= threshold and nearest not in taken
        if is_hit:
            taken.add(nearest)
        verdicts.append((found["name"][row], found["score"][row], is_hit))
    return verdicts


def average_precision(judged: list, true_count: int) -> float:
    """The area under the envelope of the precision."""
    hits = np.array([is_hit for _, is_hit in sorted(judged, key=lambda one: -one[0])], bool)
    precision = hits.cumsum() / np.arange(1, len(hits) + 1)
    envelope = np.maximum.accumulate(precision[::-1])[::-1]
    return envelope[hits].sum() / true_count
