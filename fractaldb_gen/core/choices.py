"""Tables of the interchangeable parts that users choose by name."""

import pkgutil
from collections.abc import Iterator
from typing import Generic, TypeVar

from fractaldb_gen.core.errors import UsageError

Part = TypeVar("Part")


class Choices(Generic[Part]):
    """Names, and where the part of each name is defined.

    A part is imported when it is chosen, so `--help` lists the names without waiting for Numba or
    PyTorch. Each place is "module:attribute".
    """

    def __init__(self, kind: str, places: dict[str, str]) -> None:
        self.kind = kind
        self.places = places

    def __iter__(self) -> Iterator[str]:
        return iter(self.places)

    def __getitem__(self, name: str) -> Part:
        if name not in self.places:
            raise UsageError(f"There is no {self.kind} {name!r}. Choose from {', '.join(self)}.")
        part: Part = pkgutil.resolve_name(self.places[name])
        return part
