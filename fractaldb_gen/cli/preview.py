"""The command that draws."""

from pathlib import Path
from typing import Any

import click

from fractaldb_gen.cli import meters, options
from fractaldb_gen.cli import trainer_options as shared
from fractaldb_gen.core.paths import local_path, url_scheme
from fractaldb_gen.settings.dataset import DEFAULT_FOLDER, SPLITS
from fractaldb_gen.training import log

_KINDS = ("scene", "categories", "instances", "stats")
_OF_SCANS = {"unit", "up", "columns", "camera", "depth_step", "topic", "every", "check"}
_OF_MODELS = {"run", "min_score"}


@click.command()
@click.argument("sources", metavar="[DIR|URL|SCAN...|RUN...]", nargs=-1)
@click.option("--to", metavar="FILE", type=options.PATH, help="A .png, or an .html page of scenes.")
@click.option("--scene", metavar="I|NAME", help="Start at this scene, by its number or name.")
@click.option("--categories", is_flag=True, default=None, help="Draw a gallery of categories.")
@click.option("--instances", is_flag=True, default=None, help="Draw a gallery of instances.")
@click.option("--stats", is_flag=True, default=None, help="Draw a sheet of statistics.")
@click.option("--split", type=click.Choice(SPLITS), help="By default train, if it has scenes.")
@click.option("--page", type=click.IntRange(1), metavar="N", help="The page of a gallery.")
@click.option("--count", type=click.IntRange(1), metavar="N", help="Scenes in .html, or else 10.")
@click.option("--run", metavar="MODEL", type=options.PATH, help="Add its predictions to .html.")
@click.option("--worst", is_flag=True, default=None, help="Show where MODEL makes most mistakes.")
@shared.min_score("Count MODEL's boxes from this score. By default 0.3.")
@shared.reading
@click.option("--tensorboard", is_flag=True, help="Log each RUN's curves in RUN/tensorboard.")
def preview(
    sources: tuple[str, ...], to: Path | None, tensorboard: bool, check: bool, **chosen: Any
) -> None:
    """Show a dataset or scans, with a model's mistakes, or the losses and scores of runs.

    It needs the `preview` extra.
    """
    chosen = {name: value for name, value in chosen.items() if value is not None}
    if not check:
        chosen["check"] = False
    if to is None and not tensorboard:
        raise click.UsageError("Missing option '--to'.")
    if "run" not in chosen and chosen.keys() & {"worst", "min_score"}:
        raise click.UsageError("--worst and --min-score go with --run.")

    if to and not tensorboard and sources and _is_scan(sources[0]):
        _show_scans([local_path(source) for source in sources], to, chosen)
    elif tensorboard or len(sources) > 1 or any(map(_is_run, sources)):
        if chosen or not sources:
            raise click.UsageError("Curves take runs, and no option but --to and --tensorboard.")
        _show_runs([local_path(source) for source in sources], to, tensorboard)
    elif to:
        _show_dataset(sources[0] if sources else DEFAULT_FOLDER, to, chosen)
    if to:
        click.echo(f"Wrote {to}.")


def _is_scan(source: str) -> bool:
    """By its ending, so that a mistyped name is told of as a file that is missing."""
    from fractaldb_gen.formats.readers import IMAGE_ENDINGS, READERS, bags

    if url_scheme(source):
        return False
    path = local_path(source)
    is_file = path.suffix.lower() in (*READERS, *IMAGE_ENDINGS) and not path.is_dir()
    return is_file or bags.is_bag(path)


def _is_run(source: str) -> bool:
    return not url_scheme(source) and (local_path(source) / log.METRICS).exists()


def _show_runs(runs: list[Path], to: Path | None, tensorboard: bool) -> None:
    for run in runs:
        log.check_is_run(run)  # before anything is written
    if to:
        from fractaldb_gen.preview import curves

        curves.save(runs, to)
    for run in runs if tensorboard else ():
        log.TensorBoard(run).close()
        click.echo(f"Wrote {run / log.TENSORBOARD}.")


def _show_scans(scans: list[Path], to: Path, chosen: dict[str, Any]) -> None:
    if others := sorted(chosen.keys() - _OF_SCANS - _OF_MODELS):
        raise click.UsageError(f"--{others[0]} goes with a dataset, and not with a scan's file.")
    from fractaldb_gen.predict import showing

    showing.preview(scans, to, **chosen, progress=meters.progress())


def _show_dataset(source: str, to: Path, chosen: dict[str, Any]) -> None:
    if chosen.keys() & _OF_SCANS:
        raise click.UsageError(f"{source} is no scan's file, so it takes no option to read one.")
    kinds = [kind for kind in _KINDS if kind in chosen]
    if len(kinds) > 1:
        raise click.UsageError("Choose one of --scene, --categories, --instances and --stats.")
    from fractaldb_gen.preview import running

    others = {name: value for name, value in chosen.items() if name not in _KINDS[1:]}
    running.preview(source, to, *kinds, **others, progress=meters.progress())


COMMANDS = [preview]
