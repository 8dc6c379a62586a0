"""Which family each of a dataset's categories comes from."""

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.settings.dataset import Categories
from fractaldb_gen.settings.parts import FAMILIES
from fractaldb_gen.shapes.family import Family, MeshFamily
from fractaldb_gen.shapes.meshes import Mesh, Size

if TYPE_CHECKING:
    from fractaldb_gen.shapes.designs import Designs


class Share(NamedTuple):
    """A family, and the labels of its categories in the order of its own numbers."""

    name: str
    family: Family
    labels: range


class Catalogue:
    """The named classes come first. The other families then take turns, until there are `n`.

    So a category stays what it is when `n` changes.
    """

    def __init__(
        self,
        seed: int,
        settings: Categories,
        designs: "Designs",
        materials: Collection[str],
        type_named: Callable[[str], type[Family]] = FAMILIES.__getitem__,
    ) -> None:
        types = {name: type_named(name) for name in settings.families}
        if len(types) < len(settings.families):
            raise UsageError(f"--family {settings.family} names a family twice.")

        self.names: list[str] = []
        """Of the first labels. The rest have only their numbers."""
        labels: dict[str, range] = {}
        for name, family_type in types.items():
            if names := family_type.class_names(settings):
                start = len(self.names)
                self.names += names[: settings.n - start]
                labels[name] = range(start, len(self.names))
        unnamed = [name for name in types if name not in labels]
        for turn, name in enumerate(unnamed):
            labels[name] = range(len(self.names) + turn, settings.n, len(unnamed))

        self.shares = [
            Share(name, types[name](seed, replace(settings, n=len(own)), designs, materials), own)
            for name, own in labels.items()
        ]

    def __len__(self) -> int:
        return sum(len(share.labels) for share in self.shares)

    def origin(self, label: int) -> tuple[Family, int]:
        """A category's family, and its place among that family's."""
        [share] = [share for share in self.shares if label in share.labels]
        return share.family, share.labels.index(label)

    def mesh(self, label: int, key: int) -> Mesh:
        """The instance with this random key, of a category whose family makes meshes."""
        family, number = self.origin(label)
        assert isinstance(family, MeshFamily)
        return family.mesh(number, key)

    def real_size(self, label: int, key: int) -> Size | None:
        """That instance's sides in metres, if the category is a real class."""
        return self.mesh(label, key).size if label < len(self.names) else None
