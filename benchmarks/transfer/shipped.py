"""A shipped model on real scans: as it is, after learning from them, and beside scratch."""

import shlex
from pathlib import Path

import click

import fractaldb_gen
from benchmarks.models import COMMANDS, run_command
from benchmarks.transfer.scans import imported, scan_options
from fractaldb_gen.models import SHIPPED
from fractaldb_gen.training.evaluate import evaluate


def _row(title: str, scores: dict) -> str:
    by_class = ", ".join(
        f"{name} {own['AP@0.25']:.2f} / {own['AP@0.5']:.2f}"
        for name, own in scores["per_class"].items()
    )
    return f"| {title} | {scores['mAP@0.25']:.3f} | {scores['mAP@0.5']:.3f} | {by_class} |"


@click.command(help=__doc__)
@scan_options
@click.option("--model", type=click.Choice(SHIPPED), default=SHIPPED[0], show_default=True)
@click.option("--any-class", is_flag=True, help="Score boxes whatever their class.")
@click.option("--scratch", is_flag=True, help="Also train on the scans alone, for as long.")
def main(model: str, any_class: bool, scratch: bool, **of_scans: object) -> None:
    scans = imported(**of_scans).resolve()
    work = Path(str(of_scans["work"])) / "shipped" / f"{model}-{scans.name}"
    work.mkdir(parents=True, exist_ok=True)
    build, train = COMMANDS[model]
    real = shlex.quote(str(scans))
    runs = {}
    if fractaldb_gen.open(scans).scenes("train"):
        run_command(build, work)
        runs["After `--unlabelled`"] = f"train {model} --init {model} --unlabelled {real}"
        runs["Fine-tuned on the labels"] = f"train {real} --init {model}"
        if scratch:
            runs["On the labels alone"] = train.replace(f"train {model}", f"train {real}")

    click.echo("| Detector | mAP@0.25 | mAP@0.5 | AP@0.25 / 0.5 by class |\n|---|---|---|---|")
    click.echo(_row("As it is shipped", evaluate(model, scans, any_class=any_class)))
    for number, (title, command) in enumerate(runs.items()):
        run_command(f"{command} --out run-{number}", work)
        click.echo(_row(title, evaluate(work / f"run-{number}", scans, any_class=any_class)))


if __name__ == "__main__":
    main()
