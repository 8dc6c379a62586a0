"""The street of edition 1: straight, level and along x, with the origin in one of its lanes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from fractaldb_gen.core.angles import QUARTER_TURN
from fractaldb_gen.scenes.layouts.layout import Layout
from fractaldb_gen.scenes.layouts.site import Piece, Site, rule, standing
from fractaldb_gen.scenes.world import Box, World
from fractaldb_gen.settings.layouts import SiteSettings
from fractaldb_gen.shapes.assembly import SIDES, Range, divided
from fractaldb_gen.shapes.clutter import clutter_parts
from fractaldb_gen.shapes.forms import BOX, TOP
from fractaldb_gen.shapes.instances import InstanceSource
from fractaldb_gen.shapes.traffic import Traffic

_REACH = 80.0  # of the street, each way
_BUSY = 50.0  # traffic and small things are no farther
_KERB = 0.12
_OWN_CAR = (5.0, 2.2, 2.5)  # the space that the sensor's vehicle takes
_PARKING = 2.2


@dataclass
class Street(Site):
    """Level ground under the sky."""

    kinds = Traffic.kinds
    scenery = ("road", "sidewalk", "building", "fence", "vegetation", "pole", "clutter")

    def along(self, reach: float, least_step: float, most_step: float) -> Iterator[float]:
        """Places along x, with random steps between them."""
        x = -reach + self.dice.between(0, most_step)
        while x < reach:
            yield x
            x += self.dice.between(least_step, most_step)

    def stand(self, piece: Piece, x: float, y: float, yaw: float, bottom: float = 0.0) -> None:
        """Put a thing here, if there is room."""
        self.put_if_free(piece, standing(piece.size, x, y, yaw, bottom))

    def block(self, scenery: str, x: Range, y: Range, height: float) -> Box:
        """Add a plain box on the ground."""
        size = (abs(x[1] - x[0]), abs(y[1] - y[0]), height)
        box = standing(size, (x[0] + x[1]) / 2, (y[0] + y[1]) / 2, 0.0)
        self.add_scenery(scenery, BOX, box)
        return box


class FlatStreetLayout(Layout):
    """Lanes of traffic between parked cars, sidewalks, trees and façades, with crossings."""

    own: SiteSettings
    scenery = Street.scenery

    def borrowed_parts(self) -> dict[str, int]:
        return {"family traffic": Traffic.version} | clutter_parts()

    def arrange(self, key: int, instances: InstanceSource) -> World | None:
        dice = self.edition.dice(key)
        street = Street(
            instances, (_REACH, _REACH), math.inf, self.settings, self.own, self.edition, dice
        )
        street.add_scenery("road", TOP, Box(0, 0, 0, 4 * _REACH, 4 * _REACH, 0))
        street.reserve(standing(_OWN_CAR, 0, 0, 0))

        lane = dice.between(3.0, 3.7)
        lanes_each_way = dice.choice((1, 1, 2))
        middle = (dice.count(1, lanes_each_way) - 0.5) * lane  # traffic keeps to the right
        blocks = _blocks(street)
        for side in SIDES:
            heading = math.pi if side > 0 else 0.0
            for n in range(lanes_each_way):
                _traffic(street, middle + side * (n + 0.5) * lane, heading)
            edge = middle + side * lanes_each_way * lane
            _cyclists(street, edge - side * 0.5, heading)
            _roadside(street, blocks, edge, side, heading)
        _people_crossing(street, middle, lane)
        return street if street.objects else None


@rule("blocks")
def _blocks(street: Street) -> list[Range]:
    """The stretches that have sidewalks. Between two, another road crosses, with its own cars."""
    dice = street.dice
    if dice.chance(0.6):
        return [(-_REACH, _REACH)]
    crossing = dice.within(35)
    for _ in range(dice.count(1, 5)):
        side = dice.choice(SIDES)
        yaw = side * QUARTER_TURN + dice.within(0.3)
        street.stand(street.pick("Car"), crossing + side * 1.8, dice.within(30), yaw)
    return [(-_REACH, crossing - 5), (crossing + 5, _REACH)]


@rule("traffic")
def _traffic(street: Street, y: float, heading: float) -> None:
    dice = street.dice
    for x in street.along(_BUSY, 7, dice.between(25, 90)):
        street.stand(street.pick("Car"), x, y + dice.within(0.3), heading + dice.within(0.04))


@rule("cyclists")
def _cyclists(street: Street, y: float, heading: float) -> None:
    dice = street.dice
    for _ in range(dice.count(0, 2)):
        x = dice.within(_BUSY * 0.7)
        street.stand(street.pick("Cyclist"), x, y, heading + dice.within(0.1))


@rule("people crossing")
def _people_crossing(street: Street, middle: float, lane: float) -> None:
    dice = street.dice
    for _ in range(dice.choice((0, 0, 1, 3))):
        x, y = dice.within(_BUSY * 0.6), middle + dice.within(lane)
        street.stand(street.pick("Pedestrian"), x, y, dice.choice(SIDES) * QUARTER_TURN)


@rule("roadside")
def _roadside(street: Street, blocks: list[Range], edge: float, side: int, heading: float) -> None:
    """From the road's edge outward: parked cars, the sidewalk, gardens and buildings."""
    dice = street.dice
    has_parking = dice.chance(0.65)
    kerb = edge + side * _PARKING if has_parking else edge
    back = kerb + side * dice.between(1.8, 4.5)
    for block in blocks:
        street.reserve(street.block("sidewalk", block, (kerb, back), _KERB))
        _buildings(street, block, back, side)

    if has_parking:
        _parked_cars(street, blocks, (edge + kerb) / 2, heading)
    _walkers(street, blocks, kerb, back)
    _poles(street, blocks, kerb + side * 0.4, heading + math.pi)
    _cartons(street, blocks, back - side * 0.4)
    _plants(street, blocks, back, side)


def _beside(
    street: Street, blocks: list[Range], least_step: float, most_step: float
) -> Iterator[float]:
    """Places along x that are not on a crossing."""
    places = street.along(_BUSY, least_step, most_step)
    return (x for x in places if any(start + 2 < x < end - 2 for start, end in blocks))


@rule("parked cars")
def _parked_cars(street: Street, blocks: list[Range], line: float, heading: float) -> None:
    dice = street.dice
    for x in _beside(street, blocks, 5.2, dice.between(7, 25)):
        y = line + dice.within(0.1)
        street.stand(street.pick("Car"), x, y, heading + dice.within(0.04))


@rule("walkers")
def _walkers(street: Street, blocks: list[Range], kerb: float, back: float) -> None:
    dice = street.dice
    for x in _beside(street, blocks, 0.8, dice.between(15, 70)):
        yaw = dice.choice((0.0, math.pi, dice.within(math.pi))) + dice.within(0.3)
        street.stand(street.pick("Pedestrian"), x, dice.between(kerb, back), yaw, _KERB)


@rule("poles")
def _poles(street: Street, blocks: list[Range], y: float, yaw: float) -> None:
    for x in _beside(street, blocks, 10, 35):
        pole = street.pick("pole")._replace(segment=street.segment("pole"))
        street.stand(pole, x, y, yaw, _KERB)


@rule("cartons")
def _cartons(street: Street, blocks: list[Range], y: float) -> None:
    for x in _beside(street, blocks, 10, 60):
        street.stand(street.pick("carton"), x, y, 0.0, _KERB)


@rule("plants")
def _plants(street: Street, blocks: list[Range], back: float, side: int) -> None:
    dice = street.dice
    for x in _beside(street, blocks, 6, dice.between(15, 60)):
        plant = street.pick(dice.choice(("tree", "bush")))
        box = standing(plant.size, x, back + side * dice.between(0.7, 2.5), QUARTER_TURN)
        street.add_scenery("vegetation", plant.mesh, box)  # its crown may hang over other things


@rule("buildings")
def _buildings(street: Street, block: Range, back: float, side: int) -> None:
    """A terrace on the sidewalk, or houses that stand apart behind fences."""
    dice = street.dice
    is_terrace = dice.chance(0.5)
    for start, end in divided(block, math.ceil((block[1] - block[0]) / dice.between(12, 22))):
        garden = dice.between(0, 1.2) if is_terrace else dice.between(3, 12)
        gap = 0.0 if is_terrace else dice.between(1, 4)
        front = back + side * garden
        y = (front, front + side * dice.between(8, 14))
        street.reserve(street.block("building", (start + gap, end - gap), y, dice.between(4, 16)))
        if not is_terrace and dice.chance(0.6):
            y = (back, back + side * 0.15)
            street.block("fence", (start, end - 3), y, dice.between(0.6, 1.9))
