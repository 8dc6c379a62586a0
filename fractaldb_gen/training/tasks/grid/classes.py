"""The classes that the top-down detector tells apart."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from fractaldb_gen.dataset import Scene
from fractaldb_gen.training.data import Data

_OTHER = "object"


def telling_names(data: Data, names: Sequence[str]) -> list[str]:
    """Beside classes with names, the abstract categories are one: a number tells a user nothing."""
    if data.abstract.issuperset(names):
        return list(names)
    return [_OTHER if name in data.abstract else name for name in names]


class Classes:
    """One for each of the `telling_names`."""

    def __init__(self, data: Data, names: Sequence[str]) -> None:
        names = telling_names(data, names)
        rows = {name: row for row, name in enumerate(dict.fromkeys(names))}
        self.labels = data.labels(list(rows))
        self._of_categories = np.array([rows[name] for name in names], np.int32)

    def relabelled(self, scene: Scene) -> Scene:
        return dataclasses.replace(scene, labels=self._of_categories[scene.labels])
