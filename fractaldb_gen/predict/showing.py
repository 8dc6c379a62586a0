"""Users' files on a page or in a picture, with what a model makes of them."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.progress import Progress
from fractaldb_gen.dataset import Scene
from fractaldb_gen.detection.detector import Detector
from fractaldb_gen.detection.metrics import LIKELY
from fractaldb_gen.formats.scans import Scan, ScanSource
from fractaldb_gen.predict.findings import Findings, Reading, find, for_each
from fractaldb_gen.preview.comparison import BoxAnswer, PointAnswer
from fractaldb_gen.preview.page import Page
from fractaldb_gen.preview.running import is_page
from fractaldb_gen.store import files
from fractaldb_gen.training.loading import predictor


def preview(
    scans: Sequence[Path],
    to: Path,
    *,
    run: Path | None = None,
    min_score: float = LIKELY,
    progress: Progress,
    **options: Any,
) -> None:
    """`options` are the fields of `Reading`."""
    reading = Reading.of(**options)._replace(attributes=True)
    sources = reading.sources(scans)
    scenes = for_each(sources, lambda one: _scene(one, reading.scan(one)), progress)
    if not is_page(to, needs_one=bool(run)):
        if len(sources) > 1:
            raise UsageError(f"A picture shows one scan. For {len(sources):,}, give a .html.")
        _save_picture(next(scenes), to)
    elif run is None:
        page = Page(len(sources))
        for row, scene in enumerate(scenes):
            page.add(row, scene)
        page.save(to)
    else:
        with predictor(run) as model:
            if isinstance(model, Detector):
                look = partial(find, model, reading=reading, min_score=0)
                save_findings(for_each(sources, look, progress), len(sources), model, to, min_score)
                return
            page = Page(len(sources), model_names=model.class_names)
            for row, scene in enumerate(scenes):
                page.add(row, scene, PointAnswer(model.segment(scene.points)))
            page.save(to)


def save_findings(
    results: Iterable[Findings], count: int, detector: Detector, to: Path, least: float
) -> None:
    """A page of up to `count` scans, which opens with the boxes of at least this score."""
    page = Page(count, model_names=detector.class_names, least=least)
    for row, findings in enumerate(results):
        page.add(row, _scene(findings.source, findings.scan), BoxAnswer(findings.found))
    page.save(to)


def _save_picture(scene: Scene, to: Path) -> None:
    from fractaldb_gen.preview.drawing import png
    from fractaldb_gen.preview.scene import picture

    files.replace(
        to, png(lambda: picture(scene, f"{scene.name}: {len(scene.points):,} points", []))
    )


def _scene(source: ScanSource, scan: Scan) -> Scene:
    """With no labels, and with its points in the file's order."""
    return Scene(
        scan.points,
        objects=np.full(len(scan.points), -1, np.int16),
        boxes=np.empty((0, 7), np.float32),
        labels=np.empty(0, np.int32),
        instances=np.empty(0, np.int64),
        name=source.name if isinstance(source, Path) else source.stem,
        attributes=scan.attributes.values,
    )
