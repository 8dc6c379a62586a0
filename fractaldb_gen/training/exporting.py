"""`export onnx`: a run as one file, which detects without PyTorch."""

import json
from collections.abc import Mapping
from typing import Any

import onnx

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.paths import PathLike, local_path
from fractaldb_gen.models import is_exported
from fractaldb_gen.store import files
from fractaldb_gen.training import checkpoints, onnx_files
from fractaldb_gen.training.tasks.grid.network import GridNet


def export_onnx(
    run: PathLike, to: PathLike, *, half: bool = False, notes: Mapping[str, Any] = {}
) -> None:
    """Write the file `to`. `half` halves its size, and `notes` are further metadata."""
    path = local_path(to)
    if not is_exported(path):
        raise UsageError(f"{path} must end in .onnx.")
    if path.exists():
        raise UsageError(f"{path} exists. Choose another --to.")
    checkpoint = checkpoints.load(run)
    network = checkpoints.network_of(checkpoint)
    if not isinstance(network, GridNet):
        raise UsageError(
            f"{run} is a run of `votenet train`, whose operators ONNX lacks. "
            "Only the detector of `fractaldb-gen train` can be exported."
        )

    model = onnx_files.graph_of(network)
    if half:
        onnx_files.halve(model)
    origin = {name: checkpoint.entries[name] for name in ("data", "step")}
    metadata = {
        "class_names": network.class_names,
        **network.grid._asdict(),
        "checkpoint": checkpoints.describe(network) | origin,
        **notes,
    }
    onnx.helper.set_model_props(model, {key: json.dumps(metadata[key]) for key in metadata})
    files.replace(path, model.SerializeToString())
