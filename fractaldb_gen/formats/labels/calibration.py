"""KITTI's `calib`: where the camera stands in the cloud, and what it sees."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fractaldb_gen.core import boxes as box_math
from fractaldb_gen.core.arrays import Array, Arrays, Mask
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.formats import sheets, sources

FOLDER = "calib"
_SHAPES = {"R0_rect": (3, 3), "Tr_velo_to_cam": (3, 4), "P2": (3, 4)}
_SYNONYMS = {"R_rect": "R0_rect", "Tr_velo_cam": "Tr_velo_to_cam"}  # of KITTI's tracking set
_MARGIN = 1.2  # the file has no image width, and the image's middle gives it only roughly


class CameraView(NamedTuple):
    """The space between an image's left and right edges."""

    to_camera: Array  # (3, 4), from the cloud's frame
    focal_length: float  # in pixels
    half_width: float

    def sees(self, points: Array) -> Mask:
        across, reach = self._across_and_reach(points)
        seen: Mask = abs(across) <= reach
        return seen

    def misses_one(self, boxes: Array) -> bool:
        """Whether any of the boxes lies wholly beyond an edge."""
        across, reach = self._across_and_reach(box_math.corners(boxes).reshape(-1, 3))
        beyond = [(side * across > _MARGIN * reach).reshape(-1, 8) for side in (-1, 1)]
        return any(corners.all(axis=1).any() for corners in beyond)

    def _across_and_reach(self, points: Array) -> tuple[Array, Array]:
        right, _, depth = (points @ self.to_camera[:, :3].T + self.to_camera[:, 3]).T
        return right * self.focal_length, depth * self.half_width


def calibration_of(labels: Path) -> Path:
    """Where the calibration of a label file would be."""
    return labels.parent.parent / FOLDER / labels.name


def is_calibration(path: Path) -> bool:
    """Whether there is such a file, and it is KITTI's."""
    return path.is_file() and b"Tr_velo" in sources.glance(path)


def read_calibration(path: Path) -> tuple[Array, CameraView | None]:
    """The (3, 4) from the camera's frame to the cloud's, and the view if the file has one."""
    matrices = _read_matrices(path)
    for name in ("R0_rect", "Tr_velo_to_cam"):
        if name not in matrices:
            raise UsageError(f"{path} has no {name}.")
        turn = matrices[name][:, :3]
        if not np.allclose(turn @ turn.T, np.eye(3), atol=0.02):
            raise UsageError(f"{path}: its {name} is no rotation.")
    to_camera = matrices["R0_rect"] @ matrices["Tr_velo_to_cam"]
    to_cloud = np.linalg.inv(np.vstack([to_camera, [0, 0, 0, 1]]))[:3]
    projection = matrices.get("P2")
    if projection is None or not projection[0, 2] > 0:
        return to_cloud, None
    return to_cloud, CameraView(to_camera, projection[0, 0], projection[0, 2])


def _read_matrices(path: Path) -> Arrays:
    matrices = {}
    for number, line in sources.read_lines(path):
        name, *cells = line.replace(":", " ").split() or [""]
        name = _SYNONYMS.get(name, name)
        if name not in _SHAPES:
            continue
        count = math.prod(_SHAPES[name])
        if len(cells) != count or not all(map(sheets.is_number, cells)):
            raise UsageError(f"{path}, line {number}: {name} should be {count} numbers.")
        matrices[name] = np.reshape([sheets.to_number(cell) for cell in cells], _SHAPES[name])
    return matrices
