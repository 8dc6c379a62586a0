"""Cars, vans and pick-ups: a body with wheel arches, and a cabin that rays pass through."""

from typing import NamedTuple

from fractaldb_gen.core.dice import Dice
from fractaldb_gen.shapes.assembly import SIDES, Assembly, Range, centred
from fractaldb_gen.shapes.forms import BOX, TAPER
from fractaldb_gen.shapes.street.bodywork import STRUT, height_at, hull, wheels


class Style(NamedTuple):
    """A kind of body."""

    lengths: Range
    widths: Range
    heights: Range
    cabin: tuple[float, float, float, float]
    """Shares of the length: the rear window's foot, the roof's ends, and the windscreen's foot."""
    waist: float = 0.63  # the share of the height that is below the windows
    panelled: float = 0.0  # the chance of no windows behind the driver


_CITY_CAR = Style((3.2, 3.8), (1.5, 1.65), (1.4, 1.55), (0.02, 0.12, 0.58, 0.8))
_HATCHBACK = Style((3.7, 4.35), (1.56, 1.76), (1.4, 1.55), (0.03, 0.15, 0.56, 0.76))
_SALOON = Style((4.1, 4.9), (1.62, 1.86), (1.36, 1.5), (0.13, 0.29, 0.56, 0.73), 0.65)
_COUPE = Style((3.9, 4.6), (1.62, 1.85), (1.25, 1.4), (0.1, 0.33, 0.52, 0.69), 0.67)
_ESTATE = Style((4.2, 4.85), (1.62, 1.82), (1.42, 1.56), (0.02, 0.11, 0.57, 0.74))
_SUV = Style((4.1, 4.8), (1.72, 1.92), (1.58, 1.8), (0.02, 0.11, 0.58, 0.74))
_LARGE_SUV = Style((4.8, 5.5), (1.9, 2.1), (1.75, 2.0), (0.01, 0.06, 0.61, 0.73))
_MINIVAN = Style((4.0, 5.0), (1.68, 1.95), (1.62, 1.88), (0.01, 0.06, 0.62, 0.82), 0.58, 0.3)
_VAN = Style((4.4, 5.4), (1.78, 1.98), (1.9, 2.2), (0.0, 0.03, 0.7, 0.85), 0.55, 0.55)
_HIGH_VAN = Style((5.0, 6.3), (1.88, 2.08), (2.2, 2.65), (0.0, 0.02, 0.73, 0.87), 0.5, 0.85)
_PICK_UP = Style((5.0, 6.0), (1.82, 2.1), (1.75, 2.0), (0.33, 0.36, 0.63, 0.75), 0.66)

_CARS = {
    _CITY_CAR: 14,
    _HATCHBACK: 27,
    _SALOON: 14,
    _COUPE: 3,
    _ESTATE: 9,
    _SUV: 10,
    _LARGE_SUV: 4,
    _MINIVAN: 7,
    _VAN: 6,
    _HIGH_VAN: 3,
}


def car(parts: Assembly, dice: Dice) -> None:
    """Anything from a city car to a delivery van."""
    _build(parts, dice, dice.weighted(_CARS))


def pick_up(parts: Assembly, dice: Dice) -> None:
    _build(parts, dice, _PICK_UP)


def car_or_pick_up(parts: Assembly, dice: Dice) -> None:
    """nuScenes calls a pick-up a truck, which KITTI's three classes have no name for."""
    (pick_up if dice.chance(0.04) else car)(parts, dice)


class _Shell(NamedTuple):
    """The measures of one car."""

    length: float
    width: float
    height: float
    waist: float
    cabin: list[float]  # as in `Style`, but in metres


def _build(parts: Assembly, dice: Dice, style: Style) -> None:
    length = dice.between(*style.lengths)
    height = dice.between(*style.heights)
    waist = height * (style.waist + dice.within(0.03))
    cabin = [length * share * (1 + dice.within(0.04)) for share in style.cabin]
    shell = _Shell(length, dice.between(*style.widths), height, waist, cabin)
    _body(parts, dice, shell)
    _cabin(parts, dice, shell)
    _seats(parts, dice, shell)
    if dice.chance(style.panelled):
        _load_space(parts, shell)


def _body(parts: Assembly, dice: Dice, shell: _Shell) -> None:
    """All below the windows. Seen from above, its nose is rounder than its tail."""
    length, width, height, waist, (*_, cowl) = shell
    wheel = min(0.42 * height, dice.between(0.66, 0.8))
    sill = wheel * dice.between(0.28, 0.42)
    axles = (length * dice.between(0.18, 0.21), length * dice.between(0.79, 0.81))
    nose = waist * dice.between(0.74, 0.92)
    tail = waist * dice.between(0.65, 0.95)
    top = [(0, tail), (0.14, waist + 0.04), (cowl, waist), (length - 0.22, nose)]

    slices = [(0.0, width * dice.between(0.6, 0.82), sill + 0.14, tail)]
    slices.append((0.14, 0.93 * width, sill + 0.08, waist + 0.04))
    for axle in axles:
        for ahead, bottom in (-0.55, sill), (-0.3, 0.9 * wheel), (0.3, 0.9 * wheel), (0.55, sill):
            x = axle + ahead * wheel
            slices.append((x, width, bottom, max(height_at(top, x), bottom + 0.08)))
    slices.append((length - 0.18, width * dice.between(0.8, 0.92), sill, nose))
    slices.append((length, width * dice.between(0.42, 0.68), sill + 0.04, 0.8 * nose))
    parts.material = "paint"
    hull(parts, sorted(slices))
    wheels(parts, axles, width, wheel)
    parts.add(BOX, (0.3, length - 0.4), centred(width - 0.5), (sill, wheel))


def _cabin(parts: Assembly, dice: Dice, shell: _Shell) -> None:
    """A roof on pillars. Clear glass is left out, since a laser passes through it."""
    _, width, height, waist, (rear, roof_start, roof_end, cowl) = shell
    roof = width * dice.between(0.68, 0.8)
    eaves = height - 0.13
    parts.material = "paint"
    crown = (0.65 * roof_start + 0.35 * roof_end, roof, eaves, height)
    brow = (roof_end - 0.3, roof, eaves, height - 0.01)
    back = (roof_start - 0.03, 0.9 * roof, eaves, height - 0.06)
    hull(parts, [back, crown, brow, (roof_end + 0.08, 0.85 * roof, eaves, height - 0.09)], 0.75)

    door = 0.4 * roof_start + 0.6 * roof_end - 0.1
    pillars = [(rear + 0.16, roof_start + 0.1, dice.between(0.16, 0.3)), (door, door - 0.05, 0.12)]
    for side in SIDES:
        for foot, head, thickness in [*pillars, (cowl, roof_end, 0.1)]:
            start = (foot, side * (0.45 * width - thickness / 2), waist - 0.05)
            parts.rod(start, (head, side * (roof - thickness) / 2, eaves + 0.02), thickness, STRUT)
    mirror = (0.4 * width, 0.51 * width)  # folded, as people draw a box around the body alone
    parts.pair(STRUT, centred(0.12, cowl - 0.35), mirror, (waist, waist + 0.15))

    if dice.chance(0.35):
        parts.material = "glass"
        low, high = (0.8 * width, waist - 0.05), eaves + 0.02
        panes = [(rear + 0.05, *low, waist), (roof_start + 0.08, *low, high)]
        hull(parts, [*panes, (roof_end, *low, high), (cowl, *low, waist)])


def _seats(parts: Assembly, dice: Dice, shell: _Shell) -> None:
    """Their backs and head rests, which show through the windows."""
    _, width, height, waist, (_, roof_start, roof_end, _) = shell
    parts.material = "cloth"
    top = waist + (height - waist) * dice.between(0.45, 0.75)
    front = roof_end - 0.55
    parts.pair(TAPER, centred(0.22, front), (0.08 * width, 0.32 * width), (waist - 0.1, top))
    if front - 0.9 > roof_start:
        parts.add(
            TAPER, centred(0.22, front - 0.9), centred(0.7 * width), (waist - 0.1, top - 0.15)
        )


def _load_space(parts: Assembly, shell: _Shell) -> None:
    _, width, height, waist, (_, roof_start, roof_end, _) = shell
    parts.material = "paint"
    wall = (0.97 * width, waist - 0.2, height - 0.02)
    doors = (0.03, 0.88 * width, waist - 0.2, height - 0.12)
    hull(parts, [doors, (roof_start + 0.1, *wall), (roof_end - 0.6, *wall)])
