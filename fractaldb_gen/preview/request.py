"""What is to be shown."""

from typing import NamedTuple

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.dataset import Dataset, Scene
from fractaldb_gen.loaders.detection import floor_of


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


def is_scan(scene: Scene) -> bool:
    """Whether a sensor saw it, real or simulated."""
    return scene.name is not None or scene.viewpoints is not None


def floor_height(scene: Scene) -> float:
    return float(floor_of(scene.points[:, 2])) if is_scan(scene) else 0.0
