"""Check a dataset's files against its manifest, and its content against the method."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from msgspec import Struct

from fractaldb_gen.core.arrays import Array, Arrays, Faults
from fractaldb_gen.core.errors import FractalError
from fractaldb_gen.core.progress import Progress
from fractaldb_gen.core.workers import Workers
from fractaldb_gen.pipeline.fills import StageFill, warm_up
from fractaldb_gen.stages import stages_of
from fractaldb_gen.stages.stage import Stage
from fractaldb_gen.store import release
from fractaldb_gen.store.content import content_term
from fractaldb_gen.store.files import File
from fractaldb_gen.store.manifest import MANIFEST, Manifest
from fractaldb_gen.store.reader import Reader, WrongLengthsError
from fractaldb_gen.store.sources import DiskSource, LocalFolder, Source
from fractaldb_gen.store.tables import ShardId, Table, empty_rows
from fractaldb_gen.store.writer import Fill

_MOST_ITEMS = 100  # named in one shard


class Fault(Struct, frozen=True):
    """One thing that is wrong with a dataset."""

    file: str  # or a stage, if no one file is at fault
    problem: str
    item: int | None = None  # the row in its table

    def __str__(self) -> str:
        place = self.file if self.item is None else f"{self.file}: item {self.item}"
        return f"{place}: {self.problem}"


@dataclass(frozen=True)
class Inspector:
    """With `deep`, it also regenerates every stored item and compares the bits."""

    source: DiskSource
    manifest: Manifest
    workers: Workers
    progress: Progress
    deep: bool

    def faults(self) -> list[Fault]:
        """Everything that is wrong with the dataset as it now stands."""
        manifest = self.manifest
        small_files = release.expected_files(manifest)
        faults = []
        if MANIFEST in small_files:
            faults += _file_faults(self.source, {MANIFEST: small_files.pop(MANIFEST)})

        for stage in stages_of(self.source, manifest).values():
            if not stage.record.complete:
                problem = f"the {stage.name} are unfinished: run their command again"
                faults.append(Fault(MANIFEST, problem))
                continue
            faults += self._stage_faults(stage, inputs_are_whole=not faults)
            for table in stage.tables.values():
                faults += self._unlisted_shards(table)
                for path in manifest.container.metadata_paths(table):
                    small_files[path] = manifest.files[path]

        if not manifest.digest and not faults:
            faults.append(Fault(MANIFEST, "the build is unfinished: run its command again"))
        return faults + _file_faults(self.source, small_files)

    def _stage_faults(self, stage: Stage, inputs_are_whole: bool) -> list[Fault]:
        regenerate = self.deep and inputs_are_whole and not stage.record.imported
        if self.deep and not regenerate:
            reason = "they were imported" if stage.record.imported else "of the faults before them"
            self.progress.note(f"The {stage.name} are not regenerated, because {reason}.")

        fill = None
        if regenerate:
            fill = StageFill(stage, stage.prepare(self.workers, self.progress, None))
        faults = self._shard_faults(stage, fill)

        damaged_files = [fault for fault in faults if fault.item is None]
        is_last = stage.name == self.manifest.settings.stages[-1]
        if stage.absence and stage.is_recipe and not is_last:  # the later points may be stored
            self.progress.note(f"The recipe of {stage.name} is not tried. {stage.absence}")
        elif (stage.is_recipe or regenerate) and inputs_are_whole and not damaged_files:
            try:
                stage.check_generator()
            except FractalError as error:
                faults.append(Fault(stage.name, str(error)))
        return faults

    def _shard_faults(self, stage: Stage, fill: Fill | None) -> list[Fault]:
        shards = stage.shards()
        first_table, _ = shards[0]
        _compile_checks(stage, first_table, fill)
        readers = {
            table.name: Reader(self.source, self.manifest, table) for table in stage.tables.values()
        }
        inspect = partial(_inspect_shard, stage, readers, fill)

        faults: list[Fault] = []
        with (
            self.progress.bar(f"verify {stage.name}", sum(stage.record.items.values())) as advance,
            self.workers.running(inspect, shards, small=stage.is_quick(shards)) as results,
        ):
            for (table, shard), found in results:
                faults += found
                if not (stage.is_input or stage.is_recipe):  # which are read again
                    self.source.forget(self.manifest.shard_paths(table, shard))
                advance(len(table.rows(shard)), f"{len(faults)} faults" if faults else "")
        return sorted(faults, key=lambda fault: (fault.file, fault.item or 0))

    def _unlisted_shards(self, table: Table) -> list[Fault]:
        """A reader that joins HDF5 shards by name would take these for part of the table."""
        if not isinstance(self.source, LocalFolder):
            return []  # a web server lists no folder
        found = sorted((self.source.path / table.name).glob("*.h5"))
        names = [f"{table.name}/{path.name}" for path in found]
        unlisted = [name for name in names if name not in self.manifest.files]
        return [Fault(name, "not in the manifest: move it away") for name in unlisted]


def _file_faults(source: Source, expected: dict[str, File]) -> list[Fault]:
    problems = {path: source.fault(path, file) for path, file in expected.items()}
    for name in release.DOCUMENTS:
        if name in expected and release.is_edited(source, name, expected[name]):
            problems[name] = "edited since it was written, which does not harm the data"
    return [Fault(path, problem) for path, problem in problems.items() if problem]


def _compile_checks(stage: Stage, table: Table, fill: Fill | None) -> None:
    """Before workers are forked, so that they inherit the code."""
    if fill:
        warm_up(table, fill)
    blank = {}
    for name, column in table.columns.items():
        shape = (1, *column.shape[1:]) if column.counted_by else column.shape
        blank[name] = np.zeros((1, *shape), column.dtype)
    _faulty_rows(range(1), stage.faults(table, range(1), blank))
    content_term(table, range(1), blank)


def _inspect_shard(
    stage: Stage,
    readers: dict[str, Reader],
    fill: Fill | None,
    shard_id: ShardId,
) -> list[Fault]:
    """With a `fill`, the shard is also regenerated."""
    table, shard = shard_id
    manifest = stage.manifest
    expected = {path: manifest.files[path] for path in manifest.shard_paths(table, shard)}
    faults = _file_faults(stage.source, expected)
    if any(stage.source.fault(path, file, thorough=False) for path, file in expected.items()):
        return faults  # a file is missing or cut, so its items cannot be read

    # Of a Zarr shard's files, the one with the wrong checksum is the likely place of the fault.
    path = faults[0].file if faults else next(iter(expected))
    content = 0
    faulty_rows: list[tuple[int, str]] = []
    try:
        for rows, arrays in readers[table.name].blocks(shard):
            content += content_term(table, rows, arrays)
            faulty_rows += _faulty_rows(rows, stage.faults(table, rows, arrays))
            if fill:
                faulty_rows += _faulty_rows(rows, _differences(table, rows, arrays, fill))
            del faulty_rows[_MOST_ITEMS + 1 :]
    except WrongLengthsError:
        return [*faults, Fault(path, "an item has the wrong length, so none can be found")]

    if not faults and content % 2**64 != stage.record.shards[table.name][shard].content:
        faults.append(Fault(path, "its content is not what the digest was made from"))
    faults += [Fault(path, problem, row) for row, problem in faulty_rows[:_MOST_ITEMS]]
    if len(faulty_rows) > _MOST_ITEMS:
        faults.append(Fault(path, "more items have faults"))
    return faults


def _faulty_rows(rows: range, checks: Faults) -> list[tuple[int, str]]:
    """The row and the problem of each failure. Damaged numbers may overflow on the way."""
    with np.errstate(all="ignore"):
        found = [(rows[i], problem) for problem, failed in checks for i in np.flatnonzero(failed)]
    return sorted(found)


def _differences(table: Table, rows: range, stored: Arrays, fill: Fill) -> Faults:
    fresh = empty_rows(table.columns, len(rows))
    fill(table, rows, fresh)
    for name, array in stored.items():
        as_long = fresh[name][:, : array.shape[1]] if name in table.counted_by else fresh[name]
        differs = _bits(array) != _bits(as_long)
        yield f"its {name} are not those that the settings give", differs.any(axis=1)


def _bits(array: Array) -> Array:
    """A row of unsigned integers for each item, so that NaN equals itself and -0 is not 0."""
    return array.view(f"u{array.itemsize}").reshape(len(array), -1)
