"""A street in the making: how a rule stands a thing on its ground."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from fractaldb_gen.scenes.layouts.site import Piece, Site, standing
from fractaldb_gen.scenes.layouts.street.districts import District
from fractaldb_gen.scenes.layouts.street.ground import Ground
from fractaldb_gen.scenes.layouts.street.road import Road
from fractaldb_gen.scenes.world import Box, Thing
from fractaldb_gen.shapes.assembly import Range, divided
from fractaldb_gen.shapes.meshes import Mesh, Size
from fractaldb_gen.shapes.street.cycles import RIDDEN
from fractaldb_gen.shapes.traffic import Traffic

REACH = 75.0  # of vehicles, buildings and trees, each way along the road
NEAR = 45.0  # of small things

_OTHER_CLASSES = "truck construction_vehicle bus trailer barrier motorcycle bicycle traffic_cone"
_ROOTS = 0.12  # the depth to which plants and fences are sunk, for the sake of slopes


@dataclass(kw_only=True)
class Street(Site):
    """Its rules give places along and across the road, and yaws from the road's own."""

    district: District
    road: Road
    ground: Ground
    _loose: list[tuple[str, Mesh, Box]] = field(default_factory=list)
    _trees: list[tuple[float, float]] = field(default_factory=list)

    flat_kinds = tuple(_OTHER_CLASSES.split())
    kinds = Traffic.kinds + flat_kinds
    scenery = ("road", "sidewalk", "building", "fence", "vegetation", "pole", "clutter", "terrain")

    # Choosing

    def car(self) -> Piece:
        """Or a pick-up, where that is a truck and so is not among the cars."""
        if "truck" in self._labels and self.dice.chance(0.08):
            return self.pick("truck", (0.0, 2.3))
        return self.pick("Car")

    def lorry(self) -> Piece:
        return self.pick("truck", (2.3, math.inf))

    def cyclist(self) -> Piece:
        """In nuScenes that is a bicycle."""
        if "bicycle" in self._labels and "Cyclist" not in self._labels:
            return self.pick("bicycle", RIDDEN)
        return self.pick("Cyclist")

    def fixture(self, kind: str, scenery: str, width: float | None = None) -> Piece:
        """Some of the scenery, which may be stretched to a width."""
        mesh, (depth, its_width, height), _, _ = self.pick(kind)
        return Piece(mesh, (depth, width or its_width, height), self.segment(scenery))

    def blocks(self, reach: float) -> list[Range]:
        """The stretches along the road that no other road crosses."""
        if not self.ground.junction:
            return [(-reach, reach)]
        start, end = self.ground.junction
        return [block for block in [(-reach, start - 2), (end + 2, reach)] if block[0] < block[1]]

    def places(self, reach: float, least_step: float, most_step: float) -> Iterator[float]:
        """Along the blocks, with random steps between them."""
        for start, end in self.blocks(reach):
            along = start + self.dice.between(0, most_step)
            while along < end:
                yield along
                along += self.dice.between(least_step, most_step)

    # Placing

    def stand(
        self, piece: Piece, along: float, across: float, yaw: float, sunk: float = 0.0
    ) -> Thing | None:
        """Put a thing on the ground, if there is room."""
        return self.put_if_free(piece, self._box(piece.size, along, across, yaw, sunk))

    def line(self, kind: str, stretch: Range, across: float, yaw: float) -> None:
        """A fence, a wall or a hedge along the road, in lengths that follow the ground."""
        mesh, (depth, _, height), _, _ = self.pick(kind)
        length = stretch[1] - stretch[0]
        for start, end in divided(stretch, math.ceil(length / 8)) if length > 1 else []:
            box = self._box((depth, end - start, height), (start + end) / 2, across, yaw, _ROOTS)
            self._loose.append(("vegetation" if kind == "hedge" else "fence", mesh, box))

    def sow(self, kind: str, along: float, across: float, yaw: float, scale: float = 1.0) -> None:
        """Ask for a bush or grass, which `finish` grows."""
        mesh, (depth, width, height), _, _ = self.pick(kind)
        size = (scale * depth, scale * width, scale * height)
        self._loose.append(("vegetation", mesh, self._box(size, along, across, yaw, _ROOTS)))

    def sow_tree(self, along: float, across: float) -> None:
        self._trees.append((along, across))

    def finish(self) -> None:
        """Add the ground, then plants and fences, which may meet each other but nothing else."""
        for along, across in self._trees:
            yaw = self.dice.within(math.pi)
            trunk, crown = self.pick("trunk"), self.pick("crown")
            top = self._box(crown.size, along, across, yaw, sunk=0.6 - trunk.size[2])
            if self.fits(top):
                stem = self._box(trunk.size, along, across, yaw, _ROOTS)
                if self.fits(stem):
                    self.add_scenery("vegetation", trunk.mesh, stem)
                    self.add_scenery("vegetation", crown.mesh, top)
        for scenery, mesh, box in self._loose:
            if self.fits(box):
                self.add_scenery(scenery, mesh, box)
        for cover, mesh, box in self.ground.patches():
            self.add_scenery(cover, mesh, box)

    def _box(self, size: Size, along: float, across: float, yaw: float, sunk: float) -> Box:
        x, y, z, road_yaw = self.ground.pose(along, across)
        return standing(size, x, y, road_yaw + yaw, z - sunk)
