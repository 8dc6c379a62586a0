"""Train the shipped models again: `make models`, or `make models ONLY=traffic`."""

import shlex
import subprocess
import sys
from pathlib import Path

import click

import fractaldb_gen
from fractaldb_gen import models
from fractaldb_gen.training.exporting import export_onnx

_ONE_CORE = "--device cpu --threads 1"

COMMANDS = {
    "furniture": [
        "build --preset depth --set categories.family=furniture categories.n=10 --out furniture",
        f"train furniture --out furniture-run --width 2 --batch-size 6 --steps 20000 {_ONE_CORE}",
    ],
    "traffic": [
        "build --preset lidar --set categories.family=traffic categories.n=3 scenes.beams=any "
        "scenes.n=2000 scenes.val=100 --out traffic",
        f"train traffic --out traffic-run --cell 0.28 --batch-size 3 --steps 16000 {_ONE_CORE}",
    ],
    "objects": [
        "build --preset tabletop --out objects",
        f"train objects --out objects-run --batch-size 8 --steps 6000 {_ONE_CORE}",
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
