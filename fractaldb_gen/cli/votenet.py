"""The trainer's commands."""

from pathlib import Path
from typing import Any

import click

from fractaldb_gen.cli import options
from fractaldb_gen.cli.inspect import echo_json
from fractaldb_gen.settings import parsing
from fractaldb_gen.settings.training import PRESETS, Training

_checkpoint = click.argument("checkpoint", type=options.PATH)
_data = click.argument("data", type=options.PATH)
_machine = options.together(
    click.option("--device", type=click.Choice(["cuda", "cpu"]), help="By default CUDA, if any."),
    click.option(
        "--workers",
        type=click.IntRange(0, 256),
        metavar="N",
        help="Loader processes. By default the spare cores beside a GPU, and none on a CPU.",
    ),
)


@click.group()
def votenet() -> None:
    """Pre-train, fine-tune and score VoteNet. It needs the `train` extra.

    DATA is a dataset of ours, or SUN RGB-D or ScanNet as VoteNet's scripts prepare them.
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
@click.option("--init", metavar="CHECKPOINT", type=options.PATH, help="Start from these weights.")
@options.from_settings(Training)
@_machine
@click.option("--compile/--no-compile", default=True, help="Use torch.compile on a GPU.")
@click.option(
    "--save-every",
    type=click.FloatRange(0),
    default=60,
    show_default=True,
    metavar="SECONDS",
    help="Time between checkpoints.",
)
def train(data: Path, out: Path, preset: str, **arguments: Any) -> None:
    """Train on DATA. The same command again resumes from RUN/checkpoint.tar."""
    given = options.given(Training, arguments)
    if "steps" in given and "epochs" in given:
        raise click.UsageError("Give --steps or --epochs, not both.")
    length = {"epochs": None} if "steps" in given else {}
    settings = parsing.parse(Training, PRESETS[preset] | length | given)
    from fractaldb_gen.cli import display
    from fractaldb_gen.training import train as trainer

    if scores := trainer.train(data, out, settings, **arguments, progress=display.progress()):
        click.echo(_means_text(scores))


@votenet.command()
@_checkpoint
@_data
@options.as_json
@_machine
def evaluate(checkpoint: Path, data: Path, as_json: bool, **arguments: Any) -> None:
    """Score CHECKPOINT on DATA's validation split."""
    from fractaldb_gen.cli import display
    from fractaldb_gen.training import evaluate as scorer

    scores = scorer.evaluate(checkpoint, data, **arguments, progress=display.progress())
    if as_json:
        echo_json(scores)
        return
    for name, row in scores.get("per_class", {}).items():
        click.echo(f"{name:<20}{_means_text(row)}")
    click.echo(_means_text(scores))


@votenet.command()
@_checkpoint
@click.option(
    "--target",
    type=click.Choice(["sunrgbd", "scannet", "csc"]),
    required=True,
    help="The original VoteNet on one of its datasets, or CSC's backbone.",
)
@click.option("--to", metavar="FILE", type=options.PATH, required=True, help="The file to write.")
def convert(checkpoint: Path, target: str, to: Path) -> None:
    """Write CHECKPOINT as another codebase loads it."""
    from fractaldb_gen.training import checkpoints

    click.echo(checkpoints.convert(checkpoint, target, to))


def _means_text(scores: dict[str, Any]) -> str:
    return "  ".join(f"{name} {x:.3f}" for name, x in scores.items() if isinstance(x, float))


COMMANDS = [votenet]
