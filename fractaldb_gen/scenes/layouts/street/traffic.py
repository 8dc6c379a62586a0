"""What is on the road: moving, queuing and parked vehicles, people who cross, and road works."""

import math

from fractaldb_gen.core.angles import QUARTER_TURN, cos_sin
from fractaldb_gen.scenes.layouts.site import Piece, rule
from fractaldb_gen.scenes.layouts.street.road import Lane, Roadside
from fractaldb_gen.scenes.layouts.street.street import NEAR, REACH, Street
from fractaldb_gen.shapes.assembly import SIDES, Range
from fractaldb_gen.shapes.street.cycles import PARKED, RIDDEN


def fill_road(street: Street) -> None:
    """All but the parked cars."""
    dice, road = street.dice, street.road
    if road.median:
        _median(street)
    if dice.chance(0.15):
        _road_works(street, dice.choice(road.sides))
    if street.district.people:
        for roadside in road.sides:
            _cyclists(street, roadside)
        _people_crossing(street)
    if street.ground.junction:
        _cross_traffic(street, street.ground.junction)
    for lane in road.lanes:
        _traffic(street, lane)


def _vehicle(street: Street) -> Piece:
    dice = street.dice
    if dice.chance(street.district.lorries):
        return street.pick("bus") if dice.chance(0.35) else street.lorry()
    return street.pick("motorcycle", RIDDEN) if dice.chance(0.04) else street.car()


@rule("traffic")
def _traffic(street: Street, lane: Lane) -> None:
    """It flows, but for a queue in some lanes."""
    dice = street.dice
    headway = dice.between(*street.district.headway)
    queue = dice.between(-35, 25) if dice.chance(0.12) else math.inf
    along = -REACH + dice.between(0, headway)
    while along < REACH:
        vehicle = _vehicle(street)
        length = vehicle.size[0]
        yaw = lane.heading + dice.within(0.3 if dice.chance(0.06) else 0.04)
        street.stand(vehicle, along + length / 2, lane.middle + dice.within(0.4), yaw)
        is_queuing = queue <= along < queue + 30
        ahead = along + length + (dice.between(1, 3) if is_queuing else dice.between(4, headway))
        along = min(ahead, max(queue, along + length + 1)) if along < queue else ahead


@rule("cross traffic")
def _cross_traffic(street: Street, junction: Range) -> None:
    """Vehicles that come along the other road, and some that turn."""
    dice = street.dice
    middle, half = (junction[0] + junction[1]) / 2, (junction[1] - junction[0]) / 2
    right, left = (side.behind(-2 if side.bank else 30) for side in street.road.sides)
    for _ in range(dice.count(1, 6)):
        side = dice.choice(SIDES)
        along = middle + side * dice.between(1.4, max(1.4, half - 1))
        across = dice.between(right, left)
        street.stand(_vehicle(street), along, across, side * QUARTER_TURN + dice.within(0.15))
    for _ in range(dice.count(0, 2)):
        across = dice.between(*(side.edge for side in street.road.sides))
        street.stand(street.car(), middle + dice.within(half), across, dice.within(math.pi))


@rule("cyclists")
def _cyclists(street: Street, roadside: Roadside) -> None:
    dice = street.dice
    for _ in range(dice.choice((0, 0, 1, 1, 2, 3))):
        across = roadside.edge - roadside.sign * dice.between(0.3, 1)
        if dice.chance(0.3):
            across = (roadside.kerb + roadside.back) / 2
        yaw = roadside.heading + dice.within(math.pi if dice.chance(0.15) else 0.12)
        street.stand(street.cyclist(), dice.within(NEAR - 5), across, yaw)


@rule("people crossing")
def _people_crossing(street: Street) -> None:
    dice = street.dice
    right, left = street.road.sides
    crossing = dice.within(30)
    for _ in range(dice.choice((0, 0, 0, 1, 2, street.district.people))):
        along, across = crossing + dice.within(2), dice.between(right.kerb, left.kerb)
        yaw = dice.choice(SIDES) * QUARTER_TURN + dice.within(0.3)
        street.stand(street.pick("Pedestrian"), along, across, yaw)


@rule("median")
def _median(street: Street) -> None:
    dice, middle = street.dice, street.road.middle
    kind = dice.choice(("guard rail", "guard rail", "garden wall", "hedge", "trees"))
    if kind == "trees":
        for along in street.places(REACH, 8, 20):
            street.sow_tree(along, middle)
            street.sow("grass", along + 3, middle, QUARTER_TURN, 0.6)
        return
    for block in street.blocks(60):
        street.line(kind, block, middle, QUARTER_TURN)


@rule("road works")
def _road_works(street: Street, roadside: Roadside) -> None:
    """Cones that lead up to barriers, and a digger or a skip behind those."""
    dice, sign = street.dice, roadside.sign
    along = dice.between(-30, 20)
    across = roadside.edge - sign * dice.between(0, 1)
    for n in range(dice.count(2, 6)):
        cone = street.pick("traffic_cone")
        street.stand(cone, along - 1 - 1.8 * n, across + sign * 0.3 * n, dice.within(math.pi))
    machine = street.pick(dice.choice(("construction_vehicle", "construction_vehicle", "skip")))
    street.stand(machine, along + 5, across + sign * 2.1, roadside.heading + dice.within(0.1))
    for _ in range(dice.count(2, 7)):
        barrier = street.pick("barrier")
        length = barrier.size[1] + 0.15
        street.stand(barrier, along + length / 2, across, roadside.facing + dice.within(0.06))
        along += length


@rule("parked cars")
def park(street: Street, roadside: Roadside) -> None:
    """Along the kerb, half on it, or in bays at an angle to it."""
    dice, sign = street.dice, roadside.sign
    if roadside.parking == "none":
        return
    if roadside.parking == "angled":
        angle = dice.choice((0.8, 1.05, QUARTER_TURN, QUARTER_TURN)) * dice.choice(SIDES)
        for block in street.blocks(dice.between(20, NEAR)):
            fill_bays(street, block, roadside.kerb - sign * 2.6, angle, dice.between(0.2, 0.7))
        return

    across = roadside.edge + sign * 1.05
    taken = dice.between(0.15, 0.95)
    for along, end in street.blocks(60):
        while along < end - 4:
            if not dice.chance(taken):
                along += dice.between(4, 12)
                continue
            vehicle = _parked(street)
            length = vehicle.size[0]
            yaw = roadside.heading + math.pi * dice.chance(0.15) + dice.within(0.06)
            street.stand(vehicle, along + length / 2, across + dice.within(0.2), yaw)
            along += length + dice.between(0.5, 2.2)


def _parked(street: Street) -> Piece:
    dice = street.dice
    if dice.chance(0.93):
        return street.car()
    kind = dice.choice(("lorry", "trailer", "skip", "motorcycle"))
    if kind == "lorry":
        return street.lorry()
    return street.pick(kind, PARKED if kind == "motorcycle" else (0.0, 2.4))


def fill_bays(street: Street, stretch: Range, across: float, angle: float, taken: float) -> None:
    """A row of bays at an angle to the road, of which a share is taken."""
    dice = street.dice
    step = dice.between(2.4, 2.9) / abs(cos_sin(angle)[1])
    for bay in range(int((stretch[1] - stretch[0]) / step)):
        if dice.chance(taken):
            yaw = angle + math.pi * dice.chance(0.35) + dice.within(0.06)
            along = stretch[0] + (bay + 0.5) * step
            street.stand(street.car(), along, across + dice.within(0.35), yaw)
