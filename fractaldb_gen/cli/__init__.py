"""The command line: parse, call one function, print.

Commands import what they need when they run, so that `--help` and bad usage answer at once.
"""

import atexit
import gc
import os
import sys
from typing import Any

import click

from fractaldb_gen import __version__
from fractaldb_gen.cli import (
    detector,
    formats,
    generate,
    inspect,
    options,
    overview,
    preview,
    votenet,
)
from fractaldb_gen.cli.failures import explain

_INTERRUPTED = 130
_WITHOUT_PLUGINS = ("detect", "predict", "convert", "onnx", "scans")  # they open no dataset


class _Main(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        overview.write_commands(self, formatter)
        overview.write_presets(formatter)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            click.echo("\nInterrupted.", err=True)
            ctx.exit(_INTERRUPTED)
        except Exception as error:
            failure = explain(error)
            if failure is None:
                raise
            click.echo(f"Error: {failure}", err=True)
            ctx.exit(failure.exit_status)


@click.group(cls=_Main, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="fractaldb-gen")
def cli() -> None:
    """Train a 3D object detector without collecting or labelling scans.

    fractaldb-gen makes point clouds with exact boxes: PC-FractalDB's scenes of fractals, and rooms,
    streets, tables and warehouses as a depth camera or a LiDAR sees them.

    \b
    The paper's dataset:     fractaldb-gen build --preset paper
    Boxes in your own scan:  fractaldb-gen detect my-room.ply
    A command's options:     fractaldb-gen COMMAND --help
    """


def _offer_plugins(command: click.Command) -> None:
    if isinstance(command, click.Group):
        for inner in command.commands.values():
            _offer_plugins(inner)
    elif command.name not in _WITHOUT_PLUGINS and options.PLUGIN not in command.params:
        command.params.append(options.PLUGIN)


for _module in (generate, inspect, formats, preview, detector, votenet):
    for _command in _module.COMMANDS:
        cli.add_command(_command)
_offer_plugins(cli)


def _never_ignore_interrupts(event: Any) -> None:
    """Python drops a Ctrl-C that lands in a callback, and the compiler has many."""
    if event.exc_type is KeyboardInterrupt:
        os._exit(_INTERRUPTED)
    sys.__unraisablehook__(event)


def main() -> None:
    """The program `fractaldb-gen`."""
    sys.unraisablehook = _never_ignore_interrupts
    # Start-up is most of a small job. NumPy multiplies only small matrices, and collecting
    # garbage among Numba's many lasting objects, as they load and at exit, finds none.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.stdout.reconfigure(errors="surrogateescape")  # type: ignore[union-attr]  # for paths
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    cli(prog_name="fractaldb-gen")
