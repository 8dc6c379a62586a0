"""The commands that look at a finished dataset, or pass it on."""

import json
from pathlib import Path
from typing import Any

import click
import msgspec

from fractaldb_gen.cli import display, meters, options
from fractaldb_gen.core.paths import url_scheme
from fractaldb_gen.settings.dataset import CREDITS, Settings


def echo_json(result: Any) -> None:
    """Print what a --json option asks for."""
    click.echo(json.dumps(msgspec.to_builtins(result), indent=2))


@click.command()
@options.folder_or_url
@click.option("--deep", is_flag=True, help="Also regenerate every item, and compare the bits.")
@click.option("--repair", is_flag=True, help="Rebuild the damaged or missing files.")
@options.as_json
@options.workers
def verify(folder: str, as_json: bool, **arguments: Any) -> None:
    """Check the files against the manifest, and the content against the method."""
    from fractaldb_gen.pipeline import verify as pipeline

    verdict = pipeline.verify(folder, **arguments, progress=meters.progress())
    if as_json:
        echo_json(verdict)
    else:
        can_repair = not (arguments["repair"] or url_scheme(folder))
        click.echo(display.verdict_text(verdict, can_repair))
    raise SystemExit(0 if verdict.ok else 1)


@click.command()
@options.folder_or_url
@options.as_json
def info(folder: str, as_json: bool) -> None:
    """Show a dataset's settings, tables, size and digest."""
    from fractaldb_gen.pipeline.summary import summarise
    from fractaldb_gen.store import manifest
    from fractaldb_gen.store.sources import source_at

    source = source_at(folder)
    summary = summarise(source, manifest.load(source))
    if as_json:
        echo_json(msgspec.to_builtins(summary) | {"settings": summary.settings.spelled_out()})
    else:
        click.echo(f"{display.settings_text(summary.settings)}\n\n{display.summary_text(summary)}")


@click.command()
@options.folder
@options.from_settings(Settings, *CREDITS)
def describe(folder: Path, **arguments: Any) -> None:
    """Set a dataset's authors, URL, date and licence, for its card and Croissant metadata.

    They are kept in the manifest, so they pass `verify` and survive a rebuild. An empty value
    removes one.
    """
    credits = options.given(Settings, arguments)
    if credits.get("author") == ("",):
        credits["author"] = ()
    from fractaldb_gen.pipeline import describe as pipeline

    click.echo(display.settings_text(pipeline.describe(folder, credits, meters.progress())))


@click.command()
@click.argument("origin", metavar="FROM")
@click.argument("to")
@click.option("--replace-credits", is_flag=True, help="Even if TO has other authors or licence.")
def copy(origin: str, to: str, replace_credits: bool) -> None:
    """Publish or fetch a finished dataset. FROM and TO are each a folder or a URL.

    The same command again resumes, or mends. A URL needs the `remote` extra.
    """
    from fractaldb_gen.pipeline import copy as pipeline

    summary = pipeline.copy(origin, to, meters.progress(), replace_credits=replace_credits)
    click.echo(display.summary_text(summary))


COMMANDS = [verify, info, describe, copy]
