"""Depth cameras, and how a person holds one."""

import functools
import math
from typing import NamedTuple

import numpy as np

from fractaldb_gen.core.angles import DEGREE, QUARTER_TURN, angle_of, cos_sin, tangent
from fractaldb_gen.core.dice import Dice
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.random import fractions, stream
from fractaldb_gen.scenes.sensors.rays import Rays
from fractaldb_gen.scenes.sensors.returns import Noise
from fractaldb_gen.scenes.sensors.station import View
from fractaldb_gen.scenes.space import is_free
from fractaldb_gen.scenes.world import World, turned
from fractaldb_gen.settings.calibration import Intrinsics

HAND_HEIGHTS = (1.0, 1.65)

_STEEPEST = 5.67  # the slope at 80 degrees
_MOST_RAYS = 640 * 480
_TRIES = 24  # to find a place to stand
_HOLDER = (0.25, 0.25, 1.1)  # the space that must be free below a camera, and a little above it


class Lens(NamedTuple):
    """The edges of a camera's view, as slopes from its axis: x / y across, and z / y up."""

    left: float
    right: float
    bottom: float
    top: float

    @classmethod
    def spanning(cls, across: float, up: float) -> "Lens":
        """So many degrees wide and high, with its axis in the middle."""
        right, top = tangent(across / 2 * DEGREE), tangent(up / 2 * DEGREE)
        return cls(-right, right, -top, top)

    @classmethod
    def calibrated(cls, camera: Intrinsics) -> "Lens":
        """A distortion moves its edges, but does not bend them."""
        columns = np.array([-0.5, camera.width - 0.5, camera.cx, camera.cx])
        rows = np.array([camera.cy, camera.cy, camera.height - 0.5, -0.5])
        across, down = camera.slopes(columns, rows)
        lens = cls(*across[:2].tolist(), *(-down[2:]).tolist())
        is_upright = lens.left < lens.right and lens.bottom < lens.top
        if not (is_upright and all(abs(slope) < _STEEPEST for slope in lens)):
            raise UsageError(
                "The camera's calibration gives no view within 80 degrees of its axis. Are its "
                "focal lengths in pixels, and is its distortion OpenCV's?"
            )
        return lens

    def angles(self) -> tuple[float, float, float]:
        """The radians that it sees below its axis, above it, and to both sides."""
        aside = max(min(-self.left, self.right), 0.0)
        return angle_of(1.0, -self.bottom), angle_of(1.0, self.top), angle_of(1.0, aside)

    def rays(self, count: int) -> Rays:
        """About so many, each at a random place in its cell, as a sample of many pixels is."""
        return _rays(self, min(count, _MOST_RAYS))


class Camera(NamedTuple):
    """Its view and its errors."""

    lens: Lens
    noise: Noise
    share: int = 1  # how often "any" draws it


COMMON_NOISE = Noise(0.4, 8.0, 0.0, warp=0.003, dropout=0.02, least_facing=0.2, dark=0.04)
"""What all cameras have, apart from their errors of range."""

UNKNOWN_NOISE = COMMON_NOISE._replace(near=0.15, constant=5e-4, square=1.8e-3, lateral=5e-4)
"""Of a camera of which only the calibration is known: a middling stereo one."""

# Nguyen et al. 2012, and the steps of Khoshelham and Elberink 2012
KINECT_1 = Camera(
    Lens.spanning(57, 43),
    COMMON_NOISE._replace(
        far=10.0,
        constant=1.504e-3,
        linear=-1.52e-3,
        square=1.9e-3,
        grazing=1.4e-4,
        lateral=1.4e-3,
        step=2.85e-3,
    ),
    share=5,
)

# Fankhauser et al. 2015
KINECT_2 = Camera(
    Lens.spanning(70.6, 60),
    COMMON_NOISE._replace(constant=1.5e-3, linear=-5e-4, square=3e-4, grazing=5.6e-4, lateral=8e-4),
    share=4,
)

# The D435: a tenth of a pixel's error, over a baseline of 5 cm
REALSENSE = Camera(
    Lens.spanning(87, 58),
    COMMON_NOISE._replace(near=0.2, far=6.0, square=3.1e-3, warp=0.006),
    share=1,
)


def draw_camera(cameras: dict[str, Camera], name: str, dice: Dice) -> Camera:
    """The camera with this name, or a random one for "any"."""
    if name == "any":
        name = dice.weighted({name: camera.share for name, camera in cameras.items()})
    return cameras[name]


def pinhole(across: float, up: float, count: int) -> Rays:
    """About `count` rays of a camera whose view is so many degrees wide and high."""
    return Lens.spanning(across, up).rays(count)


@functools.lru_cache(maxsize=16)
def _rays(lens: Lens, count: int) -> Rays:
    half_across, half_up = (lens.right - lens.left) / 2, (lens.top - lens.bottom) / 2
    columns = math.ceil(math.sqrt(count * half_across / half_up))
    rows = math.ceil(count / columns)
    in_cell = fractions(stream(0, "pixels"), 0, 2 * rows * columns).reshape(2, rows, columns)
    x = (np.arange(columns) + in_cell[0]) * (2 / columns) - 1
    z = (np.arange(rows)[:, None] + in_cell[1]) * (2 / rows) - 1
    middle_x, middle_z = (lens.right + lens.left) / 2, (lens.top + lens.bottom) / 2
    return Rays.of(middle_x + x * half_across, middle_z + z * half_up)


def looking_at(dice: Dice, world: World, target: int, farthest: float) -> View | None:
    """From a free place, at about a person's height, roughly toward one of the objects."""
    boxes = world.surface.boxes
    target_x, target_y, target_z, depth, width = boxes[target, :5].tolist()
    half_x, half_y = world.half_floor
    nearest = 1.0 + max(depth, width) / 2
    leeway = max(farthest - nearest, 1)
    for attempt in range(_TRIES):
        # People step back as far as the room lets them.
        share = (1 - attempt / _TRIES) * dice.between(0.3, 1.0)
        distance = nearest + share * leeway
        bearing = dice.within(math.pi)
        cos, sin = cos_sin(bearing)
        x, y = target_x - distance * cos, target_y - distance * sin
        z = dice.between(*HAND_HEIGHTS)
        if abs(x) > half_x or abs(y) > half_y:  # as most are, and it is quick to see
            continue
        if is_free(boxes, len(boxes), -1, half_x, half_y, x, y, z - 0.4, *_HOLDER, 0.0):
            yaw = turned(bearing - QUARTER_TURN + dice.within(0.3))
            slope_to_target = (z - target_z) / distance
            pitch = min(max(slope_to_target * dice.between(0.4, 0.9), 0.0), 0.45)
            return View(x, y, z, yaw, pitch + dice.between(0, 0.12), dice.within(0.04))
    return None
