"""Train the shipped models again: `make models`, or `make models ONLY=traffic`."""

import shlex
import subprocess
import sys
from pathlib import Path

import click

import fractaldb_gen
from fractaldb_gen import models
from fractaldb_gen.training.exporting import export_onnx

COMMANDS = {
    "furniture": [
        "build --preset depth --set categories.family=furniture categories.n=10 --out furniture",
        "train furniture --out furniture-run --width 2 --steps 13000 --device cpu --threads 1",
    ],
    "traffic": [
        "build --preset lidar --set categories.family=traffic categories.n=3 --out traffic",
        "train traffic --out traffic-run --cell 0.22 --steps 9000 --device cpu --threads 1",
    ],
}


def run_command(command: str, folder: Path) -> None:
    """One of `fractaldb-gen`. What it prints goes with its progress, to the standard error."""
    line = [sys.executable, "-m", "fractaldb_gen", *shlex.split(command)]
    subprocess.run(line, cwd=folder, check=True, stdout=2)


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(models.SHIPPED))
@click.option("--work", type=Path, default="build/models", help="Where runs are kept, and resume.")
def main(names: tuple[str, ...], work: Path) -> None:
    work.mkdir(parents=True, exist_ok=True)
    for name in names or models.SHIPPED:
        for command in COMMANDS[name]:
            run_command(command, work)
        notes = {
            "commands": [f"fractaldb-gen {command}" for command in COMMANDS[name]],
            "digest": fractaldb_gen.open(work / name).digest,
        }
        draft = work / f"{name}.onnx"
        draft.unlink(missing_ok=True)
        export_onnx(work / f"{name}-run", draft, half=True, notes=notes)
        Path(models.__file__).with_name(draft.name).write_bytes(draft.read_bytes())


if __name__ == "__main__":
    main()
