"""What the imports share: write stages from foreign files into a new dataset."""

import unicodedata
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from fractaldb_gen.core.arrays import Array, Arrays
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.progress import Progress
from fractaldb_gen.core.workers import Workers
from fractaldb_gen.pipeline.builder import DatasetBuilder
from fractaldb_gen.settings.dataset import SPLITS, Instances, Settings
from fractaldb_gen.store.locks import locked
from fractaldb_gen.store.manifest import Manifest, Stage
from fractaldb_gen.store.new_folder import check_space, new_folder
from fractaldb_gen.store.summary import Summary, summarise
from fractaldb_gen.store.tables import Table
from fractaldb_gen.store.writer import Fill


class Part(NamedTuple):
    """A stage of an import."""

    counts: list[int]  # of its tables
    fill: Callable[[Path], Fill] | None  # given the folder so far; None generates the stage


class Model(NamedTuple):
    label: int
    path: Path


def class_names(paths: list[Path], names: list[str]) -> list[str]:
    """In one Unicode form, as macOS and Linux store accents differently."""
    seen: dict[str, Path] = {}
    for path, raw in zip(paths, names, strict=True):
        name = unicodedata.normalize("NFC", raw)
        if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
            raise UsageError(f"{str(path)!r} has a name that is not plain UTF-8 text. Rename it.")
        if seen.setdefault(name, path) != path:
            raise UsageError(f"{seen[name]} and {path} are both the class {name!r}. Keep one.")
    return list(seen)


def describe(models: dict[str, list[Model]], classes: int) -> Instances:
    """Settings for imported instances. Their counts are means, rounded up, and decide nothing."""
    train, val = (-(-len(models[split]) // classes) for split in SPLITS)
    return Instances(train, val, noise=0.0)


def instances_from(models: dict[str, list[Model]], read: Callable[[Model], Array]) -> Part:
    def fill(table: Table, rows: range, out: Arrays) -> None:
        out["noise_category"][:] = -1
        for i, model in enumerate(models[table.split][rows.start : rows.stop]):
            out["category"][i], out["points"][i] = model.label, read(model)

    return Part([len(models["train"]), len(models["val"])], lambda _folder: fill)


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
