"""KITTI's `label_2`, whose boxes are in a camera's frame that `calib` relates to the cloud's.

labelCloud writes the same lines with two other meanings. Its "kitti" has each heading reversed,
and its "kitti_untransformed" has the box's middle and yaw in the cloud's own frame.
"""

import math
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fractaldb_gen.core.arrays import Array
from fractaldb_gen.formats import sheets
from fractaldb_gen.formats.labels import labelcloud_settings
from fractaldb_gen.formats.labels.base import MAX_RADIANS, BoxLabels, LabelFile, from_rows
from fractaldb_gen.formats.labels.calibration import (
    calibration_of,
    is_calibration,
    read_calibration,
)
from fractaldb_gen.formats.labels.rotations import MAX_TILT_DEGREES

_NUMBERS = 14  # after the type: truncation, occlusion, alpha, an image box, h w l, x y z and ry
_UNTRANSFORMED = "kitti_untransformed"
_IF_UNTRANSFORMED = (
    f"If they are in the cloud's frame, as labelCloud can write them, put a "
    f'{labelcloud_settings.FILE_NAME} beside them with {{"format": "{_UNTRANSFORMED}"}}'
)


class _Object(NamedTuple):
    name: str
    size: list[float]  # length, width and height
    position: list[float]
    angle: float
    is_in_image: bool  # labelCloud has no image, and writes zeros


def read(file: LabelFile) -> BoxLabels | None:
    if file.path.suffix.lower() != ".txt":
        return None
    lines = list(sheets.content_lines(file.text))
    calibration = calibration_of(file.path)
    # An empty file has no line to be known by, and says that the camera saw nothing.
    is_kitti = _is_object(lines[0][1].split()) if lines else is_calibration(calibration)
    if not is_kitti:
        return None
    if file.up != "z":
        raise ValueError(f"KITTI's clouds have z up, and not --up {file.up}")
    objects = [_parse(*line) for line in lines]
    objects = [one for one in objects if one.name.lower() != "dontcare"]
    names = [one.name for one in objects]

    stated = labelcloud_settings.stated_format(file.path.parent)
    if stated == _UNTRANSFORMED:
        rows = [[*one.position, *one.size, one.angle] for one in objects]
        return from_rows(rows, names, f"labelCloud's {stated}")
    if not calibration.exists():
        raise ValueError(
            f"KITTI's boxes are in the camera's frame, and there is no {calibration}. "
            + _IF_UNTRANSFORMED
        )
    to_cloud, view = read_calibration(calibration)
    if -to_cloud[2, 1] < math.cos(math.radians(MAX_TILT_DEGREES)):
        raise ValueError(
            f"KITTI's boxes stand along the camera's y, and by {calibration} that does not point "
            f"down. {_IF_UNTRANSFORMED}"
        )

    by_labelcloud = _drawn_in_labelcloud(objects, stated, file.path)
    rows = [_box(one, to_cloud, drawn) for one, drawn in zip(objects, by_labelcloud, strict=True)]
    labels = from_rows(rows, names, "labelCloud's kitti" if stated == "kitti" else "KITTI's lines")
    is_all_round = any(by_labelcloud) or (view is not None and view.misses_one(labels.boxes))
    return replace(labels, view=view, is_all_round=is_all_round)


def _is_object(cells: list[str]) -> bool:
    """A detector's results have a score as well."""
    if len(cells) - 1 not in (_NUMBERS, _NUMBERS + 1):
        return False
    return not sheets.is_number(cells[0]) and all(map(sheets.is_number, cells[1:]))


def _parse(number: int, line: str) -> _Object:
    name, *cells = line.split()
    if not _is_object([name, *cells]):
        raise ValueError(f"line {number} should be a type and {_NUMBERS} numbers: {line!r:.80}")
    numbers = [sheets.to_number(cell) for cell in cells]
    height, width, length, *position, angle = numbers[7:_NUMBERS]
    if abs(angle) > MAX_RADIANS and name.lower() != "dontcare":
        raise ValueError(f"it has a rotation of {angle:g}, which looks like degrees. Give radians")
    return _Object(
        sheets.unquoted(name), [length, width, height], position, angle, any(numbers[:7])
    )


def _drawn_in_labelcloud(objects: list[_Object], stated: str, path: Path) -> list[bool]:
    """It writes the boxes that it loaded from KITTI back as they were."""
    drawn = [not one.is_in_image for one in objects]
    if stated == "kitti":
        return drawn
    if any(drawn) and path.parent.name == "labels":
        raise ValueError(
            "its headings may be KITTI's, or labelCloud's, which point the other way. Rename its "
            f"folder label_2, or put a {labelcloud_settings.FILE_NAME} beside it with "
            '{"format": "kitti"} for labelCloud\'s'
        )
    return [False] * len(objects)


def _box(one: _Object, to_cloud: Array, is_reversed: bool) -> list[float]:
    x, y, bottom = to_cloud @ [*one.position, 1]
    if is_reversed:
        yaw = math.pi / 2 - one.angle  # whatever the calibration
    else:
        forward = to_cloud @ np.array([math.cos(one.angle), 0, -math.sin(one.angle), 0])
        yaw = math.atan2(forward[1], forward[0])
    return [x, y, bottom + one.size[2] / 2, *one.size, yaw]
