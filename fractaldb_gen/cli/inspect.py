"""The commands that look at a dataset."""

import json
from pathlib import Path
from typing import Any

import click
import msgspec

from fractaldb_gen.cli import options


def echo_json(result: Any) -> None:
    click.echo(json.dumps(msgspec.to_builtins(result), indent=2))


@click.command()
@options.folder
@click.option("--deep", is_flag=True, help="Also regenerate every item, and compare the bits.")
@click.option("--repair", is_flag=True, help="Rebuild the damaged or missing files.")
@options.as_json
@options.workers
def verify(folder: Path, as_json: bool, **arguments: Any) -> None:
    """Check the files against the manifest, and the content against the method."""
    from fractaldb_gen.cli import display
    from fractaldb_gen.pipeline import verify as pipeline

    verdict = pipeline.verify(folder, **arguments, progress=display.progress())
    if as_json:
        echo_json(verdict)
    else:
        click.echo(display.verdict_text(verdict, arguments["repair"]))
    raise SystemExit(0 if verdict.ok else 1)


@click.command()
@options.folder
@options.as_json
def info(folder: Path, as_json: bool) -> None:
    """Show a dataset's settings, tables, size and digest."""
    from fractaldb_gen.cli import display
    from fractaldb_gen.store import manifest
    from fractaldb_gen.store.summary import summarise

    summary = summarise(folder, manifest.load(folder))
    if as_json:
        echo_json(summary)
    else:
        click.echo(f"{display.settings_text(summary.settings)}\n\n{display.summary_text(summary)}")


COMMANDS = [verify, info]
