"""LiDARs: where their lasers point, and how they err."""

import functools
import math
from typing import NamedTuple

import numpy as np

from fractaldb_gen.core.angles import DEGREE, cos_sin
from fractaldb_gen.core.arrays import Array
from fractaldb_gen.core.dice import Dice
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.core.random import fractions
from fractaldb_gen.scenes.sensors.rays import Rays
from fractaldb_gen.settings.calibration import Beams

SECTORS = 8
"""A sweep is cast as so many views, which have the same rays."""

Span = tuple[float, float]

_USUAL_COLUMNS = 1800  # 0.2 degrees, at 10 Hz


class Lidar(NamedTuple):
    """A device, as it is usually mounted. Lengths are in metres, and its angles in degrees."""

    elevations: tuple[float, ...]  # of its lasers, from the lowest up
    columns: int  # in a whole sweep
    height: float = 1.8  # above the ground
    reach: float = 100.0
    near: float = 0.5
    deviation: float = 0.02  # of a range
    azimuths: tuple[float, ...] = ()  # how far to the left of its column each laser points
    repeats: bool = True  # if not, each ray is at a new place in its cell in every sweep
    origin_is_on_ground: bool = False  # and not at the sensor
    ahead: float = 0.0  # the way that the car faces, as a yaw in the sweep's frame, in radians

    @classmethod
    def calibrated(cls, beams: Beams) -> "Lidar":
        """With the usual figures for all that a file does not say."""
        columns = beams.columns or _USUAL_COLUMNS
        return cls(beams.elevations, columns, near=0.3, azimuths=beams.azimuths)

    def sector(self, dice: Dice) -> Rays:
        """The rays of one of the `SECTORS`."""
        shape = (len(self.elevations), self.columns // SECTORS)
        if self.repeats:
            return _rings(self.elevations, self.azimuths, shape[1])
        key = dice.count(0, 2**48)
        across, up = fractions(key, 0, 2 * math.prod(shape)).reshape(2, *shape)
        azimuths = (np.arange(shape[1]) + across - shape[1] / 2) * math.tau / (SECTORS * shape[1])
        spacing = self.elevations[1] - self.elevations[0]
        elevations = np.array(self.elevations)[:, None] + (up - 0.5) * spacing
        cos, sin = _cos_sin_of(azimuths)
        level, rise = _cos_sin_of(elevations * DEGREE)
        return Rays.of(sin / cos, rise / level / cos)


class LidarKind(NamedTuple):
    """Devices that are alike, of which `--beams any` makes one up."""

    lasers: tuple[int, ...]
    columns: tuple[int, ...]
    lowest: Span
    highest: Span
    crowding: Span  # toward the horizon: from 0 for equal steps, to 1
    heights: Span
    reach: Span
    share: int  # how often it is drawn

    def draw(self, dice: Dice) -> Lidar:
        """One such device."""
        lowest, highest = dice.between(*self.lowest), dice.between(*self.highest)
        crowding = dice.between(*self.crowding)
        steps = evenly(lowest, highest, dice.choice(self.lasers))
        shares = [step / (highest if step > 0 else lowest) for step in steps]  # of the way out
        elevations = tuple(
            step * (1 - crowding + crowding * share * share)
            for step, share in zip(steps, shares, strict=True)
        )
        columns = dice.choice(self.columns)
        height, reach = dice.between(*self.heights), dice.between(*self.reach)
        return Lidar(elevations, columns, height, reach, deviation=dice.between(0.01, 0.03))


def evenly(lowest: float, highest: float, lasers: int) -> tuple[float, ...]:
    """The elevations of lasers at equal steps."""
    spacing = (highest - lowest) / (lasers - 1)
    return tuple(lowest + n * spacing for n in range(lasers))


@functools.lru_cache(maxsize=8)
def _rings(elevations: tuple[float, ...], azimuths: tuple[float, ...], columns: int) -> Rays:
    """A stagger of whole columns gives the same rays, and would only widen the sector."""
    in_sweep = SECTORS * columns
    middles = (np.arange(columns) + 0.5 - columns / 2) * math.tau / in_sweep
    staggers = [math.remainder(one * DEGREE, math.tau / in_sweep) for one in azimuths or [0.0]]
    cos, sin = _cos_sin_of(middles - np.array(staggers)[:, None])
    level, rise = _cos_sin_of(np.array(elevations)[:, None] * DEGREE)
    return Rays.of(np.broadcast_to(sin / cos, (len(elevations), columns)), rise / level / cos)


@kernel
def _cos_sin_of(angles: Array) -> tuple[Array, Array]:
    """Of a grid of angles."""
    cos, sin = np.empty_like(angles), np.empty_like(angles)
    for row in range(angles.shape[0]):
        for column in range(angles.shape[1]):
            cos[row, column], sin[row, column] = cos_sin(angles[row, column])
    return cos, sin
