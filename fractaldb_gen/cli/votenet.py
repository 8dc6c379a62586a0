"""The paper's trainer."""

from pathlib import Path
from typing import Any

import click

from fractaldb_gen.cli import detector, meters, options
from fractaldb_gen.cli import trainer_options as shared
from fractaldb_gen.settings.training import PRESETS, Training
from fractaldb_gen.training import TARGETS
from fractaldb_gen.training.backbones import BACKBONES
from fractaldb_gen.training.tasks import TASKS

_run = click.argument("run", type=options.PATH)


@click.group()
def votenet() -> None:
    """Pre-train, fine-tune, score and apply the paper's networks. It needs the `train` extra.

    DATA is a dataset of ours, at a path or a URL, or SUN RGB-D or ScanNet as VoteNet's scripts
    prepare them. RUN is a run's folder, which means its last checkpoint, or a checkpoint's file,
    such as RUN/best.tar.
    """


@votenet.command()
@shared.data
@shared.out
@click.option(
    "--preset",
    type=click.Choice(list(PRESETS)),
    default="paper",
    show_default=True,
    help="Values for the options that you leave out.",
)
@shared.init
@options.from_settings(Training, choices={"task": TASKS, "backbone": BACKBONES})
@shared.device
@shared.workers
@shared.compiling
@click.option(
    "--save-every",
    type=options.Number(0),
    default=60,
    show_default=True,
    metavar="SECONDS",
    help="Time between checkpoints.",
)
@shared.tensorboard
def train(**arguments: Any) -> None:
    """Train on DATA. The same command again resumes from RUN/checkpoint.tar."""
    shared.run_training(**arguments)


votenet.add_command(detector.evaluate)


@votenet.command()
@_run
@click.option("--to", metavar="DIR", type=options.PATH, required=True, help="Where results go.")
@shared.scans
@shared.min_score("Leave out boxes of a lower score. By default none are.")
@shared.device
def predict(run: Path, scans: tuple[Path, ...], to: Path, **arguments: Any) -> None:
    """Write DIR/<stem>.txt for each SCAN, with lines of `x y z dx dy dz yaw name score`.

    After --task segment, write DIR/<stem>.labels, with each point's class on a line.
    """
    from fractaldb_gen.predict.running import predict

    amount = predict(run, scans, to, **arguments, progress=meters.progress())
    click.echo(f"Wrote {amount} to {to}.")


@votenet.command()
@_run
@click.option(
    "--target",
    type=click.Choice(list(TARGETS)),
    required=True,
    help="The codebase to write for. from-minkowski-* prepares another's SR-UNet for --init.",
)
@click.option("--to", metavar="FILE", type=options.PATH, required=True, help="The file to write.")
def convert(run: Path, target: str, to: Path) -> None:
    """Write RUN's weights as another codebase loads them."""
    from fractaldb_gen.training.convert import convert

    click.echo(convert(run, target, to))


COMMANDS = [votenet]
