"""Read every scan once before any is stored, to learn the dataset's size and refuse it early."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fractaldb_gen.core.arrays import Array, Floats
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.inside import hold_at_least, smallest_holders
from fractaldb_gen.core.progress import Progress
from fractaldb_gen.core.workers import Workers
from fractaldb_gen.formats.importers.scan_folders import ScanFiles
from fractaldb_gen.formats.labels import point_classes
from fractaldb_gen.formats.labels.base import from_rows, read_labels
from fractaldb_gen.formats.labels.point_classes import PointClasses
from fractaldb_gen.formats.scans import read_scan, unit_advice
from fractaldb_gen.settings.imports import ScanImport

# In metres.
SLACK = 1e-4  # a point on a box's face stays inside after rounding
_USUAL_SIDES = (0.005, 100.0)  # of the longest side of a scan's median box

_SCANS_IN_A_TASK = 8


class LabelledScan(NamedTuple):
    """A scan in our frame, with all its points in the file's order."""

    points: Floats
    point_labels: Array | None  # as the cloud has them
    boxes: Floats
    names: list[str]  # of the boxes
    offset: Array
    cropped: bool  # whether points were left out for lying where nothing was labelled


@dataclass
class Tally:
    """How often something was found, and the file where it was found most."""

    count: int = 0
    example: Path | None = None
    _most: int = 0

    def add(self, count: int, path: Path | None) -> None:
        self.count += count
        if not path or not count or count < self._most:
            return
        # Of equals the first by name, so that the order of the work does not matter.
        if count > self._most or path < (self.example or path):
            self.example, self._most = path, count


@dataclass
class Survey:
    """What all the scans of a source hold."""

    most_points: int = 0
    most_boxes: int = 0
    names: Counter[str] = field(default_factory=Counter)  # of the boxes
    empty_boxes: Tally = field(default_factory=Tally)
    with_point_labels: Tally = field(default_factory=Tally)
    cropped: Tally = field(default_factory=Tally)


class _Findings(NamedTuple):
    """What one scan adds to a survey."""

    points: int
    names: list[str]
    empty_boxes: int
    has_point_labels: bool
    cropped: bool


def read_labelled(files: ScanFiles, settings: ScanImport) -> LabelledScan:
    """A cloud and its boxes, or a UsageError that names the file at fault."""
    scan = read_scan(files.cloud, settings.unit, settings.up)
    labels = read_labels(files.labels, scan.frame.up) if files.labels else from_rows([], [])
    boxes = scan.frame.boxes_from_file(labels.boxes)
    if len(boxes):
        side = np.median(boxes[:, 3:6].max(axis=1))
        if not _USUAL_SIDES[0] <= side <= _USUAL_SIDES[1]:
            raise UsageError(
                f"{files.labels} has boxes that are {side:.4g} m long. They must be in the unit "
                f"of their cloud. {unit_advice(settings.unit)}",
            )

    point_labels = point_classes.labels_of(scan.properties)
    if files.point_labels:
        in_file = point_classes.read_label_file(files.point_labels, len(scan.has_return))
        point_labels = in_file[scan.has_return]
    whole = LabelledScan(scan.points, point_labels, boxes, labels.names, scan.frame.offset, False)
    if not labels.covers or settings.whole_sweeps:
        return whole

    kept = labels.covers(scan.frame.points_to_file(scan.points))
    kept |= smallest_holders(_with_slack(boxes), scan.points) >= 0  # boxes may cross the edge
    if not kept.any():
        raise UsageError(f"The camera of {files.labels} sees no point. Try --whole-sweeps.")
    return whole._replace(
        points=scan.points[kept],
        point_labels=None if point_labels is None else point_labels[kept],
        cropped=not kept.all(),
    )


def survey_scans(
    scans: list[ScanFiles],
    settings: ScanImport,
    classes: PointClasses | None,
    workers: Workers,
    progress: Progress,
) -> Survey:
    """Read and check all scans. Each worker holds one at a time."""

    def inspect(rows: range) -> list[_Findings]:
        return [_inspect(scans[row], settings, classes) for row in rows]

    rows = range(len(scans))
    step = max(1, min(_SCANS_IN_A_TASK, len(scans) // (4 * workers.count)))
    rest = [rows[start : start + step] for start in range(1, len(scans), step)]
    survey = Survey()
    with progress.bar("checking scans", len(scans)) as advance:
        # The first scan is read here, so that the workers inherit its reader's library.
        for tasks in ([rows[:1]], rest):
            with workers.running(inspect, tasks) as results:
                for task, findings in results:
                    for row, found in zip(task, findings, strict=True):
                        _add(survey, scans[row], found)
                    advance(len(task), "")
    return survey


def _inspect(files: ScanFiles, settings: ScanImport, classes: PointClasses | None) -> _Findings:
    scan = read_labelled(files, settings)
    if classes and scan.point_labels is not None:
        classes.segments(scan.point_labels, files.cloud)  # it refuses a label that has no name
    empty = int(np.count_nonzero(~hold_at_least(_with_slack(scan.boxes), scan.points, 1)))
    has_point_labels = scan.point_labels is not None
    return _Findings(len(scan.points), scan.names, empty, has_point_labels, scan.cropped)


def _with_slack(boxes: Floats) -> Floats:
    larger = boxes.copy()
    larger[:, 3:6] += 2 * SLACK
    return larger


def _add(survey: Survey, files: ScanFiles, found: _Findings) -> None:
    survey.most_points = max(survey.most_points, found.points)
    survey.most_boxes = max(survey.most_boxes, len(found.names))
    survey.names.update(found.names)
    survey.empty_boxes.add(found.empty_boxes, files.labels)
    if found.has_point_labels:
        survey.with_point_labels.add(1, files.cloud)
    if found.cropped:
        survey.cropped.add(1, files.cloud)
