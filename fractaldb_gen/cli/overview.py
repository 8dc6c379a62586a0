"""What `--help` tells a newcomer: the commands by their job, and the presets."""

import click

from fractaldb_gen.settings import config

_JOBS = {
    "Find objects in scans": ("detect", "train", "evaluate"),
    "Make a dataset": ("build", "categories", "instances", "scenes", "import"),
    "Look at it, and check it": ("preview", "info", "verify"),
    "Use it elsewhere": ("export", "describe", "copy"),
    "Repeat the paper's experiments": ("votenet",),
}
_WHOLE_SENTENCE = 200  # characters. Click would cut a summary to fit on one line.


def write_commands(group: click.Group, formatter: click.HelpFormatter) -> None:
    """A section for each job, with the first sentence of each of its commands' help."""
    widest = max(map(len, group.commands))
    for job, names in _JOBS.items():
        summaries = [group.commands[name].get_short_help_str(_WHOLE_SENTENCE) for name in names]
        with formatter.section(job):
            formatter.write_dl(zip([name.ljust(widest) for name in names], summaries, strict=True))


def write_presets(formatter: click.HelpFormatter) -> None:
    """A section that says what each preset of `build` is for."""
    with formatter.section("Presets for `build --preset`"):
        formatter.write_dl((name, config.preset_summary(name)) for name in config.preset_names())
