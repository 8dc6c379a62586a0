"""Hulls, wheels and other forms of few faces, as a street has hundreds of things."""

import itertools
from collections.abc import Iterable, Sequence

import numpy as np

from fractaldb_gen.core.angles import circle
from fractaldb_gen.shapes.assembly import SIDES, Assembly
from fractaldb_gen.shapes.forms import revolved, ring_faces
from fractaldb_gen.shapes.meshes import normalised

STRUT = revolved(circle(3), [(1, -1), (1, 1)])
POST = revolved(circle(6), [(1, -1), (1, 1)])
LUMP = revolved(circle(6), [(0.6, -1), (1, -0.35), (1, 0.4), (0.5, 1)])

Slice = tuple[float, float, float, float]
"""A cut across a hull: its x, its width, and the heights of its bottom and its top."""


def hull(parts: Assembly, slices: Sequence[Slice], shoulder: float = 0.86) -> None:
    """A skin over slices, from the back to the front. Its top has `shoulder` of its width."""
    corners = []
    for x, width, bottom, top in slices:
        half = width / 2
        left = [(0.96 * half, bottom), (half, 0.35 * bottom + 0.65 * top), (shoulder * half, top)]
        corners += [(x, y, z) for y, z in left] + [(x, -y, z) for y, z in reversed(left)]
    vertices = np.array(corners)
    along, across, up = zip(vertices.min(0).tolist(), vertices.max(0).tolist(), strict=True)
    parts.add(normalised(vertices, ring_faces(len(slices), 6)), along, across, up)


def wheels(parts: Assembly, axles: Iterable[float], width: float, diameter: float) -> None:
    """A pair on the ground at each x, flush with the sides."""
    parts.material = "rubber"
    radius = diameter / 2
    for x, side in itertools.product(axles, SIDES):
        hub = (x, side * (width / 2 - 0.13), radius)
        parts.turned(POST, hub, [(0, 0, radius), (radius, 0, 0), (0, 0.11, 0)])


def height_at(line: Sequence[tuple[float, float]], x: float) -> float:
    """Of straight lines through some points, whose x rises."""
    for (start, low), (end, high) in itertools.pairwise(line):
        if x <= end:
            return low + (high - low) * (x - start) / (end - start)
    return line[-1][1]
