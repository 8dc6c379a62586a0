"""VoteNet's votes: the way from each point to the centres of the boxes that hold it."""

import numpy as np

from fractaldb_gen.core.arrays import Floats, Integers, Objects
from fractaldb_gen.core.inside import holds, turns_of
from fractaldb_gen.core.jit import kernel

VOTES_PER_POINT = 3


@kernel
def holders(points: Floats, objects: Objects, boxes: Floats) -> Objects:
    """The rows in `boxes` that each point votes for, (points, 3), as on SUN RGB-D.

    A point's own object comes first, then other boxes that hold it. The first fills the places
    that are left, and a point in no box has -1 in all.
    """
    held_by = np.empty((len(points), VOTES_PER_POINT), np.int16)
    turns = turns_of(boxes)
    for i in range(len(points)):
        own = objects[i]
        held_by[i, 0] = own
        found = 0 if own < 0 else 1
        for row in range(len(boxes)):
            if holds(boxes, turns, row, points, i) and row != own and found < VOTES_PER_POINT:
                held_by[i, found] = row
                found += 1
        for place in range(found, VOTES_PER_POINT):
            held_by[i, place] = held_by[i, 0]
    return held_by


def votes(cloud: Floats, objects: Objects, placed: Floats) -> tuple[Floats, Integers]:
    """Each point's three ways to a box's centre, (points, 9), and 1 if it has a box or else 0.

    `objects` names one row of `placed` for each point, or three.
    """
    centres = np.zeros((len(placed) + 1, 3), np.float32)  # a row to read even without boxes
    centres[:-1] = placed[:, :3]
    return _votes(cloud, objects.reshape(len(cloud), -1), centres)


@kernel
def _votes(cloud: Floats, objects: Objects, centres: Floats) -> tuple[Floats, Integers]:
    offsets = np.empty((len(cloud), 3 * VOTES_PER_POINT), np.float32)
    flags = np.empty(len(cloud), np.int64)
    for i in range(len(cloud)):
        # Background points vote too, with a weight of 0: a branch here could not be predicted.
        has_box = objects[i, 0] >= 0
        flags[i] = has_box
        weight = np.float32(has_box)
        x, y, z = cloud[i, 0], cloud[i, 1], cloud[i, 2]
        dx = dy = dz = np.float32(0)
        for vote in range(VOTES_PER_POINT):
            if vote == 0 or objects.shape[1] > 1:  # otherwise the first vote is repeated
                box = np.uint64(max(objects[i, vote], 0))
                dx, dy, dz = centres[box, 0] - x, centres[box, 1] - y, centres[box, 2] - z
            offsets[i, 3 * vote] = dx * weight
            offsets[i, 3 * vote + 1] = dy * weight
            offsets[i, 3 * vote + 2] = dz * weight
    return offsets, flags
