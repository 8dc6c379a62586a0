"""A scene without its points, and the geometry that any layout needs to make one."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fractaldb_gen.core.angles import cos_sin
from fractaldb_gen.core.arrays import Array, Floats, Integers
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.shapes.instances import InstanceSource

SLACK = 1e-4
"""What checks allow for rounding, in metres. float32 errs by 3e-5 in the largest room."""

_FLATTEST = np.float32(1e-3)  # an instance is taken to be at least so thick


class Placement(NamedTuple):
    """A scene's objects. Each array has a row for each."""

    boxes: Floats  # cx cy cz dx dy dz yaw
    labels: Integers
    instances: Integers
    sizes: Floats  # an instance's coordinates are multiplied by half of this,
    origins: Floats  # turned by the yaw, and moved here

    def is_stored_as(self, stored: Sequence[Array]) -> bool:
        """Whether storing it would give these very bits."""
        return all(
            np.asarray(ours, theirs.dtype).tobytes() == theirs.tobytes()
            for ours, theirs in zip(self, stored, strict=True)
        )


def filling(boxes: Array, rows: Integers, instances: InstanceSource) -> Placement:
    """The placement that stretches each of these instances to fill its box."""
    boxes = boxes.astype(np.float32)
    return Placement(boxes, instances.labels(rows), rows, *_stretch(instances.bounds(rows), boxes))


@kernel
def _stretch(bounds: Floats, boxes: Floats) -> tuple[Floats, Floats]:
    """A placement's sizes and origins, all in float32."""
    two = np.float32(2)
    sizes = np.empty((len(boxes), 3), np.float32)
    for k in range(len(boxes)):
        for axis in range(3):
            extent = max(bounds[k, 1, axis] - bounds[k, 0, axis], _FLATTEST)
            sizes[k, axis] = two * boxes[k, 3 + axis] / extent
    origins = find_origins(bounds, sizes, boxes)
    for k in range(len(boxes)):
        origins[k, 2] += boxes[k, 2] - boxes[k, 5] / two
    return sizes, origins


@kernel
def footprint_radius(box: Floats) -> float:
    """The radius of the circle around a box, seen from above."""
    length = np.float64(box[3])
    width = np.float64(box[4])
    return math.sqrt(length * length + width * width) / 2


@kernel
def tight_boxes(bounds: Floats, sizes: Floats, yaws: Floats) -> Floats:
    """The box of each scaled instance, on the floor in the middle of the room."""
    boxes = np.zeros((len(sizes), 7), np.float32)
    for k in range(len(sizes)):
        for axis in range(3):
            extent = np.float64(bounds[k, 1, axis]) - bounds[k, 0, axis]
            boxes[k, 3 + axis] = extent * sizes[k, axis] / 2
        boxes[k, 2] = boxes[k, 5] / 2
        boxes[k, 6] = yaws[k]
    return boxes


@kernel
def find_origins(bounds: Floats, sizes: Floats, boxes: Floats) -> Floats:
    """Where each instance's origin must go for its points to fill a box on the floor."""
    origins = np.empty((len(boxes), 3), np.float32)
    for k in range(len(boxes)):
        middle_x = (np.float64(bounds[k, 0, 0]) + bounds[k, 1, 0]) * sizes[k, 0] / 4
        middle_y = (np.float64(bounds[k, 0, 1]) + bounds[k, 1, 1]) * sizes[k, 1] / 4
        cos, sin = cos_sin(boxes[k, 6])
        origins[k, 0] = boxes[k, 0] - (cos * middle_x - sin * middle_y)
        origins[k, 1] = boxes[k, 1] - (sin * middle_x + cos * middle_y)
        origins[k, 2] = -bounds[k, 0, 2] * (sizes[k, 2] * np.float32(0.5))  # lowest z is exactly 0
    return origins
