"""The command, and its tables."""

import statistics
from pathlib import Path
from typing import Any

import click

import fractaldb_gen
from benchmarks.transfer.scans import imported, scan_options
from benchmarks.transfer.study import Outcome, Study, best_rate, held_out_rows
from fractaldb_gen.cli import options
from fractaldb_gen.core.workers import Workers
from fractaldb_gen.settings.training import PRESETS

_LEAST_FRAMES = 5


@click.command(context_settings={"show_default": True})
@scan_options
@click.option(
    "--preset",
    "presets",
    multiple=True,
    default=["depth"],
    help="Data to pre-train on, such as lidar, then any STAGE.KEY=VALUE, and task=TASK.",
)
@click.option(
    "--trainer",
    type=click.Choice(["grid", "cpu-finetune", "cpu-sparse", "cpu-segment"]),
    default="grid",
    help="The preset on the scans, which gives the network and the task.",
)
@click.option("--pretrain-steps", type=click.IntRange(1), default=PRESETS["grid"].settings["steps"])
@click.option("--finetune-steps", type=click.IntRange(0), default=1000, help="0 uses no label.")
@click.option("--search-steps", type=click.IntRange(1), default=2000, help="Most to try a rate.")
@click.option("--seeds", type=click.IntRange(1), default=3)
@options.workers
def main(
    source: Path, work: Path, unit: str, up: str, workers: int | None, **arguments: Any
) -> None:
    """Compare training from scratch with pre-training, on a folder that `import scans` reads.

    The same command again goes on where this one stopped.
    """
    scans = imported(source, work, unit=unit, up=up)
    db = fractaldb_gen.open(scans)
    frames = len(db.scenes("train"))
    if frames < _LEAST_FRAMES or not db.scenes("val"):
        raise click.UsageError(f"This needs {_LEAST_FRAMES} training scans, and one to validate.")
    study = Study(scans, work, workers=Workers(workers), **arguments)
    outcome = study.run()
    click.echo(f"\nOn the {len(db.scenes('val'))} validation scans:\n")
    click.echo(scores_table(outcome, study.metrics))
    if outcome.by_rate:
        held_out = len(held_out_rows(frames))
        click.echo(f"\n{study.metrics[0]} on {held_out} held-out training scans:\n")
        click.echo(rates_table(outcome))


def scores_table(outcome: Outcome, metrics: tuple[str, ...]) -> str:
    """In Markdown: the mean and standard deviation over the seeds, then each seed's score."""
    lines = [f"| Real labels | Start | Rate | {' | '.join(metrics)} |", "|---" * 5 + "|"]
    order = list(dict.fromkeys(cell.labels for cell in outcome.by_seed))
    for cell in sorted(outcome.by_seed, key=lambda cell: order.index(cell.labels)):
        rate = f"{best_rate(outcome.by_rate[cell]):g}" if cell in outcome.by_rate else ""
        spreads = [_spread([seed[metric] for seed in outcome.by_seed[cell]]) for metric in metrics]
        lines.append(f"| {cell.labels} | {cell.start} | {rate} | {' | '.join(spreads)} |")
    return "\n".join(lines)


def rates_table(outcome: Outcome) -> str:
    """In Markdown: the score by which each rate was judged."""
    rates = sorted({rate for tried in outcome.by_rate.values() for rate in tried})
    heading = " | ".join(f"{rate:g}" for rate in rates)
    lines = [f"| Real labels | Start | {heading} |", "|---" * (2 + len(rates)) + "|"]
    for cell, tried in outcome.by_rate.items():
        scores = " | ".join(f"{tried[rate]:.3f}" if rate in tried else "" for rate in rates)
        lines.append(f"| {cell.labels} | {cell.start} | {scores} |")
    return "\n".join(lines)


def _spread(values: list[float]) -> str:
    if len(values) == 1:
        return f"{values[0]:.3f}"
    each = ", ".join(f"{value:.3f}" for value in values)
    return f"{statistics.mean(values):.3f} ± {statistics.stdev(values):.3f} ({each})"


if __name__ == "__main__":
    main()
