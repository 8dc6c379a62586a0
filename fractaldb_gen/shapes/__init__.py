"""Shapes: the families that categories come from, and the instances that vary them."""

from typing import TYPE_CHECKING

from fractaldb_gen.core.choices import Choices

if TYPE_CHECKING:
    from fractaldb_gen.shapes.family import Family

FAMILIES: "Choices[type[Family]]" = Choices(
    "family",
    {
        "ifs": "fractaldb_gen.shapes.ifs.family:Ifs",
        "solids": "fractaldb_gen.shapes.solids:Solids",
        "harmonics": "fractaldb_gen.shapes.harmonics:Harmonics",
        "furniture": "fractaldb_gen.shapes.furniture.family:Furniture",
        "traffic": "fractaldb_gen.shapes.traffic:Traffic",
    },
)
