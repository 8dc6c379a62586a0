"""Imports of other people's files as a new dataset, and their table.

An importer is called as `importer(source, out, settings, workers=..., progress=...)`, and gives the
new dataset's summary. Its command, options and help are made from its class of settings.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

from fractaldb_gen.core.choices import Choices
from fractaldb_gen.settings import imports
from fractaldb_gen.settings.section import Section
from fractaldb_gen.settings.shape_import import ShapeImport

if TYPE_CHECKING:
    from fractaldb_gen.pipeline.summary import Summary

_TABLE: list[tuple[str, type[Section], str]] = [
    ("authors", imports.AuthorsImport, f"{__name__}.authors:import_authors"),
    ("shapes", ShapeImport, f"{__name__}.shapes:import_shapes"),
    ("scans", imports.ScanImport, f"{__name__}.scan_import:import_scans"),
]

IMPORT_SETTINGS = {name: settings for name, settings, _ in _TABLE}
IMPORTERS: Choices[Callable[..., "Summary"]] = Choices(
    "importer",
    {name: place for name, _, place in _TABLE},
)
