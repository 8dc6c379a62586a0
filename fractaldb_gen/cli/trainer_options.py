"""What the detector's commands and VoteNet's share."""

from pathlib import Path
from typing import Any, get_args

import click

from fractaldb_gen.cli import meters, options
from fractaldb_gen.settings import parsing
from fractaldb_gen.settings.imports import ScanImport, ScanUp, Unit
from fractaldb_gen.settings.training import Training

data = click.argument("data")
out = click.option(
    "--out", metavar="RUN", type=options.PATH, required=True, help="The run's folder."
)
init = click.option("--init", metavar="MODEL", type=options.PATH, help="Start from these weights.")
device = options.together(
    click.option("--device", type=click.Choice(["cuda", "cpu"]), help="By default CUDA, if any."),
    click.option(
        "--threads",
        type=click.IntRange(1, 4096),
        metavar="N",
        help="By default, the cores that this process may use.",
    ),
)
workers = click.option(
    "--workers",
    type=click.IntRange(0, 256),
    metavar="N",
    help="Loader processes. By default the spare cores beside a GPU, and none on a CPU.",
)
compiling = click.option("--compile/--no-compile", default=True, help="Use torch.compile on a GPU.")
tensorboard = click.option("--tensorboard", is_flag=True, help="Also log in RUN/tensorboard.")
reading = options.together(
    click.option(
        "--unit",
        type=click.Choice(get_args(Unit), case_sensitive=False),
        help="The scans' unit. By default as they declare, or m.",
    ),
    click.option(
        "--up",
        type=click.Choice(get_args(ScanUp), case_sensitive=False),
        help="The axis within 35 degrees of up, or `camera` for an optical frame. By default z, "
        "unless a scan clearly lies.",
    ),
    options.from_settings(ScanImport, "columns", "camera", "depth_step", "topic", "every"),
    click.option(
        "--no-check", "check", flag_value=False, default=True, help="Never turn or refuse."
    ),
)
scans = options.together(
    click.argument("scans", metavar="SCAN...", type=options.PATH, nargs=-1, required=True), reading
)


def run_training(data: str, out: Path, **arguments: Any) -> None:
    """The body of a `train` command."""
    given = options.given(Training, arguments)
    parsing.parse(Training, given)  # refuse a bad value before PyTorch has loaded
    from fractaldb_gen.training.evaluate import summary
    from fractaldb_gen.training.train import train

    if scores := train(data, out, settings=given, **arguments, progress=meters.progress()):
        click.echo(summary(scores))


def min_score(text: str) -> options.Decorator:
    """The option, with this help."""
    return click.option("--min-score", type=options.Number(0, 1), metavar="X", help=text)
