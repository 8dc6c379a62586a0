"""From what rays meet to what a real sensor reports: noise, steps, dropouts and flying points.

These errors are our own estimates. A camera's frame has 1 to 2 times its device's noise unless
`--sensor-noise` is given, broad bands of bias, and points that fly between the two sides of an
edge. It loses 2% of its rays, more at grazing angles, and most of those that meet a few dark
things.
"""

import math
from typing import NamedTuple

import numpy as np

from fractaldb_gen.core.arrays import Array, Floats, Integers
from fractaldb_gen.core.jit import inlined, kernel
from fractaldb_gen.core.random import draw, uniform
from fractaldb_gen.core.vectors import dot, vector_at
from fractaldb_gen.scenes.sensors.casting import Hits
from fractaldb_gen.scenes.sensors.fusion import gather_losses, smoothed
from fractaldb_gen.scenes.sensors.rays import Rays

LOST = -2
"""In place of a return's thing: the ray gave no point."""

FLYING = -1
"""In place of a return's thing: the point is in the air between two surfaces."""

MOST_ERROR = 0.2
"""No point that is on a thing is farther along its ray from the truth, in metres."""

_EDGE = 0.04  # neighbouring rays whose ranges differ by this share lie across an edge
_BANDS = 8  # across a view, and up it
_THINGS, _RAYS, _WARPS = range(3)  # draws of a view's key
_ERROR_BITS, _RIGHT_BITS, _UP_BITS, _FLYING_BITS, _LOSS_BITS = 0, 24, 34, 44, 54  # of a ray's draw


class Noise(NamedTuple):
    """How a sensor errs, in metres. z is a point's depth, and a is its angle of incidence."""

    near: float  # the least range that it reports
    far: float
    constant: float  # the range's standard deviation is constant + linear z + square z^2,
    linear: float = 0.0
    square: float = 0.0
    grazing: float = 0.0  # plus so much tan(a)^2
    lateral: float = 0.0  # the standard deviation of a ray's direction, in radians
    step: float = 0.0  # depth comes in steps of so much z^2, if it is found from disparity
    warp: float = 0.0  # broad bands of the view err by up to so much z^2
    dropout: float = 0.0  # the share of rays that are lost at random
    least_facing: float = 0.0  # rays are lost more and more often as cos(a) falls below this
    dark: float = 0.0  # the share of things that are dark or shiny, and so lose most rays
    faintest: float = 0.0  # or else materials decide: one whose reflectance is less than
    fading: float = 0.0  # faintest + fading range^2 loses rays in proportion
    flying: float = 0.0  # the share of rays at an edge that land between its two sides
    even_within: float = 0.0  # nearer surfaces are thinned to the density at this range
    smoothing: float = 0.0  # fused frames round a crease by up to so much,
    holes: int | None = None  # and lose rays in patches, whose places this key decides

    def scaled(self, factor: float) -> "Noise":
        """With errors of range that are so many times as large."""
        terms = ("constant", "linear", "square", "grazing", "warp")
        return self._replace(**{term: factor * getattr(self, term) for term in terms})


def measure(
    key: int,
    hits: Hits,
    rays: Rays,
    pose: Array,
    noise: Noise,
    out: Floats,
    reflectances: Floats | None = None,
) -> None:
    """Fill `out`, (rays, 4), with each ray's point and its thing. It spoils `hits.things`.

    With the `reflectances` of the world's faces, those decide what is dark.
    """
    true_ranges, things, facing = hits.ranges, hits.things, hits.facing
    ahead = rays.directions[1]  # a point's depth is so much of its range
    words = _words(draw(key, _RAYS), len(things))
    warps = _warps(draw(key, _WARPS), len(things) // rays.columns, rays.columns, noise.warp)
    spread = (noise.constant, noise.linear, noise.square, noise.grazing)
    ranges = _with_errors(words, true_ranges, facing, ahead, warps, *spread, noise.step)

    if reflectances is None:
        kept = _kept_by_thing(draw(key, _THINGS), things, noise.dark, noise.dropout)
    else:
        strength = (noise.faintest, noise.fading, noise.dropout)
        kept = _kept_by_material(reflectances, hits.drawn, hits.met, true_ranges, *strength)
    if noise.holes is not None:
        gather_losses(noise.holes, true_ranges, rays, pose, kept)
    if noise.smoothing:
        ranges = smoothed(ranges, rays, noise.smoothing)
    if noise.flying:
        _fly_at_edges(words, true_ranges, facing, rays.columns, noise.flying, ranges, things)
    limits = (noise.near, noise.far, noise.least_facing, noise.even_within)
    _lose(words, ranges, facing, kept, *limits, things)
    _put_points(words, ranges, things, rays.directions, noise.lateral, pose, out.reshape(-1))


@kernel
def _words(key: int, count: int) -> Integers:
    """One draw for each ray. Each random choice about the ray takes bits of its own."""
    words = np.empty(count, np.int64)
    for ray in range(count):
        words[ray] = draw(key, ray)
    return words


@kernel
def _with_errors(
    words: Integers,
    true_ranges: Floats,
    facing: Floats,
    ahead: Floats,
    warps: Floats,
    constant: float,
    linear: float,
    square: float,
    grazing: float,
    step: float,
) -> Floats:
    ranges = np.empty(len(words), np.float32)
    for ray in range(len(words)):
        true_range = np.float64(true_ranges[ray])
        z = true_range * ahead[ray]
        tan_squared = np.float32(1) / (facing[ray] * facing[ray]) - 1
        deviation = constant + linear * z + square * z * z + grazing * tan_squared
        reported = true_range + deviation * _bell(words[ray]) + warps[ray] * z * z
        if step:
            range_per_step = step * ahead[ray]
            reported = 1 / (range_per_step * np.rint(1 / (range_per_step * reported)))
        ranges[ray] = min(max(reported, true_range - MOST_ERROR), true_range + MOST_ERROR)
    return ranges


@kernel
def _fly_at_edges(
    words: Integers,
    true_ranges: Floats,
    facing: Floats,
    columns: int,
    share: float,
    ranges: Floats,
    things: Array,
) -> None:
    """Move a share of the points at edges part of the way to their left neighbour's surface."""
    for start in range(0, len(words), columns):
        for ray in range(np.uint64(start + 1), np.uint64(start + columns)):  # with no branch
            jump = true_ranges[ray - np.uint64(1)] - true_ranges[ray]
            step = abs(jump) * facing[ray]
            is_edge = (_EDGE * true_ranges[ray] < step) & (step < np.inf)
            flies = is_edge & (_fraction(words[ray], _FLYING_BITS) < share)
            between = np.float32(ranges[ray] + jump * _fraction(words[ray], _ERROR_BITS))
            ranges[ray] = between if flies else ranges[ray]
            things[ray] = FLYING if flies else things[ray]


@kernel
def _lose(
    words: Integers,
    ranges: Floats,
    facing: Floats,
    kept: Floats,
    near: float,
    far: float,
    least_facing: float,
    even_within: float,
    things: Array,
) -> None:
    """Lose rays that are out of range, and others by chance. `kept` is each one's at best."""
    per_facing = 2 / least_facing
    per_square_range = 1 / (even_within * even_within)
    for ray in range(len(words)):
        chance = kept[ray] * min(1.0, facing[ray] * per_facing - 1)
        chance *= min(1.0, ranges[ray] * ranges[ray] * per_square_range)
        is_lucky = _fraction(words[ray], _LOSS_BITS) < chance
        is_in_range = (near <= ranges[ray]) & (ranges[ray] <= far)
        things[ray] = things[ray] if is_lucky & is_in_range else LOST


@kernel
def _put_points(
    words: Integers,
    ranges: Floats,
    things: Array,
    directions: Floats,
    lateral: float,
    pose: Array,
    flat: Floats,
) -> None:
    to_x, to_y, to_z = vector_at(pose, 0), vector_at(pose, 1), vector_at(pose, 2)
    origin_x, origin_y, origin_z = pose[0, 3], pose[1, 3], pose[2, 3]
    for ray in range(len(words)):
        right = directions[0, ray] + lateral * _centred(words[ray], _RIGHT_BITS)
        up = directions[2, ray] + lateral * _centred(words[ray], _UP_BITS)
        direction = (right, np.float64(directions[1, ray]), up)
        flat[4 * ray] = origin_x + ranges[ray] * dot(to_x, direction)
        flat[4 * ray + 1] = origin_y + ranges[ray] * dot(to_y, direction)
        flat[4 * ray + 2] = origin_z + ranges[ray] * dot(to_z, direction)
        flat[4 * ray + 3] = things[ray]


@inlined
def _fraction(word: int, first_bit: int) -> float:
    """Ten bits of a draw, as a number in [0, 1)."""
    ten_bits = np.int32(
        (word >> first_bit) & 1023
    )  # AVX2 can make floats of these, and not of int64
    return float(ten_bits) / 1024


@inlined
def _centred(word: int, first_bit: int) -> float:
    """Ten bits of a draw, as a uniform number with mean 0 and standard deviation 1."""
    return (_fraction(word, first_bit) - 511.5 / 1024) * math.sqrt(12)


@inlined
def _bell(word: int) -> float:
    """A draw's first 24 bits, as a nearly normal number that stays within 3 deviations."""
    total = (word & 255) + ((word >> 8) & 255) + ((word >> 16) & 255)
    return (float(np.int32(total)) - 382.5) / 128


@kernel
def _warps(key: int, rows: int, columns: int, reach: float) -> Floats:
    """For each ray, a value within `reach` of 0 that changes slowly across the view and up it."""
    by_row = _bands(draw(key, 0), rows, reach / 2)
    by_column = _bands(draw(key, 1), columns, reach / 2)
    warps = np.empty(rows * columns, np.float32)
    for row in range(rows):
        for column in range(columns):
            warps[np.uint64(row * columns + column)] = by_row[row] + by_column[column]
    return warps


@kernel
def _bands(key: int, length: int, reach: float) -> Array:
    values = np.empty(length)
    for band in range(_BANDS):
        first, last = band * length // _BANDS, (band + 1) * length // _BANDS
        start = uniform(key, band, -reach, reach)
        end = uniform(key, band + 1, -reach, reach)
        for i in range(first, last):
            values[i] = start + (end - start) * (i - first) / (last - first)
    return values


@kernel
def _kept_by_material(
    reflectances: Floats,
    drawn: Array,
    met: Floats,
    ranges: Floats,
    faintest: float,
    fading: float,
    dropout: float,
) -> Floats:
    """For each ray, the share of such rays that its face returns from so far."""
    kept = np.empty(len(met), np.float32)
    for ray in range(len(met)):
        kept[ray] = reflectances[np.uint32(drawn[np.uint32(met[ray])])]
    for ray in range(len(met)):  # apart from the look-ups, this takes vectors
        needed = np.float32(faintest) + np.float32(fading) * ranges[ray] * ranges[ray]
        kept[ray] = min(kept[ray] / needed, np.float32(1 - dropout))
    return kept


@kernel
def _kept_by_thing(key: int, things: Array, dark: float, dropout: float) -> Floats:
    """For each ray, the share of such rays that its thing returns."""
    last = 0
    for thing in things:
        last = max(last, thing)
    by_thing = np.empty(last + 1, np.float32)
    for thing in range(last + 1):
        is_dark = uniform(key, 2 * thing, 0.0, 1.0) < dark
        by_thing[thing] = uniform(key, 2 * thing + 1, 0.1, 0.7) if is_dark else 1 - dropout

    by_ray = np.empty(len(things), np.float32)
    for ray in range(len(things)):
        by_ray[ray] = by_thing[np.uint32(things[ray])]
    return by_ray
