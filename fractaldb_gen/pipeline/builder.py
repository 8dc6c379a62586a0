"""Write a stage's shards, and record the stage as complete once they are all on disk.

A kill loses only the shards in flight. The manifest declares a stage as unfinished before any shard
is deleted or written, and until it is complete `verify` fails and the reader refuses it. A shard is
written under a temporary name, synced and renamed. A resume keeps it if it matches the checksum in
its receipt, which is filed under its settings. A command removes its own temporary files when it
fails, and those of a command that was killed. Resuming a finished dataset checks sizes only, and
restores missing or cut shards.
"""

import shutil
import time
from pathlib import Path

from fractaldb_gen.core.errors import FractalError
from fractaldb_gen.core.progress import Progress, size_text
from fractaldb_gen.core.workers import Workers
from fractaldb_gen.dataset import Dataset
from fractaldb_gen.pipeline.fills import StageFill, warm_up
from fractaldb_gen.stages.stage import Stage
from fractaldb_gen.store import files, release
from fractaldb_gen.store.files import WORK, File
from fractaldb_gen.store.manifest import CROISSANT, MANIFEST, Manifest
from fractaldb_gen.store.sources import LocalFolder
from fractaldb_gen.store.tables import ShardId
from fractaldb_gen.store.writer import Fill, Receipt, ShardTask, ShardWriter


class DatasetBuilder:
    """A locked folder under construction, with its manifest as it stands."""

    def __init__(
        self,
        folder: Path,
        manifest: Manifest,
        workers: Workers,
        progress: Progress,
    ) -> None:
        manifest.container.check_writable()
        self.folder = folder
        self.manifest = manifest
        self.workers = workers
        self.progress = progress
        self.db = Dataset(LocalFolder(folder), manifest)
        self._release_as_found = release.expected_files(manifest)

    def save(self) -> None:
        """Write the manifest."""
        files.write(self.folder, {MANIFEST: self.manifest.encode()})

    def declare(self) -> None:
        """Record what is coming before anything is deleted or written, then clear the way."""
        self.save()
        current = {self.manifest.fingerprint(name) for name in self.manifest.stages}
        for work in self._work_folders():
            if work.name not in current:
                shutil.rmtree(work)
        if self.manifest.discard:
            files.remove(self.folder, self.manifest.discard)
            self.manifest.discard = []
            self.save()

    def clear_drafts(self) -> None:
        """Delete the temporary files of killed commands. No other command may be running."""
        for work in [self.folder / WORK, *self._work_folders()]:
            for draft in work.glob("*.tmp"):
                draft.unlink(missing_ok=True)

    def build(self, name: str, fill: Fill | None = None) -> None:
        """Write a whole stage and record it. An importer gives the `fill`."""
        stage = self.db.stages[name]
        receipts = self.write(stage, stage.shards(), fill)
        stage.record.shards = {
            table.name: [receipts[table.name, shard].shard for shard in table.shards]
            for table in stage.tables.values()
        }
        self._write_metadata(stage, set(stage.paths()))
        stage.record.digest = self.manifest.stage_digest(name)
        stage.record.complete = True
        if stage.is_recipe:
            stage.record.probes = stage.probes()
        self.save()

    def repair(self, name: str, damaged: set[str]) -> None:
        """Write again those files of a complete stage that are among `damaged`."""
        stage = self.db.stages[name]
        shards = [
            (table, shard)
            for table, shard in stage.shards()
            if damaged.intersection(self.manifest.shard_paths(table, shard))
        ]
        if shards and stage.record.imported:
            raise FractalError(
                f"The {name} in {self.folder} were imported, so their points cannot be "
                "regenerated. Restore the damaged files from a copy, or import them again."
            )
        for (table_name, shard), receipt in self.write(stage, shards).items():
            stage.record.shards[table_name][shard] = receipt.shard
        self._write_metadata(stage, damaged)

    def write(
        self,
        stage: Stage,
        shards: list[ShardId],
        fill: Fill | None = None,
    ) -> dict[tuple[str, int], Receipt]:
        """Put some shards on the disk, and return their receipts by table and number."""
        if not shards:
            return {}
        work = self._make_work_folder(stage)
        if fill is None:
            stage.check_inputs()
            fill = StageFill(stage, stage.prepare(self.workers, self.progress, work))
        first_table, _ = shards[0]
        warm_up(first_table, fill)

        writer = ShardWriter(self.folder, work, self.manifest.container, fill)
        try:
            return self._run(writer, stage, shards)
        finally:
            writer.remove_drafts()

    def finish(self) -> None:
        """If every stage is complete, give the dataset its digest and its release files."""
        if not all(record.complete for record in self.manifest.stages.values()):
            return
        self.manifest.digest = self.manifest.digest_through(*self.manifest.stages)
        tables = self.db.tables()
        release.seal(self.folder, self.manifest, tables, self._release_as_found, self.progress)
        for work in self._work_folders():
            shutil.rmtree(work, ignore_errors=True)  # a repeated Dask task may still be at it

    def _run(
        self,
        writer: ShardWriter,
        stage: Stage,
        shards: list[ShardId],
    ) -> dict[tuple[str, int], Receipt]:
        tasks = []
        for table, shard in shards:
            expected = stage.record.shards[table.name][shard] if stage.record.complete else None
            tasks.append(ShardTask(table, shard, expected))
        items = sum(len(table.rows(shard)) for table, shard in shards)

        receipts = {}
        size = 0
        started = time.monotonic()
        with (
            self.progress.bar(stage.name, items) as advance,
            self.workers.running(writer, tasks, small=stage.is_quick(shards)) as results,
        ):
            for task, receipt in results:
                receipts[task.table.name, task.shard] = receipt
                self._record(receipt.files)
                size += sum(file.size for file in receipt.files.values())
                rate = size / (time.monotonic() - started)
                detail = f"{size_text(size)} at {size_text(rate)}/s"
                advance(len(task.table.rows(task.shard)), detail)
        return receipts

    def _record(self, written: dict[str, File]) -> None:
        """Croissant metadata lists each file's checksum, so it is outdated if one changes."""
        if not written.items() <= self.manifest.files.items():
            self.manifest.files.pop(CROISSANT, None)
        self.manifest.files |= written

    def _make_work_folder(self, stage: Stage) -> Path:
        name = f"{WORK}/{self.manifest.fingerprint(stage.name)}"
        work = files.inside(self.folder, f"{name}/any-file").parent
        work.mkdir(exist_ok=True)
        return work

    def _work_folders(self) -> list[Path]:
        named_by_fingerprint = (self.folder / WORK).glob("*-" + "[0-9a-f]" * 16)
        return [path for path in named_by_fingerprint if path.is_dir() and not path.is_symlink()]

    def _write_metadata(self, stage: Stage, wanted: set[str]) -> None:
        """Last, so that zarr does not open a table whose missing shards would read as zeros.

        Only the `wanted` files are written, since another version of zarr words them otherwise.
        """
        container = self.manifest.container
        contents: dict[str, bytes] = {}
        for table in stage.tables.values():
            if paths := wanted.intersection(container.metadata_paths(table)):
                metadata = container.metadata(table)
                contents |= {path: metadata[path] for path in sorted(paths)}
        files.write(self.folder, contents)
        self._record({path: File.of(data) for path, data in contents.items()})
