"""SUN RGB-D's dataset class, with this export's classes."""

import json
from pathlib import Path
from typing import ClassVar

from mmdet3d.datasets import SUNRGBDDataset
from mmdet3d.registry import DATASETS

NAMES = json.loads(Path(__file__).with_name("classes.json").read_bytes())


@DATASETS.register_module()
class FractalDataset(SUNRGBDDataset):
    METAINFO: ClassVar[dict] = {"classes": tuple(NAMES)}
