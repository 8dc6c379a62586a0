"""The base of a user's own layout, and the scene that it furnishes."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from fractaldb_gen.core.angles import cos_sin
from fractaldb_gen.core.dice import Dice
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.names import loosely
from fractaldb_gen.scenes.layouts.layout import Layout
from fractaldb_gen.scenes.layouts.site import Piece, Site, near, standing
from fractaldb_gen.scenes.layouts.workplaces.supports import OVER_A_TABLE
from fractaldb_gen.scenes.layouts.workplaces.workplace import top_of
from fractaldb_gen.scenes.world import Box, World, turned
from fractaldb_gen.settings.layouts import SiteSettings
from fractaldb_gen.settings.plugin_parts import PluginPart, as_names
from fractaldb_gen.shapes.clutter import clutter_parts
from fractaldb_gen.shapes.forms import BOX, TOP
from fractaldb_gen.shapes.instances import InstanceSource

_TRIES = 24  # to find a free spot


@dataclass
class Workspace(Site):
    """A scene in the making, in metres and radians. The origin is the middle of its floor."""

    kinds = ()

    _slabs: list[Box] = field(default_factory=list)

    @property
    def floor(self) -> Box:
        """A box with no height, for things to stand on."""
        half_x, half_y = self.half_floor
        return standing((2 * half_x, 2 * half_y, 0.0), 0.0, 0.0, 0.0)

    def slab(
        self,
        name: str,
        depth: float,
        width: float,
        top: float,
        *,
        thickness: float = 0.03,
        at: tuple[float, float] = (0.0, 0.0),
        yaw: float = 0.0,
    ) -> Box:
        """Add a level board of scenery. One as thick as its top is high is a block, or a wall."""
        if name not in self.scenery:
            raise UsageError(f"Add {name!r} to the layout's scenery, which has {self.scenery}.")
        size = (float(depth), float(width), float(thickness))
        box = standing(size, float(at[0]), float(at[1]), yaw, top - thickness)
        if min(size) <= 0 or not all(map(math.isfinite, box)):
            raise UsageError(f"A slab needs a finite place and sides above 0, and this is {box}.")
        self.put(Piece(BOX, size, self.segment(name)), box)
        self._slabs.append(box)
        return box

    def add_object(
        self,
        on: Box,
        name: str | None = None,
        *,
        size: float = 0.2,
        at: tuple[float, float] | None = None,
        yaw: float | None = None,
    ) -> Box | None:
        """Stand one of the dataset's objects on a box. None if there was no room.

        What is not given is random. `size` is the longest side of a shape that has no real size.
        `at` and `yaw` are measured from the middle of `on`, along its own sides.
        """
        label = self._label_of(name)
        if not (rows := self.instances.rows_of(label)):
            return None
        box = self._stand(self._any_of(rows, label, size), on, at, yaw)
        if box and on in self._slabs and not self.vantage:  # for sensors that place themselves
            self.vantage = OVER_A_TABLE._replace(support=top_of(on))
        return box

    def add_clutter(self, on: Box) -> Box | None:
        """Stand a small thing with no label at a free spot: the dataset's own, if it has any."""
        if rows := self.instances.clutter_rows:
            piece = self._any_of(rows, self._clutter, 0.2)._replace(row=-1)
        else:
            piece = self.pick("trinket")
        return self._stand(piece, on, None, None)

    def _label_of(self, name: str | None) -> int:
        if name is None:
            return self.dice.count(0, self.instances.class_count - 1)
        label = self.instances.labels_by_name.get(loosely(name))
        if label is None:
            known = ", ".join(self.instances.names) or "none with a name"
            raise UsageError(f"The dataset has no class {name!r}. It has {known:.300}.")
        return label

    def _any_of(self, rows: Sequence[int], segment: int, longest: float) -> Piece:
        if not 0 < longest < math.inf:
            raise UsageError(f"An object's size must be above 0, not {longest}.")
        row = int(self.dice.choice(rows))
        mesh = self.instances.mesh(row)
        depth, width, height = (side * longest / max(mesh.size) for side in mesh.size)
        return Piece(mesh, self.instances.real_size(row) or (depth, width, height), segment, row)

    def _stand(
        self, piece: Piece, on: Box, at: tuple[float, float] | None, yaw: float | None
    ) -> Box | None:
        """Where it is clear of all else and, unless its place is given, wholly over `on`."""
        depth, width, _ = piece.size
        for _ in range(_TRIES):
            turn = self.dice.within(math.pi) if yaw is None else turned(yaw)
            cos, sin = map(abs, cos_sin(turn))
            # `reaches_of` would round otherwise, and so change some stored points.
            play_ahead = (on.depth - cos * depth - sin * width) / 2
            play_left = (on.width - sin * depth - cos * width) / 2
            if at is None and min(play_ahead, play_left) < 0:
                continue
            ahead, left = at or (self.dice.within(play_ahead), self.dice.within(play_left))
            box = near(on, piece.size, ahead, left, turn, top_of(on))
            if self.put_if_free(piece, box):
                return box
        return None


class PluginLayout(PluginPart, Layout):
    """A kind of place: a floor under the sky, and whatever `furnish` puts on it."""

    kind = "layout"

    floor_size: ClassVar[tuple[float, float]] = (6.0, 6.0)
    """In metres. No object stands beyond it."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.scenery = as_names(["floor", "clutter", *as_names(cls.scenery)])

    @abstractmethod
    def furnish(self, scene: Workspace, dice: Dice) -> None:
        """Add one random scene's scenery and objects."""

    @classmethod
    def recorded_names(cls) -> list[str]:
        return list(cls.scenery)

    def borrowed_parts(self) -> dict[str, int]:
        return clutter_parts()

    def arrange(self, key: int, instances: InstanceSource) -> World | None:
        dice = Dice(key)
        with self.users_code():
            depth, width = self.floor_size
            half_floor = (depth / 2, width / 2)
            scene = Workspace(
                instances, half_floor, math.inf, self.settings, SiteSettings(), self.edition, dice
            )
            scene.scenery = self.scenery  # type: ignore[misc]  # ours have a class for each layout
            scene.add_scenery("floor", TOP, scene.floor)
            self.furnish(scene, dice)
        return scene if scene.objects else None
