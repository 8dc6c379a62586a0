"""The trainer's commands."""

from pathlib import Path
from typing import Any, get_args

import click

from fractaldb_gen.cli import meters, options
from fractaldb_gen.cli.inspect import echo_json
from fractaldb_gen.settings import parsing
from fractaldb_gen.settings.imports import Unit, Up
from fractaldb_gen.settings.training import PRESETS, Training
from fractaldb_gen.training import TARGETS
from fractaldb_gen.training.backbones import BACKBONES
from fractaldb_gen.training.tasks import TASKS

_run = click.argument("run", type=options.PATH)
_data = click.argument("data")
_device = options.together(
    click.option("--device", type=click.Choice(["cuda", "cpu"]), help="By default CUDA, if any."),
    click.option(
        "--threads",
        type=click.IntRange(1, 4096),
        metavar="N",
        help="PyTorch's threads. By default, the cores that this process may use.",
    ),
)
_workers = click.option(
    "--workers",
    type=click.IntRange(0, 256),
    metavar="N",
    help="Loader processes. By default the spare cores beside a GPU, and none on a CPU.",
)


@click.group()
def votenet() -> None:
    """Pre-train, fine-tune, score and apply VoteNet. It needs the `train` extra.

    DATA is a dataset of ours, at a path or a URL, or SUN RGB-D or ScanNet as VoteNet's scripts
    prepare them. RUN is a run's folder, which means its last checkpoint, or a checkpoint's file,
    such as RUN/best.tar.
    """


@votenet.command()
@_data
@click.option("--out", metavar="RUN", type=options.PATH, required=True, help="The run's folder.")
@click.option(
    "--preset",
    type=click.Choice(list(PRESETS)),
    default="paper",
    show_default=True,
    help="Values for the options that you leave out.",
)
@click.option("--init", metavar="RUN", type=options.PATH, help="Start from these weights.")
@options.from_settings(Training, choices={"task": TASKS, "backbone": BACKBONES})
@_device
@_workers
@click.option("--compile/--no-compile", default=True, help="Use torch.compile on a GPU.")
@click.option(
    "--save-every",
    type=click.FloatRange(0),
    default=60,
    show_default=True,
    metavar="SECONDS",
    help="Time between checkpoints.",
)
@click.option("--tensorboard", is_flag=True, help="Also log in RUN/tensorboard.")
def train(data: str, out: Path, **arguments: Any) -> None:
    """Train on DATA. The same command again resumes from RUN/checkpoint.tar."""
    given = options.given(Training, arguments)
    parsing.parse(Training, given)  # refuse a bad value before PyTorch has loaded
    from fractaldb_gen.training.evaluate import summary
    from fractaldb_gen.training.train import train

    if scores := train(data, out, settings=given, **arguments, progress=meters.progress()):
        click.echo(summary(scores))


@votenet.command()
@_run
@_data
@click.option("--any-class", is_flag=True, help="Score boxes whatever their class.")
@options.as_json
@_device
@_workers
def evaluate(run: Path, data: str, as_json: bool, **arguments: Any) -> None:
    """Score RUN on DATA's validation split, in the classes that they share by name."""
    from fractaldb_gen.training.evaluate import evaluate, summary

    scores = evaluate(run, data, **arguments, progress=meters.progress())
    if as_json:
        echo_json(scores)
        return
    for name, class_scores in scores.get("per_class", {}).items():
        click.echo(f"{name:<19} {summary(class_scores)}")
    click.echo(summary(scores))


@votenet.command()
@_run
@click.argument("scans", metavar="SCAN...", type=options.PATH, nargs=-1, required=True)
@click.option("--to", metavar="DIR", type=options.PATH, required=True, help="Where results go.")
@click.option(
    "--unit",
    type=click.Choice(get_args(Unit), case_sensitive=False),
    help="The scans' unit. By default m.",
)
@click.option(
    "--up",
    type=click.Choice(get_args(Up), case_sensitive=False),
    help="The scans' up axis. By default z.",
)
@click.option(
    "--min-score",
    type=click.FloatRange(0, 1),
    default=0,
    metavar="X",
    help="Leave out boxes of a lower score. By default, all that `evaluate` counts are written.",
)
@_device
def predict(run: Path, scans: tuple[Path, ...], to: Path, **arguments: Any) -> None:
    """Write DIR/<stem>.txt for each SCAN, with lines of `x y z dx dy dz yaw name score`.

    After --task segment, write DIR/<stem>.labels, with each point's class on a line.
    """
    from fractaldb_gen.training.predict import predict

    amount = predict(run, scans, to, **arguments, progress=meters.progress())
    click.echo(f"Wrote {amount} to {to}.")


@votenet.command()
@_run
@click.option(
    "--target",
    type=click.Choice(list(TARGETS)),
    required=True,
    help="The original VoteNet on a dataset, MMDetection3D's, or a backbone for the last two.",
)
@click.option("--to", metavar="FILE", type=options.PATH, required=True, help="The file to write.")
def convert(run: Path, target: str, to: Path) -> None:
    """Write RUN's weights as another codebase loads them."""
    from fractaldb_gen.training.convert import convert

    click.echo(convert(run, target, to))


COMMANDS = [votenet]
