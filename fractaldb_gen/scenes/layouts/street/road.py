"""A cut across the road: where its lanes, kerbs and pavements are, to the left of the origin."""

import math
from typing import NamedTuple

from fractaldb_gen.core.angles import QUARTER_TURN
from fractaldb_gen.core.dice import Dice
from fractaldb_gen.scenes.layouts.street.districts import District
from fractaldb_gen.shapes.assembly import SIDES

_PARKING_WIDTHS = {"none": 0.3, "along": 2.1, "on kerb": 1.1, "angled": 5.2}


class Lane(NamedTuple):
    middle: float
    heading: float  # 0 or a half turn


class Roadside(NamedTuple):
    """One side of the road, from its last lane outward."""

    sign: int  # 1 on the left, and -1 on the right
    heading: float  # of the nearest traffic
    parking: str
    edge: float  # of the last lane
    kerb: float
    back: float  # of the pavement or the verge
    bank: float  # the slope of one behind that, or 0

    @property
    def facing(self) -> float:
        """The yaw of what faces the road."""
        return -self.sign * QUARTER_TURN

    def behind(self, distance: float) -> float:
        """The place across that is so far behind the pavement."""
        return self.back + self.sign * distance


class Road(NamedTuple):
    lanes: list[Lane]
    sides: list[Roadside]  # the right, and then the left
    middle: float
    median: float  # its width, or 0


def draw_road(dice: Dice, district: District) -> Road:
    """Traffic keeps to the right or to the left, and the origin is in a lane that heads along."""
    width = dice.between(2.7, 3.7)
    each_way = dice.choice(district.lanes)
    median = dice.between(1.5, 5) if dice.chance(district.median) else 0.0
    own_side = 1 if dice.chance(0.3) else -1
    is_single = each_way == 1 and not district.is_rural and dice.chance(0.25)

    offsets = [0.0] if is_single else [median / 2 + (n + 0.5) * width for n in range(each_way)]
    middle = -own_side * dice.choice(offsets)
    lanes, sides = [], []
    for sign in SIDES:
        heading = 0.0 if sign == own_side else math.pi
        if sign == own_side or not is_single:
            lanes += [Lane(middle + sign * offset, heading) for offset in offsets]
        parking = dice.choice(district.parking)
        edge = middle + sign * (offsets[-1] + width / 2)
        kerb = edge + sign * _PARKING_WIDTHS[parking]
        back = kerb + sign * (dice.between(1.5, 3) if dice.chance(0.6) else dice.between(3, 6.5))
        has_bank = dice.chance(0.6 if district.is_rural else 0.1)
        bank = dice.between(-0.3, 0.45) if has_bank else 0.0
        sides.append(Roadside(sign, heading, parking, edge, kerb, back, bank))
    return Road(lanes, sides, middle, median)
