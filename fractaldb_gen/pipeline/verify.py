"""Check a dataset's files against its manifest and its content against the method, and mend it."""

from functools import partial
from pathlib import Path

import numpy as np
from msgspec import Struct

from fractaldb_gen.core.arrays import Arrays
from fractaldb_gen.core.errors import FractalError, UsageError
from fractaldb_gen.core.progress import SILENT, Progress
from fractaldb_gen.core.workers import Workers
from fractaldb_gen.pipeline import checks
from fractaldb_gen.pipeline import fills as makers
from fractaldb_gen.pipeline.builder import DatasetBuilder, ShardId, is_small, warm_up
from fractaldb_gen.store import manifest as manifests
from fractaldb_gen.store import release
from fractaldb_gen.store.files import File
from fractaldb_gen.store.locks import locked
from fractaldb_gen.store.manifest import BACKUP, MANIFEST, Manifest
from fractaldb_gen.store.reader import Reader
from fractaldb_gen.store.tables import Table
from fractaldb_gen.store.writer import Fill, content_term

_MOST_ITEMS = 100  # named in one shard


class Fault(Struct, frozen=True):
    file: str
    problem: str
    item: int | None = None  # the row in its table

    def __str__(self) -> str:
        return f"{self.file}: {'' if self.item is None else f'item {self.item}: '}{self.problem}"


class Verdict(Struct):
    ok: bool
    digest: str | None
    files: int
    faults: list[Fault]
    repaired: list[Fault] = []


def verify(
    folder: Path,
    *,
    deep: bool = False,
    repair: bool = False,
    workers: int | None = None,
    progress: Progress = SILENT,
) -> Verdict:
    """Without `repair`, or on a healthy dataset, nothing is written."""
    folder, crew = folder.absolute(), Workers(workers)
    manifest = _load(folder)
    faults, repaired = _inspect(DatasetBuilder(folder, manifest, crew, progress), deep), []
    if repair and faults and manifest.digest:
        with locked(folder, "folder", progress):
            if _load(folder) != manifest:
                raise FractalError(f"{folder} changed while it was being checked. Try again.")
            site = DatasetBuilder(folder, manifest, crew, progress)
            # A second round finds what damaged inputs had hidden from --deep.
            while fresh := [fault for fault in faults if fault not in repaired]:
                _repair(site, {fault.file for fault in fresh})
                repaired += fresh
                faults = _inspect(site, deep)
    repaired = [fault for fault in repaired if fault not in faults]
    return Verdict(not faults, manifest.digest, len(manifest.files), faults, repaired)


def _load(folder: Path) -> Manifest:
    try:
        return manifests.load(folder)
    except (manifests.NewerFormatError, UsageError):
        raise
    except FractalError as error:
        try:
            return manifests.load(folder, BACKUP)
        except FractalError:
            reason = str(error).removesuffix(f" {manifests.CURE}")
            raise FractalError(f"{reason} There is no whole {BACKUP} either.") from None


def _repair(site: DatasetBuilder, damaged: set[str]) -> None:
    site.clear_drafts()
    if MANIFEST in damaged:
        release.keep_edit(site.folder / MANIFEST, [], site.progress)
        site.save()
    for stage in site.manifest.stages:
        try:
            site.mend(stage, damaged)
        except FractalError as error:  # other stages may still be mended
            site.progress.note(str(error))
    site.finish()


def _inspect(site: DatasetBuilder, deep: bool) -> list[Fault]:
    folder, manifest = site.folder, site.manifest
    loose = release.expected_files(manifest)
    faults = _file_faults(folder, {MANIFEST: loose.pop(MANIFEST)}) if loose else []
    for stage, record in manifest.stages.items():
        if not record.complete:
            faults.append(Fault(MANIFEST, f"the {stage} are unfinished: run their command again"))
            continue
        if deep and (record.imported or faults):
            reason = "they were imported" if record.imported else "of the faults before them"
            site.progress.note(f"The {stage} are not regenerated, because {reason}.")
        faults += _inspect_stage(site, stage, deep and not record.imported and not faults)
        for table in manifest.tables(stage):
            loose |= {
                path: manifest.files[path] for path in manifest.container.metadata_paths(table)
            }
            strays = (str(path.relative_to(folder)) for path in folder.glob(f"{table.name}/*.h5"))
            unlisted = sorted(path for path in strays if path not in manifest.files)
            faults += [Fault(path, "not in the manifest: move it away") for path in unlisted]
    if not manifest.digest and not faults:
        faults.append(Fault(MANIFEST, "the build is unfinished: run its command again"))
    return faults + _file_faults(folder, loose)


def _file_faults(folder: Path, listed: dict[str, File]) -> list[Fault]:
    found = {path: file.fault(folder / path) for path, file in listed.items()}
    return [Fault(path, problem) for path, problem in found.items() if problem]


def _inspect_stage(site: DatasetBuilder, stage: str, deep: bool) -> list[Fault]:
    folder, manifest, shards = site.folder, site.manifest, site.shards(stage)
    fill = makers.generated(folder, manifest, stage, site.workers, site.progress) if deep else None
    table = shards[0][0]
    if fill:
        warm_up(table, fill)
    blank = {name: np.zeros_like(array) for name, array in table.empty(1).items()}
    checks.check(manifest, table, range(1), blank)  # compile before workers are forked
    content_term(range(1), blank)
    readers = {name: Reader(folder, manifest, name) for name in manifest.stages[stage].items}
    inspect, faults = partial(_inspect_shard, readers, fill), []
    with (
        site.progress.bar(f"verify {stage}", sum(manifest.stages[stage].items.values())) as advance,
        site.workers.running(inspect, shards, small=is_small(shards)) as done,
    ):
        for (table, shard), found in done:
            faults += found
            advance(len(table.rows(shard)), f"{len(faults)} faults" if faults else "")
    makers.open_once.cache_clear()
    return sorted(faults, key=lambda fault: (fault.file, fault.item or 0))


def _inspect_shard(readers: dict[str, Reader], fill: Fill | None, task: ShardId) -> list[Fault]:
    """With a `fill`, the shard is also regenerated."""
    table, shard = task
    reader = readers[table.name]
    folder, manifest = reader.folder, reader.manifest
    listed = {path: manifest.files[path] for path in manifest.shard_paths(table, shard)}
    faults = _file_faults(folder, listed)
    if any(file.fault(folder / path, thorough=False) for path, file in listed.items()):
        return faults
    content = 0
    items: list[tuple[int, str]] = []
    for rows, arrays in table.blocks(shard):
        reader.read_into(rows, arrays)
        content += content_term(rows, arrays)
        items += checks.check(manifest, table, rows, arrays)
        if fill:
            items += _differences(table, rows, arrays, fill)
        del items[_MOST_ITEMS + 1 :]
    # Of a Zarr shard's files, the one with the wrong checksum is the likely home of the fault.
    path = faults[0].file if faults else next(iter(listed))
    record = manifest.stages[table.stage].shards[table.name][shard]
    if not faults and content % 2**64 != record.content:
        faults.append(Fault(path, "its content is not what the digest was made from"))
    faults += [Fault(path, problem, row) for row, problem in items[:_MOST_ITEMS]]
    return faults + [Fault(path, "more items have faults")] * (len(items) > _MOST_ITEMS)


def _differences(table: Table, rows: range, stored: Arrays, fill: Fill) -> list[tuple[int, str]]:
    fresh = table.empty(len(rows))
    fill(table, rows, fresh)
    found = []
    for name in stored:
        old, new = (side[name].view(f"u{side[name].itemsize}") for side in (stored, fresh))
        changed = np.flatnonzero((old != new).reshape(len(rows), -1).any(axis=1))
        found += [(rows[i], f"its {name} are not those that the settings give") for i in changed]
    return found
