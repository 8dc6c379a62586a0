"""A scene before any sensor has seen it: its objects, and all that surrounds them."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import ClassVar, NamedTuple

import numpy as np

from fractaldb_gen.core.angles import QUARTER_TURN, cos_sin
from fractaldb_gen.core.arrays import Array, Integers
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.scenes.placement import Placement
from fractaldb_gen.shapes.instances import InstanceSource
from fractaldb_gen.shapes.meshes import Mesh, Meshes, sample_surface


class Box(NamedTuple):
    """Its centre and sides in metres. `depth` runs toward the front, which `yaw` turns from +x."""

    x: float
    y: float
    z: float
    depth: float
    width: float
    height: float
    yaw: float = 0.0


class Thing(NamedTuple):
    """A mesh that fills a box."""

    mesh: Mesh
    box: Box
    segment: int  # the class of its points
    row: int = -1  # among the instances, if it is one of the scene's objects


class Surface(NamedTuple):
    """All things of a world as arrays, with the objects first."""

    meshes: Meshes
    boxes: Array  # (things, 7)
    segments: Array  # (things,)
    rows: Integers  # (objects,)
    things: list[Thing]  # in the same order

    @classmethod
    def of(cls, things: list[Thing]) -> "Surface":
        things = sorted(things, key=_is_scenery)
        meshes, boxes, segments, rows = zip(*things, strict=True)
        return cls(
            Meshes.of(meshes),
            np.fromiter(chain.from_iterable(boxes), np.float64, 7 * len(boxes)).reshape(-1, 7),
            np.array(segments, np.int16),
            np.array([row for row in rows if row >= 0], np.int64),
            things,
        )


def _is_scenery(thing: Thing) -> bool:
    return thing.row < 0


class Vantage(NamedTuple):
    """How a place is usually seen. Each pair is a range to draw from, in metres or radians."""

    support: float
    """The z that a sensor's height is measured from: a floor, a table's top, a bin's bottom."""

    heights: tuple[float, float]
    """Of a camera, above the support."""

    distances: tuple[float, float]
    """Of a sensor from the object that it looks at, measured level."""

    pitches: tuple[float, float]
    """Downward. A camera aims at its object as nearly as these limits allow."""

    lidar_heights: tuple[float, float]
    """Of a LiDAR, above the support."""

    bearings: tuple[float, float] = (-math.pi, math.pi)
    """The ways from an object to the sensor, as yaws from +x. A shelf has one open side."""

    hovers: bool = False
    """Whether a sensor needs only a free spot in the air, as on an arm, and no floor under it."""


@dataclass
class World(ABC):
    """Its floor is at z = 0, and reaches `half_floor` from the origin along x and y."""

    instances: InstanceSource
    half_floor: tuple[float, float]
    ceiling: float  # inf under the sky

    scenery: ClassVar[tuple[str, ...]]
    """As in `Layout`."""

    vantage: Vantage | None = field(default=None, kw_only=True)
    """With None, a camera is in a person's hand and a LiDAR is on a car."""

    rooms: list[Box] = field(default_factory=list, kw_only=True)
    """The space of each, if it has several that a sensor may be carried through."""

    @abstractmethod
    def placement(self) -> Placement:
        """All its objects, seen or not."""

    @abstractmethod
    def things(self) -> list[Thing]:
        """Its objects, in the placement's order, and its scenery."""

    def scenery_of(self, thing: Thing) -> str:
        """The name of a thing's class if it is scenery, or else nothing."""
        return self.scenery[thing.segment - self.instances.class_count] if thing.row < 0 else ""

    def walls_of(self, height: float) -> list[Box]:
        """Boxes with no depth around the floor, whose fronts face inward."""
        half_x, half_y = self.half_floor
        return [
            Box(-half_x, 0.0, height / 2, 0.0, 2 * half_y, height, 0.0),
            Box(0.0, -half_y, height / 2, 0.0, 2 * half_x, height, QUARTER_TURN),
            Box(half_x, 0.0, height / 2, 0.0, 2 * half_y, height, math.pi),
            Box(0.0, half_y, height / 2, 0.0, 2 * half_x, height, -QUARTER_TURN),
        ]

    @cached_property
    def surface(self) -> Surface:
        return Surface.of(self.things())

    def strew_scenery(self, key: int, rows: Array, points: Array) -> Array | None:
        """Fill these `rows` with points spread by area over the scenery. Returns their classes."""
        scenery = Surface.of([thing for thing in self.things() if _is_scenery(thing)])
        strewn = np.empty((len(rows), 3), np.float32)
        faces = sample_surface(key, *scenery.meshes.joined(box_maps(scenery.boxes)), strewn)
        points[rows] = strewn
        return scenery.segments.repeat(np.diff(scenery.meshes.face_starts))[faces]


@kernel
def box_maps(boxes: Array) -> Array:
    """For each box, the map [A t] that takes the cube [-1, 1] to it."""
    maps = np.zeros((len(boxes), 3, 4))
    for k in range(len(boxes)):
        cos, sin = cos_sin(boxes[k, 6])
        half_depth, half_width = boxes[k, 3] / 2, boxes[k, 4] / 2
        maps[k, 0, 0], maps[k, 0, 1] = cos * half_depth, -sin * half_width
        maps[k, 1, 0], maps[k, 1, 1] = sin * half_depth, cos * half_width
        maps[k, 2, 2] = boxes[k, 5] / 2
        for axis in range(3):
            maps[k, axis, 3] = boxes[k, axis]
    return maps


def turned(yaw: float) -> float:
    """The same direction in [-pi, pi], exactly."""
    return math.remainder(yaw, math.tau)
