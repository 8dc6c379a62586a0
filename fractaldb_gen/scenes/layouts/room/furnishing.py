"""The ways in which things stand in a room: against walls, around each other, and on top.

Each gives up quietly, with None, if there is no room or its anchor is None.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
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

ANY = ANY_HEIGHT

_TRIES = 8
_PULL_OUT = 0.54  # metres that a chair may be drawn back by, to clear its table
_LIFT = (0.0, 0.0, 0.09)  # and that a thing may be raised by, to clear an uneven support
_ACCESS = 0.4  # metres left free before a piece of furniture


@dataclass
class Room(Site):
    """A rectangle with four walls and a ceiling."""

    mess: float = 0.0
    """From 0 for a show home to 1 for a hoarder's."""

    inner_walls: list[Box] = field(default_factory=list)
    """The sides of what juts into it, against which things may also stand."""

    kinds = Furniture.kinds
    flat_kinds = ("door", "window", "picture", "curtain", "shower_curtain")
    scenery = ("floor", "wall", "ceiling", "clutter")

    @cached_property
    def walls(self) -> list[Box]:
        return self.walls_of(self.ceiling)

    @cached_property
    def outer_walls(self) -> list[Box]:
        """Those with no other room behind them."""
        return list(self.walls)

    def sized(self, kind: str, heights: Heights = ANY, widths: Heights = ANY) -> Piece:
        """A thing of this kind, and if it can be found, of such a size."""
        for _ in range(_TRIES):
            piece = self.pick(kind, heights)
            if widths[0] <= piece.size[1] <= widths[1]:
                break
        return piece

    def spot_by_wall(
        self, piece: Piece, bottom: float = 0.0, corner: float = 0.3, set_in: Sequence[Box] = ()
    ) -> Box | None:
        """A free place with its back to a wall, and room before it. `corner` is a chance.

        With walls to be `set_in`, it is part of one of those.
        """
        depth, width, height = piece.size
        with_access = (depth + (0.0 if bottom else _ACCESS), width, height)
        dice = self.dice
        walls = set_in or 2 * self.walls + self.inner_walls
        for _ in range(_TRIES):
            wall = dice.choice(walls)
            play = (wall.width - width) / 2 - 0.02
            left = dice.choice((-play, play)) if dice.chance(corner) else dice.within(play)
            widest_gap = 0.3 if dice.chance(0.2) else 0.08
            gap = 0.0 if bottom or set_in else dice.between(0.01, widest_gap)
            ahead = gap + with_access[0] / 2
            if play > 0 and self.fits_near(wall, with_access, ahead, left, bottom):
                return near(wall, piece.size, gap + depth / 2, left, bottom=bottom)
        return None

    def against_wall(
        self,
        kind: str,
        heights: Heights = ANY,
        bottom: float = 0.0,
        corner: float = 0.3,
        widths: Heights = ANY,
    ) -> Thing | None:
        """On the floor, or hung with its bottom so high."""
        piece = self.sized(kind, heights, widths)
        spot = self.spot_by_wall(piece, bottom, corner)
        return self.put(piece, spot) if spot else None

    def along_wall(self, kind: str, widths: Heights = ANY) -> Thing | None:
        """With its side to a wall."""
        piece = self.sized(kind, widths=widths)
        depth, width, height = piece.size
        spot = self.spot_by_wall(piece._replace(size=(width, depth, height)), corner=0.6)
        turn = self.dice.choice((-QUARTER_TURN, QUARTER_TURN))
        return self.put(piece, near(spot, piece.size, 0, 0, turn)) if spot else None

    def anywhere(
        self, kind: str, heights: Heights = ANY, margin: float = 0, widths: Heights = ANY
    ) -> Thing | None:
        """At any yaw. With a `margin` of free floor around it, it is square to the walls."""
        piece = self.sized(kind, heights, widths)
        depth, width, height = piece.size
        for _ in range(_TRIES):
            x, y = (self.dice.within(half - depth / 2 - margin) for half in self.half_floor)
            yaw = self.dice.within(math.pi)
            if margin:
                yaw = self.dice.choice(self.walls).yaw + self.dice.within(0.06)
            if self.fits(standing((depth + 2 * margin, width + margin, height), x, y, yaw)):
                return self.put(piece, standing(piece.size, x, y, yaw))
        return None

    def over(self, anchor: Thing | None, piece: Piece, bottom: float) -> Thing | None:
        """Above the anchor or on it, with their backs in line."""
        if not anchor:
            return None
        ahead = (piece.size[0] - anchor.box.depth) / 2
        left = self.dice.within(max(0, anchor.box.width - piece.size[1]) / 2)
        return self.put_if_free(piece, near(anchor.box, piece.size, ahead, left, bottom=bottom))

    def under(self, anchor: Thing | None, piece: Piece) -> Thing | None:
        """On the floor, pushed in from the anchor's front as far as it will go."""
        along = self.dice.within(anchor.box.width / 2.5) if anchor else 0.0
        return self.facing(anchor, piece, -piece.size[0] - 0.1, along)

    def wing(self, anchor: Thing | None, piece: Piece, side: int) -> Thing | None:
        """Before the anchor's left (1) or right (-1) end, so that the two make an L."""
        if not anchor:
            return None
        depth, width, _ = piece.size
        ahead = (anchor.box.depth + width) / 2 + 0.02
        left = side * (anchor.box.width - depth) / 2
        spot = near(anchor.box, piece.size, ahead, left, -side * QUARTER_TURN)
        return self.put_if_free(piece, spot)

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
