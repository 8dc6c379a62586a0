"""What each export format provides, and what all of them share."""

import io
import json
import math
import shlex
import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

import numpy as np

from fractaldb_gen.core.arrays import Array
from fractaldb_gen.core.attributes import ATTRIBUTES
from fractaldb_gen.dataset import Dataset, Items, Scene
from fractaldb_gen.settings.dataset import SPLITS
from fractaldb_gen.stages.boxed import Traits
from fractaldb_gen.stages.imported_scans import name_of

_ADAPTERS = Path(__file__).with_name("adapters")

Results = dict[str, list[Any]]
"""By split: what was returned for each item that was written, in order."""


class ExportJob(NamedTuple):
    """Items of one kind, and the function that writes one of them, given its split and index."""

    label: str
    table: Callable[[str], Items[Any]]  # that holds the items, given the split
    write: Callable[[str, int], Any]
    rows: Mapping[str, Sequence[int]]  # by split
    item_bytes: int  # on disk, at most


class Exporter:
    """One format. A subclass writes each scene, and then what describes them all."""

    point_bytes: int  # on disk, for each point of a scene
    attributes: tuple[str, ...] = ()  # those of a point's that the format has room for
    adapter: str | None = None  # a folder of `adapters/`, with a README and files to copy
    next_step: str  # if there is no adapter: what the user does now, with {to} for the folder
    is_for_detection = False

    folder: Path  # where to write; set once the export is known to be possible

    def __init__(self, db: Dataset, limit: int | None) -> None:
        self.db = db
        self.limit = limit

    @cached_property
    def traits(self) -> Traits:
        """Of the scenes."""
        return self.db.scenes().traits

    @cached_property
    def carried(self) -> list[str]:
        """Those of its `attributes` that the scenes have.

        Edition 1 was released without any, and exports none unless its settings ask for some.
        """
        scenes = self.db.scenes()
        is_first_edition = scenes.can_generate and self.db.settings.edition_of("scenes") == 1
        if is_first_edition and not scenes.settings.attributes:
            return []
        return [name for name in self.attributes if name in scenes.attributes]

    def carried_bytes(self) -> int:
        """What they add to `point_bytes`. Nothing, in a format that always has their columns."""
        return 0

    def jobs(self) -> list[ExportJob]:
        """What there is to write. Also the place to refuse what the consumer cannot hold."""
        item_bytes = (self.point_bytes + self.carried_bytes()) * self._points_per_scene()
        return [
            ExportJob("scenes", self.db.scenes, self._read_and_write, self.scene_rows(), item_bytes)
        ]

    def write_scene(self, split: str, index: int, scene: Scene) -> Any:
        """Write one scene's files, in a worker. What it returns reaches `finish`."""
        raise NotImplementedError

    def finish(self, results: Results) -> None:
        """Write the files that describe the whole export, given the last job's results."""

    def moves(self, written: list[Any]) -> Array:
        """What was subtracted from each scene's coordinates, given a split's results."""
        return np.zeros(3)

    def scene_rows(self) -> dict[str, range]:
        """The scenes to export, by split."""
        return {split: range(len(self.db.scenes(split)))[: self.limit] for split in SPLITS}

    def serial(self, split: str, index: int) -> str:
        """A scene's id in a format whose splits share a folder: validation follows training."""
        if split == "val":
            index += len(self.db.scenes("train"))
        return f"{index:06d}"

    def path(self, name: str) -> Path:
        """The place of a file of the export, whose folder then exists."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def write_text(self, name: str, text: str) -> None:
        self.path(name).write_text(text, "utf-8", "surrogateescape")  # it may name a path

    def write_npz(self, name: str, **arrays: Any) -> None:
        """By way of memory: where NumPy 1 fails to write one, it also prints a traceback."""
        archive = io.BytesIO()
        np.savez(archive, **arrays)
        self.path(name).write_bytes(archive.getbuffer())

    def write_classes(self, names: list[str]) -> None:
        """Write classes.json. Names stay data: no code of an adapter holds one."""
        self.write_text("classes.json", json.dumps(names, indent=0) + "\n")

    def write_facts(self, **facts: Any) -> None:
        """Write facts.json, from which the adapter takes its numbers."""
        self.write_text("facts.json", json.dumps(facts) + "\n")

    def adapter_folders(self) -> list[str]:
        """The `adapter`, and any further ones that suit these scenes. Their READMEs are joined."""
        return [self.adapter] if self.adapter else []

    def write_adapter(self, to: Path) -> str:
        """Write what the consumer needs besides the data. Returns what the user does now."""
        folders = [_ADAPTERS / name for name in self.adapter_folders()]
        if not folders:
            return self.next_step.format(to=to)
        for folder in folders:
            for script in folder.glob("*.py"):
                shutil.copyfile(script, self.path(script.name))
        template = Template("\n".join((one / "README.md").read_text("utf-8") for one in folders))
        readme = template.substitute(folder=shlex.quote(str(to.resolve())))
        self.write_text("README.md", readme)

        before, _, commands = readme.partition("```bash\n")
        place = before.strip().splitlines()[-1]
        return f"{place}\n\n    {commands.splitlines()[0]}\n\n{to / 'README.md'} has the rest."

    def write_origins(self, results: Results) -> None:
        """Write scans.json: by split, each exported scan's name and the way back to its source."""
        origins: dict[str, list[dict[str, Any]]] = {}
        for split, rows in self.scene_rows().items():
            scenes = self.db.scenes(split)
            names = scenes.column("name", 0, len(rows))
            rotations = np.tile(np.eye(3), (len(rows), 1, 1))
            if "rotation" in scenes.column_names:  # format version 2 has none
                rotations = scenes.column("rotation", 0, len(rows))
            moves = np.zeros((len(rows), 3)) + self.moves(results[split])
            offsets = scenes.column("offset", 0, len(rows)) + (rotations @ moves[..., None])[..., 0]
            origins[split] = [
                {"name": name_of({"name": name}), "offset": offset, "rotation": rotation}
                for name, offset, rotation in zip(
                    names, offsets.tolist(), rotations.tolist(), strict=True
                )
            ]
        self.write_text("scans.json", json.dumps(origins) + "\n")

    def _points_per_scene(self) -> int:
        """On average, where the lengths of scenes are stored. Otherwise the most that one has."""
        if "point_count" not in self.db.scenes().column_names:
            return self.db.scenes().settings.points
        counts = [
            self.db.scenes(split).column("point_count", 0, len(rows))
            for split, rows in self.scene_rows().items()
        ]
        return math.ceil(float(np.concatenate(counts).mean()))

    def _read_and_write(self, split: str, index: int) -> Any:
        scene = self.db.scenes(split).read(index, self.carried)
        carried = {name: scene.attributes[name] for name in self.carried}
        return self.write_scene(split, index, replace(scene, attributes=carried))


def stored_bytes(attributes: Sequence[str]) -> int:
    """Of one point's attributes, in the types that a scene has them in."""
    return sum(ATTRIBUTES[name].filled(1).nbytes for name in attributes)


def unit_colours(scene: Scene) -> Iterable[float | Array]:
    """Columns of red, green and blue from 0 to 1, as in SUN RGB-D's files. Grey if it has none."""
    if scene.colours is None:
        return 0.5, 0.5, 0.5
    return [channel / np.float32(255) for channel in scene.colours.T]


def with_columns(points: Array, *extra: float | Array) -> Array:
    """float32 points with further columns, each a constant or a value for each point."""
    columns = [*points.T, *extra]
    table = np.empty((len(points), len(columns)), np.float32)
    for place, column in enumerate(columns):  # faster than one copy of short rows
        table[:, place] = column
    return table
