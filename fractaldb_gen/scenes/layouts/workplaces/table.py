"""Small things on a table, on a shelf or in a bin: apart, side by side, and stacked.

A thing is stacked only on a flat top, and may overhang it. Imported classes are drawn evenly. Up to
six generated goods stand among them with no box, so that a detector learns what is not the user's.
A shape with no real size gets that of some goods.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from fractaldb_gen.core.angles import QUARTER_TURN, cos_sin
from fractaldb_gen.scenes.layouts.site import Piece, near, rule, standing
from fractaldb_gen.scenes.layouts.workplaces import supports
from fractaldb_gen.scenes.layouts.workplaces.contact import bears_at, sits_on_its_middle
from fractaldb_gen.scenes.layouts.workplaces.supports import Support
from fractaldb_gen.scenes.layouts.workplaces.workplace import (
    Workplace,
    WorkplaceLayout,
    bottom_of,
    top_of,
)
from fractaldb_gen.scenes.world import Box, Thing, World
from fractaldb_gen.shapes.furniture.family import Furniture
from fractaldb_gen.shapes.instances import InstanceSource
from fractaldb_gen.shapes.workplaces.goods import Goods

_SUPPORTS = {supports.table: 16, supports.shelf: 2, supports.open_bin: 2}
_COUNTS = {(1, 3): 3, (3, 7): 5, (7, 16): 2}  # of objects
_GOODS = {"carton": 10, "can": 6, "bottle": 2, "bowl": 2}
_CLUTTER = {
    "table cloth": 3,
    "table cable": 3,
    "table papers": 3,
    "table pen": 2,
    "table keyboard": 1,
    "table laptop": 1,
    "screen": 2,
    "lamp": 1,
    "plant": 1,
}
_FURNITURE = ("chair", "cabinet", "bookshelf", "dresser", "sofa", "plant")

_LARGEST = 0.5  # metres. A thing with a longer side stands on the floor.
_TALLEST = 0.55  # of a stack, or of clutter
_HIGHEST_STACK = 3  # things
_TRIES = 8


@dataclass
class TableRoom(Workplace):
    """A room with one support for small things."""

    scenery = ("floor", "wall", "ceiling", "support", "clutter")

    stacks: list[list[Thing]] = field(default_factory=list)
    """What stands on the support, each from the bottom up."""

    def any_object(self) -> Piece | None:
        """Generated goods come as often as on real tables, and any other classes evenly."""
        dice, classes = self.dice, self.classes
        kind = dice.weighted(_GOODS)
        labels: Sequence[int] = classes.called(kind)
        if self.instances.is_imported or not labels:
            labels = range(self.instances.class_count)
        elif dice.chance(self.own.stand_ins):
            labels = classes.called_none_of(Goods.kinds) or labels
        return self.instance(dice.choice(labels), like=Goods.design_of(kind))

    def stack(self, piece: Piece) -> bool:
        """Put a thing on another, perhaps overhanging it, with its centre over all below."""
        dice = self.dice
        stack = dice.choice(self.stacks)
        below, mesh = stack[-1].box, stack[-1].mesh
        depth, width, height = piece.size
        is_too_large = depth * width > 2.5 * below.depth * below.width
        is_too_tall = top_of(below) + height - bottom_of(stack[0].box) > _TALLEST
        would_topple = below.height > 3.5 * min(below.depth, below.width)
        if len(stack) == _HIGHEST_STACK or is_too_large or is_too_tall or would_topple:
            return False

        play = 0.55 if len(stack) == 1 else 0.15
        x, y = dice.within(play), dice.within(play)
        if not (bears_at(mesh, x, y) and sits_on_its_middle(piece.mesh)):
            return False
        turn = dice.within(0.15 if dice.chance(0.5) else math.pi)
        ahead, left = x * below.depth / 2, y * below.width / 2
        box = near(below, piece.size, ahead, left, turn, top_of(below))
        if not all(_is_over(box, lower.box) for lower in stack[:-1]):
            return False
        if thing := self.put_if_free(piece, box):
            stack.append(thing)
        return thing is not None

    def stand(self, support: Support, piece: Piece, box: Box) -> bool:
        """Put a thing straight on the support, if it is all over that and there is room."""
        thing = self.put_if_free(piece, box) if support.holds(box) else None
        if thing:
            self.stacks.append([thing])
        return thing is not None

    def beside(self, anchor: Box, piece: Piece, gap: float, bottom: float) -> Box:
        """A place that is square to any side of a box, and this far from it."""
        dice = self.dice
        depth, width, _ = piece.size
        turn = dice.choice((0.0, QUARTER_TURN, math.pi, -QUARTER_TURN))
        if abs(turn) == QUARTER_TURN:
            depth, width = width, depth
        side, slide = dice.choice((-1, 1)), dice.within(0.3)
        if dice.chance(0.5):
            ahead, left = side * ((anchor.depth + depth) / 2 + gap), slide * anchor.width
        else:
            ahead, left = slide * anchor.depth, side * ((anchor.width + width) / 2 + gap)
        return near(anchor, piece.size, ahead, left, turn, bottom)


class TableLayout(WorkplaceLayout):
    """The support first, then the objects, then the clutter and the room around them."""

    scenery = TableRoom.scenery
    family = Goods
    longest = 2.5

    def borrowed_parts(self) -> dict[str, int]:
        return super().borrowed_parts() | {"family furniture": Furniture.version}

    def arrange(self, key: int, instances: InstanceSource) -> World | None:
        dice = self.edition.dice(key)
        half_floor = (dice.between(1.8, 3.2), dice.between(1.8, 3.2))
        ceiling = dice.between(2.5, 3.1)
        room = TableRoom(
            *(instances, half_floor, ceiling, self.settings, self.own, self.edition, dice),
            classes=self.classes_of(instances),
        )
        support = dice.weighted(_SUPPORTS)(room)

        count = min(dice.count(*dice.weighted(_COUNTS)), self.settings.max_objects)
        pieces = [piece for _ in range(count) if (piece := room.any_object())]
        if instances.is_imported:
            _mix_in_distractors(room, pieces)
        _lay_out(room, support, [piece for piece in pieces if max(piece.size) <= _LARGEST])
        _stand_on_floor(room, support, [piece for piece in pieces if max(piece.size) > _LARGEST])
        _clutter(room, support)
        _furnish(room, support)
        room.enclose()
        return room if room.objects else None


@rule("distractors")
def _mix_in_distractors(room: TableRoom, pieces: list[Piece]) -> None:
    """Unlabelled goods, from which a detector learns that not every thing is one of the user's."""
    dice = room.dice
    for _ in range(dice.count(0, 6)):
        kind = dice.weighted(_GOODS)
        piece = room.pick(Goods.design_of(kind))
        if not room.classes.resemble(kind, piece.size):
            pieces.insert(dice.count(0, len(pieces)), piece)


@rule("lay out")
def _lay_out(room: TableRoom, support: Support, pieces: list[Piece]) -> None:
    """In a group, which is as loose, as tidy and as piled up as each scene draws."""
    dice = room.dice
    stacking, touching = dice.choice((0.0, 0.3, 0.7)), dice.choice((0.0, 0.3, 0.8))
    area = sum(piece.size[0] * piece.size[1] for piece in pieces)
    reach = math.sqrt(area) * dice.between(0.6, 1.8)
    half_x, half_y = support.depth / 2, support.width / 2
    middle_x = support.x + dice.within(max(half_x - reach, 0) * 0.8)
    middle_y = support.y + dice.within(max(half_y - reach, 0) * 0.8)

    for piece in pieces:
        if room.stacks and dice.chance(stacking) and any(room.stack(piece) for _ in range(2)):
            continue
        touches = bool(room.stacks) and dice.chance(touching)
        for attempt in range(2 * _TRIES):
            if touches and attempt < _TRIES:
                gap = dice.choice((0.0, dice.between(0, 0.02)))
                box = room.beside(dice.choice(room.stacks)[0].box, piece, gap, support.z)
            else:
                wider = reach * (1 + attempt / _TRIES)
                x = middle_x + dice.within(min(wider, half_x))
                y = middle_y + dice.within(min(wider, half_y))
                box = standing(piece.size, x, y, dice.within(math.pi), support.z)
            if room.stand(support, piece, box):
                break


@rule("floor")
def _stand_on_floor(room: TableRoom, support: Support, pieces: list[Piece]) -> None:
    """Beside the furniture."""
    for piece in pieces:
        for _ in range(_TRIES):
            box = room.beside(support.furniture, piece, room.dice.between(0.05, 0.6), bottom=0.0)
            if room.put_if_free(piece, box):
                break


@rule("clutter")
def _clutter(room: TableRoom, support: Support) -> None:
    dice = room.dice
    for _ in range(dice.choice((0, 0, 1, 2, 3, 5))):
        piece = room.unlabelled(dice.weighted(_CLUTTER))
        if not piece:
            continue
        depth, width, height = piece.size
        scale = min(1.0, _TALLEST / height)
        size = (scale * depth, scale * width, scale * height)
        for _ in range(3):
            x = support.x + dice.within((support.depth - size[0]) / 2)
            y = support.y + dice.within((support.width - size[1]) / 2)
            if room.stand(support, piece, standing(size, x, y, dice.within(math.pi), support.z)):
                break


@rule("furniture")
def _furnish(room: TableRoom, support: Support) -> None:
    """Chairs near the support, and other furniture along the walls."""
    dice = room.dice
    walls = room.walls_of(room.ceiling)
    for _ in range(dice.count(1, 4)):
        kind = dice.choice(_FURNITURE)
        piece = room.unlabelled(kind)
        if not piece:
            continue
        if kind == "chair":
            box = room.beside(support.furniture, piece, dice.between(0.02, 0.4), bottom=0.0)
        else:
            wall = dice.choice(walls)
            box = near(wall, piece.size, piece.size[0] / 2 + 0.02, dice.within(wall.width / 2))
        room.put_if_free(piece, box)


def _is_over(box: Box, lower: Box) -> bool:
    """Whether a box's centre is well within another's footprint, even if that is an oval."""
    cos, sin = cos_sin(lower.yaw)
    x, y = box.x - lower.x, box.y - lower.y
    ahead, left = (cos * x + sin * y) / lower.depth, (cos * y - sin * x) / lower.width
    return ahead * ahead + left * left < 0.16
