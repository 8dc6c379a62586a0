"""Write a dataset in another codebase's files."""

from pathlib import Path
from typing import Any

from fractaldb_gen import dataset
from fractaldb_gen.core.progress import SILENT, Progress
from fractaldb_gen.core.workers import Workers
from fractaldb_gen.formats.exporters import EXPORTERS
from fractaldb_gen.formats.exporters.base import Batch
from fractaldb_gen.store.new_folder import check_space, new_folder

_TASK_BYTES, _TASK_ITEMS = 32 * 2**20, 256


def export(
    name: str,
    folder: Path,
    to: Path,
    *,
    limit: int | None = None,
    workers: int | None = None,
    progress: Progress = SILENT,
) -> str:
    """Export the first `limit` scenes of each split. Returns the next step in that codebase."""
    exporter, crew = EXPORTERS[name](dataset.open(folder), limit), Workers(workers)
    batches = exporter.batches()
    needed = sum(b.item_bytes * len(rows) for b in batches for rows in b.items.values())
    check_space(to.absolute(), needed, "--limit N exports fewer scenes.")
    with new_folder(to, progress) as exporter.folder:
        results = [_write(batch, crew, progress) for batch in batches]
        exporter.finish(results[-1])
    return exporter.next_step.format(to=to)


def _write(batch: Batch, workers: Workers, progress: Progress) -> dict[str, list[Any]]:
    def write(task: tuple[str, int, int]) -> list[Any]:
        split, start, stop = task
        return [batch.write(split, index) for index in batch.items[split][start:stop]]

    step = max(1, min(_TASK_ITEMS, _TASK_BYTES // batch.item_bytes))
    first, tasks = [], []  # each split's first item is written here, to compile before the fork
    for split, rows in batch.items.items():
        first.append((split, 0, 1))
        tasks += [(split, start, start + step) for start in range(1, len(rows), step)]
    done: dict[tuple[str, int, int], list[Any]] = {}
    with progress.bar(batch.label, sum(map(len, batch.items.values()))) as advance:
        for some, small in (first, True), (tasks, len(tasks) <= 2):
            with workers.running(write, some, small=small) as results:
                for task, result in results:
                    done[task] = result
                    advance(len(result), "")
    return {
        split: [result for task in sorted(done) if task[0] == split for result in done[task]]
        for split in batch.items
    }
