"""Which generated things may stand unlabelled among a user's own, and not be taken for them."""

import re

import numpy as np

from fractaldb_gen.shapes.instances import InstanceSource
from fractaldb_gen.shapes.meshes import Size

_ALIKE = 1.25  # two things are alike if no side of one is longer than the other's by this factor
_SAMPLE = 16  # instances of each class

_OTHER_NAMES = {
    "carton": "box pack packet package parcel book",
    "can": "tin tube tub jar canister cylinder",
    "bottle": "flask",
    "bowl": "dish plate cup mug beaker",
    "pallet": "palette skid europallet",
    "crate": "tote bin box klt",
    "load": "box carton parcel package cargo",
    "drum": "barrel keg",
}


class Lookalikes:
    """It knows a dataset's classes by the words in their names, and by their sides."""

    def __init__(self, instances: InstanceSource) -> None:
        self.instances = instances
        words = {word for name in instances.names for word in _words_in(name)}
        self._named = {
            kind
            for kind, others in _OTHER_NAMES.items()
            for name in (kind, *others.split())
            if words & {name, f"{name}s", f"{name}es"}
        }

        sized, unsized = [], []
        for label in range(instances.class_count):
            rows = instances.rows_of(label)
            for row in rows[:: 1 + len(rows) // _SAMPLE]:
                if size := instances.real_size(int(row)):
                    sized.append(sorted(size))
                else:
                    [(low, high)] = instances.bounds(np.array([row]))
                    unsized.append(sorted((high - low) / (high - low).max()))
        self._sides = np.array(sized).reshape(-1, 3)
        self._proportions = np.array(unsized).reshape(-1, 3)

    def include(self, kind: str, size: Size) -> bool:
        """Whether a thing of this kind and size could be taken for one of the classes."""
        if kind in self._named:
            return True
        sides = np.array(sorted(size))
        known = np.concatenate([self._sides, self._proportions * sides[-1]])
        return bool(((known < _ALIKE * sides) & (sides < _ALIKE * known)).all(axis=1).any())


def _words_in(name: str) -> list[str]:
    """Those of 003_cracker_box, and of CrackerBox."""
    return [word.casefold() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
