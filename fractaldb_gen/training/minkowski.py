"""The order of a block kernel's 27 offsets, which differs between versions of MinkowskiEngine.

Names and shapes are the same in both, so weights in the wrong order would load without an error.
"""

import re
import shlex
from typing import TYPE_CHECKING

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.training.layers.sparse import CUBE_ORDER, HYBRID_ORDER
from fractaldb_gen.training.tasks.base import Weights

if TYPE_CHECKING:
    from fractaldb_gen.training.checkpoints import Checkpoint

ENTRY = "minkowski_engine"
"""Where a converted file records its version."""

OURS = "0.4"
"""The version whose order SR-UNet has here, as in PointContrast and CSC."""

_ORDERS = {"0.4": HYBRID_ORDER, "0.5": CUBE_ORDER}
_BLOCK_KERNEL = re.compile(r"\bblock\d\.\d+\.conv[12]\.kernel$")


def version_of(checkpoint: "Checkpoint") -> str | None:
    """The version whose order a file has, if it says."""
    return OURS if checkpoint.is_ours else checkpoint.entries.get(ENTRY)


def weights_for(checkpoint: "Checkpoint", version: str = OURS) -> Weights:
    """A checkpoint's weights, with any blocks of SR-UNet in the order of `version`."""
    weights = checkpoint.weights
    kernels = list(filter(_BLOCK_KERNEL.search, weights))
    if not kernels:
        return weights
    written_for = version_of(checkpoint)
    if written_for not in _ORDERS:
        command = f"fractaldb-gen votenet convert {shlex.quote(str(checkpoint.path))}"
        raise UsageError(
            f"{checkpoint.path} does not say which MinkowskiEngine trained it, and 0.4 and 0.5 "
            "order their kernels differently. Write a copy that does, and use that:\n"
            f"    {command} --target from-minkowski-0.4 --to FILE\n"
            "is for PointContrast and CSC as published, and for weights that were trained here. "
            "For a port to 0.5, give --target from-minkowski-0.5."
        )
    rows = [_ORDERS[written_for].index(offset) for offset in _ORDERS[version]]
    return weights | {name: weights[name][rows] for name in kernels}
