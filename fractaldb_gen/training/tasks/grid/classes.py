"""The classes that the top-down detector tells apart."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from fractaldb_gen.dataset import Scene
from fractaldb_gen.training.data import Data

_OTHER = "object"


class Classes:
    """Beside classes with names, the abstract categories are one: a number tells a user nothing."""

    def __init__(self, data: Data, names: Sequence[str]) -> None:
        if not data.abstract.issuperset(names):
            names = [_OTHER if name in data.abstract else name for name in names]
        rows = {name: row for row, name in enumerate(dict.fromkeys(names))}
        self.labels = data.labels(list(rows))
        self._of_categories = np.array([rows[name] for name in names], np.int32)

    def relabelled(self, scene: Scene) -> Scene:
        return dataclasses.replace(scene, labels=self._of_categories[scene.labels])
