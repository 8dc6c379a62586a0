"""The land behind a pavement, plot by plot."""

import math

from fractaldb_gen.core.angles import QUARTER_TURN
from fractaldb_gen.scenes.layouts.site import rule
from fractaldb_gen.scenes.layouts.street.road import Roadside
from fractaldb_gen.scenes.layouts.street.street import NEAR, REACH, Street
from fractaldb_gen.scenes.layouts.street.traffic import fill_bays
from fractaldb_gen.shapes.assembly import Range, divided, inset
from fractaldb_gen.shapes.street.buildings import FOOTING

_DRIVEWAY = 3.4


@rule("plots")
def fill_plots(street: Street, roadside: Roadside) -> None:
    """Neighbours are often of a kind. Only plants stand on a bank."""
    dice = street.dice
    kinds = ("green", "green", "field") if roadside.bank else street.district.plots
    kind = dice.choice(kinds)
    for start, end in street.blocks(REACH):
        for plot in divided((start, end), math.ceil((end - start) / dice.between(16, 26))):
            if dice.chance(0.45):
                kind = dice.choice(kinds)
            _PLOTS[kind](street, roadside, plot)
    _backdrop(street, roadside)


def _block(street: Street, roadside: Roadside, plot: Range) -> None:
    """On the pavement, or behind a strip of shrubs."""
    dice = street.dice
    setback = dice.between(0.2, 0.6) if dice.chance(0.7) else dice.between(2.5, 7)
    gap = 0.2 if dice.chance(0.7) else dice.between(1, 2.5)
    _build(street, roadside, "block", inset(plot, gap), setback)
    if setback > 2 and _is_near(plot):
        _boundary(street, roadside, plot, 0.5)
        _shrubs(street, roadside, plot, (0, setback - 2), dice.count(1, 5))


def _house(street: Street, roadside: Roadside, plot: Range) -> None:
    """Behind a garden, with a driveway beside it."""
    dice = street.dice
    start, end = plot
    garden = dice.between(2.5, 9)
    drive = end - _DRIVEWAY / 2
    _build(street, roadside, "house", (start + dice.between(1, 4), end - _DRIVEWAY - 0.5), garden)
    if dice.chance(0.7):
        street.sow_tree(dice.between(start, end), roadside.behind(dice.between(0.8, garden / 2)))
    if not _is_near(plot):
        _shrubs(street, roadside, plot, (0.5, 2), 1)
        return
    if dice.chance(0.45):
        yaw = dice.choice((-QUARTER_TURN, QUARTER_TURN)) + dice.within(0.2)
        street.stand(street.car(), drive, roadside.behind(dice.between(2.5, 6)), yaw)
    if dice.chance(0.4):
        shed = street.fixture("shed", "building")
        street.stand(shed, drive + 0.4, roadside.behind(garden + 7), roadside.facing, FOOTING)
    if dice.chance(0.3):
        street.stand(street.pick("street bins"), end - _DRIVEWAY - 1, roadside.behind(1.8), 0.0)
    _boundary(street, roadside, (start, end - _DRIVEWAY), 0.8)
    if dice.chance(0.5):  # between it and its neighbour
        kind, scenery = dice.choice((("hedge", "vegetation"), ("fence", "fence")))
        side = street.fixture(kind, scenery, garden + 1)
        street.stand(side, start + 0.3, roadside.behind(garden / 2 + 1.6), 0.0, 0.15)
    _shrubs(street, roadside, (start, end - _DRIVEWAY), (0, garden - 1.5), dice.count(2, 6))


def _car_park(street: Street, roadside: Roadside, plot: Range) -> None:
    dice = street.dice
    street.ground.pave(plot, (roadside.behind(0.1), roadside.behind(19)))
    if _is_near(plot):
        angle = dice.choice((QUARTER_TURN, QUARTER_TURN, 1.0, -1.0))
        taken = dice.between(0.15, 0.75)
        for behind in (4.0, 15.5)[: dice.count(1, 2)]:
            fill_bays(street, plot, roadside.behind(behind), angle, taken)
        _boundary(street, roadside, inset(plot, 2.5), 0.35)
    _build(street, roadside, "block", plot, dice.between(20, 28))


def _yard(street: Street, roadside: Roadside, plot: Range) -> None:
    """Of a works or a farm, with things left at any angle."""
    dice = street.dice
    _build(street, roadside, "block", plot, dice.between(15, 25))
    _boundary(street, roadside, inset(plot, 2.5), 0.5)
    kinds = (
        "Car",
        "Car",
        "lorry",
        "trailer",
        "skip",
        "shed",
        "construction_vehicle",
        "street bins",
    )
    for _ in range(dice.count(2, 5) if _is_near(plot) else 1):
        kind = dice.choice(kinds)
        piece = street.lorry() if kind == "lorry" else street.pick(kind)
        across = roadside.behind(dice.between(3, 13))
        street.stand(piece, dice.between(*plot), across, dice.within(math.pi))


def _green(street: Street, roadside: Roadside, plot: Range) -> None:
    """A park, a thicket or the edge of a wood."""
    dice = street.dice
    for _ in range(dice.count(1, 4)):
        street.sow_tree(dice.between(*plot), roadside.behind(dice.between(1, 16)))
    depth = dice.between(3, 12)
    for _ in range(dice.count(3, 9) if _is_near(plot) else dice.count(1, 3)):
        across = roadside.behind(dice.between(1.5, depth))
        street.sow(
            "bush", dice.between(*plot), across, dice.within(math.pi), dice.between(0.8, 2.2)
        )
    _field(street, roadside, plot)


def _field(street: Street, roadside: Roadside, plot: Range) -> None:
    dice = street.dice
    if not _is_near(plot):
        return
    if dice.chance(0.35):
        kind = dice.choice(("rails", "fence", "hedge"))
        street.line(kind, plot, roadside.behind(dice.between(0.8, 4)), roadside.facing)
    for _ in range(dice.count(0, 3)):
        across = roadside.behind(dice.between(1, 12))
        street.sow("grass", dice.between(*plot), across, dice.within(math.pi), dice.between(1, 1.5))


_PLOTS = {
    "block": _block,
    "house": _house,
    "car park": _car_park,
    "yard": _yard,
    "green": _green,
    "field": _field,
}


def _backdrop(street: Street, roadside: Roadside) -> None:
    """Far things, of which a sweep catches only scraps."""
    dice = street.dice
    for _ in range(dice.count(2, 6)):
        along, across = dice.within(REACH), roadside.behind(dice.between(18, 55))
        yaw = dice.within(math.pi)
        if dice.chance(0.3):
            street.stand(street.fixture("house", "building"), along, across, yaw, 2 * FOOTING)
        else:
            street.sow("bush", along, across, yaw, dice.between(1, 3.5))


def _build(street: Street, roadside: Roadside, kind: str, stretch: Range, setback: float) -> None:
    start, end = stretch
    if end - start > 4:
        building = street.fixture(kind, "building", end - start)
        across = roadside.behind(setback + building.size[0] / 2)
        street.stand(building, (start + end) / 2, across, roadside.facing, FOOTING)


def _boundary(street: Street, roadside: Roadside, stretch: Range, chance: float) -> None:
    dice = street.dice
    if dice.chance(chance):
        kind = dice.weighted({"hedge": 4, "fence": 3, "garden wall": 3, "rails": 1})
        street.line(
            kind, stretch, roadside.behind(0.5 if kind == "hedge" else 0.2), roadside.facing
        )
        if kind == "fence" and dice.chance(0.4):
            street.line("hedge", stretch, roadside.behind(0.7), roadside.facing)


def _shrubs(street: Street, roadside: Roadside, stretch: Range, behind: Range, count: int) -> None:
    dice = street.dice
    for _ in range(count):
        across = roadside.behind(0.6 + dice.between(*behind))
        street.sow("bush", dice.between(*stretch), across, roadside.facing + dice.within(0.4))


def _is_near(plot: Range) -> bool:
    """Whether it is worth small things."""
    return plot[0] < NEAR and plot[1] > -NEAR
