"""`verify`: find a dataset's faults, and repair those that can be."""

from msgspec import Struct

from fractaldb_gen import dataset
from fractaldb_gen.core.errors import FractalError, UsageError
from fractaldb_gen.core.paths import PathLike
from fractaldb_gen.core.progress import SILENT, Progress
from fractaldb_gen.core.workers import Workers
from fractaldb_gen.pipeline.builder import DatasetBuilder
from fractaldb_gen.pipeline.inspection import Fault, Inspector
from fractaldb_gen.store import release
from fractaldb_gen.store.locks import locked
from fractaldb_gen.store.manifest import BACKUP, MANIFEST, DamagedManifestError, Manifest
from fractaldb_gen.store.sources import LocalFolder, Source, source_at


class Verdict(Struct):
    """What `verify` found."""

    ok: bool
    digest: str | None
    files: int
    faults: list[Fault]
    repaired: list[Fault] = []


def verify(
    folder: PathLike,
    *,
    deep: bool = False,
    repair: bool = False,
    workers: int | None = None,
    progress: Progress = SILENT,
) -> Verdict:
    """Check a dataset. Without `repair`, or on a healthy dataset, nothing is written."""
    source = source_at(folder)
    if repair and not isinstance(source, LocalFolder):
        raise UsageError(f"--repair takes a local folder. {source.repair_advice}")
    manifest = _load_or_backup(source)
    with source.passing_downloads(release.all_files(manifest)) as on_disk:
        inspector = Inspector(on_disk, manifest, Workers(workers), progress, deep)
        faults = inspector.faults()

    attempted: list[Fault] = []
    if repair and faults and manifest.digest:
        assert isinstance(source, LocalFolder)
        with locked(source.path, "folder", progress):
            if _load_or_backup(source) != manifest:
                raise FractalError(f"{source} changed while it was being checked. Try again.")
            builder = DatasetBuilder(source.path, manifest, inspector.workers, progress)
            # A second round finds what damaged inputs had hidden from --deep.
            while untried := [fault for fault in faults if fault not in attempted]:
                _repair(builder, {fault.file for fault in untried})
                attempted += untried
                faults = inspector.faults()
    repaired = [fault for fault in attempted if fault not in faults]
    return Verdict(not faults, manifest.digest, len(manifest.files), faults, repaired)


def _load_or_backup(source: Source) -> Manifest:
    try:
        return dataset.load(source).manifest
    except DamagedManifestError as damage:
        try:
            return dataset.load(source, BACKUP).manifest
        except FractalError:
            raise FractalError(f"{damage.problem} There is no whole {BACKUP} either.") from None


def _repair(builder: DatasetBuilder, damaged: set[str]) -> None:
    builder.clear_drafts()
    if MANIFEST in damaged:
        release.keep_edit(builder.folder / MANIFEST, [], builder.progress)
        builder.save()
    for name in builder.manifest.stages:
        try:
            builder.repair(name, damaged)
        except FractalError as error:  # other stages may still be repaired
            builder.progress.note(str(error))
    builder.finish()
