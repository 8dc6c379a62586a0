"""The commands that train, score and apply a detector."""

from pathlib import Path
from typing import Any

import click

from fractaldb_gen.cli import meters, options
from fractaldb_gen.cli import trainer_options as shared
from fractaldb_gen.cli.inspect import echo_json
from fractaldb_gen.models import SHIPPED
from fractaldb_gen.settings.training import PRESETS

_GRID = PRESETS["grid"]


@click.command()
@shared.data
@shared.out
@shared.init
@click.option("--unlabelled", metavar="SCANS", help="With --init, learn from imported scans too.")
@click.option(
    "--steps",
    metavar="N",
    help=f"By default {_GRID.settings['steps']:,}, which take one core about ten minutes; "
    f"{_GRID.on_gpu['steps']:,} on a GPU, and {_GRID.steps_with_init:,} with --init.",
)
@click.option("--seed", metavar="N", help="Of the weights and the samples. By default 0.")
@click.option("--cell", metavar="X", help="Side of the grid's cells in m. By default from DATA.")
@click.option(
    "--width",
    metavar="N",
    help=f"The network's size, from 1 to 8. By default 1, or {_GRID.on_gpu['width']} on a GPU.",
)
@click.option("--batch-size", metavar="N", help="Samples in a step, over all processes.")
@click.option("--learning-rate", metavar="X", help="The highest rate.")
@shared.device
@shared.workers
@shared.compiling
@shared.tensorboard
def train(**arguments: Any) -> None:
    """Train a detector for the objects in DATA. It needs the `train` extra.

    DATA is generated scenes, of which it makes new ones without end, or imported scans. The same
    command again resumes.
    """
    shared.run_training(preset="grid", **arguments)


@click.command()
@click.argument("model", type=options.PATH)
@shared.data
@click.option("--any-class", is_flag=True, help="Score boxes whatever their class.")
@click.option(
    "--to",
    metavar="REPORT.html",
    type=options.PATH,
    help="Also write each class's precision and recall, the confusions and the worst scenes.",
)
@shared.min_score("The report counts boxes from this score. By default 0.3.")
@options.as_json
@shared.device
@shared.workers
def evaluate(
    model: Path,
    data: str,
    to: Path | None,
    min_score: float | None,
    as_json: bool,
    workers: int | None,
    **arguments: Any,
) -> None:
    """Score MODEL on DATA's validation split, in the classes that they share by name.

    MODEL is a run, or the name of a shipped one. It needs the `train` extra.
    """
    if to and to.suffix.lower() != ".html":
        raise click.UsageError(f"{to} must end in .html.")
    if min_score is not None and not to:
        raise click.UsageError("--min-score goes with --to.")
    if to:
        from fractaldb_gen.preview import report  # which may be missing, so before the work
    from fractaldb_gen.training.evaluate import evaluate, summary

    progress = meters.progress()
    scores = evaluate(model, data, workers=workers, **arguments, progress=progress)
    if as_json:
        echo_json(scores)
    else:
        for name, class_scores in scores.get("per_class", {}).items():
            click.echo(f"{name:<19} {summary(class_scores)}")
        click.echo(summary(scores))
    if to:
        report.save(model, data, scores, to, min_score, **arguments, progress=progress)
        click.echo(f"Wrote {to}.", err=as_json)


@click.command()
@click.option(
    "--model",
    type=options.PATH,
    metavar="MODEL",
    default=SHIPPED[0],
    show_default=True,
    help=f"{', '.join(SHIPPED)}, a run, or a file of `export onnx`.",
)
@click.option(
    "--to",
    metavar="DIR|PAGE.html",
    type=options.PATH,
    help="Write DIR/<stem>.txt, with lines of `x y z dx dy dz yaw name score`, or a page.",
)
@shared.scans
@shared.min_score("Leave out boxes of a lower score. By default 0.3 when printing, and 0 in files.")
@shared.device
def detect(**arguments: Any) -> None:
    """Find the objects in each SCAN, and print them. It needs the `detect` extra.

    A SCAN is a cloud, a depth image with --camera, or a ROS bag.
    """
    from fractaldb_gen.predict.boxes import detect

    detect(**arguments, show=click.echo, progress=meters.progress())


COMMANDS = [detect, train, evaluate]
