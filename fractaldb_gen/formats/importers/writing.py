"""What the imports share: write stages from foreign files into a new dataset."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from fractaldb_gen.core.progress import Progress
from fractaldb_gen.core.workers import Workers
from fractaldb_gen.pipeline.builder import DatasetBuilder
from fractaldb_gen.settings.dataset import Settings
from fractaldb_gen.store.locks import locked
from fractaldb_gen.store.manifest import Manifest, Stage
from fractaldb_gen.store.new_folder import check_space, new_folder
from fractaldb_gen.store.summary import Summary, summarise
from fractaldb_gen.store.writer import Fill


class Part(NamedTuple):
    """A stage of an import."""

    counts: list[int]  # of its tables
    fill: Callable[[Path], Fill] | None  # given the folder so far; None generates the stage


def write_dataset(
    out: Path,
    kind: str,
    settings: Settings,
    names: list[str],
    parts: dict[str, Part],
    workers: int | None,
    progress: Progress,
) -> Summary:
    stages = {
        stage: Stage.planned(stage, part.counts, part.fill and kind)
        for stage, part in parts.items()
    }
    manifest = Manifest(settings=settings, class_names=names, stages=stages)
    check_space(out.absolute(), summarise(out, manifest).bytes, "Use fewer points.")
    with new_folder(out, progress) as folder, locked(folder, "folder", progress):
        site = DatasetBuilder(folder, manifest, Workers(workers), progress)
        site.declare()
        for stage, part in parts.items():
            site.build(stage, part.fill and part.fill(folder))
        site.finish()
    return summarise(out.absolute(), manifest)
