"""Whether a cloud is upright and at a detector's scale, and if not, what is wrong with it.

The judge is a small network, and often unsure. So each fault that it suspects is undone in turn.
Undoing the true one gives a cloud that looks right to the judge, and in which objects are found.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from fractaldb_gen.core import axes
from fractaldb_gen.core.arrays import Array, Floats
from fractaldb_gen.detection.candidates import Candidates
from fractaldb_gen.detection.levelling import find_level
from fractaldb_gen.detection.metrics import LIKELY
from fractaldb_gen.detection.overview import FEET, VERDICTS

Judge = Callable[[Floats], Array]
"""From a levelled cloud, the chance of each of the `VERDICTS`."""

Look = Callable[[Floats], Iterator[Candidates]]
"""From a levelled cloud, what is found in each tile, beginning with the fullest."""

RIGHT = "z"
_SUSPECT = 0.02  # the chance from which a fault is undone
_LEAST_CHANCE = 1e-4
_SCALE_STEPS = 6  # by the factor of feet, which together reach from millimetres to metres

# Merits, which are logarithms of odds.
_BENEFIT = 5  # of the doubt, for the cloud as it is
_PLAIN = 2  # from which that needs no comparison
_OUT_OF_THE_RUNNING = 8  # behind the best, by the judge alone
_CLEAR = 2  # ahead of every other fault, for one to be named
_BEYOND_DOUBT = 3.5  # between the cloud as it is and a fault, for either to rule out the other
_WEIGHT_OF_BOXES = 6

# Numbers of sure boxes.
_TELLING = 5  # no more are counted
_BY_CHANCE = 0.3
_CONVINCING = 1.5  # with so many, a cloud is right whatever the judge would say
_CONVINCING_IN_A_CROWD = 2.5

_CROWD = 80  # candidates, among which a few look sure even in a cloud that lies


class _Theory(NamedTuple):
    """What may be the matter with a cloud, and the cloud after that is undone."""

    merit: float
    verdict: str
    mended: Floats


def likely_verdicts(points: Floats, found: Candidates, judge: Judge, look: Look) -> list[str]:
    """Those of the `VERDICTS` on a levelled cloud that cannot be ruled out. Mostly that is one.

    `found` is what its fullest tile holds.
    """
    is_crowded = len(found.boxes) > _CROWD
    if _sure_boxes(found) > (_CONVINCING_IN_A_CROWD if is_crowded else _CONVINCING):
        return [RIGHT]
    chances = judge(points)
    as_it_is = _Theory(2 * _merit(chances, RIGHT) + _BENEFIT, RIGHT, points)
    own_merit = _borne_out(as_it_is, found).merit
    if own_merit > _PLAIN and not is_crowded:
        return [RIGHT]

    faults = list(_suspected(points, chances, judge))
    least = max(theory.merit for theory in (as_it_is, *faults)) - _OUT_OF_THE_RUNNING
    rivals = [_borne_out(one, next(look(one.mended), None)) for one in faults if one.merit > least]
    best = max((rival.merit for rival in rivals), default=-math.inf)
    has_boxes = (found.scores >= LIKELY).any()  # without any, to take it wrongly does no harm
    if own_merit - best > (_BEYOND_DOUBT if has_boxes else 0):
        return [RIGHT]
    leading = [rival.verdict for rival in rivals if rival.merit > best - _CLEAR]
    return leading if best - own_merit > _BEYOND_DOUBT else [RIGHT, *leading]


def _suspected(points: Floats, chances: Array, judge: Judge) -> Iterator[_Theory]:
    """The faults that the judge finds possible, with the merit that it alone gives them."""
    for fault, chance in zip(VERDICTS, chances, strict=True):
        if fault != RIGHT and chance > _SUSPECT:
            mended, then = _undone(fault, points, judge)
            yield _Theory(_merit(chances, fault) + _merit(then, RIGHT), fault, mended)


def _undone(fault: str, points: Floats, judge: Judge) -> tuple[Floats, Array]:
    """The cloud without the fault, and the judge's chances on that."""
    if fault in axes.OTHER_UPS:
        upright = axes.to_upright(points, fault)
        points = find_level(upright, along_walls=True).points_from_scan(upright)
        return points, judge(points)

    for _ in range(_SCALE_STEPS):
        points = points / FEET if fault == "large" else points * FEET
        chances = judge(points)
        if VERDICTS[chances.argmax()] != fault:
            break
    return points, chances


def _merit(chances: Array, verdict: str) -> float:
    return math.log(max(chances[VERDICTS.index(verdict)], _LEAST_CHANCE))


def _borne_out(theory: _Theory, found: Candidates | None) -> _Theory:
    """With the merit of what is found in its cloud."""
    sure_boxes = 0 if found is None else _sure_boxes(found)
    gain = _WEIGHT_OF_BOXES * math.log(sure_boxes + _BY_CHANCE)
    return theory._replace(merit=theory.merit + gain)


def _sure_boxes(found: Candidates) -> float:
    """About their number, up to a few."""
    return float((np.sort(found.scores)[-_TELLING:] ** 2).sum())
