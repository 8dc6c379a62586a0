"""Find the scans in a source: each cloud, the file of its boxes, and its split."""

import itertools
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.formats import sources
from fractaldb_gen.formats.importers import splits
from fractaldb_gen.formats.importers.scan_roles import find_clouds, route
from fractaldb_gen.formats.labels import calibration, labelcloud_settings, point_classes
from fractaldb_gen.formats.labels.point_classes import PointClasses
from fractaldb_gen.formats.readers import bags
from fractaldb_gen.formats.readers.bags import Message
from fractaldb_gen.formats.scans import ScanSource, recording_of, thinned
from fractaldb_gen.settings.imports import ScanImport

_LISTS_FOLDER = "imagesets"  # KITTI's and OpenPCDet's lists of the scans of each split

# What says how to read the scans, and what tools keep beside them.
_HELPING_FOLDERS = {_LISTS_FOLDER, calibration.FOLDER}
_HELPING_FILES = (point_classes.FILE_NAME, labelcloud_settings.FILE_NAME)
_TILTS_ENDING = ".rotations.json"  # `detect` writes it beside the boxes of a tilted scan
_OTHER_FOLDERS = {"aux_lidar", "ego_pose", "oxts", "planes", "pose", "poses", "radar"}
_OTHER_FILES = ("calib.txt", "classes.txt", "classes.json", "poses.txt")
_TUM_LISTS = ("accelerometer.txt", "depth.txt", "groundtruth.txt", "rgb.txt")

_UNREAD_LABELS = {
    "frame_pointcloud_map.json": "Supervisely's episodes",
    "tracklet_labels.xml": "KITTI's tracklets",
}


class ScanFiles(NamedTuple):
    """The files of one scan."""

    cloud: Path  # or the bag
    name: str
    labels: Path | None = None  # of boxes
    point_labels: Path | None = None  # if the cloud does not hold them itself
    attributes: Mapping[str, Path] = {}  # likewise: a NumPy file for each
    message: Message | None = None

    @property
    def source(self) -> ScanSource:
        return self.message or self.cloud

    @property
    def ending(self) -> str:
        """The kind of its file, such as ".ply", or of its message."""
        return self.message.topic.kind if self.message else self.cloud.suffix.lower()


class FoundScans(NamedTuple):
    """What a source holds."""

    scans: dict[str, list[ScanFiles]]  # by split, in natural order
    point_classes: PointClasses | None
    notes: list[str]  # on the splits, and the scans that were left out
    unread: list[Path]


def sort_files(files: list[Path], source: Path, settings: ScanImport) -> FoundScans:
    """Sort a source's files, by their names and the shapes of tables."""
    for path in files:
        if kind := _UNREAD_LABELS.get(path.name):
            raise UsageError(
                f"{path} belongs to {kind}, whose boxes cannot be read. Export a label file for "
                "each cloud, or remove this one to import the clouds alone."
            )
    content = [path for path in bags.with_whole_bags(files) if not _is_helping(path, source)]
    candidates = [path for path in content if not _is_other(path, source)]
    labels_of = find_clouds(candidates, source, settings)
    scans = [_files_of(scan, labels) for scan, labels in labels_of.items()]
    used = {path for scan in scans for path in (scan.cloud, scan.labels)}
    unread = [path for path in content if path not in used]

    lists = [path for path in files if path.parent.name.lower() == _LISTS_FOLDER]
    groups = groups_by_folder(scans, source)
    if not groups["val"]:
        groups = _groups_by_list(groups, lists) or groups
    kept = set(thinned(labels_of, settings.every))
    for group in groups.values():
        group[:] = [scan for scan in group if scan.source in kept]
    by_split, notes = choose_splits(groups, settings)
    return FoundScans(by_split, find_point_classes(files), notes, unread)


def _files_of(scan: ScanSource, labels: Path | None) -> ScanFiles:
    if isinstance(scan, Message):
        return ScanFiles(scan.topic.bag, scan.stem, labels, message=scan)
    return ScanFiles(scan, scan.stem, labels)


def _is_helping(path: Path, source: Path) -> bool:
    name = path.name.lower()
    if name in _HELPING_FILES or name.endswith(_TILTS_ENDING) or sources.is_note(path):
        return True
    return not _HELPING_FOLDERS.isdisjoint(route(path, source))


def _is_other(path: Path, source: Path) -> bool:
    if path.name in _TUM_LISTS and path.with_name("depth").is_dir():
        return True
    return path.name.lower() in _OTHER_FILES or not _OTHER_FOLDERS.isdisjoint(route(path, source))


def find_point_classes(files: list[Path]) -> PointClasses | None:
    """Those of the source's `point_classes.txt`, of which it may have like copies."""
    found = [path for path in files if path.name.lower() == point_classes.FILE_NAME]
    for other in found[1:]:
        if sources.read_text(other).split() != sources.read_text(found[0]).split():
            raise UsageError(f"{found[0]} and {other} differ. Keep one.")
    return point_classes.read_point_classes(found[0]) if found else None


# Splits


Groups = defaultdict[str | None, list[ScanFiles]]
"""Scans by "train", "val", "test" or "unlisted", and None for those that nothing places."""


def choose_splits(
    groups: Groups, settings: ScanImport
) -> tuple[dict[str, list[ScanFiles]], list[str]]:
    """The training and the validation scans, and notes on what is left out."""
    if groups[None] and (groups["train"] or groups["val"]):
        raise UsageError(f"{groups[None][0].cloud} is in no split's folder, and other scans are.")
    train = groups["train"] + groups[None]
    val = groups["val"]
    test = groups["test"]
    notes = []

    test_lacks_labels = _has_labels(train) and not _has_labels(test)
    if test and (val or test_lacks_labels):
        reason = "there are validation scans" if val else "they have no labels"
        notes.append(f"Left out {len(test):,} test scans, such as {test[0].cloud}: {reason}.")
    elif test:
        val = test
    if groups["unlisted"]:
        example = groups["unlisted"][0].cloud
        notes.append(f"Left out {len(groups['unlisted']):,} scans in no list, such as {example}.")

    if missing := _lacking_boxes(train + val, settings):
        first = missing[0].source
        notes.append(f"Left out {len(missing):,} scans with no label file, such as {first}.")
        train, val = ([scan for scan in scans if scan.labels] for scans in (train, val))
    if not train and not val:
        raise UsageError("The source has no scan for training or validation.")
    if not val:
        train, val, rule = _hold_out(train)
        if val:
            notes.append(f"There is no val/ folder: {rule} is for validation.")
    return {"train": train, "val": val}, notes


def _hold_out(scans: list[ScanFiles]) -> tuple[list[ScanFiles], list[ScanFiles], str]:
    """The training scans, a fifth for validation, and the rule in words.

    Neighbouring frames are all but the same, so whole recordings are held out, or their ends.
    """
    by_recording = defaultdict(list)
    for scan in scans:
        by_recording[recording_of(scan.source)].append(scan)
    train, val = splits.hold_out(by_recording.pop(None, []))
    rules = ["every fifth scan"] if val else []
    kept, held_out = splits.hold_out(list(by_recording.values()))
    if held_out:
        rules.append("every fifth recording")
    elif kept:
        cuts = [(frames, len(splits.hold_out(frames)[0])) for frames in kept]
        kept = [frames[:cut] for frames, cut in cuts]
        held_out = [frames[cut:] for frames, cut in cuts]
        rules.append("the last fifth of each recording")
    train += itertools.chain(*kept)
    val += itertools.chain(*held_out)
    return train, val, ", and ".join(rules)


def _lacking_boxes(scans: list[ScanFiles], settings: ScanImport) -> list[ScanFiles]:
    """The scans to leave out for having no label file where others have one."""
    missing = [scan for scan in scans if not scan.labels]
    if len(missing) in (0, len(scans)) or settings.unlabelled == "empty":
        return []
    if settings.unlabelled == "omit":
        return missing
    raise UsageError(
        f"{len(missing):,} of {len(scans):,} scans have no label file, such as "
        f"{missing[0].source}. If nobody has labelled them, give --unlabelled omit. If they hold "
        "no object, give --unlabelled empty, or add an empty label file for each."
    )


def _has_labels(scans: list[ScanFiles]) -> bool:
    return any(scan.labels or scan.point_labels for scan in scans)


def groups_by_folder(scans: list[ScanFiles], source: Path) -> Groups:
    """By the first folder on each scan's route that names a split."""
    groups: Groups = defaultdict(list)
    for scan in scans:
        named = filter(None, map(splits.named_by, route(scan.cloud, source)))
        groups[next(named, None)].append(scan)
    return groups


def _groups_by_list(by_folder: Groups, lists: list[Path]) -> Groups | None:
    """The splits that `ImageSets/train.txt` and `val.txt` give, if both are there."""
    paths = {splits.named_by(path.stem): path for path in lists}
    if not {"train", "val"} <= paths.keys():
        return None
    scans = by_folder["train"] + by_folder[None]
    stems = {scan.name for scan in scans}
    split_of: dict[str, str] = {}
    for split in ("train", "val"):
        for _, stem in sources.read_lines(paths[split]):
            if stem not in stems:
                raise UsageError(f"{paths[split]} lists {stem!r}, and there is no such cloud.")
            if split_of.setdefault(stem, split) != split:
                raise UsageError(f"{paths['train']} and {paths['val']} both list {stem!r}.")

    groups: Groups = defaultdict(list)
    groups["test"] = by_folder["test"]
    for scan in scans:
        groups[split_of.get(scan.name, "unlisted")].append(scan)
    return groups
