"""The editions of the generator. One that has been released yields its points for good."""

from fractaldb_gen.core.choices import Choices
from fractaldb_gen.scenes.edition import Edition

EDITIONS: Choices[Edition] = Choices(
    "edition",
    {
        "1": "fractaldb_gen.editions.first:FIRST",
        "2": "fractaldb_gen.editions.second:SECOND",
    },
)


def edition_numbered(number: int | None) -> Edition:
    """Its tables. None is for the paper's method, which has none."""
    return EDITIONS[str(number)] if number else Edition()
