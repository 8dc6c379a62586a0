"""Tell which of a source's files are clouds and which are their boxes, and pair them.

A `.txt`, `.csv` or `.npy` need not be a cloud. One with few rows, such as a pose, is no scan. One
that is as wide and as short as a file of boxes is a scan only if its columns are named. Among
clouds of other kinds, a table that is a scan must end in `.xyz`, `.pts` or `.asc`.
"""

import itertools
from collections import defaultdict
from pathlib import Path

import numpy as np

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.formats import headings, sheets, sources
from fractaldb_gen.formats.faults import naming_faults
from fractaldb_gen.formats.labels import LABEL_ENDINGS, lines
from fractaldb_gen.formats.labels.base import MAX_BOXES
from fractaldb_gen.formats.readers import IMAGE_ENDINGS, MESH_ENDINGS, READERS, bags, images
from fractaldb_gen.formats.scans import ScanSource, scans_in
from fractaldb_gen.settings.imports import ScanImport

CLOUD_ENDINGS = [ending for ending in READERS if ending not in MESH_ENDINGS]
_ANY_TABLE = (".txt", ".csv")  # endings that do not say what the numbers are
_LABEL_FOLDERS = ("labels", "label", "label_2", "annotations", "annotation", "ann")
_LEAST_ROWS = 16  # of a table that is a cloud. A pose or a camera's matrix has fewer.
_BOX_WIDTHS = range(7, 17)  # from a bare box to KITTI's with a score
_IF_A_CLOUD = "If it is a cloud, end its name in .xyz."


def route(path: Path, source: Path) -> list[str]:
    """The folders from the source to a file, in lower case."""
    return [name.lower() for name in sources.folders_to(path, source)]


def find_clouds(
    files: list[Path], source: Path, settings: ScanImport
) -> dict[ScanSource, Path | None]:
    """Each cloud, depth image and message of a bag, and the file of its boxes if it has one."""
    width = len(headings.from_option(settings.columns))
    apart = {path for path in files if set(route(path, source)) & set(_LABEL_FOLDERS)}
    rest = [path for path in files if path not in apart]
    clouds = {path for path in rest if _is_surely_a_cloud(path, width)}
    if settings.topic or not clouds:  # clouds beside a bag have most likely come out of it
        clouds.update(filter(bags.is_bag, rest))
    if settings.camera:
        clouds.update(_depth_images(rest, source))
    held = {
        path: scans_in(path, settings.topic, settings.camera) for path in rest if path in clouds
    }

    stems = {_without_endings(_place(scan)) for scans in held.values() for scan in scans}
    tables = [p for p in rest if _ending(p) in _ANY_TABLE and _without_endings(p) not in stems]
    kinds = {path: _kind_of_table(path, width) for path in tables}
    long_tables = [path for path in tables if kinds[path] == "points"]
    if clouds and long_tables:
        raise UsageError(
            f"{long_tables[0]} may be a cloud, or go with the clouds such as {min(clouds)}, as "
            f"poses do. {_IF_A_CLOUD} If not, move it out of the source."
        )
    clouds.update(long_tables)
    if not clouds:  # otherwise, images may only go with the clouds
        clouds.update(_depth_images(rest, source))
    if not clouds:
        raise UsageError(_why_no_cloud(files, source))

    in_order = [scan for path in files if path in clouds for scan in held.get(path, [path])]
    places = list(map(_place, in_order))
    stems = set(map(_without_endings, places))
    label_files = [
        path
        for path in files
        if _ending(path) in LABEL_ENDINGS and path not in clouds
        if path in apart or _without_endings(path) in stems or kinds.get(path) == "boxes"
    ]
    labels = _match(label_files, places, source)
    return {scan: labels.get(place) for scan, place in zip(in_order, places, strict=True)}


def _depth_images(files: list[Path], source: Path) -> list[Path]:
    """Infrared and masks may have 16 bits too, so if any path says "depth", only those count."""
    found = [path for path in files if _ending(path) in IMAGE_ENDINGS]
    named = [
        path for path in found if "depth" in "/".join([*route(path, source), path.name.lower()])
    ]
    for candidates in (named, found):
        if depths := [path for path in candidates if not images.is_picture(path)]:
            return depths
    return []


def _why_no_cloud(files: list[Path], source: Path) -> str:
    endings = ", ".join(CLOUD_ENDINGS)
    text = f"{source} has no cloud ({endings}) of {_LEAST_ROWS} points or more, bag or depth image."
    if pictures := [path for path in files if _ending(path) in (*IMAGE_ENDINGS, ".jpg", ".jpeg")]:
        return f"{text} {pictures[0]} is a colour image or has 8 bits, and depths have 16."
    return text


def _place(scan: ScanSource) -> Path:
    """Where a message would lie if it were a file, so that its labels are found as a file's."""
    if isinstance(scan, Path):
        return scan
    bag = scan.topic.bag
    return (bag if bag.is_dir() else bag.parent) / f"{scan.stem}.bag"


def _ending(path: Path) -> str:
    return path.suffix.lower()


def _without_endings(path: Path) -> Path:
    """nuScenes names a cloud `a.pcd.bin`, and Supervisely its labels `a.pcd.json`."""
    bare = path.with_suffix("")
    return bare.with_suffix("") if _ending(bare) == ".pcd" else bare


def _is_surely_a_cloud(path: Path, width: int) -> bool:
    if _ending(path) != ".npy":
        return _ending(path) in CLOUD_ENDINGS and _ending(path) not in _ANY_TABLE
    try:
        rows, columns = np.lib.format.open_memmap(path, "r").shape
    except (ValueError, OSError):
        return True  # reading it will say what is wrong
    if _fits_boxes(rows, columns, width):
        raise UsageError(
            f"{path} has {rows:,} rows of {columns} numbers, which may be points or boxes. Name a "
            "cloud's columns with --columns, and save boxes as lines of text."
        )
    return bool(max(rows, columns) >= _LEAST_ROWS)


def _kind_of_table(path: Path, width: int) -> str | None:
    """Either "points" or "boxes", or None for prose, a list of names or a small matrix."""
    start = sources.glance(path)
    with naming_faults(path):
        if lines.find_heading(start.decode("utf-8-sig", "replace"))[0]:
            return "boxes"
        if path.stat().st_size > sources.MAX_TEXT_BYTES:
            return "points" if sheets.read_sheet(start).first else None
        sheet = sheets.read_sheet(sources.read_bytes(path))
        rows = len(list(itertools.islice(sheet.rows, MAX_BOXES + 1)))
    names_points = any(map(_names_points, sheet.headings))
    if not names_points and _fits_boxes(rows, len(sheets.filled(sheet.first)), width):
        return "boxes"
    return "points" if rows >= _LEAST_ROWS else None


def _names_points(heading: list[str]) -> bool:
    """Whether a heading has x, y and z, and no angle, as boxes and poses would."""
    names = set(map(lines.column_name, heading))
    return {"x", "y", "z"} <= names and not names & {"yaw", "dx"}


def _fits_boxes(rows: int, columns: int, width: int) -> bool:
    return rows <= MAX_BOXES and columns in _BOX_WIDTHS and columns != width


def _match(label_files: list[Path], clouds: list[Path], source: Path) -> dict[Path, Path]:
    """The label file of each cloud that has one: the same stem, and the nearest place."""
    by_place: dict[tuple[str, ...], list[Path]] = defaultdict(list)
    seen: dict[Path, Path] = {}
    for cloud in clouds:
        twin = seen.setdefault(_without_endings(cloud), cloud)
        if twin != cloud:
            raise UsageError(f"{twin} and {cloud} are two clouds of one name. Keep one.")
        for place in _label_places(cloud, source):
            by_place[place].append(cloud)

    labels: dict[Path, Path] = {}
    for path in label_files:
        folders = [name for name in route(path, source) if name not in _LABEL_FOLDERS]
        found = by_place.get((*folders, _stem(path)))
        if not found:
            raise UsageError(
                f"{path} has no cloud of the same name. If it holds boxes, name it as their cloud, "
                f"and put it beside that or in labels/. {_IF_A_CLOUD} Otherwise remove it."
            )
        cloud, *others = sorted(found, key=lambda cloud: len(cloud.parts))
        if others and len(others[0].parts) == len(cloud.parts):
            raise UsageError(f"{path} may belong to {cloud} or to {others[0]}. Put it beside one.")
        if labels.setdefault(cloud, path) != path:
            raise UsageError(f"{labels[cloud]} and {path} both label {cloud}. Keep one.")
    return labels


def _stem(path: Path) -> str:
    return sources.plain_name(_without_endings(path).name)


def _label_places(cloud: Path, source: Path) -> set[tuple[str, ...]]:
    """Where its labels may be: on its route with up to two folders left out, such as `points/`."""
    folders = route(cloud, source)
    lengths = range(max(0, len(folders) - 2), len(folders) + 1)
    routes = (kept for length in lengths for kept in itertools.combinations(folders, length))
    return {(*kept, _stem(cloud)) for kept in routes}
