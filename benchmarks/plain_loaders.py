"""The loaders' samples as plain vectorised NumPy would make them, from uncompressed .npz files."""

from pathlib import Path

import numpy as np

from fractaldb_gen.core import boxes
from fractaldb_gen.dataset import Dataset
from fractaldb_gen.loaders.augment import FAC, SHAPES, SUNRGBD, Augmentation

_random = np.random.default_rng(0)


def save(db: Dataset, folder: Path, count: int) -> list[Path]:
    folder.mkdir()
    for i in range(count):
        np.savez(folder / f"{i}.npz", **vars(db.scenes()[i]), shape=db.instances()[i].points)
    return [folder / f"{i}.npz" for i in range(count)]


def scene(path: Path) -> list[np.ndarray]:
    with np.load(path) as file:
        return [file[name] for name in ("points", "objects", "boxes", "labels")]


def _matrix(augmentation: Augmentation) -> np.ndarray:
    return augmentation.matrix(int(_random.integers(2**62)))


def _pad(values: np.ndarray) -> np.ndarray:
    return np.concatenate([values, np.zeros((64 - len(values), *values.shape[1:]), values.dtype)])


def _view(path: Path) -> list[np.ndarray]:
    points, objects, placed, labels = scene(path)
    rows, matrix = _random.permutation(len(points)), _matrix(SUNRGBD)
    return [points[rows] @ matrix.T, objects[rows], boxes.moved(placed, matrix), labels]


def votenet(path: Path) -> list[np.ndarray]:
    points, objects, placed, labels = _view(path)
    flags = objects >= 0
    votes = np.tile((placed[objects, :3] - points) * flags[:, None], 3)
    rest = [placed[:, :3], placed[:, 3:6] - 1, *boxes.to_bins(-placed[:, 6], 12), labels]
    return [
        np.column_stack([points, points[:, 2]]),
        votes,
        flags.astype(np.int64),
        *map(_pad, rest),
    ]


def detr(path: Path) -> list[np.ndarray]:
    points, _, placed, labels = _view(path)
    low, high, centres, sizes = points.min(0), points.max(0), placed[:, :3], placed[:, 3:6]
    rest = [boxes.camera_corners(centres, sizes, -placed[:, 6]), centres, sizes, labels]
    rest += [
        (centres - low) / (high - low),
        sizes / (high - low),
        *boxes.to_bins(-placed[:, 6], 12),
    ]
    return [points, low, high, *map(_pad, rest)]


def two_views(path: Path) -> list[np.ndarray]:
    points, objects, _, _ = scene(path)
    order, count = _random.permutation(len(points)), min(100_000, len(points) // 9 * 5)
    rows = np.stack([order[:count], order[count - count // 5 :][:count]])
    views = np.stack([points[part] @ _matrix(FAC).T for part in rows])
    return [views, objects[rows].astype(np.int64), objects[rows] >= 0]


def shape(path: Path) -> np.ndarray:
    with np.load(path) as file:
        return _random.choice(file["shape"], 2048, replace=False) @ _matrix(SHAPES).T
