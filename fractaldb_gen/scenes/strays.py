"""Find points that are not where their labels say. This shares no code with what made them."""

import math
from typing import NamedTuple

import numpy as np

from fractaldb_gen.core.arrays import Arrays, Floats, Integers, Objects
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.scenes.placement import SLACK


class Strays(NamedTuple):
    """A count for each scene. A point that is not finite counts too."""

    outside_own_box: Integers
    background_in_box: Integers


def count_strays(arrays: Arrays, slack: float = SLACK) -> Strays:
    """Of some rows of a table of scenes. Boxes are taken as `slack` metres larger on each side."""
    counts = arrays["count"].clip(min=0)
    scenes = zip(counts, arrays["boxes"], arrays["points"], arrays["objects"], strict=True)
    found = [
        _count_in_scene(boxes[:count], slack, points, objects)
        for count, boxes, points, objects in scenes
    ]
    return Strays(*np.array(found).T)


@kernel
def _count_in_scene(
    boxes: Floats,
    slack: float,
    points: Floats,
    objects: Objects,
) -> tuple[int, int]:
    frames = np.empty((len(boxes), 8), np.float32)  # centre, half sizes, cos, sin
    for k in range(len(boxes)):
        for axis in range(3):
            frames[k, axis] = boxes[k, axis]
            frames[k, 3 + axis] = boxes[k, 3 + axis] / 2 + slack
        frames[k, 6] = math.cos(boxes[k, 6])
        frames[k, 7] = math.sin(boxes[k, 6])

    outside_own_box = background_in_box = 0
    for i in range(len(points)):
        x, y, z = points[i, 0], points[i, 1], points[i, 2]
        if objects[i] == -1:
            is_stray = not math.isfinite(x + y + z)
            for k in range(len(boxes)):
                is_stray |= _holds(frames, np.uint64(k), x, y, z)
            if is_stray:
                background_in_box += 1
        elif not (0 <= objects[i] < len(boxes) and _holds(frames, np.uint64(objects[i]), x, y, z)):
            outside_own_box += 1
    return outside_own_box, background_in_box


@kernel
def _holds(frames: Floats, k: np.uint64, x: float, y: float, z: float) -> bool:
    dx = x - frames[k, 0]
    dy = y - frames[k, 1]
    cos, sin = frames[k, 6], frames[k, 7]
    within_length: bool = abs(cos * dx + sin * dy) <= frames[k, 3]
    within_width: bool = abs(cos * dy - sin * dx) <= frames[k, 4]
    within_height: bool = abs(z - frames[k, 2]) <= frames[k, 5]
    return within_length & within_width & within_height
