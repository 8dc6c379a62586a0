"""What a file format provides."""

from typing import NamedTuple, Protocol

from fractaldb_gen.core.arrays import Arrays, Integers
from fractaldb_gen.store.tables import Table

Patch = tuple[int, bytes]
"""An offset in a file, and the bytes that go there."""


class Framing(NamedTuple):
    """A shard's file, all but its arrays."""

    path: str
    size: int
    offsets: dict[str, int]  # where each array starts, or the packing of those of any length
    patches: list[Patch]  # the other bytes, in the order of writing; the rest is zero


class Packing(NamedTuple):
    """Where a run of items has its arrays of any length, by the name of each."""

    starts: dict[str, Integers]  # (items,)
    ends: dict[str, int]  # where the packing of the next run starts


class Container(Protocol):
    """A file format. `lengths` are the columns that count the rows of the others."""

    media_type: str

    def check_writable(self) -> None:
        """Raise a UsageError if this Python cannot write it. Any can read it."""

    def path(self, table: Table, shard: int, array: str) -> str:
        """The file that holds an array of a shard, relative to the dataset's folder."""

    def framings(self, table: Table, shard: int, lengths: Arrays) -> list[Framing]:
        """The files of a shard. Their `offsets` do not depend on the lengths, which may be {}."""

    def pack(self, table: Table, lengths: Arrays, offsets: dict[str, int]) -> Packing:
        """Lay a run of items one after another, from `offsets` on."""

    def metadata_paths(self, table: Table) -> list[str]:
        """The names of the files that belong to no shard."""

    def metadata(self, table: Table) -> dict[str, bytes]:
        """Those files' content, by name."""
