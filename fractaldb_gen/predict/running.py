"""`votenet predict`: a file of boxes, or of points' classes, for each scan."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from fractaldb_gen.core.progress import Progress
from fractaldb_gen.detection.detector import Detector
from fractaldb_gen.formats.labels import point_classes
from fractaldb_gen.predict.findings import Reading, find
from fractaldb_gen.predict.results import check_free, drafts_for
from fractaldb_gen.training.loading import predictor

if TYPE_CHECKING:
    from fractaldb_gen.training.tasks.segment import Segmenter


def predict(
    run: Path,
    scans: Sequence[Path],
    to: Path,
    *,
    min_score: float | None,
    device: str | None,
    threads: int | None,
    progress: Progress,
    **reading: Any,
) -> str:
    """Write the files in the folder `to`, and say how much they hold."""
    scans = list(dict.fromkeys(scans))
    with predictor(run, device, threads) as network, progress.bar("predict", len(scans)) as advance:
        if isinstance(network, Detector):
            things = "boxes"
            counts = _write_boxes(network, scans, Reading(**reading), min_score or 0, to)
        else:
            things = "points' classes"
            counts = _write_classes(network, scans, Reading(**reading), to)
        total = 0
        for count in counts:
            total += count
            advance(1, "")
    return f"{total:,} {things}"


def _write_boxes(
    detector: Detector, scans: Sequence[Path], reading: Reading, min_score: float, to: Path
) -> Iterator[int]:
    with drafts_for(to, scans, ".txt") as drafts:
        for path in scans:
            findings = find(detector, path, reading, min_score)
            findings.write(drafts)
            yield len(findings.names)


def _write_classes(
    network: "Segmenter", scans: Sequence[Path], reading: Reading, to: Path
) -> Iterator[int]:
    """A line for each row of a scan's file, with -1 for a ray that met nothing."""
    with drafts_for(to, scans, ".labels") as drafts:
        _write_names(network.class_names, drafts, to)
        for path in scans:
            scan = reading.scan(path)
            labels = np.full(len(scan.has_return), -1)
            labels[scan.has_return] = network.segment(scan.points)[: scan.has_return.sum()]
            lines = "".join(f"{label}\n" for label in labels.tolist())
            (drafts / f"{path.stem}.labels").write_text(lines)
            yield len(labels)


def _write_names(names: list[str], drafts: Path, folder: Path) -> None:
    """Unless an earlier command has left the same ones."""
    text = point_classes.as_text(names).encode()
    target = folder / point_classes.FILE_NAME
    if not (target.is_file() and target.read_bytes() == text):
        check_free(target)
        (drafts / target.name).write_bytes(text)
