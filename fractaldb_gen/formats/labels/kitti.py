"""KITTI's `label_2`, whose boxes are in a camera's frame that `calib` relates to the cloud's."""

import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from fractaldb_gen.core.arrays import Array, Arrays, Mask
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.formats import sheets, sources
from fractaldb_gen.formats.labels.base import MAX_RADIANS, LabelFile, Labels, from_rows

CALIBRATION_FOLDER = "calib"
_NUMBERS = 14  # after the type: truncation, occlusion, alpha, an image box, h w l, x y z and ry
_SHAPES = {"R0_rect": (3, 3), "Tr_velo_to_cam": (3, 4), "P2": (3, 4)}


def read(file: LabelFile) -> Labels | None:
    lines = list(sheets.content_lines(file.text))
    if not lines or not _is_object(lines[0][1].split()):
        return None
    if file.up != "z":
        raise ValueError(f"KITTI's clouds have z up, and not --up {file.up}")
    matrices = _read_calibration(file.path)
    to_camera = matrices["R0_rect"] @ matrices["Tr_velo_to_cam"]
    to_cloud = np.linalg.inv(np.vstack([to_camera, [0, 0, 0, 1]]))[:3]

    rows, names = [], []
    for number, line in lines:
        cells = line.split()
        if not _is_object(cells):
            raise ValueError(f"line {number} should be a type and {_NUMBERS} numbers: {line!r:.80}")
        if cells[0].lower() != "dontcare":
            rows.append(_box([sheets.to_number(cell) for cell in cells[8:15]], to_cloud))
            names.append(cells[0])
    return replace(from_rows(rows, names), covers=_camera_view(matrices.get("P2"), to_camera))


def _is_object(cells: list[str]) -> bool:
    """A detector's results have a score as well."""
    if len(cells) - 1 not in (_NUMBERS, _NUMBERS + 1):
        return False
    return not sheets.is_number(cells[0]) and all(map(sheets.is_number, cells[1:]))


def _box(numbers: list[float], to_cloud: Array) -> list[float]:
    height, width, length, *bottom, angle = numbers
    if abs(angle) > MAX_RADIANS:
        raise ValueError(f"it has a rotation of {angle:g}, which looks like degrees. Give radians")
    x, y, z = to_cloud @ [*bottom, 1]
    forward = to_cloud @ [math.cos(angle), 0, -math.sin(angle), 0]  # the camera's y points down
    return [x, y, z + height / 2, length, width, height, math.atan2(forward[1], forward[0])]


def _read_calibration(labels: Path) -> Arrays:
    path = labels.parent.parent / CALIBRATION_FOLDER / labels.name
    if not path.exists():
        raise ValueError(f"KITTI's boxes are in the camera's frame, and there is no {path}")
    matrices = {}
    for number, line in sheets.content_lines(sources.read_text(path)):
        name, *cells = line.replace(":", " ").split() or [""]
        if name not in _SHAPES:
            continue
        count = math.prod(_SHAPES[name])
        if len(cells) != count or not all(map(sheets.is_number, cells)):
            raise UsageError(f"{path}, line {number}: {name} should be {count} numbers.")
        matrices[name] = np.reshape([sheets.to_number(cell) for cell in cells], _SHAPES[name])

    for name in ("R0_rect", "Tr_velo_to_cam"):
        if name not in matrices:
            raise UsageError(f"{path} has no {name}.")
        turn = matrices[name][:, :3]
        if not np.allclose(turn @ turn.T, np.eye(3), atol=0.02):
            raise UsageError(f"{path}: its {name} is no rotation.")
    return matrices


def _camera_view(projection: Array | None, to_camera: Array) -> Callable[[Array], Mask] | None:
    """The points between the image's left and right edges. Nothing else was labelled."""
    if projection is None or not projection[0, 2] > 0:
        return None
    focal_length, half_width = projection[0, 0], projection[0, 2]  # in pixels

    def covers(points: Array) -> Mask:
        right, _, depth = (points @ to_camera[:, :3].T + to_camera[:, 3]).T
        seen: Mask = abs(right) * focal_length <= depth * half_width
        return seen

    return covers
