"""A stage's way to generate rows, in a form that any worker can be given."""

import functools
from dataclasses import dataclass
from typing import Any

from fractaldb_gen import dataset
from fractaldb_gen.core.arrays import Arrays
from fractaldb_gen.core.errors import FractalError
from fractaldb_gen.settings.plugin_files import Files, load_only, loaded_files
from fractaldb_gen.stages.stage import Stage
from fractaldb_gen.store.content import content_term
from fractaldb_gen.store.tables import Table, empty_rows
from fractaldb_gen.store.writer import Fill


@dataclass(frozen=True)
class StageFill:
    """A `Fill` that a cluster's workers get as a short reference, and open for themselves."""

    stage: Stage
    prepared: Any

    def __call__(self, table: Table, rows: range, out: Arrays) -> None:
        self.stage.fill(table, rows, out, self.prepared)

    def __reduce__(self) -> tuple[Any, ...]:
        stage = self.stage
        fingerprint = stage.manifest.fingerprint(stage.name)
        reference = (str(stage.source), stage.name, fingerprint, loaded_files())
        return _fill_by_reference, (reference, self.prepared)


def _fill_by_reference(reference: tuple[str, str, str, Files], prepared: Any) -> Fill:
    """The dataset is opened by the first call, so that a failure is its task's."""

    def fill(table: Table, rows: range, out: Arrays) -> None:
        _open_stage(*reference).fill(table, rows, out, prepared)

    return fill


@functools.lru_cache(maxsize=1)
def _open_stage(folder: str, name: str, fingerprint: str, plugins: Files) -> Stage:
    """A worker keeps the stage, and the models that it has read, from task to task."""
    load_only(plugins)
    db = dataset.open(folder)
    if name not in db.stages or db.manifest.fingerprint(name) != fingerprint:
        raise FractalError(f"The settings in {folder} changed while its {name} were being made.")
    db.stages[name].check_generator()  # this machine may have another release
    return db.stages[name]


def warm_up(table: Table, fill: Fill) -> None:
    """Compile here, once: forked workers inherit the code."""
    arrays = empty_rows(table.columns, 1)
    fill(table, range(1), arrays)
    content_term(table, range(1), arrays)
