"""A dataset's classes, as a layout tells them: which is a pallet, and what is like any of them.

Nothing without a box should pass for an imported class. So a generated thing is left out if a class
has about its size, or is named as it is or as something similar. The last word of a name counts:
`003_sugar_box` keeps cartons out, and `mug` bowls. `EuroPallet` is a pallet, and `pallet_jack` is
not. For shapes with no real size, proportions are compared.
"""

import re
from functools import cached_property

import numpy as np

from fractaldb_gen.core.arrays import Array
from fractaldb_gen.shapes.instances import InstanceSource
from fractaldb_gen.shapes.meshes import Size

_ALIKE = 1.25  # two things are alike if no side of one is longer than the other's by this factor
_SAMPLE = 16  # instances of each class

_SYNONYMS = {
    "pallet": "palette skid europallet",
    "crate": "tote klt",
    "drum": "barrel",
    "person": "people human worker pedestrian",
    "trolley": "cart",
}
_SIMILAR = {
    "carton": "box pack packet package parcel book",
    "can": "tin tube tub jar canister cylinder",
    "bottle": "flask",
    "bowl": "dish plate cup mug beaker",
    "crate": "bin box",
    "load": "box carton parcel package cargo",
    "drum": "keg",
}


class KnownClasses:
    """It knows a dataset's classes by the last words of their names, and by their sides."""

    def __init__(self, instances: InstanceSource) -> None:
        self.instances = instances
        self._nouns = [_noun_of(name) for name in instances.names]
        self._called: dict[str, list[int]] = {}
        self._others: dict[tuple[str, ...], list[int]] = {}

    def called(self, kind: str) -> list[int]:
        """The classes whose names end with this word, as euro_pallet does and pallet_jack not."""
        if kind not in self._called:
            names = (kind, *_SYNONYMS.get(kind, "").split())
            forms = {name + ending for name in names for ending in ("", "s", "es")}
            self._called[kind] = [label for label, noun in enumerate(self._nouns) if noun in forms]
        return self._called[kind]

    def called_none_of(self, kinds: tuple[str, ...]) -> list[int]:
        """The classes that are not `called` by any of these words."""
        if kinds not in self._others:
            taken = {label for kind in kinds for label in self.called(kind)}
            self._others[kinds] = sorted(set(range(self.instances.class_count)) - taken)
        return self._others[kinds]

    def resemble(self, kind: str, size: Size) -> bool:
        """Whether a thing of this kind and size could be taken for one of the classes."""
        if any(map(self.called, (kind, *_SIMILAR.get(kind, "").split()))):
            return True
        sides = np.array(sorted(size))
        real, proportions = self._sides
        known = np.concatenate([real, proportions * sides[-1]])
        return bool(((known < _ALIKE * sides) & (sides < _ALIKE * known)).all(axis=1).any())

    @cached_property
    def _sides(self) -> tuple[Array, Array]:
        """Rising sides, (instances, 3): in metres, and of those with no size as proportions."""
        instances = self.instances
        real, proportions = [], []
        for label in range(instances.class_count):
            rows = instances.rows_of(label)
            for row in rows[:: 1 + len(rows) // _SAMPLE]:
                if size := instances.real_size(int(row)):
                    real.append(sorted(size))
                else:
                    [(low, high)] = instances.bounds(np.array([row]))
                    proportions.append(sorted((high - low) / (high - low).max()))
        return np.reshape(real, (-1, 3)), np.reshape(proportions, (-1, 3))


def _noun_of(name: str) -> str:
    """The last word, which is "box" in both 003_cracker_box and CrackerBox2."""
    words: list[str] = re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)
    return words[-1].casefold() if words else ""
