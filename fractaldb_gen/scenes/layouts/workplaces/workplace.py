"""What a table's room and a warehouse have in common."""

from dataclasses import dataclass, field
from typing import ClassVar

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.scenes.layouts.layout import Layout, RealSizes
from fractaldb_gen.scenes.layouts.site import ANY_HEIGHT, SEAM, Heights, Piece, Site, standing
from fractaldb_gen.scenes.layouts.workplaces.classes import KnownClasses
from fractaldb_gen.scenes.world import Box
from fractaldb_gen.settings.layouts import SiteSettings
from fractaldb_gen.shapes.assembly import Range
from fractaldb_gen.shapes.clutter import clutter_parts
from fractaldb_gen.shapes.forms import BOX, FRONT
from fractaldb_gen.shapes.instances import InstanceSource
from fractaldb_gen.shapes.workplaces.family import WorkplaceFamily


@dataclass
class Workplace(Site):
    """A rectangular hall, whose objects are chosen by their labels."""

    kinds = ()

    classes: KnownClasses = field(kw_only=True)

    def instance(self, label: int | None, like: str, heights: Heights = ANY_HEIGHT) -> Piece | None:
        """One of a class. If it has no real size, it gets one that the design `like` has."""
        return self._instance(label, like, heights)

    def unlabelled(self, design: str) -> Piece | None:
        """Clutter, unless the dataset has a class that is named as the design's last word."""
        if self.classes.called(design.rpartition(" ")[2]):
            return None
        return self.pick(design)

    def block(self, scenery: str, x: Range, y: Range, z: Range) -> None:
        """Add a board or a post, from its rising ranges, and keep later things out of it."""
        size = (x[1] - x[0], y[1] - y[0], z[1] - z[0])
        box = standing(size, (x[0] + x[1]) / 2, (y[0] + y[1]) / 2, 0.0, z[0])
        self.put(Piece(BOX, size, self.segment(scenery)), box)

    def enclose(self) -> None:
        """Add the floor, the ceiling and the walls."""
        half_x, half_y = self.half_floor
        self.add_floor_and_ceiling(standing((2 * half_x, 2 * half_y, self.ceiling), 0.0, 0.0, 0.0))
        for x, y, z, depth, width, height, yaw in self.walls_of(self.ceiling):
            self.add_scenery("wall", FRONT, Box(x, y, z, depth, width + SEAM, height + SEAM, yaw))


@dataclass
class WorkplaceLayout(Layout):
    """It takes its designs from one family, and has room for objects up to some size."""

    own: SiteSettings = field(init=False)
    _classes: list[KnownClasses] = field(default_factory=list, init=False)  # one for each split

    family: ClassVar[type[WorkplaceFamily]]
    longest: ClassVar[float]  # metres

    def borrowed_parts(self) -> dict[str, int]:
        return {f"family {self.family.name}": self.family.version} | clutter_parts()

    def check_settings(self) -> None:
        self.family.check_edition(self.edition.designs, f"layout {self.settings.layout}")

    def check_fit(self, real_sizes: RealSizes) -> None:
        longest = max((max(size) for size in real_sizes() if size), default=0.0)
        if longest > self.longest:
            raise UsageError(
                f"The layout {self.settings.layout} has room for things of up to "
                f"{self.longest:g} m, and one is {longest:.4g} m long. Choose another layout, or "
                "if the shapes were imported in the wrong unit, import them with the right --unit."
            )

    def classes_of(self, instances: InstanceSource) -> KnownClasses:
        """They are found once, as that takes longer than a scene does."""
        for known in self._classes:
            if known.instances is instances:
                return known
        self._classes.append(KnownClasses(instances))
        return self._classes[-1]


def top_of(box: Box) -> float:
    return box.z + box.height / 2


def bottom_of(box: Box) -> float:
    return box.z - box.height / 2
