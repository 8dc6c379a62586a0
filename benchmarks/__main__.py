"""Print each measurement beside its baseline or limit, as Markdown tables."""

import importlib
import tempfile
from pathlib import Path

import click

from benchmarks.harness import HEADER

USUAL = ["search", "builds", "reads", "formats", "trainer"]
LONG = ["scale", "kills", "learning", "transfer"]


@click.command(help=f"Run some groups, by default {', '.join(USUAL)}. Also: {', '.join(LONG)}.")
@click.argument("groups", nargs=-1, type=click.Choice(USUAL + LONG))
@click.option("--scratch", help="A folder on the disk to measure. It needs 15 GB.")
def main(groups: tuple[str, ...], scratch: str | None) -> None:
    measured = []
    for group in groups or USUAL:
        click.echo(f"\n### {group}\n\n{HEADER}")
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            for row in importlib.import_module(f"benchmarks.{group}").rows(Path(folder)):
                click.echo(row)
                measured.append(row)
    slowest = sorted((row for row in measured if row.unit == "s"), key=lambda row: -row.ratio)
    if len(slowest) > 8:
        click.echo(f"\n### furthest from what they stand beside\n\n{HEADER}")
        click.echo("\n".join(map(str, slowest[:8])))


if __name__ == "__main__":
    main()
