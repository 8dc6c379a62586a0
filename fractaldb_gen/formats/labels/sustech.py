"""SUSTechPOINTS: a JSON list of objects, alone or under the key "objs"."""

import msgspec

from fractaldb_gen.formats.labels import rotations
from fractaldb_gen.formats.labels.base import BoxLabels, LabelFile
from fractaldb_gen.formats.labels.rotations import Vector


class _Pose(msgspec.Struct):
    position: Vector
    scale: Vector
    rotation: Vector


class _Object(msgspec.Struct):
    obj_type: str
    psr: _Pose


class _File(msgspec.Struct):
    objs: list[_Object]


def read(file: LabelFile) -> BoxLabels | None:
    if file.is_json("["):
        objects = msgspec.json.decode(file.text, type=list[_Object], strict=False)
    elif "objs" in file.json_keys():
        objects = msgspec.json.decode(file.text, type=_File, strict=False).objs
    else:
        return None
    boxes = [_box(one.psr, file) for one in objects]
    return rotations.labels_of(boxes, [one.obj_type for one in objects], "SUSTechPOINTS' JSON")


def _box(pose: _Pose, file: LabelFile) -> rotations.Standing:
    turn = rotations.from_radians(pose.rotation)
    return rotations.standing_box(pose.position.array(), pose.scale.array(), turn, file)
