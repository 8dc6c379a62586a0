"""Find the scans in a source: each cloud, the file of its boxes, and its split."""

import itertools
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.progress import Progress
from fractaldb_gen.formats import sheets, sources
from fractaldb_gen.formats.importers import splits
from fractaldb_gen.formats.labels import LABEL_ENDINGS, kitti, labelcloud, lines, point_classes
from fractaldb_gen.formats.labels.point_classes import PointClasses
from fractaldb_gen.formats.readers import MESH_ENDINGS, READERS, xyz

_CLOUD_ENDINGS = [ending for ending in READERS if ending not in MESH_ENDINGS]
_LABEL_FOLDERS = ("labels", "label", "label_2")
_LISTS_FOLDER = "imagesets"  # KITTI's and OpenPCDet's lists of the scans of each split
_OTHER_FOLDERS = (_LISTS_FOLDER, kitti.CALIBRATION_FOLDER, "planes", "radar", "ego_pose")
_OTHER_FILES = (point_classes.FILE_NAME, labelcloud.SETTINGS_FILE)


class ScanFiles(NamedTuple):
    """The files of one scan."""

    cloud: Path
    name: str
    labels: Path | None = None  # of boxes
    point_labels: Path | None = None  # if the cloud does not hold them itself


class Source(NamedTuple):
    """What a source holds."""

    scans: dict[str, list[ScanFiles]]  # by split, in natural order
    point_classes: PointClasses | None


def sort_files(files: list[Path], source: Path, progress: Progress) -> Source:
    """Sort a source's files, by their names and the first lines of text files."""
    candidates = [path for path in files if not _is_other(path, source)]
    clouds, label_files = _clouds_and_labels(candidates, source)
    if not clouds:
        raise UsageError(f"{source} has no cloud ({', '.join(_CLOUD_ENDINGS)}).")
    labels = _match(label_files, clouds, source)

    used = {*clouds, *label_files}
    if skipped := [path for path in candidates if path not in used]:
        progress.note(f"Left out {len(skipped):,} files that are no scans, such as {skipped[0]}.")

    scans = [ScanFiles(cloud, cloud.stem, labels.get(cloud)) for cloud in clouds]
    lists = [path for path in files if path.parent.name.lower() == _LISTS_FOLDER]
    groups = groups_by_folder(scans, source)
    if not groups["val"]:
        groups = _groups_by_list(groups, lists) or groups
    return Source(choose_splits(groups, source, progress), find_point_classes(files))


def _route(path: Path, source: Path) -> list[str]:
    """The folders from the source to a file, in lower case."""
    return [name.lower() for name in sources.folders_to(path, source)]


def _is_other(path: Path, source: Path) -> bool:
    if path.name.lower() in _OTHER_FILES or sources.is_note(path):
        return True
    return any(name in _OTHER_FOLDERS for name in _route(path, source))


def find_point_classes(files: list[Path]) -> PointClasses | None:
    """Those of the source's `point_classes.txt`, of which it may have like copies."""
    found = [path for path in files if path.name.lower() == point_classes.FILE_NAME]
    for other in found[1:]:
        if sources.read_text(other).split() != sources.read_text(found[0]).split():
            raise UsageError(f"{found[0]} and {other} differ. Keep one.")
    return point_classes.read_point_classes(found[0]) if found else None


# Clouds and labels


def _clouds_and_labels(files: list[Path], source: Path) -> tuple[list[Path], list[Path]]:
    """A .txt may be either, or neither."""
    apart = {path for path in files if set(_route(path, source)) & set(_LABEL_FOLDERS)}
    rest = [path for path in files if path not in apart]
    certain = {path for path in rest if _ending(path) in _CLOUD_ENDINGS and _ending(path) != ".txt"}
    stems = {path.with_suffix("") for path in certain}
    beside = {p for p in rest if _ending(p) in LABEL_ENDINGS and p.with_suffix("") in stems}
    folders_with_labels = {path.parent for path in beside if _ending(path) == ".txt"}

    clouds = []
    labels = []
    for path in files:
        if path in apart or path in beside:
            if _ending(path) in LABEL_ENDINGS and not _lists_classes(path):
                labels.append(path)
        elif _ending(path) in (".txt", ".csv"):
            if _ending(path) == ".txt" and _holds_boxes(path, path.parent in folders_with_labels):
                labels.append(path)
            elif xyz.has_rows_of_numbers(path):
                clouds.append(path)
        elif path in certain:
            clouds.append(path)

    text_clouds = {path.with_suffix("") for path in clouds} - stems
    labels += [p for p in rest if _ending(p) == ".json" and p.with_suffix("") in text_clouds]
    return clouds, labels


def _ending(path: Path) -> str:
    return path.suffix.lower()


def _lists_classes(path: Path) -> bool:
    return path.stem.lower() == "classes"


def _holds_boxes(path: Path, among_labels: bool) -> bool:
    """Boxes whose names are numbers look like a cloud, but for the files around them."""
    words = lines.first_words_after_a_box(sources.glance(path).decode("utf-8-sig", "replace"))
    if all(map(sheets.is_number, words)):
        return among_labels and len(words) in (1, 2)
    return True


def _match(label_files: list[Path], clouds: list[Path], source: Path) -> dict[Path, Path]:
    """The label file of each cloud that has one: the same stem, and the nearest place."""
    by_place: dict[tuple[str, ...], list[Path]] = defaultdict(list)
    seen: dict[Path, Path] = {}
    for cloud in clouds:
        twin = seen.setdefault(cloud.with_suffix(""), cloud)
        if twin != cloud:
            raise UsageError(f"{twin} and {cloud} are two clouds of one name. Keep one.")
        for place in _label_places(cloud, source):
            by_place[place].append(cloud)

    labels: dict[Path, Path] = {}
    for path in label_files:
        route = [name for name in _route(path, source) if name not in _LABEL_FOLDERS]
        found = by_place.get((*route, sources.plain_name(path.stem)))
        if not found:
            raise UsageError(f"{path} has no cloud of the same name. Add one, or remove the file.")
        cloud, *others = sorted(found, key=lambda cloud: len(cloud.parts))
        if others and len(others[0].parts) == len(cloud.parts):
            raise UsageError(f"{path} may belong to {cloud} or to {others[0]}. Put it beside one.")
        if labels.setdefault(cloud, path) != path:
            raise UsageError(f"{labels[cloud]} and {path} both label {cloud}. Keep one.")
    return labels


def _label_places(cloud: Path, source: Path) -> set[tuple[str, ...]]:
    """Where its labels may be: on its route with up to two folders left out, such as `points/`."""
    route = _route(cloud, source)
    stem = sources.plain_name(cloud.stem)
    lengths = range(max(0, len(route) - 2), len(route) + 1)
    return {(*kept, stem) for length in lengths for kept in itertools.combinations(route, length)}


# Splits


Groups = defaultdict[str | None, list[ScanFiles]]
"""Scans by "train", "val", "test" or "unlisted", and None for those that nothing places."""


def choose_splits(groups: Groups, source: Path, progress: Progress) -> dict[str, list[ScanFiles]]:
    """The training and the validation scans. Notes say what is left out."""
    if groups[None] and (groups["train"] or groups["val"]):
        raise UsageError(f"{groups[None][0].cloud} is in no split's folder, and other scans are.")
    train = groups["train"] + groups[None]
    val = groups["val"]
    test = groups["test"]
    if not train:
        raise UsageError(f"{source} has no training scan. Give the folder of its scans instead.")

    test_lacks_labels = _has_labels(train) and not _has_labels(test)
    if test and (val or test_lacks_labels):
        reason = "there are validation scans" if val else "they have no labels"
        progress.note(f"Left out {len(test):,} test scans, such as {test[0].cloud}: {reason}.")
    elif test:
        val = test
    if groups["unlisted"]:
        example = groups["unlisted"][0].cloud
        progress.note(f"Left out {len(groups['unlisted']):,} scans in no list, such as {example}.")
    if not val:
        train, val = splits.hold_out(train)
        if val:
            progress.note("There is no val/ folder: every fifth scan is for validation.")
    return {"train": train, "val": val}


def _has_labels(scans: list[ScanFiles]) -> bool:
    return any(scan.labels or scan.point_labels for scan in scans)


def groups_by_folder(scans: list[ScanFiles], source: Path) -> Groups:
    """By the first folder on each scan's route that names a split."""
    groups: Groups = defaultdict(list)
    for scan in scans:
        named = filter(None, map(splits.named_by, _route(scan.cloud, source)))
        groups[next(named, None)].append(scan)
    return groups


def _groups_by_list(by_folder: Groups, lists: list[Path]) -> Groups | None:
    """The splits that `ImageSets/train.txt` and `val.txt` give, if both are there."""
    paths = {splits.named_by(path.stem): path for path in lists}
    if not {"train", "val"} <= paths.keys():
        return None
    scans = by_folder["train"] + by_folder[None]
    stems = {scan.cloud.stem for scan in scans}
    split_of: dict[str, str] = {}
    for split in ("train", "val"):
        for _, stem in sheets.content_lines(sources.read_text(paths[split])):
            if stem not in stems:
                raise UsageError(f"{paths[split]} lists {stem!r}, and there is no such cloud.")
            if split_of.setdefault(stem, split) != split:
                raise UsageError(f"{paths['train']} and {paths['val']} both list {stem!r}.")

    groups: Groups = defaultdict(list)
    groups["test"] = by_folder["test"]
    for scan in scans:
        groups[split_of.get(scan.cloud.stem, "unlisted")].append(scan)
    return groups
