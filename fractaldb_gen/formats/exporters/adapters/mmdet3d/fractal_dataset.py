"""SUN RGB-D's dataset class and metric, for this export's classes."""

import json
from pathlib import Path
from typing import ClassVar

import numpy as np
from mmdet3d.datasets import SUNRGBDDataset
from mmdet3d.evaluation import IndoorMetric
from mmdet3d.registry import DATASETS, METRICS

NAMES = json.loads(Path(__file__).with_name("classes.json").read_bytes())
COLUMNS = json.loads(Path(__file__).with_name("facts.json").read_bytes())["columns"]


@DATASETS.register_module()
class FractalDataset(SUNRGBDDataset):
    METAINFO: ClassVar[dict] = {"classes": tuple(NAMES)}

    def __init__(self, pipeline: list, **options: object) -> None:
        """The stock pipelines read six columns, and would take a seventh for the next point's x."""
        load, *steps = pipeline
        super().__init__(pipeline=[dict(load, load_dim=COLUMNS), *steps], **options)


@METRICS.register_module()
class FractalMetric(IndoorMetric):
    """It scores only the classes that have a true box. Any other would make the mean NaN."""

    def compute_metrics(self, results: list) -> dict:
        present = list({label for truth, _ in results for label in truth["gt_labels_3d"]})
        scored = [(truth, of_classes(found, present)) for truth, found in results]
        return super().compute_metrics(scored)


def of_classes(found: dict, labels: list) -> dict:
    """A scene's found boxes, with their scores and labels, that have one of `labels`."""
    rows = np.flatnonzero(np.isin(found["labels_3d"], labels)).tolist()
    return {name: values[rows] for name, values in found.items()}
