"""Build and read PC-FractalDB: 3D scenes of fractal objects with exact box labels."""

import importlib
from typing import TYPE_CHECKING, Any

from fractaldb_gen.core.errors import FractalError, UsageError

if TYPE_CHECKING:
    from fractaldb_gen.dataset import open
    from fractaldb_gen.pipeline.build import build
    from fractaldb_gen.settings.plugin_files import load_plugin
    from fractaldb_gen.training.checkpoints import load_network
    from fractaldb_gen.training.loading import load_detector

__version__ = "0.2.0"
__all__ = [
    "FractalError",
    "UsageError",
    "build",
    "load_detector",
    "load_network",
    "load_plugin",
    "open",
]

# Loaded on first use, so that `--help` does not wait for NumPy and Numba.
_MODULE_OF = {
    "open": "fractaldb_gen.dataset",
    "build": "fractaldb_gen.pipeline.build",
    "load_detector": "fractaldb_gen.training.loading",
    "load_network": "fractaldb_gen.training.checkpoints",
    "load_plugin": "fractaldb_gen.settings.plugin_files",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_MODULE_OF[name]), name)
