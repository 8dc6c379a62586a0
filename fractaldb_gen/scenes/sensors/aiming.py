"""Find a place from which a sensor sees an object, at the height and pitch that it must have."""

import math
from typing import NamedTuple

from fractaldb_gen.core.angles import DEGREE, QUARTER_TURN, angle_of, cos_sin
from fractaldb_gen.core.dice import Dice
from fractaldb_gen.scenes.sensors.station import View
from fractaldb_gen.scenes.space import is_free
from fractaldb_gen.scenes.world import Vantage, World, turned
from fractaldb_gen.settings.sensors import DeviceSettings

CLEARANCE = 1.1
"""An object is aimed at only from so many times the least range."""

_TRIES = 24
_HOUSING = 0.06  # metres each way
_CARRIER = 0.3  # the side of the robot or the person that is under a sensor
_KERB = 0.2  # what is lower can be stood on
_ELBOW_ROOM = 0.7  # metres ahead of a carrier, where nothing else may be
_OVERHEAD = 2.2  # metres. A sensor that is higher hangs from something,
_STEEP = 45 * DEGREE  # as does one that looks down more than this.


class Sight(NamedTuple):
    """What a device takes in: radians about its axis, and metres."""

    below: float
    above: float
    aside: float
    near: float
    far: float


def as_mounted(usual: Vantage, own: DeviceSettings) -> Vantage:
    """With the height and the pitch that the settings give."""
    if own.sensor_height:
        usual = usual._replace(heights=own.sensor_height)
    if own.pitch:
        usual = usual._replace(pitches=(own.pitch[0] * DEGREE, own.pitch[1] * DEGREE))
    return usual


def aimed_at(
    dice: Dice, world: World, target: int, vantage: Vantage, sight: Sight, *, tilts: bool
) -> View | None:
    """A free place with one of the objects in view, or None.

    A sensor that `tilts` picks its pitch to suit its place. Any other picks its place to suit its
    pitch, as does one that has tilted as far as it may.
    """
    target_x, target_y, middle, _, _, tallness = world.surface.boxes[target, :6].tolist()
    (nearest, farthest), (least_pitch, most_pitch) = vantage.distances, vantage.pitches
    half_view, off_axis = (sight.below + sight.above) / 2, (sight.below - sight.above) / 2
    near = CLEARANCE * sight.near
    for attempt in range(_TRIES):
        patience = 1 - attempt / _TRIES  # as it wanes, a nearer place and the view's edge will do
        z = vantage.support + dice.between(*vantage.heights)
        drop = z - middle + dice.within(tallness / 2)
        distance = nearest + patience * dice.between(0, farthest - nearest)
        distance = max(distance, math.sqrt(max(1.1 * near * near - drop * drop, 0.0)))
        dip = angle_of(distance, drop)  # of the line to the target
        if tilts:
            pitch = min(max(dip - off_axis + dice.within(half_view / 3), least_pitch), most_pitch)
        else:
            pitch = dice.between(least_pitch, most_pitch)

        leeway = half_view * (1 - patience / 2)
        if abs(pitch + off_axis - dip) > leeway:
            cos, sin = cos_sin(turned(pitch + off_axis + dice.within(leeway)))
            if sin * drop <= 0:
                continue
            distance = drop * cos / sin
        if not near <= math.sqrt(distance * distance + drop * drop) <= sight.far:
            continue

        bearing = turned(dice.between(*vantage.bearings))
        cos, sin = cos_sin(bearing)
        x, y = target_x + distance * cos, target_y + distance * sin
        ahead = min(_ELBOW_ROOM, distance / 2)
        hangs = vantage.hovers or z > _OVERHEAD or pitch > _STEEP
        if has_room(world, x, y, z, hangs=hangs) and (
            hangs or has_room(world, x - ahead * cos, y - ahead * sin, z, hangs=True)
        ):
            return View(
                x, y, z, turned(bearing + QUARTER_TURN + dice.within(sight.aside / 2)), pitch
            )
    return None


def has_room(world: World, x: float, y: float, z: float, *, hangs: bool) -> bool:
    """Whether a sensor fits at a spot, and so does what carries it, unless it `hangs`."""
    half_x, half_y = world.half_floor
    if abs(x) > half_x or abs(y) > half_y or z >= world.ceiling:
        return False
    bottom = z - min(_HOUSING, z) / 2
    if not hangs:
        bottom = min(bottom, _KERB)
    side, top = _HOUSING if hangs else _CARRIER, z + _HOUSING / 2
    space = (x, y, (bottom + top) / 2, side, side, top - bottom, 0.0)
    boxes = world.surface.boxes
    return is_free(boxes, len(boxes), -1, half_x, half_y, *space)
