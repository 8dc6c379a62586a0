"""`votenet predict`: a file of boxes, or of points' classes, for each scan."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from fractaldb_gen.core.progress import SILENT, Progress
from fractaldb_gen.detection.detector import Detector
from fractaldb_gen.formats.labels import point_classes
from fractaldb_gen.formats.scans import ScanSource
from fractaldb_gen.predict.findings import Reading, bag_of, find, for_each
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
    **options: Any,
) -> str:
    """Write the files in the folder `to`, and say how much they hold."""
    reading = Reading.of(**options)
    with predictor(run, device, threads) as network:
        sources = reading.sources(scans)
        if isinstance(network, Detector):
            things = "boxes"
            counts = _write_boxes(network, sources, reading, min_score or 0, to, progress)
        else:
            things = "points' classes"
            counts = _write_classes(network, sources, reading, to, progress)
        total = 0
        has_bags = any(map(bag_of, sources))  # which have bars of their own
        with (SILENT if has_bags else progress).bar("predict", len(sources)) as advance:
            for count in counts:
                total += count
                advance(1, "")
    return f"{total:,} {things}"


def _write_boxes(
    detector: Detector,
    scans: Sequence[ScanSource],
    reading: Reading,
    min_score: float,
    to: Path,
    progress: Progress,
) -> Iterator[int]:
    look = partial(find, detector, reading=reading, min_score=min_score)
    with drafts_for(to, scans, ".txt") as drafts:
        for findings in for_each(scans, look, progress):
            findings.write(drafts)
            yield len(findings.names)


def _write_classes(
    network: "Segmenter",
    scans: Sequence[ScanSource],
    reading: Reading,
    to: Path,
    progress: Progress,
) -> Iterator[int]:
    """A line for each row of a scan's file, with -1 for a ray that met nothing."""
    with drafts_for(to, scans, ".labels") as drafts:
        _write_names(network.class_names, drafts, to)
        for source, scan in for_each(scans, lambda one: (one, reading.scan(one)), progress):
            labels = np.full(len(scan.has_return), -1)
            labels[scan.has_return] = network.segment(scan.points)[: scan.has_return.sum()]
            lines = "".join(f"{label}\n" for label in labels.tolist())
            (drafts / f"{source.stem}.labels").write_text(lines)
            yield len(labels)


def _write_names(names: list[str], drafts: Path, folder: Path) -> None:
    """Unless an earlier command has left the same ones."""
    text = point_classes.as_text(names).encode()
    target = folder / point_classes.FILE_NAME
    if not (target.is_file() and target.read_bytes() == text):
        check_free(target)
        (drafts / target.name).write_bytes(text)
