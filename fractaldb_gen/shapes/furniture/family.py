"""The classes of SUN RGB-D's and ScanNet's detection benchmarks."""

from typing import ClassVar

from fractaldb_gen.settings.dataset import Categories
from fractaldb_gen.shapes.designs import Designs, NamedFamily
from fractaldb_gen.shapes.furniture import bathroom, beds, fittings, seats, storage, tables

_SUNRGBD = "bed table sofa chair toilet desk dresser night_stand bookshelf bathtub"
_SCANNET = (
    "cabinet bed chair sofa table door window bookshelf picture counter desk curtain refrigerator "
    "shower_curtain toilet sink bathtub garbagebin"
)


class Furniture(NamedFamily):
    """One benchmark's classes in VoteNet's order, or SUN RGB-D's and then ScanNet's others."""

    designs: ClassVar[Designs] = {
        "bed": beds.bed,
        "table": tables.table,
        "sofa": seats.sofa,
        "chair": seats.chair,
        "toilet": bathroom.toilet,
        "desk": tables.desk,
        "dresser": storage.dresser,
        "night_stand": storage.night_stand,
        "bookshelf": storage.bookshelf,
        "bathtub": bathroom.bathtub,
        "cabinet": storage.cabinet,
        "door": fittings.door,
        "window": fittings.window,
        "picture": fittings.picture,
        "counter": storage.counter,
        "curtain": fittings.curtain,
        "refrigerator": storage.refrigerator,
        "shower_curtain": fittings.shower_curtain,
        "sink": bathroom.sink,
        "garbagebin": storage.garbage_bin,
    }

    @classmethod
    def class_names(cls, settings: Categories) -> list[str]:
        chosen = {"sunrgbd": _SUNRGBD.split(), "scannet": _SCANNET.split()}
        return chosen.get(settings.classes, list(cls.designs))
