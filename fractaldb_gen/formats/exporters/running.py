"""Run an export: check that it fits, share its items among workers, and publish it whole."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from fractaldb_gen import dataset
from fractaldb_gen.core.paths import PathLike
from fractaldb_gen.core.progress import SILENT, Progress
from fractaldb_gen.core.workers import Workers
from fractaldb_gen.dataset import Dataset
from fractaldb_gen.formats.exporters import EXPORTERS
from fractaldb_gen.formats.exporters.base import Exporter, ExportJob, Results
from fractaldb_gen.store.new_folder import check_space, new_folder

_TASK_BYTES = 32 * 2**20
_TASK_ITEMS = 256


class _Task(NamedTuple):
    """A run of a job's rows."""

    split: str
    start: int
    stop: int


def export(
    name: str,
    folder: PathLike,
    to: Path,
    *,
    limit: int | None = None,
    workers: int | None = None,
    progress: Progress = SILENT,
) -> str:
    """Write the first `limit` scenes of each split of `folder` in the format `name`, under `to`.

    Returns the next step in that format's codebase.
    """
    with _opened(folder) as db:
        scenes = db.stages.get("scenes")
        if scenes and scenes.absence and not scenes.is_recipe:
            progress.note(f"Only what is stored can be exported. {scenes.absence}")
        return _run(EXPORTERS[name](db, limit), to, Workers(workers), progress)


@contextlib.contextmanager
def _opened(folder: PathLike) -> Iterator[Dataset]:
    """Stored scenes are checked and then read, so remote ones are fetched once for both."""
    db = dataset.open(folder)
    if db.settings.scenes and db.settings.scenes.recipe_only:
        yield db
        return
    with db.source.passing_downloads(db.manifest.files) as source:
        yield Dataset(source, db.manifest)


def _run(exporter: Exporter, to: Path, workers: Workers, progress: Progress) -> str:
    db = exporter.db
    jobs = exporter.jobs()
    needed = sum(job.item_bytes * _count(job) for job in jobs)
    check_space(to.absolute(), needed, "--limit N exports fewer scenes.")
    with new_folder(to, progress) as draft:
        for job in jobs:  # damage must not pass into files that have no checksums
            for split, rows in job.rows.items():
                job.table(split).check(rows)
        exporter.folder = draft
        results = [_write(job, workers, progress) for job in jobs]
        exporter.finish(results[-1])
        next_step = exporter.write_adapter(to)
        if db.settings.holds_scans:
            exporter.write_origins(results[-1])
    if exporter.is_for_detection and not db.class_names:
        progress.note(
            f"{db.source} has no boxes: the export serves to predict on, and not to train."
        )
    return next_step


def _count(job: ExportJob) -> int:
    return sum(len(rows) for rows in job.rows.values())


def _write(job: ExportJob, workers: Workers, progress: Progress) -> Results:
    def write(task: _Task) -> list[Any]:
        rows = job.rows[task.split][task.start : task.stop]
        return [job.write(task.split, row) for row in rows]

    # Each split's first item is written here, so that the workers inherit compiled code.
    firsts = [_Task(split, 0, 1) for split in job.rows]
    step = max(1, min(_TASK_ITEMS, _TASK_BYTES // job.item_bytes))
    rest = [
        _Task(split, start, start + step)
        for split, rows in job.rows.items()
        for start in range(1, len(rows), step)
    ]

    done: dict[_Task, list[Any]] = {}
    with progress.bar(job.label, _count(job)) as advance:
        for tasks in (firsts, rest):
            with workers.running(write, tasks, small=len(tasks) <= len(firsts)) as finished:
                for task, returned in finished:
                    done[task] = returned
                    advance(len(returned), "")

    results: Results = {split: [] for split in job.rows}
    for task in sorted(done):
        results[task.split] += done[task]
    return results
