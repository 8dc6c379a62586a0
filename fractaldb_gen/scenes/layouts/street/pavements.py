"""What is on a pavement or a verge: people, poles, trees, and all that a town puts there."""

import math

from fractaldb_gen.scenes.layouts.site import rule
from fractaldb_gen.scenes.layouts.street.road import Roadside
from fractaldb_gen.scenes.layouts.street.street import NEAR, REACH, Street
from fractaldb_gen.shapes.street.cycles import PARKED

_FURNITURE = {
    "street bins": 6,
    "street cabinet": 3,
    "street bench": 2,
    "signboard": 2,
    "bollard": 3,
    "shelter": 1,
    "traffic_cone": 1,
}


def fill_pavement(street: Street, roadside: Roadside) -> None:
    _people(street, roadside)
    _poles(street, roadside)
    if street.district.is_rural:
        _verge(street, roadside)
    else:
        _furniture(street, roadside)
        _parked_cycles(street, roadside)
        _kerbside(street, roadside)


@rule("people")
def _people(street: Street, roadside: Roadside) -> None:
    """Alone, or in groups that walk together or stand and talk."""
    dice = street.dice
    for _ in range(dice.count(0, street.district.people)):
        along = dice.within(NEAR - 5)
        across = dice.between(roadside.kerb, roadside.back - roadside.sign * 0.5)
        heading = dice.choice((0.0, math.pi))
        spread = dice.choice((0.25, 0.25, math.pi))
        for n in range(dice.choice((1, 1, 1, 2, 2, 4))):
            place = (along + n * dice.within(0.9), across - roadside.sign * 0.75 * (n % 2))
            street.stand(street.pick("Pedestrian"), *place, heading + dice.within(spread))


@rule("poles")
def _poles(street: Street, roadside: Roadside) -> None:
    across = roadside.kerb + roadside.sign * street.dice.between(0.4, 1.2)
    for along in street.places(NEAR + 10, 8, 40):
        street.stand(street.fixture("pole", "pole"), along, across, roadside.facing)


@rule("street furniture")
def _furniture(street: Street, roadside: Roadside) -> None:
    dice = street.dice
    for along in street.places(NEAR, 2, dice.between(20, 60)):
        piece = street.pick(dice.weighted(_FURNITURE))
        across = roadside.behind(-piece.size[0] / 2 - dice.between(0.1, 0.8))
        street.stand(piece, along, across, roadside.facing + dice.within(0.1))


@rule("parked cycles")
def _parked_cycles(street: Street, roadside: Roadside) -> None:
    dice = street.dice
    if dice.chance(0.6):
        return
    kind = dice.choice(("bicycle", "bicycle", "motorcycle"))
    along, yaw = dice.within(30), roadside.facing + dice.within(0.9)
    for n in range(dice.count(1, 4)):
        street.stand(street.pick(kind, PARKED), along + 1.1 * n, roadside.behind(-1.1), yaw)


@rule("kerbside")
def _kerbside(street: Street, roadside: Roadside) -> None:
    """A row of trees, shrubs, bollards or railings, or nothing."""
    dice = street.dice
    across = roadside.kerb + roadside.sign * 0.9
    kind = dice.weighted({"nothing": 8, "trees": 6, "shrubs": 2, "bollards": 2, "rails": 2})
    start = dice.between(-35, 15)
    if kind == "trees":
        for along in street.places(60, 7, 20):
            street.sow_tree(along, across)
    elif kind == "shrubs":
        for along in street.places(NEAR, 3, 16):
            street.sow(dice.choice(("bush", "grass")), along, across, roadside.facing, 0.7)
    elif kind == "bollards":
        bollard = street.fixture("bollard", "pole")
        for n in range(dice.count(3, 8)):
            street.stand(bollard, start + 1.8 * n, across, 0.0)
    elif kind == "rails":
        street.line("rails", (start, start + dice.between(6, 24)), across, roadside.facing)


@rule("verge")
def _verge(street: Street, roadside: Roadside) -> None:
    dice, sign = street.dice, roadside.sign
    if dice.chance(0.4):
        stretch = (dice.between(-REACH, -10), dice.between(10, REACH))
        street.line("guard rail", stretch, roadside.kerb + sign * 0.3, roadside.facing)
    for along in street.places(NEAR, 4, dice.between(8, 25)):
        street.sow("grass", along, roadside.behind(dice.between(0, 2)), roadside.facing)
    if dice.chance(0.4):
        street.stand(street.pick("signboard"), dice.within(NEAR), roadside.behind(1), math.pi)
