"""A detector in an ONNX file, which runs without PyTorch. The shipped models are such files."""

from pathlib import Path

import onnxruntime

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.workers import usable_cores
from fractaldb_gen.detection.candidates import Candidates
from fractaldb_gen.detection.detector import Sighting
from fractaldb_gen.detection.grid import Grid, GridDetector, Picture
from fractaldb_gen.models import INPUT, OUTPUTS, metadata_of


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
        self._grid = Grid(metadata["cell"], metadata["slice_height"])

    @property
    def class_names(self) -> list[str]:
        return self._class_names

    @property
    def grid(self) -> Grid:
        return self._grid

    def propose(self, picture: Picture) -> Sighting:
        boxes, objectness, chances, verdict = self._session.run(OUTPUTS, {INPUT: picture})
        return Sighting(Candidates(boxes, objectness, chances), verdict)
