"""What the families of tables and warehouses share."""

from typing import ClassVar

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.shapes.designs import Designs, NamedFamily, designed
from fractaldb_gen.shapes.meshes import Mesh


class WorkplaceFamily(NamedFamily):
    """Its designs are named after their place, as a carton on a table is not one in a room."""

    name: ClassVar[str]
    place: ClassVar[str]

    @classmethod
    def design_of(cls, kind: str) -> str:
        """The name that editions have for the design of one of its `kinds`."""
        return f"{cls.place} {kind}"

    @classmethod
    def check_edition(cls, designs: Designs, part: str) -> None:
        """Refuse a part that needs this family, if an edition with these designs is too early."""
        if cls.design_of(cls.kinds[0]) not in designs:
            raise UsageError(f"Edition 1 has no {part}. Use edition 2 or later, in a new folder.")

    def check_settings(self) -> None:
        self.check_edition(self.designs, f"family {self.name}")

    def mesh(self, number: int, key: int) -> Mesh:
        return designed(self.designs[self.design_of(self.kinds[number])], key)
