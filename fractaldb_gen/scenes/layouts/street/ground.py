"""The ground: a grid of heights along and across a road that bends, climbs and falls to its kerbs.

A sensor leans with its car, so the ground under it is level at z = 0 and slopes farther off.
"""

import math
from bisect import bisect
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fractaldb_gen.core.angles import cos_sin
from fractaldb_gen.core.arrays import Array
from fractaldb_gen.core.dice import Dice
from fractaldb_gen.core.random import fractions
from fractaldb_gen.scenes.layouts.street.districts import District
from fractaldb_gen.scenes.layouts.street.road import Road, Roadside
from fractaldb_gen.scenes.world import Box
from fractaldb_gen.shapes.assembly import Range
from fractaldb_gen.shapes.meshes import Mesh, normalised

COVERS = ("road", "sidewalk", "terrain")
_ROAD, _SIDEWALK, _TERRAIN = range(3)

_AHEAD = (2.0, 8.0, 15.0, 22.0, 30.0, 38.0, 47.0, 57.0, 68.0, 82.0, 160.0)
_ALONG = [-row for row in reversed(_AHEAD)] + list(_AHEAD)
_OWN_ROW = len(_AHEAD) - 1  # of the cell under the sensor
_BEHIND = (1.5, 3.5, 7.0, 12.0, 20.0, 35.0, 200.0)  # the columns behind a pavement
_STEEPEST = 0.07
_MOST_ASKEW = 0.6  # metres to the side for each one along
_FACES = np.array([(0, 1, 2), (0, 2, 3)]) + 4 * np.arange(1000)[:, None, None]  # of lone cells
_FACES = _FACES.reshape(-1, 3).astype(np.int32)


class _Column(NamedTuple):
    """A line of the grid that runs along the road."""

    across: float
    height: float
    kerb: float = 0.0  # is added to the height, but for at a junction
    roughness: float = 0.0
    cover: int = _ROAD  # between it and the column before, as seen from the origin


class Ground:
    """Its cells are each two flat triangles, so `pose` finds the very height that rays meet."""

    def __init__(self, dice: Dice, district: District, road: Road) -> None:
        right, left = (_columns(dice, district, roadside) for roadside in road.sides)
        columns = right[::-1] + left
        across, heights, kerbs, roughness, _ = np.array(columns).T
        self._across: list[float] = across.tolist()
        self._own_column = len(right) - 1
        covers = [column.cover for column in right[:0:-1] + left]
        self._covers = np.tile(covers, (len(_ALONG) - 1, 1))

        is_turning = not district.is_rural and dice.chance(0.15)
        self._turn = dice.within(1.2) if is_turning else 0.0
        self._cos, self._sin = cos_sin(self._turn)
        bend = dice.within(0.016) if dice.chance(0.5) else 0.0
        self._drifts = _wandering(dice, bend, abs(bend), _MOST_ASKEW)
        hilliness = dice.choice((0.0003, 0.0008, 0.0016))
        climbs = _wandering(dice, dice.within(hilliness / 2), hilliness, _STEEPEST)

        has_kerb = np.ones((len(_ALONG), 1))
        self.junction: Range | None = None
        """Where along the road another one crosses."""
        if dice.chance(district.junction):
            row = _OWN_ROW + dice.count(-5, 5)
            end = row + dice.count(1, 2)
            self.junction = (_ALONG[row], _ALONG[end])
            self._covers[row:end] = _ROAD
            has_kerb[row : end + 1] = 0

        noise = fractions(dice.count(0, 2**52), 0, len(_ALONG) * len(columns))
        bumps = (2 * noise.reshape(len(_ALONG), -1) - 1) * roughness
        self._grid = np.array(climbs)[:, None] + heights + has_kerb * (kerbs + bumps)
        self._heights: list[list[float]] = self._grid.tolist()

    def pose(self, along: float, across: float) -> tuple[float, float, float, float]:
        """The x, y and z of a place on the ground, and the yaw of the road there."""
        row, column = bisect(_ALONG, along) - 1, bisect(self._across, across) - 1
        length = _ALONG[row + 1] - _ALONG[row]
        u = (along - _ALONG[row]) / length
        v = (across - self._across[column]) / (self._across[column + 1] - self._across[column])
        near, far = self._heights[row], self._heights[row + 1]
        if u > v:
            z = (1 - u) * near[column] + (u - v) * far[column] + v * far[column + 1]
        else:
            z = (1 - v) * near[column] + (v - u) * near[column + 1] + u * far[column + 1]

        drift = self._drifts[row + 1] - self._drifts[row]
        askew = drift / length
        yaw = self._turn + askew / (1 + 0.28 * askew * askew)  # nearly its arctangent
        left = across + self._drifts[row] + u * drift
        return self._cos * along - self._sin * left, self._sin * along + self._cos * left, z, yaw

    def pave(self, along: Range, across: Range) -> None:
        """Make road of the cells between these lines."""
        first, last = (bisect(_ALONG, end) for end in along)
        right, left = sorted(bisect(self._across, side) for side in across)
        self._covers[first - 1 : last, right - 1 : left] = _ROAD

    def patches(self) -> Iterator[tuple[str, Mesh, Box]]:
        """Its surface by cover, in parts that lie around the sensor, so that no box holds that."""
        points = np.empty((*self._grid.shape, 3))
        points[..., 0] = np.array(_ALONG)[:, None]
        points[..., 1] = np.add.outer(self._drifts, self._across)
        points[..., 2] = self._grid
        cells = np.stack([points[:-1, :-1], points[1:, :-1], points[1:, 1:], points[:-1, 1:]], 2)

        row, column = _OWN_ROW, self._own_column
        beside = np.s_[row, :column], np.s_[row, column : column + 1], np.s_[row, column + 1 :]
        for part in (np.s_[:row, :], *beside, np.s_[row + 1 :, :]):
            covers = self._covers[part]
            for cover in sorted(set(covers.ravel().tolist())):
                yield COVERS[cover], *self._patch(cells[part][covers == cover].reshape(-1, 3))

    def _patch(self, corners: Array) -> tuple[Mesh, Box]:
        mesh = normalised(corners, _FACES[: len(corners) // 2])
        by_axis = corners.T.copy()
        x, y, z = ((by_axis.min(axis=1) + by_axis.max(axis=1)) / 2).tolist()
        x, y = self._cos * x - self._sin * y, self._sin * x + self._cos * y
        return mesh, Box(x, y, z, *mesh.size, self._turn)


def _columns(dice: Dice, district: District, roadside: Roadside) -> list[_Column]:
    """From the sensor's car outward: the camber, a kerb, a pavement, and the land behind."""
    sign = roadside.sign
    height = dice.between(-0.035, 0.012) * (abs(roadside.kerb) - 1)
    columns = [_Column(sign, 0.0), _Column(roadside.kerb, height, roughness=0.015)]
    if district.is_rural:
        kerb, roughness, cover = 0.03, 0.06, _TERRAIN
    else:
        kerb, roughness, cover = dice.between(0.04, 0.17), 0.015, _SIDEWALK
    columns.append(_Column(roadside.kerb + sign * 0.04, height, kerb, 0.0, cover))
    columns.append(_Column(roadside.back, height, kerb, roughness, cover))

    bank = roadside.bank or dice.within(0.03)
    ditch = dice.between(0, 0.8) if roadside.bank and district.is_rural else 0.0
    slope = dice.between(-0.02, 0.025)
    for behind in _BEHIND:
        rise = bank * min(behind, 7) + slope * min(behind, 60) - ditch * (behind == _BEHIND[0])
        bumps = (2 + min(behind, 20) / 5) * roughness
        columns.append(_Column(roadside.behind(behind), height + rise, kerb, bumps, _TERRAIN))
    return columns


def _wandering(dice: Dice, curve: float, unrest: float, steepest: float) -> list[float]:
    """A line's offset at each row. It is 0 beside the origin, and curves away on both sides."""
    halves = []
    for _ in range(2):
        offsets, slope = [0.0], 0.0
        for start, end in pairwise(_AHEAD):
            slope += (curve + dice.within(unrest)) * min(end - start, 10)
            slope = math.copysign(min(abs(slope), steepest), slope)
            offsets.append(offsets[-1] + slope * (end - start))
        halves.append(offsets)
    return halves[0][::-1] + halves[1]
