"""What the imports share: write stages from foreign files into a new dataset."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from fractaldb_gen import stages
from fractaldb_gen.core.progress import Progress
from fractaldb_gen.core.workers import Workers
from fractaldb_gen.pipeline.builder import DatasetBuilder
from fractaldb_gen.pipeline.summary import Summary, summarise
from fractaldb_gen.settings.dataset import Settings
from fractaldb_gen.stages.stage import Stage
from fractaldb_gen.store.locks import locked
from fractaldb_gen.store.manifest import Manifest
from fractaldb_gen.store.new_folder import check_space, new_folder
from fractaldb_gen.store.sources import LocalFolder
from fractaldb_gen.store.writer import Fill


class ImportedStage(NamedTuple):
    """A stage of an import."""

    counts: list[int]  # of its tables
    fill: Callable[[Stage], Fill] | None  # None generates the stage
    kept: Sequence[str] = ()  # beside the points: attributes, or "triangles"


def write_dataset(
    out: Path,
    kind: str,
    settings: Settings,
    names: list[str],
    parts: dict[str, ImportedStage],
    workers: int | None,
    progress: Progress,
    segment_names: list[str] | None = None,
    fullness: float = 1.0,
) -> Summary:
    """Write the `parts`, by stage, as a dataset at `out` that the importer `kind` made.

    `fullness` is the share of their room that items of any length are expected to use.
    """
    target = LocalFolder(out)
    manifest = Manifest(settings=settings, class_names=names)
    if segment_names:
        manifest.segment_names = segment_names
    for name, part in parts.items():
        stages.declare(target, manifest, name, part.counts, kind if part.fill else None, part.kept)
    check_space(target.path, summarise(target, manifest, fullness).bytes, "Use fewer points.")

    with new_folder(out, progress) as folder, locked(folder, "folder", progress):
        builder = DatasetBuilder(folder, manifest, Workers(workers), progress)
        builder.declare()
        for name, part in parts.items():
            builder.build(name, part.fill(builder.db.stages[name]) if part.fill else None)
        builder.finish()
    return summarise(target, manifest)
