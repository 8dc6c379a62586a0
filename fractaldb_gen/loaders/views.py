"""Two views of a scene, for contrastive pre-training as in FAC (Liu et al., CVPR 2023)."""

import numpy as np

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.random import below, draw
from fractaldb_gen.loaders.augment import FAC, IDENTITY, transform
from fractaldb_gen.loaders.base import Root, Sample, SceneLoader, Source

FAC_POINTS = 100_000


class TwoViewDataset(SceneLoader):
    """Views that share `shared` points, a fifth by default, and have no other point in common.

    `num_points` defaults to FAC's 100,000, or to as many as a scene allows. A sample has:

    - `points` (2, N, 3), `objects` (2, N) with -1 for background, and `foreground` (2, N);
    - `matches` (shared, 2): the rows of each shared point in the two views;
    - `transforms` (2, 3, 3): a view's points are the scene's times the transpose of its matrix.
    """

    def __init__(
        self,
        root: Root,
        split: str = "train",
        num_points: int | None = None,
        shared: int | None = None,
        *,
        augment: bool = True,
        endless: bool = False,
    ) -> None:
        self.shared, self.augment = shared, augment
        super().__init__(Source.of(root, split), num_points, random=augment, endless=endless)

    def sample(self, index: int, key: int) -> Sample:
        scene = self.scene(index, key)
        total = len(scene.points)
        count, shared = self._sizes(total)
        # Points are in random order, so each view is a run of them, and the two runs overlap.
        first = below(draw(key, -1), total)
        points, objects = np.empty((2, count, 3), np.float32), np.empty((2, count), np.int64)
        matrices = np.stack(
            [FAC.matrix(draw(key, v)) if self.augment else IDENTITY for v in (0, 1)]
        )
        ring = np.concatenate([scene.objects, scene.objects])
        for view, start in enumerate([first, (first + count - shared) % total]):
            transform(scene.points, start, matrices[view], points[view])
            objects[view] = ring[start : start + count]
        rows = np.arange(shared)
        return {
            "points": points,
            "objects": objects,
            "foreground": objects >= 0,
            "matches": np.stack([rows + count - shared, rows], axis=1),
            "transforms": matrices,
            "scan_idx": np.array(index, np.int64),
        }

    def _sizes(self, total: int) -> tuple[int, int]:
        most = total // 9 * 5 if self.shared is None else (total + self.shared) // 2
        count = self.num_points or min(FAC_POINTS, most)
        shared = count // 5 if self.shared is None else self.shared
        if not 0 <= shared <= count:
            raise UsageError(f"shared must be from 0 to num_points ({count:,}), not {shared:,}.")
        if 2 * count - shared > total:
            raise UsageError(
                f"Two views of {count:,} points that share {shared:,} need scenes of "
                f"{2 * count - shared:,}, and these have {total:,}. Lower num_points, or build "
                "the `contrastive` preset."
            )
        return count, shared
