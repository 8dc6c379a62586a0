"""What a warehouse stocks, and how it is piled on a pallet."""

import itertools
import math
from dataclasses import dataclass

from fractaldb_gen.core.angles import QUARTER_TURN
from fractaldb_gen.scenes.layouts.site import ANY_HEIGHT, Heights, Piece, near
from fractaldb_gen.scenes.layouts.workplaces.contact import (
    bears_at,
    has_flat_top,
    is_broadest_on_top,
)
from fractaldb_gen.scenes.layouts.workplaces.workplace import Workplace, top_of
from fractaldb_gen.scenes.world import Box, Thing
from fractaldb_gen.shapes.workplaces.freight import Freight

OVERHANG = 0.03  # metres by which anything may reach past the pallet or the pile that it is on

_PLACES = (*Freight.kinds, "forklift", "trolley")  # which a class of that name takes
_CARGO = {"load": 7, "crate": 3, "drum": 1}
_FLAT = (0.0, 0.3)  # the heights of a pallet that is not on its edge
_TRIES = 12
_SMALL = 0.25  # metres. A narrower thing could fall between a pallet's boards.
_USERS_SHARE = 0.6  # of all cargo, if the dataset's other classes are what it is for


@dataclass
class Warehouse(Workplace):
    """A hall whose things take the places that their names say."""

    scenery = ("floor", "wall", "ceiling", "rack", "post", "clutter")
    flat_kinds = tuple(Freight.design_of(kind) for kind in _PLACES if kind not in _CARGO)

    def named(self, kind: str, heights: Heights = ANY_HEIGHT) -> Piece | None:
        """Of a class with this name, or else unlabelled, unless it could be taken for a class."""
        design = Freight.design_of(kind)
        if labels := self.classes.called(kind):
            piece = self.instance(self.dice.choice(labels), design, heights)
            if piece and piece.row >= 0:  # unstretched, since such things have standard sizes
                return piece._replace(size=self.instances.real_size(piece.row) or piece.size)
            return piece
        piece = self.pick(design, heights)
        is_mistaken = self.instances.is_imported and self.classes.resemble(kind, piece.size)
        return None if is_mistaken else piece

    def pallet(self) -> Piece | None:
        """With its deck up, though an imported one could rest on any face."""
        for _ in range(_TRIES):
            piece = self.named("pallet", _FLAT)
            if not piece or not self.instances.is_imported or is_broadest_on_top(piece.mesh):
                break
        return piece

    def cargo(self, headroom: float = math.inf) -> Piece | None:
        """A load, a crate or a drum, or one of the classes that have no place of their own."""
        dice, heights = self.dice, (0.0, headroom)
        kind = dice.weighted(_CARGO)
        others = self.classes.called_none_of(_PLACES)
        is_ours = not self.instances.is_imported and self.classes.called("load")
        if others and dice.chance(self.own.stand_ins if is_ours else _USERS_SHARE):
            return self.instance(dice.choice(others), Freight.design_of(kind), heights)
        return self.named(kind, heights)

    def load(self, pallet: Thing, ceiling: float) -> Thing | None:
        """Put cargo on a pallet, up to a height: one load, or rows of smaller things.

        Returns the load, if it is one.
        """
        box, deck = pallet.box, top_of(pallet.box)
        for _ in range(_TRIES if box.height <= _FLAT[1] else 0):
            piece = self.cargo(ceiling - deck)
            if not piece or deck + piece.size[2] > ceiling:
                continue
            turn, spots = max(
                ((turn, _grid(box, piece, turn)) for turn in (0.0, QUARTER_TURN)),
                key=lambda way: len(way[1]),
            )
            if min(piece.size[:2]) < _SMALL:
                spots = [spot for spot in spots if _is_on_a_board(pallet, *spot)]
            if spots:
                layers = self.dice.count(1, 3) if len(spots) > 1 else 1
                boxes = [near(box, piece.size, *spot, turn, deck) for spot in spots]
                tops = [self.pile(piece, first, layers, ceiling) for first in boxes]
                return tops[0] if len(tops) == 1 else None
        return None

    def pile(self, piece: Piece, box: Box, most: int, ceiling: float) -> Thing | None:
        """Put a thing here, and more of the same on it if they stack. Returns the highest."""
        top = self.put(piece, box)
        stacks = most > 1 and (self._nests(piece) or has_flat_top(piece.mesh))
        for _ in range(most - 1 if stacks else 0):
            if not top or top_of(top.box) + box.height > ceiling:
                break
            ahead, left = self.dice.within(0.004), self.dice.within(0.004)
            top = self.put(piece, near(box, piece.size, ahead, left, bottom=top_of(top.box)))
        return top

    def _nests(self, piece: Piece) -> bool:
        """Whether it is made to stand on the rim or the boards of another like it."""
        return any(piece.segment in self.classes.called(kind) for kind in ("crate", "pallet"))


def _grid(pallet: Box, piece: Piece, turn: float) -> list[tuple[float, float]]:
    """Places for up to two by two of a thing, ahead and left of a pallet's middle."""
    depth, width = piece.size[1::-1] if turn else piece.size[:2]
    rows = []
    for side, room in ((depth, pallet.depth), (width, pallet.width)):
        pitch = max(side + 0.01, room / 2 - 0.1)
        has_room_for = int((room + 2 * OVERHANG - 0.01) / (side + 0.01))
        rows.append([(), (0.0,), (-pitch / 2, pitch / 2)][min(has_room_for, 2)])
    return list(itertools.product(rows[0], rows[1]))


def _is_on_a_board(pallet: Thing, ahead: float, left: float) -> bool:
    return bears_at(pallet.mesh, 2 * ahead / pallet.box.depth, 2 * left / pallet.box.width)
