"""Aisles of racks along x, and an open floor at their end. Lengths are in metres.

An imported class takes the place that its name says, and any other stands where loads do. Generated
things with no box fill the other places. A pallet has its deck up, and cargo rests on any face.
`max_objects` counts the whole hall, seen or not, and the higher bays stay empty once it is reached.
"""

import math
from typing import NamedTuple

from fractaldb_gen.core.angles import DEGREE, QUARTER_TURN
from fractaldb_gen.core.dice import Dice
from fractaldb_gen.scenes.layouts.site import Piece, near, rule, standing
from fractaldb_gen.scenes.layouts.workplaces.contact import has_flat_top
from fractaldb_gen.scenes.layouts.workplaces.stock import OVERHANG, Warehouse
from fractaldb_gen.scenes.layouts.workplaces.workplace import WorkplaceLayout, top_of
from fractaldb_gen.scenes.world import Box, Vantage, World
from fractaldb_gen.shapes.assembly import Range, centred
from fractaldb_gen.shapes.forms import BOX
from fractaldb_gen.shapes.instances import InstanceSource
from fractaldb_gen.shapes.workplaces import racks
from fractaldb_gen.shapes.workplaces.freight import Freight
from fractaldb_gen.shapes.workplaces.racks import Rack, rack_mesh

_FROM_A_ROBOT = Vantage(
    support=0.0,
    heights=(0.2, 0.6),
    distances=(1.5, 4.5),
    pitches=(-10 * DEGREE, 12 * DEGREE),
    lidar_heights=(0.2, 0.6),
)
_FROM_A_FORKLIFT = Vantage(
    support=0.0,
    heights=(1.8, 2.4),
    distances=(2.0, 5.0),
    pitches=(5 * DEGREE, 40 * DEGREE),
    lidar_heights=(1.8, 2.4),
)

_ROW = 1.45  # the depth that a rack takes, with what overhangs it
_GAP = 2 * OVERHANG + 0.02  # at least, between neighbours
_PILE_HEIGHT = 2.8
_DECK = 0.02
_MOST_THINGS = 700  # after which racks stay empty
_TWO_AISLES = 128  # objects, which it takes to stock them
_TRIES = 6


class Bay(NamedTuple):
    """One level of a rack, between two frames."""

    rack: Box
    opening: Range
    bottom: float
    top: float


class WarehouseLayout(WorkplaceLayout):
    """The racks and posts first, then what is on the floor, and last the racks' stock."""

    scenery = Warehouse.scenery
    family = Freight
    longest = 4.0

    def arrange(self, key: int, instances: InstanceSource) -> World | None:
        dice = self.edition.dice(key)
        rack = _draw_rack(dice)
        aisles = dice.count(1, 2) if self.settings.max_objects >= _TWO_AISLES else 1
        aisle = dice.between(2.2, 3.8)
        open_floor = dice.between(5, 9)
        half_floor = ((rack.length + open_floor) / 2, aisles * (aisle / 2 + _ROW))
        ceiling = rack.height + rack.spacing + dice.between(0, 2)
        hall = Warehouse(
            *(instances, half_floor, ceiling, self.settings, self.own, self.edition, dice),
            classes=self.classes_of(instances),
            vantage=_FROM_A_ROBOT if dice.chance(0.6) else _FROM_A_FORKLIFT,
        )
        floor = (half_floor[0] - open_floor, half_floor[0])
        bays = _erect_racks(hall, rack, aisles, aisle)
        _raise_posts(hall, floor)
        _add_traffic(hall)
        _scatter(hall, floor)
        _line_up(hall, floor)
        _stock_racks(hall, bays)
        hall.enclose()
        return hall if hall.objects else None


def _draw_rack(dice: Dice) -> Rack:
    bay_width, spacing = dice.choice((1.85, 2.7, 2.7, 3.3)), dice.choice((1.2, 1.5, 1.8, 2.1))
    return Rack(dice.count(2, 3), bay_width, dice.count(1, 3), spacing)


def _erect_racks(hall: Warehouse, rack: Rack, aisles: int, aisle: float) -> list[Bay]:
    """One on each side of each aisle, facing it."""
    half_x, half_y = hall.half_floor
    mesh = rack_mesh(rack)
    bays = []
    for n in range(aisles):
        middle = (n + 0.5) * (aisle + 2 * _ROW) - half_y
        for side in (-1, 1):
            place = (rack.length / 2 - half_x, middle + side * (aisle + _ROW) / 2)
            box = standing(mesh.size, *place, -side * QUARTER_TURN)
            hall.add_scenery("rack", mesh, box)
            hall.reserve(standing((_ROW, rack.length, hall.ceiling), *place, box.yaw))
            for level in range(rack.levels + 1):
                bottom = level * rack.spacing
                top = bottom + rack.spacing - racks.BEAM_HEIGHT - 0.05
                bays += [Bay(box, opening, bottom, top) for opening in rack.openings()]
    return bays


@rule("posts")
def _raise_posts(hall: Warehouse, floor: Range) -> None:
    """A row of the hall's columns, and some bollards."""
    dice = hall.dice
    half_y = hall.half_floor[1]
    x, side = dice.between(floor[0] + 1, floor[1] - 1), dice.between(0.2, 0.5)
    for y in dice.choice(((), (0.0,), (-half_y / 2, half_y / 2))):
        hall.block("post", centred(side, x), centred(side, y), (0.0, hall.ceiling))
    for _ in range(dice.count(0, 3)):
        size = (0.12, 0.12, dice.between(0.5, 1.2))
        box = standing(size, floor[0] + 0.15, dice.within(half_y), 0.0)
        hall.put_if_free(Piece(BOX, size, hall.segment("post")), box)


@rule("traffic")
def _add_traffic(hall: Warehouse) -> None:
    dice = hall.dice
    half_x, half_y = hall.half_floor
    kinds = ["forklift"] * dice.chance(0.3) + ["trolley"] * dice.chance(0.4)
    for kind in kinds + ["person"] * dice.count(0, 4):
        piece = hall.named(kind)
        for _ in range(_TRIES):
            x, y, yaw = dice.within(half_x), dice.within(half_y), dice.within(math.pi)
            if not piece or hall.put_if_free(piece, standing(piece.size, x, y, yaw)):
                break


@rule("scatter")
def _scatter(hall: Warehouse, floor: Range) -> None:
    """Things that were set down anyhow: most on the open floor, and some in the aisles."""
    dice = hall.dice
    half_x, half_y = hall.half_floor
    for _ in range(dice.count(2, 7)):
        is_pallet = dice.chance(0.6)
        piece = hall.pallet() if is_pallet else hall.cargo()
        for _ in range(_TRIES):
            x = dice.between(*floor) if dice.chance(0.6) else dice.within(half_x)
            place = (x, dice.within(half_y), dice.within(math.pi))
            if not piece or _set_down(hall, piece, is_pallet, *place):
                break


@rule("line up")
def _line_up(hall: Warehouse, floor: Range) -> None:
    """Rows of pallets that wait on the open floor, the first along its end wall."""
    dice = hall.dice
    half_y = hall.half_floor[1]
    for x in (floor[1] - 0.8, dice.between(floor[0] + 1.5, floor[1] - 2.3))[: dice.count(0, 2)]:
        y = dice.between(-half_y, 0)
        for _ in range(dice.count(2, 5)):
            if piece := hall.pallet():
                _, width, turn = _long_side_ahead(piece)
                place = (x + dice.within(0.06), y + width / 2, turn + dice.within(0.03))
                _set_down(hall, piece, True, *place)
                y += width + 2 * _GAP + dice.between(0, 0.3)


def _set_down(
    hall: Warehouse, piece: Piece, is_pallet: bool, x: float, y: float, yaw: float
) -> bool:
    """On the floor, with whatever is on it, if there is room."""
    dice = hall.dice
    depth, width, height = piece.size
    if not hall.fits(standing((depth + _GAP, width + _GAP, max(height, _PILE_HEIGHT)), x, y, yaw)):
        return False
    box = standing(piece.size, x, y, yaw)
    if not is_pallet or dice.chance(0.35):
        most = dice.choice((1, dice.count(2, 8 if is_pallet else 4)))
        hall.pile(piece, box, most, ceiling=2.0)
        return True

    pallet = hall.put(piece, box)
    load = pallet and hall.load(pallet, ceiling=2.0)
    is_broad = load and load.box.depth * load.box.width > 0.6 * depth * width
    if load and is_broad and dice.chance(0.3) and has_flat_top(load.mesh):
        upper = hall.put(piece, standing(piece.size, x, y, yaw, top_of(load.box)))
        if upper:
            hall.load(upper, _PILE_HEIGHT)
    return True


@rule("stock")
def _stock_racks(hall: Warehouse, bays: list[Bay]) -> None:
    """Roughly from the floor up, so that the bays which stay empty are those least seen."""
    dice = hall.dice
    fullness = dice.between(0.35, 0.95)
    for bay in sorted(bays, key=lambda bay: bay.bottom + dice.between(0, 3)):
        if hall.objects == hall.settings.max_objects or len(hall.placed) > _MOST_THINGS:
            return
        _stock_bay(hall, bay, fullness)


def _stock_bay(hall: Warehouse, bay: Bay, fullness: float) -> None:
    """With pallets across its beams, or with loose cargo on a deck."""
    dice = hall.dice
    (start, end), bottom = bay.opening, bay.bottom
    has_pallets = dice.chance(0.8) and hall.pallet() is not None
    if bottom and not has_pallets:
        deck = (racks.DEPTH, end - start, _DECK)
        hall.add_scenery("rack", BOX, near(bay.rack, deck, 0.0, (start + end) / 2, bottom=bottom))
        bottom += _DECK

    for _ in range(_TRIES):
        piece = hall.pallet() if has_pallets else hall.cargo(bay.top - bottom)
        if not piece:
            continue
        depth, width, turn = _long_side_ahead(piece)
        falls_through = has_pallets and bottom and depth < racks.DEPTH
        is_too_large = depth > _ROW - 2 * _GAP or bottom + piece.size[2] > bay.top
        if falls_through or is_too_large or start + width + _GAP > end:
            continue
        left = start + (width + _GAP) / 2
        start += width + _GAP + dice.between(0, 0.03 if has_pallets else 0.3)
        if not dice.chance(fullness):
            continue
        box = near(bay.rack, piece.size, dice.within(0.02), left, turn, bottom)
        if not has_pallets:
            hall.pile(piece, box, dice.count(1, 2), bay.top)
        elif (pallet := hall.put(piece, box)) and dice.chance(0.88):
            hall.load(pallet, bay.top)


def _long_side_ahead(piece: Piece) -> tuple[float, float, float]:
    """A thing's longer and shorter level side, and the turn that lays the longer along x."""
    depth, width, _ = piece.size
    return (depth, width, 0.0) if depth >= width else (width, depth, QUARTER_TURN)
