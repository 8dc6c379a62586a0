"""Run one of VoteNet's scripts with this export in the place of SUN RGB-D. It edits no file."""

import runpy
import sys
from collections import defaultdict
from pathlib import Path

sys.path += [str(Path(folder).resolve()) for folder in ("models", "sunrgbd", "utils")]

import ap_helper
import eval_det
import model_util_sunrgbd
import sunrgbd_detection_dataset as sunrgbd
from fractal_config import EXPORT, FractalDatasetConfig

FAR_AWAY = 1e4
MANY_CLASSES = 40

stock_parse_predictions = ap_helper.parse_predictions


class FractalDataset(sunrgbd.SunrgbdDetectionVotesDataset):
    def __init__(
        self,
        split_set: str,
        num_points: int,
        augment: bool,
        use_color: bool,
        use_height: bool,
        use_v1: bool,
    ) -> None:
        folder = EXPORT / f"fractal_{split_set}"
        self.data_path = str(folder)
        self.scan_names = sorted(path.name[:6] for path in folder.glob("[0-9]*_bbox.npy"))
        self.num_points = num_points
        self.augment = augment
        self.use_color = use_color
        self.use_height = use_height

    def __getitem__(self, index: int) -> dict:
        """The objectness loss would take padding at 0 for an object in the middle of the room."""
        sample = super().__getitem__(index)
        sample["center_label"][sample["box_label_mask"] == 0] = FAR_AWAY
        return sample


def parse_predictions(end_points: dict, options: dict) -> list:
    """With many classes, a box counts for its likeliest alone. All would not fit in memory."""
    if options["dataset_config"].num_class > MANY_CLASSES:
        options = dict(options, per_class_proposal=False)
    return stock_parse_predictions(end_points, options)


def score_classes(found: dict, truth: dict, **options: object) -> tuple:
    """Only the classes that have a true box. Any other would make the mean NaN."""
    found_by_class = defaultdict(lambda: defaultdict(list))
    for scan, entries in found.items():
        for label, corners, score in entries:
            found_by_class[label][scan].append((corners, score))
    truth_by_class = defaultdict(lambda: defaultdict(list))
    for scan, entries in truth.items():
        for label, corners in entries:
            truth_by_class[label][scan].append(corners)

    recalls, precisions, averages = {}, {}, {}
    for label, true_boxes in truth_by_class.items():
        scores = eval_det.eval_det_cls(found_by_class[label], true_boxes, **options)
        recalls[label], precisions[label], averages[label] = scores
    return recalls, precisions, averages


if __name__ == "__main__":
    model_util_sunrgbd.SunrgbdDatasetConfig = FractalDatasetConfig
    sunrgbd.DC = FractalDatasetConfig()
    sunrgbd.SunrgbdDetectionVotesDataset = FractalDataset
    ap_helper.parse_predictions = parse_predictions
    ap_helper.eval_det_multiprocessing = score_classes

    del sys.argv[0]
    runpy.run_path(sys.argv[0], run_name="__main__")
