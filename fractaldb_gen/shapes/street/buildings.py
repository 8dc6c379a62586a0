"""Buildings, whose fronts face the road. Each is sunk a little, so that it can stand on a slope."""

from fractaldb_gen.core.dice import Dice
from fractaldb_gen.shapes.assembly import Assembly, centred, divided
from fractaldb_gen.shapes.forms import BOX, TAPER
from fractaldb_gen.shapes.street.bodywork import hull

FOOTING = 0.5
"""The depth to which a building is sunk."""


def block(parts: Assembly, dice: Dice) -> None:
    """Flats, offices or shops: windows that lie back between piers and under bands of wall."""
    width = centred(16.0)
    height = dice.between(6, 18)
    reveal = dice.between(0.12, 0.5)
    parts.material = "building"
    parts.add(BOX, (-dice.between(8, 12), 0), width, (0, height))
    sill = FOOTING + dice.between(0.2, 1.4)
    for z in (0, sill), (FOOTING + 2.7, FOOTING + 4), (min(FOOTING + 5.6, height - 0.3), height):
        parts.add(BOX, (0, reveal), width, z)
    pier = dice.between(0.15, 0.6)
    for start, end in divided(width, dice.count(4, 7)):
        parts.add(BOX, (0, reveal + 0.03), (start, start + pier * (end - start)), (0, height))
    if dice.chance(0.4):  # steps or a bay
        top = FOOTING + dice.choice((0.5, 1.2, 5.0))
        parts.add(BOX, (0, dice.between(0.8, 1.4)), centred(2.5, dice.within(6)), (0, top))
    if dice.chance(0.5):
        parts.material = "glass"
        parts.add(BOX, (0, 0.03), centred(dice.between(4, 10), dice.within(3)), (sill, sill + 2))


def house(parts: Assembly, dice: Dice) -> None:
    """One or two floors under a pitched roof, with a wing or a porch."""
    depth, width = dice.between(7, 10), dice.between(7, 12)
    eaves = FOOTING + dice.choice((2.8, 5.5)) + dice.within(0.3)
    parts.material = "building"
    parts.add(BOX, (-depth, 0), centred(width), (0, eaves))
    if dice.chance(0.5):
        wing = (width * dice.between(0, 0.2), width / 2)
        parts.add(BOX, (0, dice.between(0.8, 2.5)), wing, (0, FOOTING + 2.7))
    if dice.chance(0.6):
        reach, y = dice.between(1.2, 2.2), centred(dice.between(2, 3.5), -width / 4)
        parts.add(BOX, (0, reach), y, (0, FOOTING + dice.between(0.2, 0.9)))
        parts.add(BOX, (0, reach), y, centred(0.2, FOOTING + 2.7))
        for post in y:
            parts.add(BOX, (reach - 0.15, reach), centred(0.15, post), (0, FOOTING + 2.7))
    parts.material = "brick"
    edge = (width + 0.6, eaves, eaves + 0.1)
    ridge = (-depth / 2, width + 0.6, eaves, eaves + dice.between(1.5, 4))
    hull(parts, [(-depth - 0.4, *edge), ridge, (0.4, *edge)])
    parts.material = "glass"
    for window in (-width / 3, 0.0):
        parts.add(BOX, (0, 0.02), centred(1.3, window), (FOOTING + 0.9, FOOTING + 2.2))


def shed(parts: Assembly, dice: Dice) -> None:
    """A garage, a hut or a kiosk."""
    depth, width = dice.between(2, 6), dice.between(2, 4)
    eaves = FOOTING + dice.between(1.9, 2.7)
    parts.material = "building"
    parts.add(BOX, centred(depth), centred(width), (0, eaves))
    parts.add(TAPER, centred(depth + 0.3), centred(width + 0.3), (eaves, eaves + 0.25))
