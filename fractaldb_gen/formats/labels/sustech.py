"""SUSTechPOINTS: a JSON list of objects, whose angles are radians."""

import msgspec
import numpy as np

from fractaldb_gen.formats.labels import rotations
from fractaldb_gen.formats.labels.base import MAX_RADIANS, LabelFile, Labels, from_rows
from fractaldb_gen.formats.labels.rotations import Vector


class _Pose(msgspec.Struct):
    position: Vector
    scale: Vector
    rotation: Vector


class _Object(msgspec.Struct):
    obj_type: str
    psr: _Pose


def read(file: LabelFile) -> Labels | None:
    if file.path.suffix.lower() != ".json" or not file.text.lstrip().startswith("["):
        return None
    objects = msgspec.json.decode(file.text, type=list[_Object], strict=False)
    rows = [_box(one.psr, file.up) for one in objects]
    return from_rows(rows, [one.obj_type for one in objects])


def _box(pose: _Pose, up: str) -> list[float]:
    angles = pose.rotation.array()
    largest = np.abs(angles).max()
    if largest > 2 * MAX_RADIANS:  # the tool does not wrap an angle that is dragged on
        raise ValueError(
            f"it has a rotation of {largest:g}, which looks like degrees. Give radians"
        )
    turn = rotations.rotation("xyz", angles)
    return rotations.standing_box(pose.position.array(), pose.scale.array(), turn, up)
