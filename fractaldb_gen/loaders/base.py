"""What the loaders share: a source of scenes, indexing, and a key for each sample."""

import operator
import os
from collections.abc import Sequence
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from fractaldb_gen import dataset
from fractaldb_gen.core.arrays import Array, Arrays, Floats, reuse_freed_memory
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.dataset import Dataset, Scene, SceneTable
from fractaldb_gen.loaders.arguments import point_count
from fractaldb_gen.loaders.augment import SUNRGBD, Augmentation, first_row
from fractaldb_gen.loaders.keys import count_forks, current_rank, fresh_key
from fractaldb_gen.loaders.sampler import Draw, sampled_key
from fractaldb_gen.loaders.sizes import Sizes, largest_sizes, size_templates
from fractaldb_gen.stages.boxed import Traits

Root = str | os.PathLike[str] | Dataset
Sample = Arrays
Output = TypeVar("Output")


def opened(root: Root) -> Dataset:
    """The dataset at a path, or one that is open already."""
    return root if isinstance(root, Dataset) else dataset.open(root)


class SceneSource(NamedTuple):
    """Labelled scenes, generated or scanned, and how a detector should see them."""

    scenes: Sequence[Scene]
    class_names: list[str]
    templates: Floats = np.ones((1, 3), np.float32)  # one size for all classes, or one for each
    heading_bins: int = 12  # 1 for boxes along the axes
    augmentation: Augmentation = SUNRGBD
    traits: Traits = Traits()
    largest: Sizes | None = None  # of a dataset's scenes
    segment_names: Sequence[str] = ()  # of the classes of points, if they have any

    @classmethod
    def of(cls, root: "Root | SceneSource", split: str) -> "SceneSource":
        """One split of a dataset. A SceneSource is given back as it is."""
        if isinstance(root, SceneSource):
            return root
        db = opened(root)
        scenes = db.scenes(split)
        source = cls(
            scenes,
            db.class_names,
            traits=scenes.traits,
            largest=largest_sizes(db),
            segment_names=db.segment_names,
        )
        if scenes.traits.sizes_go_with_classes:
            return source._replace(templates=size_templates(db))
        return source


class Loader(Generic[Output]):
    """A map-style dataset. It holds no open file and no generator, so workers may copy it.

    A subclass gives `sample`. Unless it is `random`, each index always gets the same key.
    """

    def __init__(self, items: Sequence[Any], *, random: bool) -> None:
        self._size = len(items)
        self._random = random
        self._rank = current_rank()
        self._prepare_process()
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
            key = fresh_key(self._known_rank(), item)
        return self.sample(item, key)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_rank": self._known_rank()}  # a spawned worker cannot ask for it

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ |= state
        self._prepare_process()  # which may be a spawned worker

    def sample(self, index: int, key: int) -> Output:
        """The sample of item `index`, with every random choice made by `key`."""
        raise NotImplementedError

    def _prepare_process(self) -> None:
        reuse_freed_memory()
        if self._random:
            count_forks()

    def _known_rank(self) -> int:
        return self._rank or current_rank()  # the ranks may have met after this loader was made


class SceneLoader(Loader[Sample]):
    """A loader of a source's scenes or, if it is `endless`, of a new scene for every key."""

    attributes: tuple[str, ...] = ()
    """Those that its samples use. A recipe makes them in one pass with the points."""

    def __init__(
        self, source: SceneSource, num_points: int | None, *, random: bool, endless: bool
    ) -> None:
        if endless and source.traits.from_files:
            raise UsageError(
                "`endless` makes new scenes from a dataset's categories, and scans have none. "
                "Use `augment` to vary them."
            )
        self.source = source
        self.endless = endless
        self.num_points = point_count(num_points)
        super().__init__(source.scenes, random=random or endless)

    def scene(self, index: int, key: int) -> Scene:
        """The scene of a sample."""
        scenes = self.source.scenes
        if not isinstance(scenes, SceneTable):
            if self.endless:
                raise UsageError("Only a whole split of generated scenes can be endless.")
            return scenes[index]
        scenes.check_attributes(self.attributes)  # or its colours would be left blank
        if self.endless:
            return scenes.generate(key, self.attributes)  # one of 2**64
        return scenes.read(index, self.attributes)

    def variation(self, scene: Scene, key: int) -> tuple[int, Floats]:
        """The row at which a sample's points start, and the matrix that moves them."""
        return first_row(key, len(scene.points)), self.source.augmentation.matrix(key)

    def full_size(self, scene: Scene) -> int:
        """A scene's number of points or, where they differ, the most, so that samples stack."""
        return self.source.largest.points if self.source.largest else len(scene.points)


def centred(colours: Array) -> Floats:
    """Colours from -0.5 to 0.5, as VoteNet, 3DETR and PointContrast take them."""
    scaled: Floats = np.divide(colours, 255, dtype=np.float32)
    scaled -= 0.5
    return scaled
