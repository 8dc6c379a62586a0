"""Import real scans as scenes, with any boxes and classes of points that come with them."""

import unicodedata
from collections import Counter
from pathlib import Path

import numpy as np

from fractaldb_gen.core.arrays import Arrays
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.progress import SILENT, Progress
from fractaldb_gen.core.random import shuffled, stream
from fractaldb_gen.core.workers import Workers
from fractaldb_gen.formats import sources
from fractaldb_gen.formats.importers import writing
from fractaldb_gen.formats.importers.benchmark_folders import find_scans
from fractaldb_gen.formats.importers.scan_folders import ScanFiles
from fractaldb_gen.formats.importers.scan_survey import Survey, read_labelled, survey_scans
from fractaldb_gen.formats.importers.writing import Part
from fractaldb_gen.formats.labels import point_classes
from fractaldb_gen.formats.labels.point_classes import PointClasses
from fractaldb_gen.pipeline.summary import Summary
from fractaldb_gen.settings.dataset import Scenes, Settings
from fractaldb_gen.settings.imports import MOST_POINTS_KEPT, ScanImport
from fractaldb_gen.stages.scans import Scan, put_scan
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
    scans, classes = find_scans(source, progress)
    all_scans = scans["train"] + scans["val"]
    for cloud, name, *_ in all_scans:
        if not sources.is_plain_text(name):
            raise UsageError(f"{str(cloud)!r} has a name that is not plain UTF-8 text. Rename it.")
    survey = survey_scans(all_scans, settings, classes, Workers(workers), progress)
    scenes = _scene_settings(scans, survey, settings)
    _check_empty_boxes(survey, progress)
    _report_what_is_left_out(survey, scenes, classes, progress)

    names, label_of = _classes(survey.names, progress)
    if not survey.with_point_labels.count:
        classes = None

    def read(files: ScanFiles) -> Scan:
        whole = read_labelled(files, settings)
        name = unicodedata.normalize("NFC", files.name)
        kept = shuffled(stream(settings.seed, "scans", name), len(whole.points))[: scenes.points]
        labels = np.array([label_of[name] for name in whole.names], np.int32)
        segments = None
        if classes and whole.point_labels is not None:
            segments = classes.segments(whole.point_labels[kept], files.cloud)
        points = whole.points.take(kept, axis=0)
        return Scan(name, points, whole.boxes, labels, whole.offset, segments)

    def fill(table: Table, rows: range, arrays: Arrays) -> None:
        for i, row in enumerate(rows):
            put_scan(read(scans[table.split][row]), table, arrays, i)

    whole = Settings(settings.seed, settings.format, settings.license, scenes=scenes)
    parts = {"scenes": Part([scenes.n, scenes.val], lambda _stage: fill)}
    segment_names = classes.names if classes else []
    return writing.write_dataset(
        out, "scans", whole, names, parts, workers, progress, segment_names
    )


def _scene_settings(
    scans: dict[str, list[ScanFiles]],
    survey: Survey,
    settings: ScanImport,
) -> Scenes:
    """Tables with room for the largest scan and the most boxes, and no more."""
    points = min(survey.most_points, settings.points or MOST_POINTS_KEPT)
    return Scenes(
        n=len(scans["train"]),
        val=len(scans["val"]),
        points=max(points, _LEAST_POINTS),
        max_objects=max(survey.most_boxes, 1),
        shard_size=max(1, min(_SHARD_SCANS, _SHARD_POINTS // points)),
    )


def _classes(boxes_named: Counter[str], progress: Progress) -> tuple[list[str], dict[str, int]]:
    """The classes' names, and the label of each spelling. The commonest spelling names a class."""

    def caseless(name: str) -> str:
        return unicodedata.normalize("NFKC", name).casefold()

    chosen: dict[str, str] = {}
    for name in sorted(boxes_named, key=lambda name: (-boxes_named[name], name)):
        usual = chosen.setdefault(caseless(name), name)
        if usual != name:
            progress.note(f"Boxes named {name!r} are of the class {usual!r}.")
    keys = sorted(chosen, key=sources.natural_order)
    labels = {key: label for label, key in enumerate(keys)}
    return [chosen[key] for key in keys], {name: labels[caseless(name)] for name in boxes_named}


def _check_empty_boxes(survey: Survey, progress: Progress) -> None:
    """A far or hidden object has no point. If most have none, the boxes are in another frame."""
    empty = survey.empty_boxes
    boxes = survey.names.total()
    finding = f"{empty.count:,} of {boxes:,} boxes hold no point, as in {empty.example}."
    if empty.count > boxes / 2:
        raise UsageError(
            f"{finding} A box is its centre and its full size, in the frame and the unit of its "
            "cloud. Check those, and --up.",
        )
    if empty.count:
        progress.note(f"{finding} They are kept. Check that they are in the frame of their cloud.")


def _report_what_is_left_out(
    survey: Survey,
    scenes: Scenes,
    classes: PointClasses | None,
    progress: Progress,
) -> None:
    if survey.most_points > scenes.points:
        progress.note(
            f"Scans have up to {survey.most_points:,} points, and keep a random "
            f"{scenes.points:,}. --points N changes that.",
        )
    if survey.cropped.count:
        progress.note(
            f"Left out the points that the camera does not see in {survey.cropped.count:,} scans, "
            "since nothing is labelled there. --whole-sweeps keeps them.",
        )
    labelled = survey.with_point_labels
    if labelled.count and not classes:
        progress.note(
            f"Left out the points' labels, as of {labelled.example}: the source has no "
            f"{point_classes.FILE_NAME} to name them.",
        )
    if classes and not labelled.count:
        progress.note(f"Left out {classes.path}: no cloud has a `label` property.")
