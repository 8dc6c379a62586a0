"""The classes of an import of shapes: those of the files, then generated ones, then clutter.

Generated shapes are stored like the files', and stand upright. A fractal has one instance in each
split. A class of the files replaces a generated one of its name. Clutter is not among a dataset's
`instances()`.
"""

from typing import NamedTuple

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.names import loosely
from fractaldb_gen.core.progress import Progress
from fractaldb_gen.core.random import stream
from fractaldb_gen.core.workers import Workers
from fractaldb_gen.editions import edition_numbered
from fractaldb_gen.formats.importers.models import Model, ModelsBySplit
from fractaldb_gen.settings.dataset import SPLITS, Categories
from fractaldb_gen.settings.parts import FAMILIES
from fractaldb_gen.settings.shape_import import ShapeImport
from fractaldb_gen.shapes.catalogue import Catalogue
from fractaldb_gen.shapes.family import Family, MeshFamily
from fractaldb_gen.stages.category_search import find_candidates

_ABSTRACT_CLASSES = 8  # of a family that names none
_INSTANCES = {"train": 64, "val": 16}  # of a generated class that has meshes


class Generated(NamedTuple):
    """One instance of a generated class."""

    label: int
    family: Family
    number: int  # among the family's candidates
    key: int
    has_real_size: bool


class ShapeClass(NamedTuple):
    """A class that has no label yet."""

    name: str
    group: str  # its family's name, or "imported"
    members: dict[str, list[Model | Generated]]  # by split


class Classes(NamedTuple):
    """All that is to be imported."""

    names: list[str]  # by label, with the clutter's last
    labelled: int  # how many are no clutter
    upright: set[str]  # the names of those that stand as they were modelled
    members: dict[str, list[Model | Generated]]  # by split, in the order of their labels


def gather_classes(
    names: list[str], models: ModelsBySplit, settings: ShapeImport, progress: Progress
) -> Classes:
    """Add the generated classes to those of the files, and sort out the clutter."""
    classes = [ShapeClass(name, "imported", {"train": [], "val": []}) for name in names]
    for split in SPLITS:
        for model in models[split]:
            classes[model.label].members[split].append(model)
    for family in Categories.of(family=settings.family).families if settings.family else ():
        taken = {loosely(one.name) for one in classes}
        generated = _generated_classes(family, settings, progress)
        classes += [one for one in generated if loosely(one.name) not in taken]

    upright = _named(settings.upright, classes, "--upright")
    clutter = _named(settings.clutter, classes, "--clutter")
    if len(clutter) == len(classes):
        raise UsageError("--clutter leaves no class to find. Name fewer, or add a --family.")
    classes.sort(key=lambda one: one.name in clutter)
    members: dict[str, list[Model | Generated]] = {split: [] for split in SPLITS}
    for label, one in enumerate(classes):
        for split in SPLITS:
            members[split] += [member._replace(label=label) for member in one.members[split]]
    return Classes([one.name for one in classes], len(classes) - len(clutter), upright, members)


def _generated_classes(name: str, settings: ShapeImport, progress: Progress) -> list[ShapeClass]:
    real_names = FAMILIES[name].class_names(Categories.of(family=name))
    names = real_names or [f"{name} {number}" for number in range(_ABSTRACT_CLASSES)]
    own = Categories.of(family=name, n=len(names), points=settings.points)
    edition = edition_numbered(settings.edition)
    [share] = Catalogue(settings.seed, own, edition.designs, edition.materials).shares
    family = share.family
    counts = _INSTANCES if isinstance(family, MeshFamily) else dict.fromkeys(SPLITS, 1)

    def members(number: int, split: str) -> list[Model | Generated]:
        keys = [stream(settings.seed, name, split, f"{number} {n}") for n in range(counts[split])]
        return [Generated(-1, family, number, key, bool(real_names)) for key in keys]

    numbers = find_candidates(family, Workers(1), progress, None).tolist()
    return [
        ShapeClass(own_name, name, {split: members(number, split) for split in SPLITS})
        for own_name, number in zip(names, numbers, strict=True)
    ]


def _named(text: str | None, classes: list[ShapeClass], option: str) -> set[str]:
    """The classes that a list names: each by itself, by its group, or as all."""
    chosen = set()
    for word in filter(None, map(str.strip, (text or "").split(","))):
        by_name = {one.name for one in classes if loosely(one.name) == loosely(word)}
        by_group = {one.name for one in classes if loosely(word) in ("all", loosely(one.group))}
        if not (by_name or by_group):
            known = ", ".join(one.name for one in classes)
            raise UsageError(f"{option} names {word}, and the classes are {known:.300}.")
        chosen |= by_name or by_group
    return chosen
