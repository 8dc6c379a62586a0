"""The ways in which things stand in a room: against walls, around each other, and on top.

Each gives up quietly, with None, if there is no room or its anchor is None.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from fractaldb_gen.core.angles import QUARTER_TURN
from fractaldb_gen.scenes.layouts.site import (
    ANY_HEIGHT,
    Heights,
    Piece,
    Site,
    ahead_of,
    near,
    rule,
    standing,
)
from fractaldb_gen.scenes.world import Box, Thing
from fractaldb_gen.shapes.furniture.family import Furniture
from fractaldb_gen.shapes.meshes import top_at

_TRIES = 8
_PULL_OUT = 0.54  # metres that a chair may be drawn back by, to clear its table
_LIFT = (0.0, 0.0, 0.09)  # and that a thing may be raised by, to clear an uneven support
_ACCESS = 0.4  # metres left free before a piece of furniture


@dataclass
class Room(Site):
    """A rectangle with four walls and a ceiling."""

    kinds = Furniture.kinds
    flat_kinds = ("door", "window", "picture", "curtain", "shower_curtain")
    scenery = ("floor", "wall", "ceiling", "clutter")

    @cached_property
    def walls(self) -> list[Box]:
        return self.walls_of(self.ceiling)

    def spot_by_wall(self, piece: Piece, bottom: float = 0.0, corner: float = 0.3) -> Box | None:
        """A free place with its back to a wall, and room before it. `corner` is a chance."""
        depth, width, height = piece.size
        with_access = (depth + _ACCESS, width, height)
        dice, walls = self.dice, self.walls
        for _ in range(_TRIES):
            wall = dice.choice(walls)
            play = (wall.width - width) / 2 - 0.02
            is_in_corner = dice.chance(corner)
            left = dice.choice((-play, play)) if is_in_corner else dice.within(play)
            if self.fits_near(wall, with_access, with_access[0] / 2, left, bottom):
                gap = 0.0 if bottom else dice.between(0, 0.1)
                return near(wall, piece.size, depth / 2 + gap, left, bottom=bottom)
        return None

    def against_wall(
        self,
        kind: str,
        heights: Heights = ANY_HEIGHT,
        bottom: float = 0.0,
        corner: float = 0.3,
    ) -> Thing | None:
        """On the floor, or hung with its bottom so high."""
        piece = self.pick(kind, heights)
        spot = self.spot_by_wall(piece, bottom, corner)
        return self.put(piece, spot) if spot else None

    def anywhere(self, kind: str, heights: Heights = ANY_HEIGHT, margin: float = 0) -> Thing | None:
        """At any yaw. With a `margin` of free floor around it, it is square to the walls."""
        piece = self.pick(kind, heights)
        depth, width, height = piece.size
        for _ in range(_TRIES):
            x, y = (self.dice.within(half - depth / 2 - margin) for half in self.half_floor)
            yaw = self.dice.within(math.pi)
            if margin:
                yaw = self.dice.choice(self.walls).yaw + self.dice.within(0.06)
            if self.fits(standing((depth + 2 * margin, width + margin, height), x, y, yaw)):
                return self.put(piece, standing(piece.size, x, y, yaw))
        return None

    def beside(self, anchor: Thing | None, piece: Piece, side: int, gap: float) -> Thing | None:
        """To the anchor's left (1) or right (-1), with their backs in line."""
        if not anchor:
            return None
        depth, width, _ = piece.size
        ahead = (depth - anchor.box.depth) / 2
        left = side * ((anchor.box.width + width) / 2 + gap)
        bottom = anchor.box.z - anchor.box.height / 2
        return self.put_if_free(piece, near(anchor.box, piece.size, ahead, left, bottom=bottom))

    def facing(
        self,
        anchor: Thing | None,
        piece: Piece,
        gap: float,
        along: float = 0.0,
        skew: float = 0.0,
        quarter: int = 0,
    ) -> Thing | None:
        """Before the anchor's front, or the side so many quarter turns on, and turned to it.

        A negative gap tucks it under the anchor, as far as it will go.
        """
        if not anchor:
            return None
        box = anchor.box
        edge = (box.width if quarter % 2 else box.depth) / 2
        side = standing(piece.size, box.x, box.y, box.yaw + quarter * QUARTER_TURN)
        spot = near(side, piece.size, edge + gap + piece.size[0] / 2, along, math.pi + skew)
        if gap < 0.1:
            return self.put_clear_of(anchor, piece, spot, retreat=ahead_of(side, _PULL_OUT))
        return self.put_if_free(piece, spot)

    def seat(
        self,
        table: Thing | None,
        chair: Piece,
        along: float,
        untidiness: float,
        quarter: int = 0,
    ) -> None:
        """Tuck a chair under a table, or with the chance `untidiness` leave it pulled out."""
        dice = self.dice
        gap, skew = -chair.size[0] * dice.between(0.15, 0.7), dice.within(0.12)
        if dice.chance(untidiness):
            gap, skew = dice.between(-0.2, 0.35), dice.within(1.2)
        self.facing(table, chair, gap, along + dice.within(0.04), skew, quarter)

    @rule("on top")
    def on_top(self, support: Thing | None, kinds: Sequence[str], most: int = 1) -> Thing | None:
        """Drop 1 to `most` things, each of any of these kinds, on a support. Returns the last."""
        if not support:
            return None
        last = None
        dice, box, mesh = self.dice, support.box, support.mesh
        for _ in range(dice.count(1, most)):
            piece = self.pick(dice.choice(kinds))
            depth, width, _ = piece.size
            ahead = dice.within(max(0, box.depth - depth) / 2)
            left = dice.within(max(0, box.width - width) / 2)
            top = top_at(mesh.vertices, mesh.faces, 2 * ahead / box.depth, 2 * left / box.width)
            if top > -math.inf:
                bottom = box.z + top * box.height / 2
                spot = near(box, piece.size, ahead, left, dice.within(0.3), bottom)
                last = self.put_clear_of(support, piece, spot, retreat=_LIFT)
        return last
