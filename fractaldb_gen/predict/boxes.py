"""`detect`: print the boxes in each scan, and write them as files or as a page."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.detection.detector import Detector
from fractaldb_gen.formats.scans import unit_text
from fractaldb_gen.predict.findings import Findings, Reading, find
from fractaldb_gen.predict.results import drafts_for
from fractaldb_gen.store import files
from fractaldb_gen.training.loading import predictor

_LIKELY = 0.3  # the score from which a box is printed, unless the user gives one


def detect(
    scans: Sequence[Path],
    model: Path,
    to: Path | None,
    *,
    show: Callable[[str], None],
    min_score: float | None = None,
    device: str | None = None,
    threads: int | None = None,
    **reading: Any,
) -> None:
    """`reading` has the fields of `Reading`. `show` gets the text about each scan as it is done."""
    with predictor(model, device, threads) as detector:
        if not isinstance(detector, Detector):
            raise UsageError(f"{model} gives points their classes. `votenet predict` applies it.")

        def shown(path: Path) -> Findings:
            findings = find(detector, path, Reading(**reading), min_score or 0)
            show(_report(findings, _LIKELY if min_score is None else min_score))
            return findings

        scans = list(dict.fromkeys(scans))
        if to is None:
            for path in scans:
                shown(path)
        elif to.suffix.lower() == ".html":
            _write_page(scans, shown, to)
        else:
            with drafts_for(to, scans, ".txt") as drafts:
                for path in scans:
                    shown(path).write(drafts)
    if to:
        show(f"Wrote {to}.")


def _write_page(scans: Sequence[Path], look: Callable[[Path], Findings], to: Path) -> None:
    from fractaldb_gen.preview import page

    if len(scans) > page.MOST_SCANS:
        raise UsageError(f"A page holds {page.MOST_SCANS} scans. Give fewer, or a folder as --to.")
    entries = [
        page.scan_entry(one.path.name, one.scan.points, one.found, one.names)
        for one in map(look, scans)
    ]
    files.replace(to, page.html_of(entries).encode())


def _report(findings: Findings, least: float) -> str:
    """A heading, and a line for each box of at least this score."""
    scores = findings.found.scores
    count = int((scores >= least).sum())
    remarks = [f"{count} object{'' if count == 1 else 's'} with a score from {least:g}"]
    if findings.was_turned:
        remarks.append(f"its {findings.scan.frame.up} axis was taken as up")
    if findings.tilt:
        remarks.append(f"it is tilted by {findings.tilt:.0f} degrees")
    lines = [f"{findings.path}: {'; '.join(remarks)}"]

    metres = findings.scan.frame.metres
    decimals = 2 if metres.min() > 0.1 else 0
    names = findings.names[:count]
    for name, score, box in zip(names, scores, findings.boxes, strict=False):
        x, y, z, dx, dy, dz = (f"{number:.{decimals}f}" for number in box[:6])
        lines.append(
            f"  {name:<{max(map(len, names))}}  {score:.2f}  at {x:>6} {y:>6} {z:>6}"
            f"  size {dx} x {dy} x {dz} {unit_text(metres)}  yaw {round(math.degrees(box[6]))}°"
        )
    return "\n".join(lines)
