"""SUN RGB-D and ScanNet, in the files that VoteNet's scripts prepare."""

import hashlib
import zipfile
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from fractaldb_gen.core import boxes
from fractaldb_gen.core.arrays import Array
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.inside import with_slack
from fractaldb_gen.core.random import shuffled
from fractaldb_gen.dataset import Scene
from fractaldb_gen.formats.sources import read_class_names
from fractaldb_gen.loaders import augment
from fractaldb_gen.loaders.base import SceneSource
from fractaldb_gen.loaders.sizes import mean_sizes
from fractaldb_gen.loaders.votes import holders
from fractaldb_gen.settings.dataset import SPLITS
from fractaldb_gen.stages.boxed import Traits

SUNRGBD_BINS, SCANNET_BINS = 12, 1
SUNRGBD_SIZES = {
    "bed": (2.114256, 1.620300, 0.927272),
    "table": (0.791118, 1.279516, 0.718182),
    "sofa": (0.923508, 1.867419, 0.845495),
    "chair": (0.591958, 0.552978, 0.827272),
    "toilet": (0.699104, 0.454178, 0.756250),
    "desk": (0.695190, 1.346299, 0.736364),
    "dresser": (0.528526, 1.002642, 1.172878),
    "night_stand": (0.500618, 0.632163, 0.683424),
    "bookshelf": (0.404671, 1.071108, 1.688889),
    "bathtub": (0.765840, 1.398258, 0.472728),
}
"""The classes in order, with the original's size templates."""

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

_FINGERPRINT_BYTES = 4096  # of each cloud's file: all of SUN RGB-D would take minutes to hash

_TRAITS = Traits(scanned=True, from_files=True)  # their `objects` already name every box


class Scans(Sequence[Scene]):
    """`stems` are paths, up to the part that tells a scan's files apart."""

    cloud_ending: ClassVar[str]

    def __init__(self, stems: list[str]) -> None:
        self.stems = stems
        self.labelled = [self.read_boxes(stem) for stem in stems]
        self.most_boxes = max((len(labels) for _, labels in self.labelled), default=0)

    def __len__(self) -> int:
        return len(self.stems)

    def __getitem__(self, index: Any) -> Any:
        placed, labels = self.labelled[index]
        points, objects = self.read_points(self.stems[index], placed)
        if not len(points):
            raise UsageError(f"The scan {self.stems[index]} has no points.")
        order = shuffled(index, len(points))  # loaders take runs of points for fair samples
        points = points.take(order, axis=0)
        objects = objects.take(order, axis=0)
        return Scene(points, objects, placed, labels, np.full(len(labels), -1))

    def fingerprint(self) -> bytes:
        """A hash of each scan's boxes and of the start of its cloud, wherever the files lie."""
        digest = hashlib.sha256()
        for stem, (placed, labels) in zip(self.stems, self.labelled, strict=True):
            with open(stem + self.cloud_ending, "rb") as file:
                digest.update(placed.tobytes() + labels.tobytes() + file.read(_FINGERPRINT_BYTES))
        return digest.digest()

    @abstractmethod
    def read_boxes(self, stem: str) -> tuple[Array, Array]:
        """A scan's boxes and their labels."""

    @abstractmethod
    def read_points(self, stem: str, placed: Array) -> tuple[Array, Array]:
        """A scan's points, and the rows in `placed` that each votes for."""


class SunRgbd(Scans):
    """SUN RGB-D, as VoteNet's scripts prepare it."""

    cloud_ending = "_pc.npz"

    def read_boxes(self, stem: str) -> tuple[Array, Array]:
        return boxes.from_sunrgbd(_load(f"{stem}_bbox.npy", (None, 8)))

    def read_points(self, stem: str, placed: Array) -> tuple[Array, Array]:
        """A point votes for up to three boxes that hold it, as in the `_votes.npz` files."""
        points = _load(stem + self.cloud_ending, (None, None), "pc")[:, :3].astype(np.float32)
        no_own_box = np.full(len(points), -1, np.int16)
        return points, holders(points, no_own_box, with_slack(placed, 1e-4))


class ScanNet(Scans):
    """ScanNet, as VoteNet's scripts prepare it."""

    cloud_ending = "_vert.npy"

    def read_boxes(self, stem: str) -> tuple[Array, Array]:
        rows = _load(f"{stem}_bbox.npy", (None, 7))
        rows = rows[np.isin(rows[:, 6], list(SCANNET_CLASSES))]
        labels = np.searchsorted(list(SCANNET_CLASSES), rows[:, 6]).astype(np.int32)
        yaws = np.zeros(len(rows))
        return np.column_stack([rows[:, :6], yaws]).astype(np.float32), labels

    def read_points(self, stem: str, placed: Array) -> tuple[Array, Array]:
        """An instance of the 18 classes votes for the box that is most like its own extent."""
        points = _load(stem + self.cloud_ending, (None, None))[:, :3].astype(np.float32)
        instances = _load(f"{stem}_ins_label.npy", (len(points),))
        kinds = _load(f"{stem}_sem_label.npy", (len(points),))
        objects = np.full(len(points), -1, np.int16)
        for instance in np.unique(instances):
            rows = np.flatnonzero(instances == instance)
            if len(placed) and int(kinds[rows[0]]) in SCANNET_CLASSES:
                axes = points[rows].T.copy()
                low = axes.min(axis=1)
                high = axes.max(axis=1)
                extent = np.concatenate([(low + high) / 2, high - low])
                objects[rows] = abs(placed[:, :6] - extent).sum(axis=1).argmin()
        return points, objects


def open_splits(path: Path) -> tuple[dict[str, SceneSource], str]:
    """Each split's scenes, and a digest of them all.

    Each class's size template is its mean box in the training split.
    """
    splits: dict[str, Scans]
    if prefix := _sunrgbd_prefix(path):
        splits = {name: SunRgbd(_stems(Path(f"{prefix}_{name}"), "_bbox.npy")) for name in SPLITS}
        names = _sunrgbd_names(prefix, splits.values())
        bins = SUNRGBD_BINS
        augmentation = augment.SUNRGBD
    elif folder := _scannet_folder(path):
        splits = {name: ScanNet(_scannet_stems(folder, name)) for name in SPLITS}
        names = list(SCANNET_CLASSES.values())
        bins = SCANNET_BINS
        augmentation = augment.SCANNET
    else:
        raise UsageError(
            f"{path} holds no dataset of ours (manifest.json), SUN RGB-D (a folder *_train of "
            "*_bbox.npy) or ScanNet (*_vert.npy). `fractaldb-gen import scans` reads other scans."
        )
    templates = mean_sizes(splits["train"].labelled, len(names))
    sources = {
        name: SceneSource(scans, names, templates, bins, augmentation, _TRAITS)
        for name, scans in splits.items()
    }
    fingerprints = b"".join(scans.fingerprint() for scans in splits.values())
    return sources, hashlib.sha256(fingerprints).hexdigest()


def _load(path: str, shape: tuple[int | None, ...], key: str | None = None) -> Array:
    """An array of finite numbers with the given shape, in which None is any length."""
    try:
        array: Array = np.load(path)[key] if key else np.load(path)
        if array.size == 0:
            array = array.reshape(0, *shape[1:])
        if not all(want in (None, have) for want, have in zip(shape, array.shape, strict=True)):
            raise ValueError(f"its shape is {array.shape}")
        if not np.isfinite(array).all():
            raise ValueError("it holds NaN or infinity")
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise UsageError(f"{path} is not as VoteNet's scripts write it: {error}") from None
    return array


def _stems(folder: Path, ending: str) -> list[str]:
    return sorted(str(file).removesuffix(ending) for file in folder.glob(f"[!.]*{ending}"))


def _sunrgbd_prefix(path: Path) -> str | None:
    folders = [Path(f"{path}_train"), *sorted(path.glob("*_train"))]
    with_scans = [folder for folder in folders if any(folder.glob("*_pc.npz"))]
    prefixes = [str(folder).removesuffix("_train") for folder in with_scans]
    if len(prefixes) > 1:
        raise UsageError(f"{path} holds several datasets. Name one: {' or '.join(prefixes)}.")
    return prefixes[0] if prefixes else None


def _sunrgbd_names(prefix: str, splits: Iterable[Scans]) -> list[str]:
    """Those of a classes.json, which our exports have, or else SUN RGB-D's own."""
    listed = Path(prefix).with_name("classes.json")
    names = read_class_names(listed) if listed.exists() else list(SUNRGBD_SIZES)
    for scans in splits:
        for stem, (_, labels) in zip(scans.stems, scans.labelled, strict=True):
            if ((labels < 0) | (labels >= len(names))).any():
                raise UsageError(
                    f"{stem}_bbox.npy has a class outside 0 to {len(names) - 1}. List your "
                    "classes in a classes.json beside its folder."
                )
    return names


def _scannet_folder(path: Path) -> Path | None:
    folders = path, path / "scannet_train_detection_data"
    return next((folder for folder in folders if _stems(folder, ScanNet.cloud_ending)), None)


def _scannet_stems(folder: Path, split: str) -> list[str]:
    """The scans that the split's list names and the folder has."""
    present = {Path(stem).name: stem for stem in _stems(folder, ScanNet.cloud_ending)}
    name = f"scannetv2_{split}.txt"
    for place in folder.parent / "meta_data", folder / "meta_data", folder, folder.parent:
        if (place / name).exists():
            listed = (place / name).read_text("utf-8-sig", "replace").split()
            return [present[scan] for scan in listed if scan in present]
    raise UsageError(f"ScanNet's list of scans is missing: {folder.parent / 'meta_data' / name}.")
