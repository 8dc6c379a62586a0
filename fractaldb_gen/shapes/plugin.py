"""The base of a user's own family."""

from abc import abstractmethod
from functools import partial
from typing import ClassVar

import numpy as np

from fractaldb_gen.core.dice import Dice
from fractaldb_gen.settings.dataset import Categories
from fractaldb_gen.settings.plugin_parts import PluginPart, as_names
from fractaldb_gen.settings.plugins import PluginError
from fractaldb_gen.shapes.assembly import Assembly
from fractaldb_gen.shapes.designs import designed
from fractaldb_gen.shapes.family import MeshFamily
from fractaldb_gen.shapes.meshes import Mesh


class PluginFamily(PluginPart, MeshFamily):
    """Things at their real sizes, with a category for each of its `classes`."""

    kind = "family"

    classes: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def design(self, name: str, shape: Assembly, dice: Dice) -> None:
        """Add the parts of one random thing of a class to `shape`, in metres."""

    @classmethod
    def recorded_names(cls) -> list[str]:
        return list(as_names(cls.classes))

    @classmethod
    def check_complete(cls) -> None:
        super().check_complete()
        if not cls.classes:
            raise PluginError(f'{cls.__name__} needs classes, as in classes = ("nut", "bolt").')

    @classmethod
    def class_names(cls, settings: Categories) -> list[str]:
        return cls.recorded_names()

    def mesh(self, number: int, key: int) -> Mesh:
        name = self.recorded_names()[number]
        with self.users_code():
            mesh = designed(partial(self.design, name), key)
            if not np.isfinite(mesh.vertices).all():
                raise PluginError(f"The shape {name!r} has no size, or a place that is not finite.")
            for material, _ in mesh.materials:
                if material not in self.materials:
                    raise PluginError(
                        f"The shape {name!r} is of the material {material!r:.60}. "
                        f"Choose from {', '.join(self.materials)}."
                    )
        return mesh
