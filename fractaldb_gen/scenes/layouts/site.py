"""A world in the making: choose what to put in it, and stand that where there is room.

An instance with a real size keeps it, and a generated one is stretched a little along each axis.
Any other takes the size of a real thing of its kind: an abstract shape along each axis, and an
imported one along its longest. A stand-in never replaces a door, a window, a picture or a curtain,
and in a street it replaces only a car, a pedestrian or a cyclist.
"""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, TypeVar, cast

import numpy as np

from fractaldb_gen.core.angles import cos_sin
from fractaldb_gen.core.arrays import Array
from fractaldb_gen.core.dice import Dice
from fractaldb_gen.core.names import loosely
from fractaldb_gen.core.random import draw, stream
from fractaldb_gen.core.vectors import Vector
from fractaldb_gen.scenes.crossing import retreat_needed
from fractaldb_gen.scenes.edition import Edition
from fractaldb_gen.scenes.placement import Placement, filling
from fractaldb_gen.scenes.space import is_free, is_free_near
from fractaldb_gen.scenes.world import Box, Thing, World, turned
from fractaldb_gen.settings.dataset import Scenes
from fractaldb_gen.settings.layouts import SiteSettings
from fractaldb_gen.shapes.designs import Design, designed
from fractaldb_gen.shapes.forms import BOTTOM, TOP
from fractaldb_gen.shapes.meshes import Mesh, Size

Function = TypeVar("Function", bound=Callable[..., Any])
Heights = tuple[float, float]
ANY_HEIGHT = (0.0, math.inf)
SEAM = 0.002  # metres by which walls, floors and ceilings overlap, so that no ray passes between

_FIRST_ROWS = 1024  # for boxes: enough for any layout of ours
_HEADROOM = 1e-6  # metres, for rounding
_STOCK = 64  # meshes of each design, which all datasets share
_STOCK_KEY = stream(0, "stock")
_TRIES = 12  # to find one of the wanted height
_STRETCH = 0.06  # of a real size, along each axis
_CLUTTER_SHARE = 0.3  # of the objects' places go to the dataset's own clutter, if it has any


class Piece(NamedTuple):
    """A thing that has no place yet."""

    mesh: Mesh
    size: Size
    segment: int
    row: int = -1


@dataclass
class Site(World):
    """Layouts ask it for kinds of things, such as a chair, whatever classes the dataset has.

    Its `scenery` includes "clutter".
    """

    settings: Scenes
    own: SiteSettings
    edition: Edition
    dice: Dice
    objects: int = 0
    placed: list[Thing] = field(default_factory=list)
    _taken: Array = field(default_factory=lambda: np.empty((_FIRST_ROWS, 7)))
    _takers: list[Box] = field(default_factory=list)

    kinds: ClassVar[tuple[str, ...]]
    """Those that are objects, if the dataset has a class of that name or any other to stand in."""

    flat_kinds: ClassVar[tuple[str, ...]] = ()
    """Those that no other shape stands in for."""

    def things(self) -> list[Thing]:
        return self.placed

    def placement(self) -> Placement:
        surface = self.surface
        return filling(surface.boxes[: self.objects], surface.rows, self.instances)

    # Choosing

    def pick(self, kind: str, heights: Heights = ANY_HEIGHT) -> Piece:
        """An instance of the class with this name, a stand-in for one, or else clutter."""
        if kind not in self.kinds:
            return self._stock(kind, heights)

        label = self._labels.get(kind)
        wants_stand_in = not self._labels or self.dice.chance(self.own.stand_ins)
        if wants_stand_in and self._has_other_classes and kind not in self.flat_kinds:
            label = self._other_label()
        return self._instance(label, kind, heights) or self._stock(kind, heights)

    def segment(self, scenery: str) -> int:
        """The class of the points on some of the scenery."""
        return self.instances.class_count + self.scenery.index(scenery)

    def _stock(self, kind: str, heights: Heights) -> Piece:
        design = self.edition.designs[kind]
        for _ in range(_TRIES):
            mesh = _stock_mesh(design, self.dice.count(1, _STOCK))
            if heights[0] <= mesh.size[2] <= heights[1]:
                break
        return Piece(mesh, mesh.size, self._clutter)

    def _instance(self, label: int | None, kind: str, heights: Heights) -> Piece | None:
        """At its real size if it has one, or else at a size that things of this kind have.

        At times it is one of the dataset's shapes that have no class, and then it is clutter.
        """
        rows = () if label is None else self.instances.rows_of(label)
        if label is None or not len(rows):
            return None
        clutter = () if kind in self.flat_kinds else self.instances.clutter_rows
        if clutter and self.dice.chance(_CLUTTER_SHARE):
            return self._sized(clutter, self._clutter, kind, heights)._replace(row=-1)
        return self._sized(rows, label, kind, heights)

    def _sized(self, rows: Sequence[int], segment: int, kind: str, heights: Heights) -> Piece:
        for _ in range(_TRIES):
            row = int(self.dice.choice(rows))
            size = self.instances.real_size(row)
            if size is None or heights[0] <= size[2] <= heights[1]:
                break

        mesh = self.instances.mesh(row)
        if size is None:
            size = self._stock(kind, heights).size
            if self.instances.is_imported:  # a real thing, whose proportions matter
                scale = max(size) / max(mesh.size)
                size = (mesh.size[0] * scale, mesh.size[1] * scale, mesh.size[2] * scale)
        elif not self.instances.is_imported:
            depth, width, height = (side * (1 + self.dice.within(_STRETCH)) for side in size)
            size = (depth, width, height)
        return Piece(mesh, size, segment, row)

    @functools.cached_property
    def _labels(self) -> dict[str, int]:
        """Of the kinds that the dataset has a class for."""
        known = self.instances.labels_by_name
        return {kind: known[name] for kind in self.kinds if (name := _loosely(kind)) in known}

    @functools.cached_property
    def _clutter(self) -> int:
        return self.segment("clutter")

    @property
    def _has_other_classes(self) -> bool:
        return self.instances.class_count > len(self._labels)

    def _other_label(self) -> int:
        label = self.dice.count(0, self.instances.class_count - len(self._labels) - 1)
        for skipped in sorted(self._labels.values()):
            if label >= skipped:
                label += 1
        return label

    # Placing

    def fits(self, box: Box, apart_from: Thing | None = None) -> bool:
        """Whether a box is inside the walls and clear of all others, apart from one thing's."""
        x, y, z, depth, width, height, yaw = box
        if z + height / 2 > self.ceiling + _HEADROOM:
            return False
        row = self._takers.index(apart_from.box) if apart_from else -1
        half_x, half_y = self.half_floor
        count = len(self._takers)
        return is_free(self._taken, count, row, half_x, half_y, x, y, z, depth, width, height, yaw)

    def fits_near(self, anchor: Box, size: Size, ahead: float, left: float, bottom: float) -> bool:
        """Whether the box that `near` would give `fits`. Most tries fail, and so need no box."""
        x, y, _, _, _, _, yaw = anchor
        depth, width, height = size
        z = bottom + height / 2
        if z + height / 2 > self.ceiling + _HEADROOM:
            return False
        taken, count = self._taken, len(self._takers)
        half_x, half_y = self.half_floor
        return is_free_near(
            taken, count, half_x, half_y, x, y, z, depth, width, height, yaw, ahead, left
        )

    def reserve(self, box: Box) -> None:
        """Keep later things out of a box."""
        row = len(self._takers)
        if row == len(self._taken):
            self._taken = np.concatenate([self._taken, np.empty_like(self._taken)])
        self._taken[row] = box
        self._takers.append(box)

    def put(self, piece: Piece, box: Box) -> Thing | None:
        """Add a thing, whether it fits or not. None if the scene has all that it may have."""
        is_object = piece.row >= 0
        if is_object and self.objects == self.settings.max_objects:
            return None
        if is_object:
            self.objects += 1
        thing = Thing(piece.mesh, box, piece.segment, piece.row)
        self.placed.append(thing)
        self.reserve(box)
        return thing

    def put_if_free(self, piece: Piece, box: Box, apart_from: Thing | None = None) -> Thing | None:
        """Add a thing if it `fits`."""
        return self.put(piece, box) if self.fits(box, apart_from) else None

    def put_clear_of(self, other: Thing, piece: Piece, box: Box, retreat: Vector) -> Thing | None:
        """Add a thing that may enter another's box, but not pass through its surface.

        It gives way by as little of `retreat` as it must, and is left out if all is too little.
        """
        share = retreat_needed(piece.mesh, box, other, retreat)
        if share > 1:
            return None
        if share:
            x, y, z = retreat
            box = Box(box.x + share * x, box.y + share * y, box.z + share * z, *box[3:])
        return self.put_if_free(piece, box, apart_from=other)

    def add_scenery(self, name: str, mesh: Mesh, box: Box) -> None:
        """Add what bounds the world, and so is in nothing's way."""
        self.placed.append(Thing(mesh, box, self.segment(name)))

    def add_floor_and_ceiling(self, space: Box) -> None:
        """Below and above a box."""
        sheet = (space.depth + SEAM, space.width + SEAM, 0.0)
        place = (space.x, space.y, space.yaw)
        self.add_scenery("floor", TOP, standing(sheet, *place))
        self.add_scenery("ceiling", BOTTOM, standing(sheet, *place, self.ceiling))


def rule(name: str) -> Callable[[Function], Function]:
    """Give each call of a function its own `site.dice`. The name decides their draws."""

    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def with_own_dice(site: Site, *arguments: Any, **options: Any) -> Any:
            callers_dice = site.dice
            site.dice = callers_dice.of(name)
            result = function(site, *arguments, **options)
            site.dice = callers_dice
            return result

        return cast(Function, with_own_dice)

    return decorate


def standing(size: Size, x: float, y: float, yaw: float, bottom: float = 0.0) -> Box:
    """The box of this size that has its bottom's middle here."""
    depth, width, height = size
    return _box((x, y, bottom + height / 2, depth, width, height, turned(yaw)))


def near(
    anchor: Box,
    size: Size,
    ahead: float,
    left: float,
    turn: float = 0.0,
    bottom: float = 0.0,
) -> Box:
    """A box whose place and yaw are given as the anchor sees them, from its centre."""
    x, y, _, _, _, _, yaw = anchor
    cos, sin = cos_sin(yaw)
    depth, width, height = size
    x, y = x + cos * ahead - sin * left, y + sin * ahead + cos * left
    return _box((x, y, bottom + height / 2, depth, width, height, turned(yaw + turn)))


def ahead_of(box: Box, distance: float) -> Vector:
    """A move so far in the way that a box faces."""
    cos, sin = cos_sin(box.yaw)
    return cos * distance, sin * distance, 0.0


_box: Callable[[tuple[float, ...]], Box] = functools.partial(tuple.__new__, Box)  # twice as quick
_loosely = functools.cache(loosely)


@functools.cache
def _stock_mesh(design: Design, number: int) -> Mesh:
    return designed(design, draw(_STOCK_KEY, number))
