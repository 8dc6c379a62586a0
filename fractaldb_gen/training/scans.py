"""SUN RGB-D and ScanNet, in the files that VoteNet's scripts prepare."""

import json
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fractaldb_gen.core import boxes
from fractaldb_gen.core.arrays import Array
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.random import shuffled
from fractaldb_gen.dataset import Scene
from fractaldb_gen.loaders import augment
from fractaldb_gen.loaders.base import Source

SUNRGBD_CLASSES = ["bed", "table", "sofa", "chair", "toilet", "desk", "dresser", "night_stand"]
SUNRGBD_CLASSES += ["bookshelf", "bathtub"]
SCANNET_CLASSES = {
    3: "cabinet",
    4: "bed",
    5: "chair",
    6: "sofa",
    7: "table",
    8: "door",
    9: "window",
    10: "bookshelf",
    11: "picture",
    12: "counter",
    14: "desk",
    16: "curtain",
    24: "refrigerator",
    28: "shower curtain",
    33: "toilet",
    34: "sink",
    36: "bathtub",
    39: "other furniture",
}
"""By NYU40 id."""


def _load(path: str, shape: tuple[int | None, ...], key: str | None = None) -> Array:
    """An array of finite numbers with the given shape, in which None is any length."""
    try:
        array: Array = np.load(path)[key] if key else np.load(path)
        array = array.reshape(0, *shape[1:]) if array.size == 0 else array
        fits = all(want in (None, have) for want, have in zip(shape, array.shape, strict=True))
        if fits and np.isfinite(array).all():
            return array
        reason = f"its shape is {array.shape}" if not fits else "it holds NaN or infinity"
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        reason = str(error)
    raise UsageError(f"{path} is not as VoteNet's scripts write it: {reason}")


@dataclass(frozen=True)
class Scans(Sequence[Scene]):
    stems: list[str]  # the paths, up to the part that tells a scan's files apart

    def __len__(self) -> int:
        return len(self.stems)

    def __getitem__(self, index: Any) -> Any:
        placed, labels = self.boxes(self.stems[index])
        points, objects = self.points(self.stems[index], placed)
        if not len(points):
            raise UsageError(f"The scan {self.stems[index]} has no points.")
        order = shuffled(index, len(points))  # loaders take runs of points for fair samples
        points, objects = points.take(order, axis=0), objects.take(order, axis=0)
        return Scene(points, objects, placed, labels, np.full(len(labels), -1))

    def boxes(self, stem: str) -> tuple[Array, Array]:
        raise NotImplementedError

    def points(self, stem: str, placed: Array) -> tuple[Array, Array]:
        raise NotImplementedError


class SunRgbd(Scans):
    def boxes(self, stem: str) -> tuple[Array, Array]:
        return boxes.from_sunrgbd(_load(f"{stem}_bbox.npy", (None, 8)))

    def points(self, stem: str, placed: Array) -> tuple[Array, Array]:
        """A point votes for up to three boxes that hold it, as in the `_votes.npz` files."""
        points = _load(f"{stem}_pc.npz", (None, None), "pc")[:, :3].astype(np.float32)
        owners, held = np.full((len(points), 3), -1, np.int16), np.zeros(len(points), np.int64)
        for k, box in enumerate(placed):
            inside = np.flatnonzero(boxes.contains(box, points, slack=1e-4))
            owners[inside[held[inside] == 0]] = k
            owners[inside, np.minimum(held[inside], 2)] = k
            held[inside] += 1
        return points, owners


class ScanNet(Scans):
    def boxes(self, stem: str) -> tuple[Array, Array]:
        rows = _load(f"{stem}_bbox.npy", (None, 7))
        rows = rows[np.isin(rows[:, 6], list(SCANNET_CLASSES))]
        labels = np.searchsorted(list(SCANNET_CLASSES), rows[:, 6]).astype(np.int32)
        return np.pad(rows[:, :6], ((0, 0), (0, 1))).astype(np.float32), labels

    def points(self, stem: str, placed: Array) -> tuple[Array, Array]:
        """An instance of the 18 classes votes for the box that is most like its own extent."""
        points = _load(f"{stem}_vert.npy", (None, None))[:, :3].astype(np.float32)
        instances, kinds = (_load(f"{stem}_{n}_label.npy", (len(points),)) for n in ("ins", "sem"))
        objects = np.full(len(points), -1, np.int16)
        for instance in np.unique(instances) if len(placed) else ():
            rows = np.flatnonzero(instances == instance)
            if int(kinds[rows[0]]) in SCANNET_CLASSES:
                axes = points[rows].T.copy()
                low, high = axes.min(axis=1), axes.max(axis=1)
                extent = np.concatenate([(low + high) / 2, high - low])
                objects[rows] = abs(placed[:, :6] - extent).sum(axis=1).argmin()
        return points, objects


def open_scans(path: Path, split: str) -> Source:
    """Each class's size template is its mean box in the training split."""
    if prefix := _sunrgbd_prefix(path):
        listed = Path(prefix).with_name("classes.json")  # beside an export of ours
        names = json.loads(listed.read_bytes()) if listed.exists() else SUNRGBD_CLASSES
        stems = {s: _stems(Path(f"{prefix}_{s}"), "_bbox.npy") for s in ("train", split)}
        train, scans = SunRgbd(stems["train"]), SunRgbd(stems[split])
        return Source(scans, names, _templates(train, names), 12, augment.SUNRGBD, scanned=True)
    for folder in path, path / "scannet_train_detection_data":
        if found := _stems(folder, "_vert.npy"):
            names, known = list(SCANNET_CLASSES.values()), {Path(stem).name: stem for stem in found}
            stems = {
                s: [known[n] for n in _split(folder, s) if n in known] for s in ("train", split)
            }
            templates = _templates(ScanNet(stems["train"]), names)
            return Source(ScanNet(stems[split]), names, templates, 1, augment.SCANNET, scanned=True)
    raise UsageError(
        f"{path} holds no dataset of ours (manifest.json), SUN RGB-D (a folder *_train of "
        "*_bbox.npy) or ScanNet (*_vert.npy)."
    )


def _stems(folder: Path, ending: str) -> list[str]:
    return sorted(str(file).removesuffix(ending) for file in folder.glob(f"[!.]*{ending}"))


def _sunrgbd_prefix(path: Path) -> str | None:
    folders = [Path(f"{path}_train"), *sorted(path.glob("*_train"))]
    found = [str(f).removesuffix("_train") for f in folders if any(f.glob("*_pc.npz"))]
    if len(found) > 1:
        raise UsageError(f"{path} holds several datasets. Name one: {' or '.join(found)}.")
    return found[0] if found else None


def _split(folder: Path, split: str) -> list[str]:
    name = f"scannetv2_{split}.txt"
    for place in folder.parent / "meta_data", folder / "meta_data", folder, folder.parent:
        if (place / name).exists():
            return (place / name).read_text("utf-8-sig", "replace").split()
    raise UsageError(f"ScanNet's list of scans is missing: {folder.parent / 'meta_data' / name}.")


def _templates(train: Scans, names: list[str]) -> Array:
    sums, counts = np.zeros((len(names), 3)), np.zeros((len(names), 1))
    for stem in train.stems:
        placed, labels = train.boxes(stem)
        if ((labels < 0) | (labels >= len(names))).any():
            raise UsageError(
                f"{stem}_bbox.npy has a class outside 0 to {len(names) - 1}. List your classes "
                "in a classes.json beside its folder."
            )
        np.add.at(sums, labels, placed[:, 3:6])
        np.add.at(counts, labels, 1)
    return np.where(counts > 0, sums / counts.clip(1), 1).clip(0.01).astype(np.float32)
