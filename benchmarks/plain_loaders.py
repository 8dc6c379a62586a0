"""The loaders' samples as plain vectorised NumPy would make them, from uncompressed .npz files."""

from pathlib import Path

import numpy as np

from fractaldb_gen.core import boxes
from fractaldb_gen.core.arrays import Array
from fractaldb_gen.dataset import Dataset
from fractaldb_gen.loaders.augment import FAC, SHAPES, SUNRGBD, Augmentation
from fractaldb_gen.loaders.detection import MAX_OBJECTS
from fractaldb_gen.loaders.shapes import SHAPE_POINTS
from fractaldb_gen.loaders.views import FAC_POINTS

_SCENE_ARRAYS = ("points", "objects", "boxes", "labels")
_HEADING_BINS = 12
_random = np.random.default_rng(0)


def save(db: Dataset, folder: Path, count: int) -> list[Path]:
    """Write `count` files, each with a scene and an instance."""
    folder.mkdir()
    paths = [folder / f"{row}.npz" for row in range(count)]
    for row, path in enumerate(paths):
        stored = db.scenes()[row]
        arrays = {name: getattr(stored, name) for name in _SCENE_ARRAYS}
        np.savez(path, **arrays, shape=db.instances()[row].points)
    return paths


def scene(path: Path) -> list[Array]:
    """A scene's points, objects, boxes and labels."""
    with np.load(path) as file:
        return [file[name] for name in _SCENE_ARRAYS]


def votenet(path: Path) -> list[Array]:
    """The arrays of a sample of `VoteNetDataset`, with heights."""
    points, objects, placed, labels = _augmented(path)
    cloud = np.column_stack([points, points[:, 2]])
    has_box = objects >= 0
    votes = np.tile((placed[objects, :3] - points) * has_box[:, None], 3)
    bins, residuals = boxes.to_bins(boxes.heading_of(placed[:, 6]), _HEADING_BINS)
    per_box = [placed[:, :3], placed[:, 3:6] - 1, bins, residuals, labels]
    return [cloud, votes, has_box.astype(np.int64), *map(_padded, per_box)]


def detr(path: Path) -> list[Array]:
    """The arrays of a sample of `ThreeDETRDataset`."""
    points, _, placed, labels = _augmented(path)
    low, high = points.min(axis=0), points.max(axis=0)
    centres, sizes, headings = placed[:, :3], placed[:, 3:6], boxes.heading_of(placed[:, 6])
    per_box = [
        boxes.camera_corners(centres, sizes, headings),
        centres,
        sizes,
        labels,
        (centres - low) / (high - low),
        sizes / (high - low),
        *boxes.to_bins(headings, _HEADING_BINS),
    ]
    return [points, low, high, *map(_padded, per_box)]


def two_views(path: Path) -> list[Array]:
    """The arrays of a sample of `TwoViewDataset`. It does not look for repeated points."""
    points, objects, _, _ = scene(path)
    order = _random.permutation(len(points))
    size = min(FAC_POINTS, len(points) // 9 * 5)
    second_start = size - size // 5
    rows = np.stack([order[:size], order[second_start : second_start + size]])
    views = np.stack([points[view] @ _matrix(FAC).T for view in rows])
    return [views, objects[rows].astype(np.int64), objects[rows] >= 0]


def shape(path: Path) -> Array:
    """The points of a sample of `ShapeDataset`."""
    with np.load(path) as file:
        return _random.choice(file["shape"], SHAPE_POINTS, replace=False) @ _matrix(SHAPES).T


def _augmented(path: Path) -> list[Array]:
    points, objects, placed, labels = scene(path)
    rows = _random.permutation(len(points))
    matrix = _matrix(SUNRGBD)
    return [points[rows] @ matrix.T, objects[rows], boxes.moved(placed, matrix), labels]


def _matrix(augmentation: Augmentation) -> Array:
    return augmentation.matrix(int(_random.integers(2**62)))


def _padded(values: Array) -> Array:
    padding = np.zeros((MAX_OBJECTS - len(values), *values.shape[1:]), values.dtype)
    return np.concatenate([values, padding])
