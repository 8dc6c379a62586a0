"""The commands that export and import."""

from pathlib import Path
from typing import Any

import click

from fractaldb_gen.cli import display, meters, options
from fractaldb_gen.formats.exporters import EXPORTERS
from fractaldb_gen.formats.importers import IMPORT_SETTINGS, IMPORTERS
from fractaldb_gen.settings import parsing
from fractaldb_gen.settings.section import Section


@click.group()
def export() -> None:
    """Write a dataset in another codebase's files, or a detector as ONNX.

    An export for training comes with its config or adapter, and prints the command to run next.
    """


def _add_export_command(name: str) -> None:
    @export.command(name, help=f"Write a dataset in the format {name}.")
    @options.folder_or_url
    @click.option("--to", metavar="PATH", type=options.PATH, required=True, help="A new folder.")
    @click.option("--limit", type=click.IntRange(1), metavar="N", help="Most scenes of each split.")
    @options.workers
    def command(**arguments: Any) -> None:
        from fractaldb_gen.formats.exporters import running

        click.echo(running.export(name, **arguments, progress=meters.progress()))


for _name in EXPORTERS:
    _add_export_command(_name)


@export.command()
@click.argument("run", type=options.PATH)
@click.option("--to", metavar="FILE.onnx", type=options.PATH, required=True, help="A new file.")
@click.option("--half", is_flag=True, help="Store the weights as float16, in half the room.")
def onnx(run: Path, to: Path, half: bool) -> None:
    """Write a run of `train` as one file, which detects without PyTorch."""
    from fractaldb_gen.training.exporting import export_onnx

    export_onnx(run, to, half=half)
    click.echo(f"Wrote {to}. `fractaldb-gen detect --model` takes it.")


@click.group("import")
def import_() -> None:
    """Make a dataset from your own scans, CAD files or fractals."""


def _add_import_command(name: str, section: type[Section]) -> None:
    source_type = options.PATH if name == "scans" else options.EXISTING_FOLDER  # a bag is a file

    @import_.command(name, help=section.__doc__)
    @click.argument("source", type=source_type)
    @click.option("--out", metavar="DIR", type=options.PATH, required=True, help="A new dataset.")
    @options.workers
    @options.from_settings(section)
    def command(**arguments: Any) -> None:
        from fractaldb_gen.store.new_folder import check_available

        settings = parsing.parse(section, options.given(section, arguments))
        check_available(arguments["out"])
        summary = IMPORTERS[name](**arguments, settings=settings, progress=meters.progress())
        click.echo(display.summary_text(summary))


for _name, _section in IMPORT_SETTINGS.items():
    _add_import_command(_name, _section)


COMMANDS = [export, import_]
