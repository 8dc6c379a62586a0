"""What a network's outputs stand for, and when two networks' classes are the same.

Names match whatever their case, spaces, hyphens and underscores, and a number that a user gave a
class is a name too. Abstract categories have no names. They are the same classes only if the seed
and the search's settings, apart from `n` and `shard_size`, are the same. An export, or a run of the
first release, does not say where its numbers came from, so they match only the data that was
trained on.
"""

from dataclasses import dataclass, field

import numpy as np

from fractaldb_gen.core.arrays import Floats
from fractaldb_gen.core.names import loosely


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
    abstract: frozenset[str] = frozenset()
    """The names that are only the numbers of abstract categories."""

    def shared_with(self, other: "Labels") -> dict[int, int]:
        """For each class that `other` has too, its label here and its label there."""
        same_numbers = not set(self.origins).isdisjoint(other.origins)
        exact = {name: label for label, name in enumerate(other.class_names)}
        loose = {loosely(name): label for name, label in exact.items()}
        shared = {}
        for label, name in enumerate(self.class_names):
            theirs = exact.get(name, loose.get(loosely(name)))
            if theirs is None:
                continue
            is_number = name in self.abstract or other.class_names[theirs] in other.abstract
            if same_numbers or not is_number:
                shared[label] = theirs
        return shared


def named_by_label(class_names: list[str]) -> frozenset[str]:
    """The abstract categories in files that do not list them: exports, and older checkpoints.

    The generator names each of them by its own label.
    """
    return frozenset(name for label, name in enumerate(class_names) if name == f"{label:06d}")
