"""What the loaders share: indexing, randomness, endless scenes, and a sampled, augmented scene."""

import operator
import os
from collections.abc import Sequence
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from fractaldb_gen import dataset
from fractaldb_gen.core import boxes
from fractaldb_gen.core.arrays import Floats, Objects
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.random import below, draw
from fractaldb_gen.dataset import Dataset, Scene, SceneTable
from fractaldb_gen.loaders.arguments import point_count, whole_number
from fractaldb_gen.loaders.augment import IDENTITY, SUNRGBD, Augmentation, transform
from fractaldb_gen.loaders.keys import current_rank, fresh_key
from fractaldb_gen.loaders.sampler import Draw, sampled_key

Root = str | os.PathLike[str] | Dataset
Sample = dict[str, NDArray[Any]]
Output = TypeVar("Output")

MAX_OBJECTS = 64
"""What VoteNet and 3DETR hold."""


def opened(root: Root) -> Dataset:
    return root if isinstance(root, Dataset) else dataset.open(root)


class Source(NamedTuple):
    """Labelled scenes, ours or scanned."""

    scenes: Sequence[Scene]
    class_names: list[str]
    templates: Floats = np.ones((1, 3), np.float32)  # one size for all classes, or one for each
    heading_bins: int = 12  # 1 for boxes along the axes
    augmentation: Augmentation = SUNRGBD
    scanned: bool = False  # its floor is not at z = 0

    @classmethod
    def of(cls, root: "Root | Source", split: str) -> "Source":
        if isinstance(root, Source):
            return root
        db = opened(root)
        return cls(db.scenes(split), db.class_names)


class Loader(Generic[Output]):
    """A map-style dataset. It holds no open file and no generator, so workers may copy it."""

    def __init__(self, items: Sequence[Any], *, random: bool) -> None:
        self._size, self._random, self._rank = len(items), random, current_rank()
        if self._size:  # fail, and compile, here and not in each worker
            self.sample(0, 0)

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, index: int | Draw) -> Output:
        item = operator.index(index.item if isinstance(index, Draw) else index)
        key = sampled_key(index)
        if not -self._size <= item < self._size:
            raise IndexError(f"there are {self._size} samples, and no {item}")
        item %= self._size
        if not self._random:
            key = item
        elif key is None:
            key = fresh_key(self._rank or current_rank(), item)
        return self.sample(item, key)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_rank": self._rank or current_rank()}  # a spawned worker has none

    def sample(self, index: int, key: int) -> Output:
        raise NotImplementedError


class SceneLoader(Loader[Sample]):
    def __init__(
        self, source: Source, num_points: int | None, *, random: bool, endless: bool
    ) -> None:
        self.source, self.endless = source, endless
        self.num_points = point_count(num_points)
        super().__init__(source.scenes, random=random or endless)

    def scene(self, index: int, key: int) -> Scene:
        if not self.endless:
            return self.source.scenes[index]
        if not isinstance(self.source.scenes, SceneTable):
            raise UsageError("Only generated scenes can be endless.")
        return self.source.scenes.generate(key)  # one of 2**64


class View(NamedTuple):
    """A scene after sampling and augmentation."""

    cloud: Floats  # (points, 3 + features)
    objects: Objects  # (points,), or (points, 3) where boxes may overlap
    boxes: Floats
    labels: NDArray[np.int32]


class DetectionLoader(SceneLoader):
    """`num_points` defaults to all of a scene's. More than it has repeats them, as VoteNet does."""

    def __init__(
        self,
        root: Root | Source,
        split: str = "train",
        num_points: int | None = None,
        *,
        use_color: bool = False,
        use_height: bool = False,
        augment: bool = False,
        endless: bool = False,
        max_objects: int = MAX_OBJECTS,
    ) -> None:
        source = Source.of(root, split)
        self.use_color, self.use_height, self.augment = use_color, use_height, augment
        self.max_objects = whole_number("max_objects", max_objects, 1)
        if (
            isinstance(source.scenes, SceneTable)
            and source.scenes.settings.max_objects > max_objects
        ):
            most = source.scenes.settings.max_objects
            self._check_fits(most if endless else source.scenes.column("count").max(initial=0))
        super().__init__(source, num_points, random=augment, endless=endless)

    def view(self, index: int, key: int) -> View:
        scene = self.scene(index, key)
        self._check_fits(len(scene.boxes))
        total = len(scene.points)
        count, start, matrix, placed = self.num_points or total, 0, IDENTITY, scene.boxes
        if self.augment:
            # Points are stored in random order, so any run of them is a fair sample.
            start, matrix = below(draw(key, -1), total), self.source.augmentation.matrix(key)
            placed = boxes.moved(placed, matrix)
            placed = boxes.hulls(placed) if self.source.heading_bins == 1 else placed
        cloud = np.empty((count, 3 + 3 * self.use_color + self.use_height), np.float32)
        transform(scene.points, start, matrix, cloud)
        if self.use_color:
            cloud[:, 3:6] = 0  # mid grey, less the mean colour that the consumers subtract
        if self.use_height:
            floor = np.percentile(cloud[:, 2], 0.99) if self.source.scanned else 0
            np.subtract(cloud[:, 2], floor, out=cloud[:, -1])
        laps = [scene.objects[start:], *[scene.objects] * ((start + count - 1) // total)]
        return View(cloud, np.concatenate(laps)[:count], placed, scene.labels)

    def padded(self, values: Any, dtype: type = np.float32, fill: float = 0) -> NDArray[Any]:
        out: NDArray[Any] = np.full((self.max_objects, *values.shape[1:]), fill, dtype)
        out[: len(values)] = values
        return out

    def _check_fits(self, count: int) -> None:
        if count > self.max_objects:
            raise UsageError(too_many_objects(count, self.max_objects))


def too_many_objects(count: int, limit: int) -> str:
    return (
        f"Scenes here have up to {count} objects, and this consumer holds {limit}. "
        f"Build them with --max-objects {limit} and a lower --lambda."
    )
