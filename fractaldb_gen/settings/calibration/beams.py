"""Where a spinning LiDAR's lasers point."""

from typing import Annotated

from msgspec import Meta, structs

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.settings.section import Section

MOST_LASERS = 256

Columns = Annotated[int, Meta(ge=64, le=8192)]


class Beams(Section, frozen=True):
    """In degrees, from the lowest laser up."""

    elevations: tuple[Annotated[float, Meta(gt=-90, lt=90)], ...]

    azimuths: tuple[Annotated[float, Meta(ge=-360, le=360)], ...] = ()
    """How far to the left of its column each points. Empty if none does."""

    columns: Columns | None = None
    """In a sweep, if the file says."""

    def __post_init__(self) -> None:
        count = len(self.elevations)
        azimuths = self.azimuths or (0.0,) * count
        if not 1 <= count <= MOST_LASERS:
            raise UsageError(f"A LiDAR has 1 to {MOST_LASERS} lasers, and this has {count}.")
        if len(azimuths) != count:
            raise UsageError(f"There are {count} elevations, and {len(azimuths)} azimuths.")
        elevations, azimuths = zip(
            *sorted(zip(self.elevations, azimuths, strict=True)), strict=True
        )
        structs.force_setattr(self, "elevations", elevations)  # one order, one digest
        structs.force_setattr(self, "azimuths", azimuths if any(azimuths) else ())
