"""VoteNet's SUN RGB-D config, with this export's classes and size templates."""

import json
from pathlib import Path

import numpy as np
from model_util_sunrgbd import SunrgbdDatasetConfig

EXPORT = Path(__file__).resolve().parent


class FractalDatasetConfig(SunrgbdDatasetConfig):
    """It has a template for each class, or one for all."""

    def __init__(self) -> None:
        super().__init__()
        names = json.loads((EXPORT / "classes.json").read_bytes())
        facts = json.loads((EXPORT / "facts.json").read_bytes())
        self.num_class = len(names)
        self.class2type = dict(enumerate(names))
        self.type2class = {name: label for label, name in enumerate(names)}
        self.mean_size_arr = np.array(facts["templates"])
        self.num_size_cluster = len(self.mean_size_arr)
        self.type_mean_size = {name: self.mean_size_arr[self._template(name)] for name in names}

    def size2class(self, size: np.ndarray, type_name: str) -> tuple:
        return self._template(type_name), size - self.type_mean_size[type_name]

    def _template(self, name: str) -> int:
        return self.type2class[name] if self.num_size_cluster > 1 else 0
