"""What a network's outputs stand for, and when two networks' classes are the same."""

import re
from dataclasses import dataclass, field

import numpy as np

from fractaldb_gen.core.arrays import Floats
from fractaldb_gen.core.names import loosely

_NUMBERED = re.compile(r"\d{6}")  # how generated categories are named


@dataclass(frozen=True, eq=False)
class Labels:
    """The classes of some data, and how its boxes are encoded."""

    class_names: list[str]
    origins: tuple[str, ...] = ()
    """Digests of what numbered the classes. Numbers mean the same where one digest is shared."""
    heading_bins: int = 1
    templates: Floats = field(default_factory=lambda: np.ones((1, 3), np.float32))
    """Sizes (1, 3) that serve all classes, or (classes, 3)."""
    are_of_points: bool = False  # and not of boxes or shapes

    def shared_with(self, other: "Labels") -> dict[int, int]:
        """For each class that `other` has too, its label here and its label there."""
        same_numbers = not set(self.origins).isdisjoint(other.origins)
        exact = {name: label for label, name in enumerate(other.class_names)}
        loose = {loosely(name): label for name, label in exact.items()}
        shared = {}
        for label, name in enumerate(self.class_names):
            theirs = exact.get(name, loose.get(loosely(name)))
            if theirs is not None and (same_numbers or not _NUMBERED.fullmatch(name)):
                shared[label] = theirs
        return shared
