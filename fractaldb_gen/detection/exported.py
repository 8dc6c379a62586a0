"""A detector in an ONNX file, which runs without PyTorch. The shipped models are such files."""

from pathlib import Path

import numpy as np
import onnxruntime

from fractaldb_gen.core.arrays import Array, Floats
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.workers import usable_cores
from fractaldb_gen.detection.candidates import Candidates
from fractaldb_gen.detection.grid import MULTIPLE, SLICES, Grid, GridDetector, Picture
from fractaldb_gen.detection.overview import SIDE
from fractaldb_gen.models import INPUTS, OUTPUTS, metadata_of


class ExportedDetector(GridDetector):
    """It runs on the CPU."""

    def __init__(self, path: Path, threads: int | None = None) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or usable_cores()
        options.log_severity_level = 3  # errors alone
        content = path.read_bytes()
        try:
            self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        except Exception:  # its errors have no common base
            raise UsageError(f"{path} is damaged, or is no ONNX file.") from None
        metadata = metadata_of(path, self._session.get_modelmeta().custom_metadata_map)
        self._class_names: list[str] = metadata["class_names"]
        self.origins = tuple(metadata["checkpoint"]["origins"])  # of its numbered classes
        self._grid = Grid(*(metadata[name] for name in Grid._fields))

    @property
    def class_names(self) -> list[str]:
        return self._class_names

    @property
    def grid(self) -> Grid:
        return self._grid

    def propose(self, picture: Picture) -> Candidates:
        *found, _ = self._run(picture, np.empty((0, SIDE, SIDE, SIDE), np.float32))
        return Candidates(*found)

    def verdict(self, overview: Floats) -> Array:
        *_, [chances] = self._run(np.zeros((MULTIPLE, MULTIPLE, SLICES), np.uint8), overview[None])
        return np.asarray(chances)

    def _run(self, *inputs: Array) -> list[Array]:
        """A file has one graph, so each question comes with the least of the other's input."""
        outputs: list[Array] = self._session.run(OUTPUTS, dict(zip(INPUTS, inputs, strict=True)))
        return outputs
