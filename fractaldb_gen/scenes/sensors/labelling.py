"""Which objects get a box, and each point's box and class. `things` has each point's thing."""

import numpy as np

from fractaldb_gen.core.angles import cos_sin
from fractaldb_gen.core.arrays import Array, Floats, Integers, Mask
from fractaldb_gen.core.jit import kernel

# An object gets a box if it has so many points, and they span so much of its largest side's area.
_LEAST_POINTS = 8
_LEAST_SEEN = 0.1


def are_seen(boxes: Array, points: Floats, things: Array, plain_view: float) -> Mask:
    """Which objects show enough of themselves for a box. `plain_view` points always do."""
    counts = np.zeros(len(boxes), np.int64)
    low = np.full((len(boxes), 3), np.inf, np.float32)
    high = np.full((len(boxes), 3), -np.inf, np.float32)
    _count_and_bound(boxes, points, things, counts, low, high)
    return _show_enough(boxes, counts, high - low, plain_view)


@kernel
def _count_and_bound(
    boxes: Array, points: Floats, things: Array, counts: Integers, low: Floats, high: Floats
) -> None:
    """Each object's points, along the axes of its box."""
    on_objects = np.empty(len(points), np.uint32)
    found = 0
    for i in range(len(points)):  # apart from the next loop, this one needs no branch
        on_objects[np.uint64(found)] = i
        found += 1 if np.uint16(things[i]) < len(boxes) else 0

    turns = np.empty((len(boxes), 2), np.float32)
    for k in range(len(boxes)):
        turns[k, 0], turns[k, 1] = cos_sin(boxes[k, 6])
    for i in on_objects[:found]:
        row = np.uint16(things[i])
        x, y, cos, sin = points[i, 0], points[i, 1], turns[row, 0], turns[row, 1]
        along_box = (cos * x + sin * y, cos * y - sin * x, points[i, 2])
        counts[row] += 1
        for axis in range(3):
            low[row, axis] = min(low[row, axis], along_box[axis])
            high[row, axis] = max(high[row, axis], along_box[axis])


@kernel
def _show_enough(boxes: Array, counts: Integers, extents: Floats, plain_view: float) -> Mask:
    is_seen = np.empty(len(boxes), np.bool_)
    for k in range(len(boxes)):
        spans_enough = _largest_side(extents[k]) >= _LEAST_SEEN * _largest_side(boxes[k, 3:6])
        is_seen[k] = (spans_enough and counts[k] >= _LEAST_POINTS) or counts[k] >= plain_view
    return is_seen


@kernel
def _largest_side(size: Array) -> float:
    area: float = max(size[0] * size[1], size[1] * size[2], size[2] * size[0])
    return area


@kernel
def label_points(
    things: Array, is_seen: Mask, classes: Array, objects: Array, segments: Array
) -> None:
    """Give each point its box and its class. A flying point, whose thing is -1, has neither."""
    labels = np.empty((1 + len(classes), 2), np.int16)
    labels[0, 0] = labels[0, 1] = -1
    seen = 0
    for thing in range(len(classes)):
        labels[1 + thing, 0], labels[1 + thing, 1] = -1, classes[thing]
        if thing < len(is_seen) and is_seen[thing]:
            labels[1 + thing, 0] = seen
            seen += 1
    for i in range(len(things)):
        row = np.uint64(1 + things[i])
        objects[i], segments[i] = labels[row, 0], labels[row, 1]
