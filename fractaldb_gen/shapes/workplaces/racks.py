"""Pallet racks: frames of two uprights, and a pair of beams between them at each level."""

import functools
import itertools
from typing import NamedTuple

from fractaldb_gen.shapes.assembly import Assembly, Range, centred, divided
from fractaldb_gen.shapes.forms import BOX
from fractaldb_gen.shapes.meshes import Mesh

DEPTH = 1.05  # metres, so that a pallet overhangs both beams
BEAM_HEIGHT = 0.11
_BEAM_DEPTH = 0.05
_UPRIGHT = 0.09


class Rack(NamedTuple):
    """x runs from its back to its front, and y along it from its middle."""

    bays: int
    bay_width: float
    levels: int  # above the floor
    spacing: float  # from one level to the next

    @property
    def length(self) -> float:
        return self.bays * (self.bay_width + _UPRIGHT) + _UPRIGHT

    @property
    def height(self) -> float:
        return self.levels * self.spacing + 0.6

    def openings(self) -> list[Range]:
        """Along y, between the frames."""
        whole = centred(self.length - _UPRIGHT)
        return [centred(self.bay_width, sum(bay) / 2) for bay in divided(whole, self.bays)]


@functools.lru_cache(maxsize=256)
def rack_mesh(rack: Rack) -> Mesh:
    parts = Assembly()
    parts.material = "paint"
    front = DEPTH / 2
    for frame in range(rack.bays + 1):
        y = (_UPRIGHT - rack.length) / 2 + frame * (rack.bay_width + _UPRIGHT)
        for x in ((-front, _UPRIGHT - front), (front - _UPRIGHT, front)):
            parts.add(BOX, x, centred(_UPRIGHT, y), (0, rack.height))
        reach = front - _UPRIGHT / 2
        for low, high in divided((0.15, rack.height - 0.15), round(rack.height)):
            parts.rod((-reach, y, low), (reach, y, high), 0.03)  # the braces zigzag
            reach = -reach
    for opening, level in itertools.product(rack.openings(), range(1, rack.levels + 1)):
        z = (level * rack.spacing - BEAM_HEIGHT, level * rack.spacing)
        for x in ((-front, _BEAM_DEPTH - front), (front - _BEAM_DEPTH, front)):
            parts.add(BOX, x, opening, z)
    return parts.mesh()
