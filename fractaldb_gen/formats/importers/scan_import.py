"""Import real scans as scenes, with any boxes and classes of points that come with them."""

import math
import unicodedata
from collections import Counter
from pathlib import Path

import numpy as np

from fractaldb_gen.core.arrays import Arrays
from fractaldb_gen.core.attributes import ATTRIBUTES
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.progress import SILENT, Progress
from fractaldb_gen.core.random import shuffled, stream
from fractaldb_gen.core.workers import Workers
from fractaldb_gen.detection.levelling import Level, find_level
from fractaldb_gen.formats import sources
from fractaldb_gen.formats.importers import scan_account, writing
from fractaldb_gen.formats.importers.benchmark_folders import find_scans
from fractaldb_gen.formats.importers.scan_folders import ScanFiles
from fractaldb_gen.formats.importers.scan_survey import Survey, read_labelled, survey_scans
from fractaldb_gen.formats.importers.writing import ImportedStage
from fractaldb_gen.formats.labels.point_classes import PointClasses
from fractaldb_gen.pipeline.summary import Summary
from fractaldb_gen.settings.dataset import Scenes, Settings
from fractaldb_gen.settings.imports import MOST_POINTS_KEPT, ScanImport
from fractaldb_gen.stages.imported_scans import ImportedScan, put_scan
from fractaldb_gen.store.tables import Table

_LEAST_POINTS = 16  # that a table of scenes has room for

# Scans are slow to read, so small shards spread them over the workers.
_SHARD_SCANS = 128
_SHARD_POINTS = 4_000_000


def import_scans(
    source: Path,
    out: Path,
    settings: ScanImport,
    *,
    workers: int | None = None,
    progress: Progress = SILENT,
) -> Summary:
    """Make the dataset `out`, with a scene for each cloud of `source`."""
    scans, classes, notes, unread = find_scans(source, settings)
    all_scans = scans["train"] + scans["val"]
    for cloud, name, *_ in all_scans:
        sources.check_name(cloud, name)
    if any(topic.is_packed for topic in {one.message.topic for one in all_scans if one.message}):
        workers = 1
    survey = survey_scans(all_scans, settings, classes, Workers(workers), progress)
    blank = {scan.source for scan in survey.blank}
    scans = {split: [one for one in scans[split] if one.source not in blank] for split in scans}
    scenes = _scene_settings(scans, survey, settings)
    notes += _check_empty_boxes(survey)
    notes += scan_account.what_was_left_out(survey, scenes.points, classes)
    notes += scan_account.unread_files(unread)

    names, label_of = _classes(survey.names)
    for name, label in label_of.items():
        if name != names[label]:
            notes.append(f"Boxes named {name!r} are of the class {names[label]!r}.")
    if not any(scan.class_property for scan in survey.scans):
        classes = None

    def fill(table: Table, rows: range, arrays: Arrays) -> None:
        for i, row in enumerate(rows):
            scan = _imported(scans[table.split][row], settings, survey, label_of, classes)
            put_scan(scan, table, arrays, i)

    whole = Settings(settings.seed, settings.format, settings.license, scenes=scenes)
    parts = {
        "scenes": ImportedStage([scenes.n, scenes.val], lambda _stage: fill, survey.attributes)
    }
    segment_names = classes.names if classes else []
    fullness = _mean_points(survey, scenes.points) / scenes.points
    summary = writing.write_dataset(
        out, "scans", whole, names, parts, workers, progress, segment_names, fullness
    )
    for line in [*scan_account.what_was_read(survey, settings, names, classes), *notes]:
        progress.note(line)
    return summary


def _imported(
    files: ScanFiles,
    settings: ScanImport,
    survey: Survey,
    label_of: dict[str, int],
    classes: PointClasses | None,
) -> ImportedScan:
    """A scan as it is stored: shuffled, and without the points that are not kept."""
    whole = read_labelled(files, settings)
    name = unicodedata.normalize("NFC", files.name)
    rows = np.flatnonzero(whole.in_view()) if survey.crops else None
    count = len(whole.scan.points if rows is None else rows)
    order = shuffled(stream(settings.seed, "scans", name), count)
    order = order[: settings.points or MOST_POINTS_KEPT]
    kept = order if rows is None else rows[order]

    labels = np.array([label_of[name] for name in whole.labels.names], np.int32)
    segments = None
    if classes and whole.point_labels:
        segments = classes.segments(whole.point_labels.values[kept], files.cloud)
    attributes = dict(whole.scan.attributes.at(kept).values)
    if guessed_scale := whole.scan.attributes.guessed_scale:
        attributes["intensity"] *= guessed_scale / survey.guessed_scales[files.ending]
    points = whole.scan.points.take(kept, axis=0)
    offset = whole.scan.frame.offset
    scan = ImportedScan(name, points, whole.boxes, labels, offset, segments, attributes)
    if level := whole.scan.frame.level:
        return scan._replace(rotation=level.axes.T, offset=level.origin)
    return _levelled(scan, find_level(whole.scan.points)) if settings.level else scan


def _levelled(scan: ImportedScan, level: Level) -> ImportedScan:
    """The same scan in the frame of its floor."""
    return scan._replace(
        points=level.points_from_scan(scan.points),
        boxes=level.boxes_from_scan(scan.boxes).astype(np.float32),
        attributes={
            name: ATTRIBUTES[name].turned(values, level.axes)
            for name, values in scan.attributes.items()
        },
        rotation=level.axes.T,
        offset=scan.offset + level.origin,
    )


def _scene_settings(
    scans: dict[str, list[ScanFiles]],
    survey: Survey,
    settings: ScanImport,
) -> Scenes:
    """Tables that allow for the largest scan and the most boxes, and no more."""
    points = min(max(survey.point_counts), settings.points or MOST_POINTS_KEPT)
    return Scenes(
        n=len(scans["train"]),
        val=len(scans["val"]),
        points=max(points, _LEAST_POINTS),
        max_objects=max(1, *(len(scan.names) for scan in survey.scans)),
        shard_size=max(1, min(_SHARD_SCANS, _SHARD_POINTS // _mean_points(survey, points))),
    )


def _mean_points(survey: Survey, most: int) -> int:
    """That a scan keeps."""
    return math.ceil(sum(min(count, most) for count in survey.point_counts) / len(survey.scans))


def _classes(boxes_named: Counter[str]) -> tuple[list[str], dict[str, int]]:
    """The classes' names, and the label of each spelling. The commonest spelling names a class."""

    def caseless(name: str) -> str:
        return unicodedata.normalize("NFKC", name).casefold()

    chosen: dict[str, str] = {}
    for name in sorted(boxes_named, key=lambda name: (-boxes_named[name], name)):
        chosen.setdefault(caseless(name), name)
    keys = sorted(chosen, key=sources.natural_order)
    labels = {key: label for label, key in enumerate(keys)}
    return [chosen[key] for key in keys], {name: labels[caseless(name)] for name in boxes_named}


def _check_empty_boxes(survey: Survey) -> list[str]:
    """A far or hidden object has no point. If most have none, the boxes are in another frame."""
    empty = sum(scan.empty_boxes for scan in survey.scans)
    if not empty:
        return []
    boxes = survey.names.total()
    worst = max(survey.scans, key=lambda scan: scan.empty_boxes)
    finding = f"{empty:,} of {boxes:,} boxes hold no point, as in {worst.files.labels}."
    if empty > boxes / 2:
        raise UsageError(
            f"{finding} A box is its centre and its full size, in the frame and the unit of its "
            "cloud. Check those, and --up.",
        )
    return [f"{finding} They are kept. Check that they are in the frame of their cloud."]
