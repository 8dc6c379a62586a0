"""The classes of SUN RGB-D's and ScanNet's detection benchmarks."""

from fractaldb_gen.settings.dataset import Categories
from fractaldb_gen.settings.families import FurnitureSettings
from fractaldb_gen.shapes.designs import NamedFamily

_SUNRGBD = "bed table sofa chair toilet desk dresser night_stand bookshelf bathtub"
_SCANNET = (
    "cabinet bed chair sofa table door window bookshelf picture counter desk curtain refrigerator "
    "shower_curtain toilet sink bathtub garbagebin"
)


class Furniture(NamedFamily):
    """One benchmark's classes in VoteNet's order, or SUN RGB-D's and then ScanNet's others."""

    own: FurnitureSettings
    kinds = tuple(dict.fromkeys(f"{_SUNRGBD} {_SCANNET}".split()))

    @classmethod
    def class_names(cls, settings: Categories) -> list[str]:
        chosen = {"sunrgbd": _SUNRGBD.split(), "scannet": _SCANNET.split()}
        return chosen.get(settings.of_part(FurnitureSettings).classes, list(cls.kinds))
