"""Instances that come from files, one model to a file."""

import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

from fractaldb_gen.core.arrays import Arrays
from fractaldb_gen.formats.importers.writing import ImportedStage
from fractaldb_gen.settings.dataset import Instances
from fractaldb_gen.store.tables import Table


class Model(NamedTuple):
    """The file of one instance."""

    label: int
    path: Path


ModelsBySplit = dict[str, list[Model]]


class Labelled(Protocol):
    """Whatever an instance is made from."""

    @property
    def label(self) -> int: ...


Origin = TypeVar("Origin", bound=Labelled)


def instance_settings(models: Mapping[str, Sequence[Labelled]], classes: int) -> Instances:
    """Settings for imported instances. Their counts are means, rounded up, and decide nothing."""
    return Instances(
        per_category=math.ceil(len(models["train"]) / classes),
        val=math.ceil(len(models["val"]) / classes),
        noise=0.0,
    )


def instances_part(
    models: Mapping[str, Sequence[Origin]],
    read: Callable[[Origin], Arrays],
    kept: Sequence[str] = (),
) -> ImportedStage:
    """The stage of instances, where `read` gives the "points" of each, and any other arrays."""

    def fill(table: Table, rows: range, out: Arrays) -> None:
        out["noise_category"][:] = -1
        for i, model in enumerate(models[table.split][rows.start : rows.stop]):
            out["category"][i] = model.label
            for name, array in read(model).items():
                room = out[name][i, ...]
                room[tuple(map(slice, array.shape))] = array  # which a mesh does not fill

    return ImportedStage([len(models["train"]), len(models["val"])], lambda _stage: fill, kept)
