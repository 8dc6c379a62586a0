"""The real scans that a measurement is made on."""

from pathlib import Path

import click

from fractaldb_gen.cli import options
from fractaldb_gen.core.errors import FractalError
from fractaldb_gen.formats.importers.scan_import import import_scans
from fractaldb_gen.settings import parsing
from fractaldb_gen.settings.imports import ScanImport
from fractaldb_gen.store.manifest import digest_of

scan_options = options.together(
    click.argument("source", metavar="SCANS", type=options.EXISTING_FOLDER),
    options.from_settings(ScanImport, "unit", "up"),
    click.option("--work", type=options.PATH, default="build/transfer", help="For data and runs."),
)


def imported(source: Path, work: Path, **settings: str | None) -> Path:
    """The scans as a dataset. It is imported anew once any of their files has changed."""
    given = options.given(ScanImport, settings)
    paths = sorted(path for path in source.resolve().rglob("*") if path.is_file())
    stamps = [(str(path), path.stat().st_mtime_ns) for path in paths]
    scans = work / "data" / f"scans-{digest_of([given, stamps])[:16]}"
    if not scans.exists():
        try:
            import_scans(source, scans, parsing.parse(ScanImport, given))
        except FractalError as error:
            raise click.ClickException(str(error)) from None
    return scans
