"""The paper's sensor: every object is seen from all sides at once, with no noise."""

import numpy as np
from numpy.typing import NDArray

from fractaldb_gen.core.angles import cos_sin
from fractaldb_gen.core.arrays import Arrays, Faults, Floats, Integers, Objects
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.core.random import below, draw
from fractaldb_gen.scenes.placement import Placement
from fractaldb_gen.scenes.sensors.sensor import Sensor, shuffle_twice
from fractaldb_gen.scenes.strays import count_strays
from fractaldb_gen.scenes.world import World
from fractaldb_gen.settings.sensors import IdealSettings
from fractaldb_gen.shapes.sampling import NOISE, instance_rows, point_at

Rows = NDArray[np.uint32]

_ORDER, _OBJECTS, _BACKGROUND = 1, 2, 3  # draws of a scene's key


class IdealSensor(Sensor):
    """The points are shared evenly among the objects, after the background has had its share."""

    own: IdealSettings
    sees_all = True

    @property
    def _background_points(self) -> int:
        return round(self.own.background * self.settings.points)

    def check_settings(self) -> None:
        object_points = self.settings.points - self._background_points
        if object_points < self.settings.max_objects:
            raise UsageError(
                f"{object_points} points cannot be shared among up to {self.settings.max_objects} "
                "objects. Raise --points, or lower --background or --max-objects."
            )

    def observe(self, key: int, world: World, out: Arrays) -> Placement:
        placement = world.placement()

        # Points are made object by object, and sent to rows in a shuffled order.
        total = self.settings.points
        start = below(draw(key, _ORDER), total)
        rows = shuffle_twice(self.split_key, total)[start : start + total]
        background_rows = rows[: self._background_points]
        object_rows = rows[len(background_rows) :]

        _sample_objects(
            draw(key, _OBJECTS),
            *world.instances.mixes(placement.instances),
            placement.boxes,
            placement.sizes,
            placement.origins,
            object_rows,
            out["points"],
            out["objects"],
        )
        segments = None
        if len(background_rows):
            segments = world.strew_scenery(draw(key, _BACKGROUND), background_rows, out["points"])
            out["objects"][background_rows] = -1
        if self.settings.has_segments:
            out["segments"][:] = placement.labels[out["objects"]]
            out["segments"][background_rows] = [] if segments is None else segments
        return placement

    def faults(self, arrays: Arrays) -> Faults:
        strays = count_strays(arrays)
        yield "a point is not finite and inside its box", strays.outside_own_box > 0
        if self.settings.has_segments:  # a floor goes on under a table, and clutter lies on a bed
            yield "a point is not finite", ~np.isfinite(arrays["points"]).all(axis=(1, 2))
        else:
            yield "a background point is not finite, or is in a box", strays.background_in_box > 0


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
                    x, y, z = point_at(pool, run[i])
                    row = targets[i]
                    points[row, 0] = xx * x + xy * y + origin_x
                    points[row, 1] = yx * x + yy * y + origin_y
                    points[row, 2] = zz * z + origin_z
                    objects[row] = k
                start = 0
                wanted -= len(run)
                done += len(run)
