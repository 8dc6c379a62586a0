"""The stages of a dataset. Each declares its tables, its making and its checks in one file."""

from collections.abc import Iterable

from fractaldb_gen.stages.categories import CategoryStage
from fractaldb_gen.stages.imported_scans import PaddedScanStage, ScanStage
from fractaldb_gen.stages.instances import InstanceStage
from fractaldb_gen.stages.scenes import SceneStage
from fractaldb_gen.stages.stage import Stage
from fractaldb_gen.store.manifest import Manifest
from fractaldb_gen.store.sources import Source

STAGE_TYPES: dict[str, type[Stage]] = {
    "categories": CategoryStage,
    "instances": InstanceStage,
    "scenes": SceneStage,
    "scans": ScanStage,
}
"""By the stage's name, or by that of an importer whose data has a form of its own."""


def stage_type(name: str, imported: str | None = None) -> type[Stage]:
    """The class of the stage with this name, given the importer that made it, if any."""
    return STAGE_TYPES[imported if imported in STAGE_TYPES else name]


def stages_of(source: Source, manifest: Manifest) -> dict[str, Stage]:
    """The stages that a manifest records, by name, in the order of their making."""
    stages: dict[str, Stage] = {}
    for name, record in manifest.stages.items():
        kind = stage_type(name, record.imported)
        if kind is ScanStage and manifest.format_version == 2:
            kind = PaddedScanStage
        stages[name] = kind(source, manifest, dict(stages))
    return stages


def declare(
    source: Source,
    manifest: Manifest,
    name: str,
    counts: list[int] | None = None,
    imported: str | None = None,
    kept: Iterable[str] = (),
) -> None:
    """Add an unfinished stage to a manifest that has its settings, or raise a UsageError.

    An importer gives its name, the count of items in each table, and what it `kept` beside points.
    """
    stage = stage_type(name, imported)(source, manifest, stages_of(source, manifest))
    stage.declare(counts, imported, list(kept))
