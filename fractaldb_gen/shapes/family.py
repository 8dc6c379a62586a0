"""What a family of shapes provides."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from fractaldb_gen.core.arrays import Arrays, Faults, Floats, Integers
from fractaldb_gen.core.columns import Columns
from fractaldb_gen.core.random import draw, stream
from fractaldb_gen.settings.dataset import Categories
from fractaldb_gen.settings.owned import OwnsSettings
from fractaldb_gen.shapes.meshes import Mesh, Size, sample_surface

if TYPE_CHECKING:
    from fractaldb_gen.shapes.designs import Designs

_MESH, _POINTS = -1, -2  # draws of a key, apart from those that its `Dice` make


@dataclass
class Family(OwnsSettings, ABC):
    """A kind of shape. Its candidates are numbered, and the first accepted ones are categories."""

    seed: int
    settings: Categories  # with this family's own number of categories
    designs: "Designs" = field(default_factory=dict)  # those of the dataset's edition
    materials: Collection[str] = ()  # the names of that edition's

    version: ClassVar[int] = 1
    """Datasets record it. It must rise if the same settings ever give other bits."""

    parameters: ClassVar[Columns] = {}
    """What is stored of a category, besides its points."""

    @classmethod
    def class_names(cls, settings: Categories) -> list[str]:
        """The real classes that are its only categories, if any. Their meshes are in metres."""
        return []

    def check_settings(self) -> None:
        """Raise a UsageError if the settings cannot work. By default, all do."""
        return

    def warm_up(self) -> None:
        """Run the kernels of `accepted` once, so that forked workers inherit their code."""
        return

    def accepted(self, candidates: range) -> Integers:
        """The numbers of those candidates that are good shapes, in order. By default, all."""
        return np.arange(candidates.start, candidates.stop)

    @abstractmethod
    def make(self, numbers: Integers, out: Arrays) -> None:
        """Fill a row of `out` for each of these candidates: the `parameters`, and "points".

        A model's points lie in [-1, 1], with z up. Their order must be random, because instances
        and scenes take runs of them as samples.
        """

    def faults(self, arrays: Arrays, imported: bool) -> Faults:
        """Check stored categories against the family's own rules. By default, it has none."""
        yield from ()

    def key_of(self, number: int) -> int:
        """A candidate's random key."""
        return draw(self._search_key, number)

    @cached_property
    def _search_key(self) -> int:
        return search_key(self.seed)


class MeshFamily(Family):
    """A family that makes a mesh for each instance, and so needs no FractalNoiseMix to vary."""

    @abstractmethod
    def mesh(self, number: int, key: int) -> Mesh:
        """The instance of candidate `number` that has this random key."""

    def make(self, numbers: Integers, out: Arrays) -> None:
        for number, points in zip(numbers.tolist(), out["points"], strict=True):
            key = draw(self.key_of(number), _MESH)
            sample_model(self.mesh(number, key), key, points)


def half_sides(mesh: Mesh) -> Size:
    """Of a mesh's box, when its proportions are kept and its longest side is 2."""
    depth, width, height = mesh.size
    longest = max(mesh.size)
    return depth / longest, width / longest, height / longest


def sample_model(mesh: Mesh, key: int, points: Floats) -> None:
    """Fill `points` from a mesh, in a box of its `half_sides`."""
    vertices = (mesh.vertices * np.array(half_sides(mesh), np.float32)).astype(np.float64)
    sample_surface(draw(key, _POINTS), vertices, mesh.faces, points)


def search_key(seed: int) -> int:
    """Candidate n of any family has draw n of this key as its own."""
    return stream(seed, "categories")
