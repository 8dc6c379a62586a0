"""The commands that export and import."""

from typing import Any

import click

from fractaldb_gen.cli import display, meters, options
from fractaldb_gen.formats.exporters import EXPORTERS
from fractaldb_gen.formats.importers import IMPORT_SETTINGS, IMPORTERS
from fractaldb_gen.settings import parsing
from fractaldb_gen.settings.dataset import Section


@click.command(epilog=f"FORMAT is one of {', '.join(EXPORTERS)}.")
@click.argument("name", metavar="FORMAT", type=click.Choice(list(EXPORTERS)))
@options.folder_or_url
@click.option("--to", metavar="PATH", type=options.PATH, required=True, help="A new folder.")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Scenes of each split, at most.")
@options.workers
def export(**arguments: Any) -> None:
    """Write a dataset in another codebase's files."""
    from fractaldb_gen.formats.exporters import running

    click.echo(running.export(**arguments, progress=meters.progress()))


@click.group("import")
def import_() -> None:
    """Make a dataset from other people's files."""


def _add_import_command(name: str, section: type[Section]) -> None:
    @import_.command(name, help=section.__doc__)
    @click.argument("source", type=options.EXISTING_FOLDER)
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
