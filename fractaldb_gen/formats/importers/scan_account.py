"""The account that ends an import of scans: what was read as what, and what was left out."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from fractaldb_gen.formats.importers.scan_survey import Findings, Survey
from fractaldb_gen.formats.labels import point_classes
from fractaldb_gen.formats.labels.point_classes import PointClasses
from fractaldb_gen.formats.scans import sides_text
from fractaldb_gen.settings.imports import ScanImport

_SHOWN = 6  # of a list
_CLEAR_TILT = 3  # degrees


def what_was_read(
    survey: Survey,
    settings: ScanImport,
    names: list[str],
    classes: PointClasses | None,
) -> Iterator[str]:
    """A line each for the clouds, the boxes, the classes and the attributes, with sizes."""
    scans = survey.scans
    endings = _tally(scan.files.ending for scan in scans)
    units = _first_few(list(dict.fromkeys(_unit(scan, settings) for scan in scans)))
    size = sides_text(np.median([scan.sides for scan in scans], axis=0))
    ups = dict.fromkeys(
        "levelled from a camera's frame" if scan.up == "camera" else f"with {scan.up} up"
        for scan in scans
    )
    yield f"Clouds: {endings}, in {units}, {' or '.join(ups)}. The median one is {size} m."
    if topics := {scan.files.message.topic.name for scan in scans if scan.files.message}:
        yield f"Topics: {_first_few(sorted(topics))}."
    if steps := {scan.depth_step for scan in scans if scan.depth_step}:
        yield f"A depth of 1 is {_first_few([f'{1000 * step:g} mm' for step in sorted(steps)])}."

    if names:
        formats = _tally(f"read as {scan.read_as}" for scan in scans if scan.names)
        size = sides_text(np.median(np.concatenate([scan.box_sizes for scan in scans]), axis=0))
        yield (
            f"Boxes: {survey.names.total():,}, named {_first_few(names)}. The median one is "
            f"{size} m. Files: {formats}."
        )
    else:
        yield "Boxes: none."

    if classes:
        labelled = (scan for scan in scans if scan.class_property)
        properties = _tally(f"with `{scan.class_property}`" for scan in labelled)
        named = [f"{label} {classes.names[row]}" for label, row in classes.rows.items() if row >= 0]
        yield f"Points' classes: {_first_few(named)}, by {classes.path}. Clouds: {properties}."

    if survey.attributes:
        counts = _tally(f"with {name}" for scan in scans for name in scan.attributes)
        scales = (
            f" An intensity of 1 is {scale:,} in {ending} (assumed)."
            for ending, scale in survey.guessed_scales.items()
        )
        yield f"Attributes. Clouds: {counts}.{''.join(scales)}"


def what_was_left_out(
    survey: Survey, most_points: int, classes: PointClasses | None
) -> Iterator[str]:
    """Of the files that were read."""
    scans = survey.scans
    if blank := survey.blank:
        yield f"Left out {len(blank):,} messages that show nothing, such as {blank[0].source}."
    if rows := sum(scan.rows_left_out for scan in scans):
        yield f"Left out {rows:,} rows that are no points: NaN, 0 0 0, or ends of a PLY's edges."
    if meshes := [scan.files.cloud for scan in scans if scan.is_filled_in]:
        yield f"Added points on the large faces of {len(meshes):,} meshes, such as {meshes[0]}."
    unfit = {name: scan.files.cloud for scan in reversed(scans) for name in scan.unfit_attributes}
    for name, cloud in unfit.items():
        yield f"Left out {name} whose values fit no usual scale, as in {cloud}."
    tilts = [(tilt, scan.files.labels) for scan in scans for tilt in scan.lost_tilts]
    if clear := [(tilt, file) for tilt, file in tilts if tilt >= _CLEAR_TILT]:
        steepest, file = max(clear)
        yield (
            f"Stood {len(clear):,} tilted boxes upright, as ours turn only about the up axis. "
            f"One in {file} leaned by {steepest:.0f} degrees."
        )
    if survey.crops:
        yield (
            "Left out the points that the camera does not see, since nothing is labelled there. "
            "--whole-sweeps keeps them."
        )
    if max(survey.point_counts) > most_points:
        yield (
            f"Scans have up to {max(survey.point_counts):,} points, and keep a random "
            f"{most_points:,}. --points N changes that."
        )
    labelled = next((scan for scan in scans if scan.class_property), None)
    if labelled and not classes:
        yield (
            f"Left out the points' `{labelled.class_property}`, as of {labelled.files.cloud}: the "
            f"source has no {point_classes.FILE_NAME} to name them."
        )
    if classes and not labelled:
        yield f"Left out {classes.path}: no cloud has a `label`. --class-property names another."


def unread_files(paths: list[Path]) -> Iterator[str]:
    """A line with an example of each ending."""
    by_ending = defaultdict(list)
    for path in paths:
        by_ending[path.suffix.lower()].append(path)
    examples = [
        f"{first} and {len(others):,} more" if others else str(first)
        for first, *others in by_ending.values()
    ]
    if examples:
        yield f"Left out files that are neither scans nor their labels: {_first_few(examples)}."


def _unit(scan: Findings, settings: ScanImport) -> str:
    reason = "as declared" if scan.declares_unit else "--unit" if settings.unit else "assumed"
    return f"{scan.unit} ({reason})"


def _tally(words: Iterable[str]) -> str:
    return _first_few([f"{count:,} {word}" for word, count in Counter(words).most_common()])


def _first_few(words: list[str]) -> str:
    shown = ", ".join(words[:_SHOWN])
    return f"{shown} and {len(words) - _SHOWN:,} more" if len(words) > _SHOWN else shown
