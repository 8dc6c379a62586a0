"""Two views of a scene, for contrastive pre-training as in FAC (Liu et al., CVPR 2023)."""

import numpy as np

from fractaldb_gen.core.arrays import Floats
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.random import draw
from fractaldb_gen.dataset import Scene
from fractaldb_gen.loaders.arguments import whole_number
from fractaldb_gen.loaders.augment import (
    FAC,
    IDENTITY,
    Augmentation,
    first_row,
    going_round,
    transform,
)
from fractaldb_gen.loaders.base import Root, Sample, SceneLoader, SceneSource, centred
from fractaldb_gen.loaders.distinct import distinct_points

FAC_POINTS = 100_000

_MOST_SHARED = 0.75
"""The part of its distinct points that a scene with too few of them may spend on shared ones."""


class TwoViewDataset(SceneLoader):
    """Views that share `shared` points, a fifth by default, and have no other point in common.

    `num_points` defaults to FAC's 100,000, or to as many as the largest scene allows.
    A sample has:

    - `points` (2, N, 3), `objects` (2, N) with -1 for background, and `foreground` (2, N);
    - `matches` (shared, 2): the rows of each shared point in the two views;
    - `transforms` (2, 3, 3): a view's points are the scene's times the transpose of its matrix;
    - with `use_color`, `colours` (2, N, 3) from -0.5 to 0.5.

    Where a scene has too few distinct points, each view repeats those that it alone has. Where it
    has too few even for `shared`, `matches` repeats its pairs.
    """

    def __init__(
        self,
        root: Root | SceneSource,
        split: str = "train",
        num_points: int | None = None,
        shared: int | None = None,
        *,
        augment: bool = True,
        endless: bool = False,
        augmentation: Augmentation = FAC,
        use_color: bool = False,
    ) -> None:
        self.augmentation = augmentation
        self.shared = None if shared is None else whole_number("shared", shared, 0)
        self.augment = augment
        self.use_color = use_color
        self.attributes = ("colours",) if use_color else ()
        super().__init__(SceneSource.of(root, split), num_points, random=augment, endless=endless)

    def sample(self, index: int, key: int) -> Sample:
        scene = self.scene(index, key)
        size, pairs = self._sizes(self.full_size(scene))
        start = first_row(key, len(scene.points))
        pool, pool_objects = distinct_points(scene.points, scene.objects, start, 2 * size - pairs)

        # The pool is in random order. It is cut into three runs: the first view's own points,
        # the shared ones, and the second view's own.
        shared = self._shared_count(index, len(pool), size, pairs)
        cut = (len(pool) - shared) // 2
        first_own = slice(0, cut)
        common = slice(cut, cut + shared)
        second_own = slice(cut + shared, None)
        own = size - shared
        runs = [  # a view, its rows, and the pool's rows that fill them
            (0, slice(0, own), first_own),
            (0, slice(own, size), common),
            (1, slice(0, shared), common),
            (1, slice(shared, size), second_own),
        ]

        matrices = np.stack([self._matrix(key, view) for view in (0, 1)])
        points = np.empty((2, size, 3), np.float32)
        objects = np.empty((2, size), np.int64)
        for view, rows, source in runs:
            transform(pool[source], 0, matrices[view], points[view, rows])
            objects[view, rows] = going_round(pool_objects[source], 0, rows.stop - rows.start)
        matched = going_round(np.arange(shared), 0, pairs)
        sample: Sample = {
            "points": points,
            "objects": objects,
            "foreground": objects >= 0,
            "matches": np.stack([own + matched, matched], axis=1),
            "transforms": matrices,
            "scan_idx": np.array(index, np.int64),
        }
        if self.use_color:
            colours = self._colours_of_pool(scene, start, len(pool))
            sample["colours"] = np.empty((2, size, 3), np.float32)
            for view, rows, source in runs:
                run = sample["colours"][view, rows]
                run[:] = going_round(colours[source], 0, len(run))
        return sample

    @staticmethod
    def _colours_of_pool(scene: Scene, start: int, count: int) -> Floats:
        if scene.colours is None:
            return np.zeros((count, 3), np.float32)  # mid grey
        _pool, rows = distinct_points(scene.points, np.arange(len(scene.points)), start, count)
        return centred(scene.colours.take(rows, axis=0))

    def _matrix(self, key: int, view: int) -> Floats:
        return self.augmentation.matrix(draw(key, view)) if self.augment else IDENTITY

    def _sizes(self, scene_size: int) -> tuple[int, int]:
        """The number of points in a view, and of rows in `matches`."""
        size = self.num_points or min(FAC_POINTS, self._largest_view(scene_size))
        pairs = size // 5 if self.shared is None else self.shared
        if pairs > size:
            raise UsageError(f"shared must be from 0 to num_points ({size:,}), not {pairs:,}.")
        if 2 * size - pairs > scene_size:
            other_way = "" if self.source.traits.scanned else ", or build the `contrastive` preset"
            raise UsageError(
                f"Two views of {size:,} points that share {pairs:,} need scenes of "
                f"{2 * size - pairs:,}, and these have at most {scene_size:,}. "
                f"Lower num_points{other_way}."
            )
        return size, pairs

    def _largest_view(self, scene_size: int) -> int:
        if self.shared is None:
            return scene_size // 9 * 5  # two views that share a fifth take 9/5 of one
        return (scene_size + self.shared) // 2

    @staticmethod
    def _shared_count(index: int, distinct: int, size: int, pairs: int) -> int:
        """How many of a scene's distinct points both views get."""
        if distinct == 2 * size - pairs:
            return pairs
        if distinct < 3:
            raise UsageError(f"Two views need 3 distinct points, and scene {index} has {distinct}.")
        return min(pairs, int(_MOST_SHARED * distinct), distinct - 2)
