"""An instance's box from a few outermost points, so that a layout need touch no others."""

import numpy as np

from fractaldb_gen.core.arrays import Floats, Integers, Mask
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.core.random import draw
from fractaldb_gen.shapes.sampling import MAJOR, NOISE, RUNS, sample_runs

_POINTS_PER_SIDE = 48
_REACH, _ROW = 0, 1


@kernel
def outline(model: Floats) -> Floats:
    """(6, 48, 2): toward -x, -y, -z, x, y and z, the reach and row of the outermost points."""
    kept = min(_POINTS_PER_SIDE, len(model))
    sides = np.empty((6, kept, 2), np.float32)
    for side in range(6):
        outermost = sides[side]
        axis = side % 3
        sign = np.float32(-1 if side < 3 else 1)
        for row in range(len(model)):
            reach = sign * model[row, axis]
            at = min(row, kept - 1)
            if row >= kept and not reach > outermost[at, _REACH]:
                continue
            while at and reach > outermost[at - 1, _REACH]:  # an insertion sort
                outermost[at, _REACH] = outermost[at - 1, _REACH]
                outermost[at, _ROW] = outermost[at - 1, _ROW]
                at -= 1
            outermost[at, _REACH] = reach
            outermost[at, _ROW] = row
    return sides


@kernel
def _reach_of_sample(
    outermost: Floats, runs: Integers, size: int, at_least: np.float32
) -> np.float32:
    """How far a sample reaches on one side, or NaN if it has none of the outermost points."""
    for i in range(len(outermost)):
        if outermost[i, _REACH] <= at_least:
            return at_least
        row = int(outermost[i, _ROW])
        if row < runs[0, 0]:
            row += size
        sampled = False
        for n in range(RUNS):  # without branches, this is a few vector instructions
            sampled |= (runs[0, n] <= row) & (row < runs[1, n])
        if sampled:
            return outermost[i, _REACH]  # type: ignore[no-any-return]
    return np.float32(np.nan)


@kernel
def instance_bounds(
    outlines: Floats,
    slots: Integers,
    keys: Integers,
    noise: int,
    size: int,
) -> tuple[Floats, Mask]:
    """Each instance's lowest and highest corner, and whether the outlines were too few to tell."""
    bounds = np.empty((len(keys), 2, 3), np.float32)
    unsure = np.empty(len(keys), np.bool_)
    for k in range(len(keys)):
        major_runs = sample_runs(draw(keys[k], MAJOR), size, size - noise)
        noise_runs = sample_runs(draw(keys[k], NOISE), size, noise)
        unsure[k] = False
        for side in range(6):
            reach = np.float32(-np.inf)
            for part in range(2 if noise else 1):
                runs = noise_runs if part == NOISE else major_runs
                reach = _reach_of_sample(outlines[slots[k, part], side], runs, size, reach)
                unsure[k] |= np.isnan(reach)
            if side < 3:
                bounds[k, 0, side] = -reach
            else:
                bounds[k, 1, side - 3] = reach
    return bounds, unsure
