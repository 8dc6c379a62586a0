"""`detect`: print the boxes in each scan, and write them as files or as a page."""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.progress import SILENT, Progress
from fractaldb_gen.detection.detector import Detector
from fractaldb_gen.detection.metrics import LIKELY
from fractaldb_gen.formats.scans import unit_text
from fractaldb_gen.predict.findings import Findings, Reading, bag_of, find, for_each
from fractaldb_gen.predict.results import drafts_for
from fractaldb_gen.training.loading import predictor


def detect(
    scans: Sequence[Path],
    model: Path,
    to: Path | None,
    *,
    show: Callable[[str], None],
    min_score: float | None = None,
    device: str | None = None,
    threads: int | None = None,
    progress: Progress = SILENT,
    **options: Any,
) -> None:
    """`options` are the fields of `Reading`. `show` gets the text about each scan as it is done."""
    is_page = to is not None and to.suffix.lower() == ".html"
    reading = Reading.of(**options)._replace(attributes=is_page)
    with predictor(model, device, threads) as detector:
        if not isinstance(detector, Detector):
            raise UsageError(f"{model} gives points their classes. `votenet predict` applies it.")
        sources = reading.sources(scans)
        look = partial(find, detector, reading=reading, min_score=min_score or 0)
        least = LIKELY if min_score is None else min_score
        results = _shown(for_each(sources, look, progress), least, show)
        if to is None:
            for _ in results:
                pass
        elif is_page:
            from fractaldb_gen.predict.showing import save_findings

            save_findings(results, len(sources), detector, to, least)
        else:
            with drafts_for(to, sources, ".txt") as drafts:
                for findings in results:
                    findings.write(drafts)
    if to:
        show(f"Wrote {to}.")


def _shown(
    results: Iterator[Findings], least: float, show: Callable[[str], None]
) -> Iterator[Findings]:
    """Show each file's boxes as they pass. Of a bag, show the first message's, and then a tally."""
    for bag, group in itertools.groupby(results, lambda findings: bag_of(findings.source)):
        names: Counter[str] = Counter()
        for count, findings in enumerate(group, 1):
            if bag is None or count == 1:
                show(_report(findings, least))
            names.update(itertools.compress(findings.names, findings.found.scores >= least))
            yield findings
        if bag:
            means = ", ".join(f"{each / count:.2g} {name}" for name, each in names.most_common())
            show(f"{bag}: {count:,} scans, with on average {means or 'no object'}.")


def _report(findings: Findings, least: float) -> str:
    """A heading, and a line for each box of at least this score."""
    scores = findings.found.scores
    count = int((scores >= least).sum())
    remarks = [f"{count} object{'' if count == 1 else 's'} with a score from {least:g}"]
    if findings.was_turned:
        remarks.append(f"its {findings.scan.frame.up} axis was taken as up")
    if findings.scan.frame.level:
        pitch = math.degrees(math.asin(np.clip(-findings.scan.frame.turn[2, 2], -1, 1)))
        remarks.append(
            f"the camera looks {abs(pitch):.0f} degrees {'up' if pitch < -0.5 else 'down'}"
        )
    elif findings.tilt:
        remarks.append(f"it is tilted by {findings.tilt:.0f} degrees")
    lines = [f"{findings.source}: {'; '.join(remarks)}"]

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
