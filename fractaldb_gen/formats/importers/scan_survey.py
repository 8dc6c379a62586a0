"""Read every scan once before any is stored, to learn the dataset's size and refuse it early."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fractaldb_gen.core.arrays import Array, Floats, Mask
from fractaldb_gen.core.attributes import ATTRIBUTES
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.inside import hold_at_least, smallest_holders, with_slack
from fractaldb_gen.core.progress import Progress
from fractaldb_gen.core.workers import Workers
from fractaldb_gen.formats import headings, sources
from fractaldb_gen.formats.faults import BlankError, naming_faults
from fractaldb_gen.formats.importers.scan_folders import ScanFiles
from fractaldb_gen.formats.labels import point_classes
from fractaldb_gen.formats.labels.base import BoxLabels, from_rows, read_labels
from fractaldb_gen.formats.labels.point_classes import PointClasses
from fractaldb_gen.formats.readers.attributes import in_our_scale
from fractaldb_gen.formats.readers.geometry import PointLabels
from fractaldb_gen.formats.scans import Scan, read_scan, sides_text, unit_advice, unit_text
from fractaldb_gen.settings.imports import ScanImport

# In metres.
SLACK = 1e-4  # a point on a box's face stays inside after rounding
_USUAL_SIDES = (0.005, 100.0)  # of the longest side of a scan's median box
_DOUBTFUL_HEIGHT = 6.0  # of that box: above a lorry, and below a mug in centimetres

_SCANS_IN_A_TASK = 8


class LabelledScan(NamedTuple):
    """A scan in our frame, with all its points in the file's order."""

    scan: Scan
    labels: BoxLabels  # in the file's frame
    boxes: Floats  # in ours
    point_labels: PointLabels | None

    def in_view(self) -> Mask:
        """The points that KITTI's camera sees, and those of boxes that cross the image's edge."""
        points = self.scan.points
        if self.labels.view is None:
            return np.ones(len(points), bool)
        seen = self.labels.view.sees(self.scan.frame.points_to_file(points))
        return np.asarray(seen | (smallest_holders(with_slack(self.boxes, SLACK), points) >= 0))


class Findings(NamedTuple):
    """What one scan holds."""

    files: ScanFiles
    unit: str
    declares_unit: bool
    up: str  # an axis, or "camera"
    depth_step: float | None
    sides: Array  # (3,), in metres
    points: int
    rows_left_out: int
    is_filled_in: bool

    read_as: str  # the format of its boxes
    names: list[str]
    box_sizes: Floats  # (boxes, 3)
    empty_boxes: int
    lost_tilts: tuple[float, ...]  # in degrees
    points_in_view: int | None  # if its labels come with a camera
    is_all_round: bool

    class_property: str | None
    last_class: int  # the last row of the names that a point has, or -1

    attributes: tuple[str, ...]
    unfit_attributes: tuple[str, ...]
    guessed_scale: int | None  # of its intensity


@dataclass
class Survey:
    """What all the scans of a source hold."""

    scans: list[Findings]
    whole_sweeps: bool
    blank: list[ScanFiles]  # messages that show nothing, and are not among the scans

    @cached_property
    def names(self) -> Counter[str]:
        """Of the boxes."""
        return Counter(name for scan in self.scans for name in scan.names)

    @cached_property
    def attributes(self) -> list[str]:
        """Those that any scan has."""
        return [name for name in ATTRIBUTES if any(name in scan.attributes for scan in self.scans)]

    @cached_property
    def guessed_scales(self) -> dict[str, int]:
        """By ending, the full scale of intensities in files that declare none: the largest guess.

        One dim sweep must not be brightened because its own values fit a smaller scale.
        """
        scales: dict[str, int] = {}
        for scan in self.scans:
            if scan.guessed_scale:
                ending = scan.files.ending
                scales[ending] = max(scales.get(ending, 0), scan.guessed_scale)
        return scales

    @cached_property
    def crops(self) -> bool:
        """Whether to keep only what a camera sees. A box beyond it shows that more is labelled."""
        if self.whole_sweeps or any(scan.is_all_round for scan in self.scans):
            return False
        return any(scan.points_in_view not in (None, scan.points) for scan in self.scans)

    @cached_property
    def point_counts(self) -> list[int]:
        """Of each scan, after any crop."""
        return [(scan.points_in_view or 0) if self.crops else scan.points for scan in self.scans]


def read_labelled(files: ScanFiles, settings: ScanImport) -> LabelledScan:
    """A cloud and its boxes, or a UsageError that names the file at fault."""
    scan = read_scan(
        files.source,
        settings.unit,
        settings.up,
        columns=settings.columns,
        class_property=settings.class_property,
        attributes=True,
        camera=settings.camera,
        depth_step=settings.depth_step,
    )
    if files.attributes:
        in_files = {
            name: _read_attribute(name, path, scan) for name, path in files.attributes.items()
        }
        scan = replace(scan, attributes=in_our_scale(in_files).turned(scan.frame.turn))
    labels = from_rows([], [])
    if files.labels:
        columns = headings.from_option(settings.box_columns)
        levelling = scan.frame.turn if scan.frame.level else None
        labels = read_labels(files.labels, scan.frame.up, columns, levelling)
    boxes = scan.frame.boxes_from_file(labels.boxes)
    if len(boxes):
        _check_sizes(boxes[:, 3:6], scan, files, settings)

    point_labels = scan.labels
    if files.point_labels:
        in_file = point_classes.read_label_file(files.point_labels, len(scan.has_return))
        point_labels = PointLabels(f"*{files.point_labels.suffix}", in_file[scan.has_return])
    return LabelledScan(scan, labels, boxes, point_labels)


def _read_attribute(name: str, path: Path, scan: Scan) -> Array:
    """(points, columns) from a NumPy file that has a row for each row of the scan's."""
    shape = (len(scan.has_return), math.prod(ATTRIBUTES[name].axes.values()))
    with naming_faults(path, "NPY"):
        values = sources.read_array(path)
    if values.dtype.kind not in "fiu" or np.column_stack([values]).shape != shape:
        raise UsageError(f"{path} is {values.dtype} {values.shape}, and its cloud needs {shape}.")
    kept: Array = values.reshape(shape)[scan.has_return]
    return kept


def _check_sizes(sizes: Floats, scan: Scan, files: ScanFiles, settings: ScanImport) -> None:
    median = np.median(sizes, axis=0)
    is_doubtful = not (settings.unit or scan.declares_unit) and median[2] > _DOUBTFUL_HEIGHT
    if is_doubtful or not _USUAL_SIDES[0] <= np.median(sizes.max(axis=1)) <= _USUAL_SIDES[1]:
        raise UsageError(
            f"{files.labels} has boxes of {sides_text(median)} m. They must be in the unit of "
            f"their cloud. {unit_advice(settings.unit)}",
        )


def survey_scans(
    scans: list[ScanFiles],
    settings: ScanImport,
    classes: PointClasses | None,
    workers: Workers,
    progress: Progress,
) -> Survey:
    """Read and check all scans. Each worker holds one at a time."""

    def inspect(rows: range) -> list[Findings | BlankError]:
        return [_inspect(scans[row], settings, classes) for row in rows]

    rows = range(len(scans))
    step = max(1, min(_SCANS_IN_A_TASK, len(scans) // (4 * workers.count)))
    rest = [rows[start : start + step] for start in range(1, len(scans), step)]
    found: dict[int, Findings | BlankError] = {}
    with progress.bar("checking scans", len(scans)) as advance:
        # The first scan is read here, so that the workers inherit its reader's library.
        for tasks in ([rows[:1]], rest):
            with workers.running(inspect, tasks) as results:
                for task, findings in results:
                    found.update(zip(task, findings, strict=True))
                    advance(len(task), "")
    sound = [one for row in rows if isinstance(one := found[row], Findings)]
    if not sound:
        raise UsageError(f"No message holds a scan. {found[rows[-1]]}")
    blank = [scans[row] for row in rows if isinstance(found[row], BlankError)]
    survey = Survey(sound, settings.whole_sweeps, blank)
    _check_views(survey)
    if classes:
        _check_point_labels(survey, classes)
    return survey


def _inspect(
    files: ScanFiles, settings: ScanImport, classes: PointClasses | None
) -> Findings | BlankError:
    try:
        labelled = read_labelled(files, settings)
    except BlankError as error:
        if files.message:  # a user can remove a file, but not a message
            return BlankError(str(error))  # without the traceback, which holds the frame's arrays
        raise
    scan, labels, boxes, point_labels = labelled
    highest = -1
    if classes and point_labels:
        highest = int(classes.segments(point_labels.values, files.cloud).max())
    own_points = int(np.count_nonzero(scan.has_return))
    return Findings(
        files,
        unit=unit_text(scan.frame.metres),
        declares_unit=scan.declares_unit,
        up="camera" if scan.frame.level else scan.frame.up,
        depth_step=scan.depth_step,
        sides=scan.sides,
        points=len(scan.points),
        rows_left_out=len(scan.has_return) - own_points,
        is_filled_in=len(scan.points) > own_points,
        read_as=labels.read_as,
        names=labels.names,
        lost_tilts=labels.tilts,
        box_sizes=boxes[:, 3:6],
        empty_boxes=int(np.count_nonzero(~hold_at_least(with_slack(boxes, SLACK), scan.points, 1))),
        points_in_view=int(np.count_nonzero(labelled.in_view())) if labels.view else None,
        is_all_round=labels.is_all_round,
        class_property=point_labels.property if point_labels else None,
        last_class=highest,
        attributes=tuple(scan.attributes.values),
        unfit_attributes=scan.attributes.unfit,
        guessed_scale=scan.attributes.guessed_scale,
    )


def _check_views(survey: Survey) -> None:
    for scan in survey.scans if survey.crops else []:
        if scan.points_in_view is None:
            raise UsageError(
                f"{scan.files.cloud} cannot be cut to a camera's view, as other scans are. Give it "
                "a label file, even an empty one, and a calibration. Or give --whole-sweeps."
            )
        if not scan.points_in_view:
            raise UsageError(
                f"The camera of {scan.files.labels} sees no point. Try --whole-sweeps."
            )


def _check_point_labels(survey: Survey, classes: PointClasses) -> None:
    labelled = [scan for scan in survey.scans if scan.class_property]
    if not labelled:
        return
    by_property = {headings.plain(scan.class_property or ""): scan for scan in labelled}
    if len(by_property) > 1:
        both = (f"{one.files.cloud} has `{one.class_property}`" for one in by_property.values())
        raise UsageError(f"{', and '.join(both)}. Choose one with --class-property.")
    classes.check_count(max(scan.last_class for scan in survey.scans))
