"""labelCloud: a JSON file for each cloud, beside a `_classes.json` that gives the angles' unit."""

import functools
from pathlib import Path

import msgspec
import numpy as np

from fractaldb_gen.core.arrays import Array
from fractaldb_gen.formats import sources
from fractaldb_gen.formats.labels import labelcloud_settings, rotations
from fractaldb_gen.formats.labels.base import MAX_RADIANS, BoxLabels, LabelFile
from fractaldb_gen.formats.labels.rotations import Vector

_SETTINGS = labelcloud_settings.FILE_NAME
_UNIT_OF_FORMAT = {"centroid_abs": "degrees", "centroid_rel": "radians"}


class _Size(msgspec.Struct):
    length: float
    width: float
    height: float


class _Object(msgspec.Struct):
    name: str
    centroid: Vector | None = None
    dimensions: _Size | None = None
    rotations: Vector | None = None
    vertices: list[tuple[float, float, float]] | None = None  # in place of those three


class _File(msgspec.Struct):
    objects: list[_Object]


def read(file: LabelFile) -> BoxLabels | None:
    if not file.is_json("{"):
        return None
    objects = _objects(file.text)
    angles = _angles(objects)
    if angles.any() and _unit(file.path.parent, angles) == "degrees":
        angles = np.radians(angles)
    boxes = [_box(one, radians, file) for one, radians in zip(objects, angles, strict=True)]
    return rotations.labels_of(boxes, [one.name for one in objects], "labelCloud's JSON")


def _objects(text: str) -> list[_Object]:
    return msgspec.json.decode(text, type=_File, strict=False).objects


def _angles(objects: list[_Object]) -> Array:
    return np.array([(one.rotations or Vector(0, 0, 0)).array() for one in objects])


def _box(one: _Object, radians: Array, file: LabelFile) -> rotations.Standing:
    if one.vertices:
        return _box_of_corners(np.array(one.vertices), file)
    if not (one.centroid and one.dimensions and one.rotations):
        raise ValueError(f"the {one.name} needs a centroid, dimensions and rotations, or vertices")
    size = np.array(msgspec.structs.astuple(one.dimensions))
    return rotations.standing_box(
        one.centroid.array(), size, rotations.rotation("zyx", radians), file
    )


def _box_of_corners(corners: Array, file: LabelFile) -> rotations.Standing:
    """From corner 0, the length leads to corner 3, the width to 1, and the height to 4."""
    if len(corners) == 8:
        edges = corners[[3, 1, 4]] - corners[0]
        size = np.linalg.norm(edges, axis=1)
        turn = edges.T / size.clip(min=1e-12)
        if np.allclose(turn.T @ turn, np.eye(3), atol=0.02):
            return rotations.standing_box(corners.mean(axis=0), size, turn, file)
    raise ValueError(
        "an object's vertices are not the eight corners of a box, in labelCloud's order"
    )


def _unit(folder: Path, angles: Array) -> str:
    """Whether a file's angles are "degrees" or "radians", which the file itself does not say."""
    stated = _UNIT_OF_FORMAT.get(labelcloud_settings.stated_format(folder))
    shown = _unit_shown_by(angles)
    if stated and shown and stated != shown:
        raise ValueError(f"its rotations look like {shown}, and {_SETTINGS} says {stated}")
    unit = stated or shown or _unit_shown_in(folder, folder.stat().st_mtime_ns)
    if not unit:
        raise ValueError(
            f"its rotations may be degrees or radians. Put a {_SETTINGS} beside it, with "
            '{"format": "centroid_abs"} for degrees or {"format": "centroid_rel"} for radians',
        )
    return unit


def _unit_shown_by(angles: Array) -> str | None:
    """labelCloud's degrees run from 0 to 360, and its radians from -pi to pi."""
    if (abs(angles) > MAX_RADIANS).any():
        return "degrees"
    return "radians" if (angles < 0).any() else None


@functools.lru_cache(maxsize=1)
def _unit_shown_in(folder: Path, _changed: int) -> str | None:
    """The one unit that the other files of the folder show, if they do."""
    units = set()
    for path in sources.with_ending(sources.visible(folder), ".json"):
        try:
            units.add(_unit_shown_by(_angles(_objects(sources.read_text(path)))))
        except msgspec.MsgspecError:
            continue  # it is refused by name in its own turn
    units.discard(None)
    return units.pop() if len(units) == 1 else None
