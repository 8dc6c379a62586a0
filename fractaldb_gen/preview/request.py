"""What is to be shown."""

import re
from pathlib import PurePath
from typing import NamedTuple

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.dataset import Dataset, Scene
from fractaldb_gen.settings.dataset import SPLITS
from fractaldb_gen.stages.imported_scans import name_of


class Request(NamedTuple):
    db: Dataset
    split: str = "train"
    scene: int = 0  # or the first of several
    page: int = 1  # of a gallery

    def scene_rows(self, count: int) -> range:
        """Up to so many rows, from the chosen one on."""
        size = len(self.db.scenes(self.split))
        if not -size <= self.scene < size:
            raise UsageError(f"There are {size:,} {self.split} scenes, and no scene {self.scene}.")
        return range(size)[self.scene :][:count]

    def title(self, row: int, scene: Scene) -> str:
        source = f" ({scene.name})" if scene.name else ""
        objects = "1 object" if len(scene.boxes) == 1 else f"{len(scene.boxes)} objects"
        return f"{self.split} scene {row}{source}: {objects}, {len(scene.points):,} points"


def find_scene(db: Dataset, wanted: str, split: str | None) -> tuple[str | None, int]:
    """The split and row of the scene of this number, or of the scan of this name.

    A name is sought in both splits, unless one is given. It may have its file's ending.
    """
    if re.fullmatch(r"0|-?[1-9][0-9]*", wanted):  # 000012 is a name
        return split, int(wanted)
    for own in [split] if split else SPLITS:
        scenes = db.scenes(own)
        if len(scenes) and "name" in scenes.column_names:
            names = [name_of({"name": row}) for row in scenes.column("name")]
            for name in wanted, PurePath(wanted).stem:
                if name in names:
                    return own, names.index(name)
        elif len(scenes) and wanted.isdecimal():  # as an export names a generated scene
            return split, int(wanted)
    raise UsageError(f"There is no {split + ' ' if split else ''}scene {wanted!r}.")
