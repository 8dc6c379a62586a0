"""The paper's sensor: every object is seen from all sides at once, with no noise."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fractaldb_gen.core.arrays import Arrays, Faults, Floats, Integers, Mask, Objects
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.core.random import below, draw, shuffled, uniform
from fractaldb_gen.scenes.layouts.layout import Room
from fractaldb_gen.scenes.placement import Placement, cos_sin, footprint_radius
from fractaldb_gen.scenes.sensors.sensor import Sensor
from fractaldb_gen.scenes.strays import count_strays
from fractaldb_gen.shapes.instances import InstanceSource
from fractaldb_gen.shapes.sampling import NOISE, instance_rows, point_at

Rows = NDArray[np.uint32]

_ORDER, _OBJECTS, _BACKGROUND = 1, 2, 3  # draws of a scene's key
_CELLS = 64  # along a side of the floor

# The bits of the draw that places a background point. The lowest 24 give a coordinate.
_POSITIVE_SIDE_BIT = 1 << 24
_ALONG_X_BIT = 1 << 25


class IdealSensor(Sensor):
    """The points are shared evenly among the objects, after the background has had its share."""

    def check_settings(self) -> None:
        object_points = self.settings.points - self.settings.background_points
        if object_points < self.settings.max_objects:
            raise UsageError(
                f"{object_points} points cannot be shared among up to {self.settings.max_objects} "
                "objects. Raise --points, or lower --background or --max-objects."
            )

    def observe(
        self,
        key: int,
        placement: Placement,
        room: Room,
        instances: InstanceSource,
        out: Arrays,
    ) -> None:
        # Points are made object by object, and sent to rows in a shuffled order. Each scene
        # enters one shared shuffle at a place of its own.
        total = self.settings.points
        start = below(draw(key, _ORDER), total)
        rows = self._shuffle_twice[start : start + total]
        background_rows = rows[: self.settings.background_points]
        object_rows = rows[len(background_rows) :]

        _sample_objects(
            draw(key, _OBJECTS),
            *instances.mixes(placement.instances),
            placement.boxes,
            placement.sizes,
            placement.origins,
            object_rows,
            out["points"],
            out["objects"],
        )
        if len(background_rows):
            background_key = draw(key, _BACKGROUND)
            _sample_room(background_key, placement.boxes, *room, background_rows, out["points"])
            out["objects"][background_rows] = -1

    def faults(self, arrays: Arrays) -> Faults:
        strays = count_strays(arrays)
        yield "a point is not finite and inside its box", strays.outside_own_box > 0
        yield "a background point is not finite, or is in a box", strays.background_in_box > 0

    @cached_property
    def _shuffle_twice(self) -> Rows:
        return np.tile(shuffled(draw(self.split_key, -1), self.settings.points), 2)


@kernel
def _sample_objects(
    key: int,
    pool: Floats,
    slots: Integers,
    instance_keys: Integers,
    noise: int,
    boxes: Floats,
    sizes: Floats,
    origins: Floats,
    rows: Rows,
    points: Floats,
    objects: Objects,
) -> None:
    """Fill these `rows` of `points` and `objects`. The second to fifth arguments are `Mixes`."""
    size = pool.shape[1]
    flat = pool.reshape(-1)
    even_share, left_over = divmod(len(rows), len(boxes))
    done = 0
    for k in range(len(boxes)):
        # Scale, then turn: the matrix is [[xx, xy, 0], [yx, yy, 0], [0, 0, zz]].
        cos, sin = cos_sin(boxes[k, 6])
        scale_x = sizes[k, 0] / 2
        scale_y = sizes[k, 1] / 2
        xx, xy = np.float32(cos * scale_x), np.float32(-sin * scale_y)
        yx, yy = np.float32(sin * scale_x), np.float32(cos * scale_y)
        zz = sizes[k, 2] * np.float32(0.5)
        origin_x, origin_y, origin_z = origins[k, 0], origins[k, 1], origins[k, 2]

        # Whole passes over the instance, then the rest in the ratio of major to noise points.
        share = even_share + 1 if k < left_over else even_share
        passes, rest = divmod(share, size)
        noise_share = passes * noise + (rest * noise + size // 2) // size

        instance = instance_rows(slots[k], instance_keys[k], size, noise)
        for part in range(2):
            source = instance[size - noise :] if part == NOISE else instance[: size - noise]
            wanted = noise_share if part == NOISE else share - noise_share
            start = below(draw(key, 2 * k + part), len(source))
            while wanted:  # a run of shuffled points is a random sample of them
                run = source[start : start + wanted]
                targets = rows[done:]
                for i in range(len(run)):
                    x, y, z = point_at(flat, run[i])
                    row = targets[i]
                    points[row, 0] = xx * x + xy * y + origin_x
                    points[row, 1] = yx * x + yy * y + origin_y
                    points[row, 2] = zz * z + origin_z
                    objects[row] = k
                start = 0
                wanted -= len(run)
                done += len(run)


@kernel
def _sample_room(
    key: int,
    boxes: Floats,
    half_side: float,
    height: float,
    rows: Rows,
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
