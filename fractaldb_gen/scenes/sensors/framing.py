"""How a person takes a picture of a room."""

import math

from fractaldb_gen.core.angles import QUARTER_TURN, cos_sin
from fractaldb_gen.core.dice import Dice
from fractaldb_gen.scenes.sensors.cameras import HAND_HEIGHTS
from fractaldb_gen.scenes.sensors.station import View
from fractaldb_gen.scenes.space import is_free_near
from fractaldb_gen.scenes.world import World, turned

_TRIES = 24  # to find a place to stand
_BODY = (0.25, 0.25, 1.1)  # the space that must be free below a camera, and a little above it
_CLEAR = (0.8, 0.55, 0.3)  # and before it
_LEVEL = 0.25  # of the pictures are of the room as a whole, and may show no floor


def subjects_by_class(dice: Dice, world: World, count: int) -> list[int]:
    """Some objects. Each class has one chance, so a dozen chairs do not outvote a sofa."""
    by_class: dict[int, list[int]] = {}
    for number, label in enumerate(world.surface.segments[: len(world.surface.rows)].tolist()):
        by_class.setdefault(label, []).append(number)
    classes = list(by_class.values())
    return [dice.choice(dice.choice(classes)) for _ in range(count)]


def framed(dice: Dice, world: World, target: int, farthest: float) -> View | None:
    """From a free place with a clear sight, roughly toward one of the objects."""
    boxes = world.surface.boxes
    target_x, target_y, target_z, depth, width = boxes[target, :5].tolist()
    half_x, half_y = world.half_floor
    space = (boxes, len(boxes), half_x, half_y)
    nearest = 0.9 + min(depth + width, 4) / 4
    for attempt in range(_TRIES):
        share = (1 - attempt / _TRIES) * dice.between(0.0, 1.0)
        distance = nearest + share * (farthest - nearest)
        bearing = dice.within(math.pi)
        cos, sin = cos_sin(bearing)
        x, y = target_x - distance * cos, target_y - distance * sin
        if abs(x) > half_x or abs(y) > half_y:  # as most are, and it is quick to see
            continue
        z = dice.between(*HAND_HEIGHTS)
        yaw = turned(bearing + dice.within(0.3))
        sight = distance - nearest + 0.5  # up to the object's near side
        if (
            is_free_near(*space, x, y, z - 0.4, *_BODY, 0.0, 0.0, 0.0)
            and is_free_near(*space, x, y, z, *_CLEAR, yaw, _CLEAR[0] / 2, 0.0)
            and is_free_near(*space, x, y, z, sight, 0.05, 0.05, bearing, sight / 2, 0.0)
        ):
            to_target = max(z - target_z, 0.0) / distance
            pitch = min(to_target * dice.between(0.4, 0.9), 0.45) + dice.between(0, 0.1)
            if dice.chance(_LEVEL):
                pitch *= dice.between(0.0, 0.7)
            return View(x, y, z, turned(yaw - QUARTER_TURN), pitch, dice.within(0.05))
    return None
