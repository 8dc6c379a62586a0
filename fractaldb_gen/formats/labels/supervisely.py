"""Supervisely's point clouds, which CVAT exports too: `ann/a.pcd.json` for `pointcloud/a.pcd`."""

import math

import msgspec
import numpy as np

from fractaldb_gen.formats.labels import rotations
from fractaldb_gen.formats.labels.base import BoxLabels, LabelFile
from fractaldb_gen.formats.labels.rotations import Vector


class _Cuboid(msgspec.Struct):
    position: Vector
    rotation: Vector
    dimensions: Vector


class _Figure(msgspec.Struct, rename="camel"):
    geometry_type: str
    geometry: msgspec.Raw
    object_key: str | None = None
    object_id: int | None = None  # in place of the key, in files from its API


class _Object(msgspec.Struct, rename="camel"):
    class_title: str
    key: str | None = None
    id: int | None = None


class _File(msgspec.Struct):
    objects: list[_Object]
    figures: list[_Figure]


def read(file: LabelFile) -> BoxLabels | None:
    if "figures" not in file.json_keys():
        return None
    content = msgspec.json.decode(file.text, type=_File, strict=False)
    name_of = {one.key or one.id: one.class_title for one in content.objects}
    boxes, names = [], []
    for number, figure in enumerate(content.figures, 1):
        if figure.geometry_type != "cuboid_3d":
            raise ValueError(f"figure {number} is a {figure.geometry_type}, and no cuboid_3d")
        owner = figure.object_key or figure.object_id
        if owner is None or owner not in name_of:
            raise ValueError(f"figure {number} belongs to none of its objects")
        boxes.append(_box(msgspec.json.decode(figure.geometry, type=_Cuboid, strict=False), file))
        names.append(name_of[owner])
    return rotations.labels_of(boxes, names, "Supervisely's JSON")


def _box(cuboid: _Cuboid, file: LabelFile) -> rotations.Standing:
    """A cuboid's front is its y, and ours is x."""
    to_front = rotations.rotation("z", np.array([0, 0, math.pi / 2]))
    turn = rotations.from_radians(cuboid.rotation) @ to_front
    width, length, height = cuboid.dimensions.array()
    size = np.array([length, width, height])
    return rotations.standing_box(cuboid.position.array(), size, turn, file)
