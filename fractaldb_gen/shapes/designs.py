"""Real things at their real sizes, each kind made by a function."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import ClassVar

from fractaldb_gen.core.dice import Dice
from fractaldb_gen.settings.dataset import Categories
from fractaldb_gen.shapes.assembly import Assembly
from fractaldb_gen.shapes.family import MeshFamily
from fractaldb_gen.shapes.meshes import Mesh

Design = Callable[[Assembly, Dice], None]
"""It adds the parts of one random thing of a kind, such as a chair, in metres."""

Designs = dict[str, Design]
"""By the name of the kind."""


def designed(design: Design, key: int) -> Mesh:
    """The thing that a design makes with this random key."""
    parts = Assembly()
    design(parts, Dice(key))
    return parts.mesh()


def any_of(styles: dict[Design, int]) -> Design:
    """The design that draws one of several styles, each as often as its weight says."""
    return partial(_in_some_style, styles)


def _in_some_style(styles: dict[Design, int], parts: Assembly, dice: Dice) -> None:
    dice.weighted(styles)(parts, dice)


class NamedFamily(MeshFamily):
    """A family with a category for each of some kinds of thing, as the edition designs them."""

    kinds: ClassVar[tuple[str, ...]]

    @classmethod
    def class_names(cls, settings: Categories) -> list[str]:
        return list(cls.kinds)

    def mesh(self, number: int, key: int) -> Mesh:
        return designed(self.designs[self._names[number]], key)

    @cached_property
    def _names(self) -> list[str]:
        return self.class_names(self.settings)
