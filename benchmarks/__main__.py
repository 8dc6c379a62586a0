"""Print each measurement beside its baseline or limit, as Markdown tables.

A group is a module here with a function `rows(scratch)` that yields `Row`s.
"""

import importlib
import tempfile
from pathlib import Path

import click

from benchmarks.harness import HEADER, Row

USUAL = ["search", "builds", "reads", "sensors", "formats", "urls", "pages"]
USUAL += ["detector", "trainer", "sparse"]
LONG = ["tenfold", "scale", "kills", "learning", "own_parts"]
_WORST_ROWS = 8


@click.command(help=f"Run some groups, by default {', '.join(USUAL)}. Also: {', '.join(LONG)}.")
@click.argument("groups", nargs=-1, type=click.Choice(USUAL + LONG))
@click.option("--scratch", help="A folder on the disk to measure. It needs 15 GB.")
def main(groups: tuple[str, ...], scratch: str | None) -> None:
    measured = []
    for group in groups or USUAL:
        click.echo(f"\n### {group}\n\n{HEADER}")
        module = importlib.import_module(f"benchmarks.{group}")
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            for row in module.rows(Path(folder)):
                click.echo(row)
                measured.append(row)
    _print_worst_times(measured)


def _print_worst_times(measured: list[Row]) -> None:
    times = [row for row in measured if row.unit == "s"]
    if len(times) > _WORST_ROWS:
        times.sort(key=lambda row: row.ratio, reverse=True)
        click.echo(f"\n### furthest from what they stand beside\n\n{HEADER}")
        for row in times[:_WORST_ROWS]:
            click.echo(row)


if __name__ == "__main__":
    main()
