"""Scenes: a layout first, then its points."""

import itertools
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fractaldb_gen.core.arrays import Floats, Integers, Objects
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.core.random import below, draw, shuffled, uniform
from fractaldb_gen.scenes.layouts import paper as plan
from fractaldb_gen.scenes.layouts.paper import Placement, turn
from fractaldb_gen.settings.dataset import Scenes
from fractaldb_gen.shapes.instances import InstanceSource, members, point

Places = NDArray[np.uint32]

WALL_HEIGHT = 2.5
WALL_MARGIN = 1.0
"""From the square of centres to the walls. No footprint reaches past 0.93 m from its centre."""

_CELLS = 64
_LAYOUT, _PLACES, _POINTS, _BACKGROUND = range(4)


class SceneMaker:
    """One split's scenes. Any index from 0 to 2**63 has one, whatever `settings.n` is."""

    def __init__(self, key: int, settings: Scenes, instances: InstanceSource) -> None:
        self.key, self.settings, self.instances = key, settings, instances
        self._law = plan.count_law(settings.lambda_, settings.max_objects)

    def placement(self, index: int) -> Placement:
        attempts = (draw(draw(draw(self.key, index), _LAYOUT), n) for n in itertools.count())
        while True:  # a second attempt is rare: settings that would need many are refused
            key = next(attempts)
            rows, sizes, yaws = plan.draw_objects(draw(key, 0), self._law, len(self.instances))
            bounds = self.instances.bounds(rows)
            boxes = plan.tight_boxes(bounds, sizes, yaws)
            if plan.scatter(draw(key, _PLACES), boxes, self.settings.room):
                origins = plan.find_origins(bounds, sizes, boxes)
                return Placement(boxes, self.instances.labels(rows), rows, sizes, origins)

    def render(self, index: int, layout: Placement, points: Floats, objects: Objects) -> None:
        """Fill `points` and `objects`, each with a row for each point of the scene."""
        key, total = draw(self.key, index), self.settings.points
        # Points are made object by object, and sent to rows in a shuffled order. Each scene
        # enters one shared shuffle at a place of its own.
        start = below(draw(key, _PLACES), total)
        places = self._shuffle[start : start + total]
        scenery = self.settings.background_points
        mixes = self.instances.mixes(layout.instances)
        pose = layout.boxes, layout.sizes, layout.origins
        _place_objects(draw(key, _POINTS), *mixes, *pose, places[scenery:], points, objects)
        if scenery:
            half = self.settings.room / 2 + WALL_MARGIN
            _place_background(draw(key, _BACKGROUND), layout.boxes, half, places[:scenery], points)
            objects[places[:scenery]] = -1

    @cached_property
    def _shuffle(self) -> Places:
        return np.tile(shuffled(draw(self.key, -1), self.settings.points), 2)


@kernel
def _place_objects(
    key: int,
    pool: Floats,
    slots: Integers,
    keys: Integers,
    noise: int,
    boxes: Floats,
    sizes: Floats,
    origins: Floats,
    places: Places,
    points: Floats,
    objects: Objects,
) -> None:
    size, flat, count, done = pool.shape[1], pool.reshape(-1), len(boxes), 0
    for k in range(count):
        rows = members(slots[k], keys[k], size, noise)
        cos, sin = turn(boxes[k, 6])
        sx, sy, sz = sizes[k, 0] / 2, sizes[k, 1] / 2, sizes[k, 2] * np.float32(0.5)
        xx, xy = np.float32(cos * sx), np.float32(-sin * sy)
        yx, yy = np.float32(sin * sx), np.float32(cos * sy)
        ox, oy, oz = origins[k, 0], origins[k, 1], origins[k, 2]

        # Whole passes over the instance, then the rest in the ratio of major to noise points.
        passes, rest = divmod(len(places) // count + (k < len(places) % count), size)
        noisy = passes * noise + (rest * noise + size // 2) // size
        for part in range(2):
            source = rows[size - noise :] if part else rows[: size - noise]
            wanted = noisy if part else passes * size + rest - noisy
            at = below(draw(key, 2 * k + part), len(source))
            while wanted:  # a run of shuffled points is a random sample of them
                run, targets = source[at : at + wanted], places[done:]
                for i in range(len(run)):
                    x, y, z = point(flat, run[i])
                    to = targets[i]
                    points[to, 0] = xx * x + xy * y + ox
                    points[to, 1] = yx * x + yy * y + oy
                    points[to, 2] = sz * z + oz
                    objects[to] = k
                at, wanted, done = 0, wanted - len(run), done + len(run)


@kernel
def _place_background(key: int, boxes: Floats, half: float, places: Places, points: Floats) -> None:
    """Points spread by area over four walls, and the floor outside the footprints."""
    frames = np.empty((6, len(boxes)), np.float32)
    busy, per_metre = np.zeros((_CELLS + 1, _CELLS + 1), np.bool_), _CELLS / (2 * half)
    for k in range(len(boxes)):
        reach = plan.radius(boxes[k]) + 0.01  # only floor points in these cells can be covered
        x0, x1 = (boxes[k, 0] + half - reach) * per_metre, (boxes[k, 0] + half + reach) * per_metre
        y0, y1 = (boxes[k, 1] + half - reach) * per_metre, (boxes[k, 1] + half + reach) * per_metre
        busy[int(x0) : int(x1) + 1, int(y0) : int(y1) + 1] = True
        frames[0, k], frames[1, k] = boxes[k, 0], boxes[k, 1]
        frames[2, k], frames[3, k] = turn(boxes[k, 6])
        frames[4, k], frames[5, k] = boxes[k, 3] / 2 + 1e-3, boxes[k, 4] / 2 + 1e-3
    walls = WALL_HEIGHT * 4 / (WALL_HEIGHT * 4 + 2 * half)
    n = done = 0
    while done < len(places):
        word, a = draw(key, n), np.float32(uniform(key, n + 1, -half, half))
        b, n = (word & 0xFFFFFF) * 2.0**-24, n + 2
        to, covered = places[done], False
        if ((word >> 32) & 0xFFFFFFFF) * 2.0**-32 < walls:
            wall = np.float32(half if word & 1 << 24 else -half)
            points[to, 0], points[to, 1] = (a, wall) if word & 1 << 25 else (wall, a)
            points[to, 2] = b * WALL_HEIGHT
        else:
            y = np.float32((2 * b - 1) * half)
            points[to, 0], points[to, 1], points[to, 2] = a, y, 0
            near = busy[int((a + half) * per_metre), int((y + half) * per_metre)]
            for k in range(len(boxes) if near else 0):
                dx, dy, cos, sin = a - frames[0, k], y - frames[1, k], frames[2, k], frames[3, k]
                along, across = abs(cos * dx + sin * dy), abs(cos * dy - sin * dx)
                covered |= (along < frames[4, k]) & (across < frames[5, k])
        done += not covered
