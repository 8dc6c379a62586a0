"""The commands that generate: one for each stage, and `build` for them all."""

import contextlib
import time
from collections.abc import Sequence
from typing import Any

import click

from fractaldb_gen.cli import display, meters, options, overview
from fractaldb_gen.settings import parsing
from fractaldb_gen.settings.dataset import (
    DEFAULT_FOLDER,
    STAGES,
    Scenes,
    Settings,
)
from fractaldb_gen.settings.owned import ChoosesParts, PartTable

_shared = options.together(
    click.option(
        "--out", metavar="DIR", default=DEFAULT_FOLDER, show_default=True, help="The dataset."
    ),
    options.from_settings(Settings, "seed", "format", "license", "edition"),
    options.from_settings(Scenes, "shard_size"),
    options.workers,
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."),
    click.option("--part", metavar="I/N", help="Write share I of N, for a job array. I is from 1."),
    click.option("--dry-run", is_flag=True, help="Give the files and bytes, and write nothing."),
    click.option(
        "--overwrite",
        is_flag=True,
        help="Replace a stage that has other settings, and the stages built on it.",
    ),
)


def _run(**arguments: Any) -> None:
    started = time.monotonic()
    from fractaldb_gen.pipeline import build as pipeline

    summary = pipeline.build(**arguments, progress=meters.progress())
    seconds = time.monotonic() - started
    click.echo(display.summary_text(summary))
    if arguments["dry_run"]:
        click.echo("Dry run: nothing was written.")
    else:
        click.echo(f"Took {seconds:.1f} s.")


class _StageCommand(click.Command):
    """Its options are made only when it is called, as those of a part may take an import."""

    def make_context(
        self, info_name: str | None, args: list[str], *arguments: Any, **extra: Any
    ) -> click.Context:
        command = _stage_command(str(self.name), args)
        command.params.append(options.PLUGIN)
        return command.make_context(info_name, args, *arguments, **extra)


def _load_chosen_plugins(tables: Sequence[PartTable], words: list[str]) -> None:
    """Look ahead at a command's words, since the parts that they name add options to it."""
    choices = [click.Option([f"--{table.kind}"], default="") for table in tables]
    scout = click.Command(None, params=[options.PLUGIN, *choices], add_help_option=False)
    with contextlib.suppress(click.UsageError):  # which the command itself will report
        lenient: dict[str, Any] = {"ignore_unknown_options": True, "allow_extra_args": True}
        chosen = scout.make_context(None, list(words), **lenient).params
        for table in tables:
            for name in chosen[table.kind].lower().replace(",", " ").split():
                table.plugin(name)


def _stage_command(stage: str, words: list[str]) -> click.Command:
    section = parsing.section_at(Settings, stage)
    tables = section.tables if issubclass(section, ChoosesParts) else ()
    _load_chosen_plugins(tables, words)
    of_parts = options.of_parts(tables)

    @click.command(stage, help=section.__doc__)
    @options.from_settings(section, but=["shard_size"], choices={one.kind: one for one in tables})
    @options.together(*of_parts.values())
    @_shared
    def command(**arguments: Any) -> None:
        settings = options.given(section, arguments, but=["shard_size"])
        owned = {key: arguments.pop(key.replace(".", "_")) for key in of_parts}
        owned = {key: value for key, value in owned.items() if value not in (None, ())}
        for key in owned:
            if (whole := key.rpartition(".")[0]) in owned:
                raise click.UsageError(f"Give either {whole} or {key}, and not both.")
        _run(config={stage: parsing.override(settings, owned)}, **arguments)

    return command


class _BuildCommand(click.Command):
    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        overview.write_presets(formatter)


@click.command(cls=_BuildCommand)
@click.option("--preset", metavar="NAME", help="One of those below.")
@click.option("--config", metavar="FILE", help="A YAML config, or a manifest.json to rebuild.")
@click.option("--set", metavar="KEY=VALUE", multiple=True, help="Change one, as in scenes.n=500.")
@click.argument("more", nargs=-1, metavar="")
@_shared
def build(more: tuple[str, ...], **arguments: Any) -> None:
    """Build a whole dataset from a preset or a config."""
    if more and not arguments["set"]:
        raise click.UsageError(f"Got unexpected argument {more[0]!r}. Try --preset or --config.")
    _run(**arguments | {"set": arguments["set"] + more})  # one --set may have many pairs


COMMANDS = [
    *(_StageCommand(stage, help=parsing.section_at(Settings, stage).__doc__) for stage in STAGES),
    build,
]
