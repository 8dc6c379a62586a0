"""Write a stage's shards, and record the stage as complete once they are all on disk."""

import shutil
import time
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from fractaldb_gen.core.errors import FractalError
from fractaldb_gen.core.progress import Progress, size_text
from fractaldb_gen.core.workers import Workers
from fractaldb_gen.pipeline import fills as makers
from fractaldb_gen.store import files, release
from fractaldb_gen.store.files import WORK, File
from fractaldb_gen.store.manifest import CROISSANT, CURE, MANIFEST, Manifest, digest_of
from fractaldb_gen.store.tables import Table, item_bytes
from fractaldb_gen.store.writer import Fill, Receipt, ShardTask, ShardWriter, content_term

ShardId = tuple[Table, int]


def is_small(shards: list[ShardId]) -> bool:
    """Whether one process is done with these before a pool would have paid off."""
    size = 0
    for table, shard in shards:
        layout = 50_000 * (table.stage == "scenes")  # the bytes that take as long to write
        size += len(table.rows(shard)) * (layout + item_bytes(table.columns))
    return size < 20 * 10**6


def warm_up(table: Table, fill: Fill) -> None:
    """Compile here, once: forked workers inherit the code."""
    arrays = table.empty(1)
    fill(table, range(1), arrays)
    content_term(range(1), arrays)


@dataclass
class DatasetBuilder:
    """A locked folder under construction, with its manifest as it stands."""

    folder: Path
    manifest: Manifest
    workers: Workers
    progress: Progress

    def __post_init__(self) -> None:
        self.released = release.expected_files(self.manifest)

    def save(self) -> None:
        files.write(self.folder, {MANIFEST: self.manifest.encode()})

    def declare(self) -> None:
        """Record what is coming before anything is deleted or written, then clear the way."""
        self.save()
        current = {self.manifest.fingerprint(stage) for stage in self.manifest.stages}
        for work in self._work_folders():
            if work.name not in current:
                shutil.rmtree(work)
        if self.manifest.discard:
            files.remove(self.folder, self.manifest.discard)
            self.manifest.discard = []
            self.save()

    def clear_drafts(self) -> None:
        for work in [self.folder / WORK, *self._work_folders()]:
            for draft in work.glob("*.tmp"):
                draft.unlink(missing_ok=True)

    def shards(self, stage: str) -> list[ShardId]:
        return [(table, shard) for table in self.manifest.tables(stage) for shard in table.shards]

    def build(self, stage: str, fill: Fill | None = None) -> None:
        record = self.manifest.stages[stage]
        receipts = self.write(stage, self.shards(stage), fill)
        tables = self.manifest.tables(stage)
        record.shards = {t.name: [receipts[t.name, s].shard for s in t.shards] for t in tables}
        self._write_metadata(tables)
        content = {t: sum(s.content for s in shards) % 2**64 for t, shards in record.shards.items()}
        settings = getattr(self.manifest.settings, stage).stored()
        del settings["shard_size"]
        record.digest = digest_of(
            [self.manifest.seed, settings, self.manifest.class_names, content]
        )
        record.complete = True
        self.save()

    def mend(self, stage: str, damaged: Collection[str]) -> None:
        """Write again those files of a complete stage that are among `damaged`."""
        record = self.manifest.stages[stage]
        shards = [
            shard
            for shard in self.shards(stage)
            if any(path in damaged for path in self.manifest.shard_paths(*shard))
        ]
        if shards and record.imported:
            raise FractalError(
                f"The {stage} in {self.folder} were imported, so their points cannot be "
                "regenerated. Restore the damaged files from a copy, or import them again."
            )
        for (name, shard), receipt in self.write(stage, shards).items():
            record.shards[name][shard] = receipt.shard
        paths = self.manifest.container.metadata_paths
        self._write_metadata([t for t in self.manifest.tables(stage) if set(paths(t)) & {*damaged}])

    def write(
        self, stage: str, shards: list[ShardId], fill: Fill | None = None
    ) -> dict[tuple[str, int], Receipt]:
        if not shards:
            return {}
        manifest, record = self.manifest, self.manifest.stages[stage]
        work = files.inside(self.folder, f"{WORK}/{manifest.fingerprint(stage)}/receipts").parent
        work.mkdir(exist_ok=True)
        self._check_inputs(stage)
        fill = fill or makers.generated(
            self.folder, manifest, stage, self.workers, self.progress, work
        )
        writer = ShardWriter(self.folder, work, manifest.container, fill)
        known = record.shards if record.complete else {}
        tasks = [
            ShardTask(t, shard, known[t.name][shard] if known else None) for t, shard in shards
        ]
        warm_up(shards[0][0], fill)
        receipts, size, started = {}, 0, time.monotonic()
        with (
            self.progress.bar(stage, sum(len(table.rows(s)) for table, s in shards)) as advance,
            self.workers.running(writer, tasks, small=is_small(shards)) as results,
        ):
            for task, receipt in results:
                receipts[task.table.name, task.shard] = receipt
                self._record(receipt.files)
                size += sum(file.size for file in receipt.files.values())
                rate = size_text(size / (time.monotonic() - started))
                advance(len(task.table.rows(task.shard)), f"{size_text(size)} at {rate}/s")
        makers.open_once.cache_clear()
        return receipts

    def finish(self) -> None:
        if all(stage.complete for stage in self.manifest.stages.values()):
            self.manifest.digest = self.manifest.digest_through(*self.manifest.stages)
            tables = self.manifest.tables()
            release.seal(self.folder, self.manifest, tables, self.released, self.progress)
            for work in self._work_folders():
                shutil.rmtree(work, ignore_errors=True)  # a repeated Dask task may still be at it

    def _record(self, written: dict[str, File]) -> None:
        """Croissant metadata lists each file's checksum, so it is outdated if one changes."""
        if not written.items() <= self.manifest.files.items():
            self.manifest.files.pop(CROISSANT, None)
        self.manifest.files |= written

    def _work_folders(self) -> list[Path]:
        found = (self.folder / WORK).glob("*-" + "[0-9a-f]" * 16)
        return [path for path in found if path.is_dir() and not path.is_symlink()]

    def _check_inputs(self, stage: str) -> None:
        """Points made from a damaged model would get a checksum of their own, and pass for good."""
        if stage == "categories" or self.manifest.stages[stage].imported:
            return
        source = "instances" if self.manifest.stages["instances"].imported else "categories"
        for path in self.manifest.paths(source):
            if fault := self.manifest.files[path].fault(self.folder / path):
                raise FractalError(f"{self.folder / path}: {fault}. {CURE}")

    def _write_metadata(self, tables: list[Table]) -> None:
        """Last, so that zarr does not open a table whose missing shards would read as zeros."""
        contents: dict[str, bytes] = {}
        for table in tables:
            contents |= self.manifest.container.metadata(table)
        files.write(self.folder, contents)
        self._record({path: File.of(data) for path, data in contents.items()})
