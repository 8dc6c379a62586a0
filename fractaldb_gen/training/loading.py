"""A MODEL, ready to apply. PyTorch is loaded only for one that needs it."""

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.paths import PathLike
from fractaldb_gen.detection.detector import Detector
from fractaldb_gen.models import SHIPPED, is_exported, model_path

if TYPE_CHECKING:
    from fractaldb_gen.training.tasks.segment import Segmenter


def load_detector(model: PathLike = SHIPPED[0], threads: int | None = None) -> Detector:
    """A shipped model or a file of `export onnx`, to `detect` with on the CPU, without PyTorch."""
    from fractaldb_gen.detection.exported import ExportedDetector

    path = model_path(model)
    if not is_exported(path):
        raise UsageError(
            f"{path} is no .onnx file, and none of {', '.join(SHIPPED)}. `load_network` takes runs."
        )
    return ExportedDetector(path, threads)


@contextlib.contextmanager
def predictor(
    model: PathLike, device: str | None = None, threads: int | None = None
) -> "Iterator[Detector | Segmenter]":
    """Any model that gives boxes or points' classes, with the machine set up for a block."""
    if is_exported(model_path(model)) and device != "cuda":
        yield load_detector(model, threads)
        return

    from fractaldb_gen.training.checkpoints import load_network
    from fractaldb_gen.training.machine import machine
    from fractaldb_gen.training.tasks.segment import Segmenter

    with machine(device, threads=threads) as host:
        network = load_network(model, host.device.type)
        if not isinstance(network, Detector | Segmenter):
            task = network.settings.task
            raise UsageError(f"{model} has --task {task}, which gives no boxes and no classes.")
        yield network
