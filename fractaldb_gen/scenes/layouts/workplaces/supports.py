"""What small things are put on: a table, a shelf or a bin. Each knows how it is seen."""

import math
from typing import NamedTuple

from fractaldb_gen.core.angles import DEGREE, cos_sin
from fractaldb_gen.scenes.layouts.site import rule, standing
from fractaldb_gen.scenes.layouts.workplaces.workplace import Workplace
from fractaldb_gen.scenes.space import reaches_of
from fractaldb_gen.scenes.world import Box, Vantage
from fractaldb_gen.shapes.assembly import centred, inset

_BOARD = 0.02  # metres thick
_BIN_WALL = 0.008
_AWAY_FROM_WALL = (-1.3, 1.3)  # bearings, when the wall is at the least x

OVER_A_TABLE = Vantage(
    support=0.0,
    heights=(0.3, 0.9),
    distances=(0.25, 1.0),
    pitches=(15 * DEGREE, 85 * DEGREE),
    lidar_heights=(0.1, 0.3),
    hovers=True,
)
_INTO_A_BIN = OVER_A_TABLE._replace(
    heights=(0.55, 1.1),
    distances=(0.03, 0.35),
    pitches=(50 * DEGREE, 89 * DEGREE),
    lidar_heights=(0.2, 0.4),
)
_INTO_A_SHELF = OVER_A_TABLE._replace(
    heights=(0.12, 0.5), distances=(0.55, 1.2), pitches=(0.0, 40 * DEGREE), bearings=(-0.6, 0.6)
)


class Support(NamedTuple):
    """A level rectangle along the axes, or the circle in it, and the furniture that it is of."""

    x: float
    y: float
    z: float
    depth: float
    width: float
    furniture: Box
    is_round: bool = False

    def holds(self, box: Box) -> bool:
        """Whether all of a box is over it."""
        x, y = abs(box.x - self.x), abs(box.y - self.y)
        if self.is_round:
            radius = math.sqrt(box.depth * box.depth + box.width * box.width) / 2
            return math.sqrt(x * x + y * y) + radius <= 0.49 * self.depth  # its rim has corners
        reach_x, reach_y = reaches_of(box.depth, box.width, *cos_sin(box.yaw))
        return x + reach_x <= self.depth / 2 and y + reach_y <= self.width / 2


@rule("table")
def table(room: Workplace) -> Support:
    """Against a wall, or free."""
    dice = room.dice
    is_round = dice.chance(0.15)
    piece = room.pick("round table" if is_round else "work bench")
    depth, width, height = piece.size
    is_free = is_round or dice.chance(0.5)
    x = dice.within(0.4) if is_free else depth / 2 + dice.between(0, 0.1) - room.half_floor[0]
    box = standing(piece.size, x, dice.within(0.4), 0.0)
    room.put(piece._replace(segment=room.segment("support")), box)
    room.vantage = OVER_A_TABLE._replace(support=height)
    if not is_free:
        room.vantage = room.vantage._replace(bearings=_AWAY_FROM_WALL)
    return Support(box.x, box.y, height, depth, width, box, is_round)


@rule("bin")
def open_bin(room: Workplace) -> Support:
    """It stands on a table."""
    dice = room.dice
    under = table(room)
    most = 0.68 if under.is_round else 0.95  # of the table's sides
    depth = min(dice.between(0.3, 0.55), most * under.depth)
    width = min(depth * dice.between(1.2, 1.6), most * under.width)
    x, y = centred(depth, under.x), centred(width, under.y)
    bottom = under.z + _BIN_WALL
    z = (bottom, bottom + dice.between(0.08, 0.28))

    room.block("support", x, y, (under.z, bottom))
    for end in (x[0], x[1] - _BIN_WALL):
        room.block("support", (end, end + _BIN_WALL), y, z)
    for side in (y[0], y[1] - _BIN_WALL):
        room.block("support", inset(x, _BIN_WALL), (side, side + _BIN_WALL), z)
    assert room.vantage
    room.vantage = _INTO_A_BIN._replace(support=bottom, bearings=room.vantage.bearings)
    inner = (depth - 2 * _BIN_WALL, width - 2 * _BIN_WALL)
    return Support(under.x, under.y, bottom, *inner, under.furniture)


@rule("shelf")
def shelf(room: Workplace) -> Support:
    """One board of a set of shelves, which has its back to a wall."""
    dice = room.dice
    depth, width = dice.between(0.28, 0.55), dice.between(0.6, 1.3)
    spacing, boards = dice.between(0.34, 0.52), dice.count(3, 4)
    wall = -room.half_floor[0]
    x, y = (wall, wall + depth), centred(width, dice.within(0.4))
    tops = [0.1 + n * spacing for n in range(boards + 1)]

    for top in tops:
        room.block("support", x, y, (top - _BOARD, top))
    is_open = dice.chance(0.35)
    uprights = [(x[0], x[0] + 0.03), (x[1] - 0.03, x[1])] if is_open else [x]
    for upright in uprights:
        for side in (y[0] - _BOARD, y[1]):
            room.block("support", upright, (side, side + _BOARD), (0.0, tops[-1]))

    z = dice.choice(tops[1:-1])
    room.vantage = _INTO_A_SHELF._replace(support=z)
    whole = standing((depth, width + 2 * _BOARD, tops[-1]), sum(x) / 2, sum(y) / 2, 0.0)
    return Support(whole.x, whole.y, z, depth, width, whole)
