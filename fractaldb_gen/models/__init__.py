"""The trained detectors that come with the package, and the form of their files."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.paths import PathLike, local_path

SHIPPED = ("furniture", "traffic", "objects")
"""The first is the default. `make models` trains them."""

LAST, BEST = "checkpoint.tar", "best.tar"
"""A run's checkpoints."""

INPUTS = ["picture", "overviews"]
OUTPUTS = ["boxes", "objectness", "chances", "verdicts"]
METADATA = ("class_names", "cell", "slice_height", "stacked", "checkpoint")
"""The keys of an exported file's own entries. Each holds JSON."""


def model_path(model: PathLike) -> Path:
    """Where a MODEL is: a run's folder, a file, or the name of a shipped model.

    A run of the user's wins over a shipped model of its name. Another folder does not.
    """
    path = local_path(model)
    is_users = path.is_file() or (path / LAST).exists()
    if os.fspath(model) in SHIPPED and not is_users:
        return Path(__file__).with_name(f"{model}.onnx")
    return path


def is_exported(path: Path) -> bool:
    return path.suffix.lower() == ".onnx" and not path.is_dir()


def metadata_of(path: Path, entries: Mapping[str, str]) -> dict[str, Any]:
    """The values of `METADATA`, from the entries of the ONNX file at `path`."""
    if not entries.keys() >= set(METADATA):
        raise UsageError(f"{path} was not written by `fractaldb-gen export onnx`.")
    return {key: json.loads(entries[key]) for key in METADATA}
