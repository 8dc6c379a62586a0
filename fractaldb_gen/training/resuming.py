"""Whether a command continues the run in its folder, or would mix two runs."""

from pathlib import Path
from typing import Any

import msgspec

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.progress import Progress
from fractaldb_gen.settings.training import FREE_ON_RESUMING
from fractaldb_gen.training import checkpoints
from fractaldb_gen.training.checkpoints import Checkpoint

UNKNOWN_INIT = "unknown"
"""The first release did not record what a run began from."""


def check_same_run(last: Checkpoint, facts: dict[str, Any], samples: int, steps: int) -> None:
    """Refuse unless `last` has these facts, and has done no more than `steps`."""
    folder = last.path.parent
    old_settings = msgspec.to_builtins(last.settings)
    differences = [
        f"{name} = {old_settings[name]}, not {value}"
        for name, value in facts["settings"].items()
        if old_settings[name] != value and name not in FREE_ON_RESUMING
    ]
    if not _same_data(last.entries, facts, samples):
        differences.append("other data")
    if last.entries.get("unlabelled") != facts["unlabelled"]:
        had_scans = "guesses" in last.entries
        differences.append("other --unlabelled scans" if had_scans else "no --unlabelled")
    if differences:
        raise UsageError(
            f"The run in {folder} has {' and '.join(differences)}. Choose another --out, "
            "with --init to start from its weights."
        )
    if last.entries["step"] > steps:
        raise UsageError(
            f"The run in {folder} has done {last.entries['step']:,} steps, and this asks for "
            f"{steps:,}. Ask for more, or choose another --out."
        )


def _same_data(old: dict[str, Any], new: dict[str, Any], samples: int) -> bool:
    if any(old.get(name) != new[name] for name in ("class_names", "head", "rows")):
        return False
    if isinstance(old["data"], int):  # all that the first release kept of VoteNet's files
        return bool(old["data"] == samples and old["templates"] == new["templates"])
    return bool(old["data"] == new["data"])


def check_same_init(last: Checkpoint, init: Path, progress: Progress) -> None:
    """Refuse an --init other than the weights that the run began from."""
    folder = last.path.parent
    began_from = last.entries.get("init", UNKNOWN_INIT)
    if began_from == UNKNOWN_INIT:
        progress.note(
            f"--init is not applied: the run in {folder} goes on from its own weights, and does "
            "not record what it began from."
        )
    elif not init.exists():
        raise UsageError(f"There is no {init}. The run in {folder} resumes without --init.")
    elif began_from != checkpoints.load(init).weights_digest:
        raise UsageError(
            f"The run in {folder} did not begin from the weights in {init}. Leave out --init to "
            "resume it, or choose another --out."
        )
