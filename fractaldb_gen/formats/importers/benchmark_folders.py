"""The folders of segmentation benchmarks, whose points' classes are in files of their own.

The names and numbers of the classes are Pointcept's, and instances are not read. S3DIS validates on
Area 5, and SemanticKITTI on sequence 08, whose moving things join their class. The tests use
made-up folders of these forms, and not the datasets.
"""

import re
from collections import defaultdict
from pathlib import Path

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.formats import sources
from fractaldb_gen.formats.importers import scan_folders
from fractaldb_gen.formats.importers.scan_folders import FoundScans, ScanFiles
from fractaldb_gen.formats.labels.point_classes import PointClasses
from fractaldb_gen.settings.imports import ScanImport

_POINTCEPT_ATTRIBUTES = {
    "colours": "color.npy",
    "normals": "normal.npy",
    "intensity": "strength.npy",
}

_S3DIS = "ceiling floor wall beam column window door table chair sofa bookcase board clutter"
_S3DIS_VALIDATION = "area_5"
_SCANNET = (
    "wall floor cabinet bed chair sofa table door window bookshelf picture counter desk curtain "
    "refrigerator shower_curtain toilet sink bathtub otherfurniture"
)

_SEMANTIC_KITTI = {  # with each one's raw labels. Those from 252 on are of things that move.
    "car": (10, 252),
    "bicycle": (11,),
    "motorcycle": (15,),
    "truck": (18, 258),
    "other-vehicle": (13, 16, 20, 256, 257, 259),
    "person": (30, 254),
    "bicyclist": (31, 253),
    "motorcyclist": (32, 255),
    "road": (40, 60),
    "parking": (44,),
    "sidewalk": (48,),
    "other-ground": (49,),
    "building": (50,),
    "fence": (51,),
    "vegetation": (70,),
    "trunk": (71,),
    "terrain": (72,),
    "pole": (80,),
    "traffic-sign": (81,),
}
_KITTI_IGNORED = (0, 1, 52, 99)
_KITTI_VALIDATION = "08"


def find_scans(source: Path, settings: ScanImport) -> FoundScans:
    """The scans of a source in Pointcept's layout, in SemanticKITTI's, or in any other."""
    if source.is_file():
        return scan_folders.sort_files([source], source.parent, settings)
    files = list(sources.walk(source))
    if coordinates := [path for path in files if path.name == "coord.npy"]:
        return _pointcept(coordinates, files, source, settings)
    if any(path.suffix == ".label" for path in files):
        return _semantic_kitti(files, source, settings)
    return scan_folders.sort_files(files, source, settings)


def _pointcept(
    clouds: list[Path], files: list[Path], source: Path, settings: ScanImport
) -> FoundScans:
    """A folder for each scan. S3DIS groups them by area, and ScanNet by split."""
    present = set(files)
    is_scannet = any(cloud.with_name("segment20.npy") in present for cloud in clouds)
    areas = [cloud.absolute().parent.parent.name for cloud in clouds]
    is_s3dis = all(re.fullmatch(r"area_\d", area.lower()) for area in areas)

    scans = []
    for cloud, area in zip(clouds, areas, strict=True):
        room = cloud.absolute().parent.name
        classes = cloud.with_name("segment20.npy" if is_scannet else "segment.npy")
        name = f"{area}_{room}" if is_s3dis else room
        beside = {each: cloud.with_name(file) for each, file in _POINTCEPT_ATTRIBUTES.items()}
        attributes = {each: path for each, path in beside.items() if path in present}
        scans.append(
            ScanFiles(cloud, name, None, classes if classes in present else None, attributes)
        )

    groups = scan_folders.groups_by_folder(scans, source)
    if is_s3dis and any(area.lower() == _S3DIS_VALIDATION for area in areas):
        groups.clear()
        for scan, area in zip(scans, areas, strict=True):
            groups["val" if area.lower() == _S3DIS_VALIDATION else "train"].append(scan)

    named = scan_folders.find_point_classes(files)
    if not named and (is_s3dis or is_scannet):
        named = PointClasses.in_order(source, (_S3DIS if is_s3dis else _SCANNET).split())
    elif not named and (exported := source / "classes.json") in present:
        named = PointClasses.in_order(exported, sources.read_class_names(exported))
    return _source(groups, named, files, settings)


def _semantic_kitti(files: list[Path], source: Path, settings: ScanImport) -> FoundScans:
    """Sequence 08 is for validation, and those without labels are the test set."""
    unmatched = {path for path in files if path.suffix == ".label" and path.parent.name == "labels"}
    groups: scan_folders.Groups = defaultdict(list)
    for cloud in (
        path for path in files if path.parent.name == "velodyne" and path.suffix == ".bin"
    ):
        sequence = cloud.absolute().parent.parent.name
        name = f"{sequence}_{cloud.stem}"
        labels = cloud.parent.parent / "labels" / f"{cloud.stem}.label"
        if labels in unmatched:
            unmatched.remove(labels)
            split = "val" if sequence == _KITTI_VALIDATION else "train"
            groups[split].append(ScanFiles(cloud, name, point_labels=labels))
        else:
            groups["test"].append(ScanFiles(cloud, name))
    if unmatched:
        raise UsageError(
            f"{min(unmatched)} has no cloud. Unpack the sweeps too, so that velodyne/ lies "
            "beside labels/."
        )

    rows = dict.fromkeys(_KITTI_IGNORED, -1)
    for row, raw_labels in enumerate(_SEMANTIC_KITTI.values()):
        rows |= dict.fromkeys(raw_labels, row)
    named = scan_folders.find_point_classes(files)
    return _source(
        groups, named or PointClasses(source, list(_SEMANTIC_KITTI), rows), files, settings
    )


def _source(
    groups: scan_folders.Groups,
    classes: PointClasses | None,
    files: list[Path],
    settings: ScanImport,
) -> FoundScans:
    scans = [scan for group in groups.values() for scan in group]
    used = {
        path
        for scan in scans
        for path in (scan.cloud, scan.point_labels, *scan.attributes.values())
    }
    used.add(classes.path if classes else None)
    unread = [path for path in files if path not in used and not sources.is_note(path)]
    by_split, notes = scan_folders.choose_splits(groups, settings)
    return FoundScans(by_split, classes, notes, unread)
