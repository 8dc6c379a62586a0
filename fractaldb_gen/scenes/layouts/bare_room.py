"""The world of the paper's layout: objects on a square floor, inside four walls."""

from dataclasses import dataclass

import numpy as np

from fractaldb_gen.core.angles import cos_sin
from fractaldb_gen.core.arrays import Array, Floats, Mask
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.core.random import draw, uniform
from fractaldb_gen.scenes.placement import Placement, footprint_radius
from fractaldb_gen.scenes.world import Box, Thing, World

SCENERY = ("floor", "wall")
WALL_HEIGHT = 2.5

_CELLS = 64  # along a side of the floor

# The bits of the draw that places a background point. The lowest 24 give a coordinate.
_POSITIVE_SIDE_BIT = 1 << 24
_ALONG_X_BIT = 1 << 25


@dataclass
class BareRoom(World):
    """It has no ceiling."""

    objects: Placement

    scenery = SCENERY

    def placement(self) -> Placement:
        return self.objects

    def things(self) -> list[Thing]:
        from fractaldb_gen.shapes.forms import FRONT, TOP  # making them takes kernels

        boxes, labels, rows = (array.tolist() for array in self.objects[:3])
        things = [
            Thing(self.instances.mesh(row), Box(*box), label, row)
            for box, label, row in zip(boxes, labels, rows, strict=True)
        ]
        side = 2 * self.half_floor[0]
        floor = self.instances.class_count
        things.append(Thing(TOP, Box(0, 0, 0, side, side, 0), floor))
        return things + [Thing(FRONT, wall, floor + 1) for wall in self.walls_of(WALL_HEIGHT)]

    def strew_scenery(self, key: int, rows: Array, points: Floats) -> Array | None:
        """No point lies under an object. Such scenes are stored without classes."""
        _sample_room(key, self.objects.boxes, self.half_floor[0], WALL_HEIGHT, rows, points)
        return None


@kernel
def _sample_room(
    key: int,
    boxes: Floats,
    half_side: float,
    height: float,
    rows: Array,
    points: Floats,
) -> None:
    """Fill these `rows` with points spread by area over the walls and the uncovered floor."""
    cells_per_metre = _CELLS / (2 * half_side)
    near_a_box = _cells_near(boxes, half_side, cells_per_metre)
    footprints = _footprints(boxes)
    wall_share = height * 4 / (height * 4 + 2 * half_side)

    draws = done = 0
    while done < len(rows):
        word = draw(key, draws)
        along = np.float32(uniform(key, draws + 1, -half_side, half_side))
        draws += 2
        fraction = (word & 0xFFFFFF) * 2.0**-24
        is_on_wall = ((word >> 32) & 0xFFFFFFFF) * 2.0**-32 < wall_share

        if is_on_wall:
            wall = np.float32(half_side if word & _POSITIVE_SIDE_BIT else -half_side)
            x, y = (along, wall) if word & _ALONG_X_BIT else (wall, along)
            z = np.float32(fraction * height)
        else:
            x = along
            y = np.float32((2 * fraction - 1) * half_side)
            z = np.float32(0)
            cell_x = int((x + half_side) * cells_per_metre)
            cell_y = int((y + half_side) * cells_per_metre)
            if near_a_box[cell_x, cell_y] and _is_covered(footprints, x, y):
                continue

        row = rows[done]
        points[row, 0], points[row, 1], points[row, 2] = x, y, z
        done += 1


@kernel
def _cells_near(boxes: Floats, half_side: float, cells_per_metre: float) -> Mask:
    """A grid over the floor. Only in its marked cells can a box cover a point."""
    near = np.zeros((_CELLS + 1, _CELLS + 1), np.bool_)
    for k in range(len(boxes)):
        reach = footprint_radius(boxes[k]) + 0.01
        x = boxes[k, 0] + half_side
        y = boxes[k, 1] + half_side
        first_x, last_x = int((x - reach) * cells_per_metre), int((x + reach) * cells_per_metre)
        first_y, last_y = int((y - reach) * cells_per_metre), int((y + reach) * cells_per_metre)
        near[first_x : last_x + 1, first_y : last_y + 1] = True
    return near


@kernel
def _footprints(boxes: Floats) -> Floats:
    """(6, boxes): x, y, cos, sin, and half the length and width with a millimetre to spare."""
    footprints = np.empty((6, len(boxes)), np.float32)
    for k in range(len(boxes)):
        footprints[0, k] = boxes[k, 0]
        footprints[1, k] = boxes[k, 1]
        footprints[2, k], footprints[3, k] = cos_sin(boxes[k, 6])
        footprints[4, k] = boxes[k, 3] / 2 + 1e-3
        footprints[5, k] = boxes[k, 4] / 2 + 1e-3
    return footprints


@kernel
def _is_covered(footprints: Floats, x: np.float32, y: np.float32) -> bool:
    covered = False
    for k in range(footprints.shape[1]):
        dx = x - footprints[0, k]
        dy = y - footprints[1, k]
        cos, sin = footprints[2, k], footprints[3, k]
        within_length = abs(cos * dx + sin * dy) < footprints[4, k]
        within_width = abs(cos * dy - sin * dx) < footprints[5, k]
        covered |= within_length & within_width
    return covered
