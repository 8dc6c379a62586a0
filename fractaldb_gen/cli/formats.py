"""The commands that export, import and draw."""

from pathlib import Path
from typing import Any

import click

from fractaldb_gen.cli import options
from fractaldb_gen.settings import parsing
from fractaldb_gen.settings.dataset import EXPORT_FORMATS, SPLITS, AuthorsImport, ShapeImport

_import_options = options.together(
    click.argument("source", type=click.Path(exists=True, file_okay=False, path_type=Path)),
    click.option("--out", metavar="DIR", type=options.PATH, required=True, help="A new dataset."),
    options.workers,
)


@click.command(epilog=f"FORMAT is one of {', '.join(EXPORT_FORMATS)}.")
@click.argument("name", metavar="FORMAT", type=click.Choice(EXPORT_FORMATS))
@options.folder
@click.option("--to", metavar="PATH", type=options.PATH, required=True, help="A new folder.")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Scenes of each split, at most.")
@options.workers
def export(**arguments: Any) -> None:
    """Write a dataset in another codebase's files."""
    from fractaldb_gen.cli import display
    from fractaldb_gen.formats import export as formats

    click.echo(formats.export(**arguments, progress=display.progress()))


@click.group("import")
def import_() -> None:
    """Make a dataset from other people's files."""


@import_.command()
@_import_options
@options.from_settings(AuthorsImport)
def authors(**arguments: Any) -> None:
    """Import the output of the paper's scripts: CSV maps, and any PLY models and JSON scenes."""
    settings = parsing.parse(AuthorsImport, options.given(AuthorsImport, arguments))
    from fractaldb_gen.cli import display
    from fractaldb_gen.formats.import_authors import import_authors

    summary = import_authors(**arguments, settings=settings, progress=display.progress())
    click.echo(display.summary_text(summary))


@import_.command()
@_import_options
@options.from_settings(ShapeImport)
def shapes(**arguments: Any) -> None:
    """Import a folder for each class, of OFF, OBJ, PLY, STL or NPY files. Then run `scenes`."""
    settings = parsing.parse(ShapeImport, options.given(ShapeImport, arguments))
    from fractaldb_gen.cli import display
    from fractaldb_gen.formats.import_shapes import import_shapes

    summary = import_shapes(**arguments, settings=settings, progress=display.progress())
    click.echo(display.summary_text(summary))


@click.command()
@options.folder
@click.option("--to", metavar="FILE.png", type=options.PATH, required=True, help="The picture.")
@click.option("--scene", type=int, metavar="I", help="Draw this scene. By default the first.")
@click.option("--categories", is_flag=True, help="Draw a gallery of categories.")
@click.option("--stats", is_flag=True, help="Draw a sheet of statistics.")
@click.option("--split", type=click.Choice(SPLITS), default="train", show_default=True)
def preview(folder: Path, to: Path, scene: int | None, split: str, **flags: bool) -> None:
    """Draw a scene with its boxes, the categories or statistics. It needs the `preview` extra."""
    kinds = [kind for kind, wanted in (flags | {"scene": scene is not None}).items() if wanted]
    if len(kinds) > 1:
        raise click.UsageError("Choose one of --scene, --categories and --stats.")
    from fractaldb_gen.preview import pictures

    pictures.preview(folder, to, next(iter(kinds), None), scene or 0, split)
    click.echo(f"Wrote {to}.")


COMMANDS = [export, import_, preview]
