"""Put a shape together from stretched and turned forms."""

import math
from collections.abc import Sequence

import numpy as np

from fractaldb_gen.core.angles import cos_sin
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.vectors import Vector
from fractaldb_gen.shapes.forms import BALL, BOX, CUSHION
from fractaldb_gen.shapes.meshes import Mesh, Meshes, Parts, normalised

Range = tuple[float, float]
"""Two coordinates along one axis, in either order."""

SIDES = (-1, 1)


def centred(length: float, at: float = 0.0) -> Range:
    """The range of this length around a middle."""
    return at - length / 2, at + length / 2


def divided(whole: Range, count: int) -> list[Range]:
    """Equal ranges, end to end."""
    start, end = whole
    step = (end - start) / count
    return [(start + n * step, start + (n + 1) * step) for n in range(count)]


def inset(whole: Range, margin: float) -> Range:
    """A rising range, with a margin taken off each end."""
    return whole[0] + margin, whole[1] - margin


class Assembly:
    """A shape in the making: x runs from its back to its front, y across it, and z up."""

    def __init__(self) -> None:
        self.material: str | None = None
        """Of the next parts. With None, cushions and balls are cloth, and the rest are wood."""
        self._forms: list[Mesh] = []
        self._materials: list[tuple[str, int]] = []
        self._maps: list[float] = []

    def add(self, form: Mesh, x: Range, y: Range, z: Range, lean: float = 0.0) -> None:
        """Fill a box with a form. `lean` then moves its top that far toward the front."""
        half_x = abs(x[1] - x[0]) / 2
        half_y = abs(y[1] - y[0]) / 2
        half_z = abs(z[1] - z[0]) / 2
        self._take(form)
        self._maps += (half_x, 0, lean / 2, (x[0] + x[1] + lean) / 2)
        self._maps += (0, half_y, 0, (y[0] + y[1]) / 2)
        self._maps += (0, 0, half_z, (z[0] + z[1]) / 2)

    def pair(self, form: Mesh, x: Range, y: Range, z: Range, lean: float = 0.0) -> None:
        """Add a part, and its mirror image across y = 0."""
        self.add(form, x, y, z, lean)
        self.add(form, x, (-y[0], -y[1]), z, lean)

    def legs(self, x: Range, width: float, height: float, thickness: float) -> None:
        """A leg in each corner of a footprint."""
        back, front = x
        y = (width / 2 - thickness, width / 2)
        self.pair(BOX, (back, back + thickness), y, (0, height))
        self.pair(BOX, (front - thickness, front), y, (0, height))

    def turned(self, form: Mesh, middle: Vector, half_axes: Sequence[Vector]) -> None:
        """Add a form whose x, y and z reach along three vectors, which must be right-handed."""
        self._take(form)
        for row in zip(*half_axes, middle, strict=True):
            self._maps += row

    def askew(self, form: Mesh, x: Range, y: Range, z: Range, yaw: float) -> None:
        """Fill a box with a form, and turn it about its middle."""
        cos, sin = cos_sin(yaw)
        half_x, half_y, half_z = (abs(end - start) / 2 for start, end in (x, y, z))
        ahead, left = (cos * half_x, sin * half_x, 0.0), (-sin * half_y, cos * half_y, 0.0)
        middle = ((x[0] + x[1]) / 2, (y[0] + y[1]) / 2, (z[0] + z[1]) / 2)
        self.turned(form, middle, [ahead, left, (0.0, 0.0, half_z)])

    def rod(self, start: Vector, end: Vector, thickness: float, form: Mesh = BOX) -> None:
        """Add a form whose z runs from one point to another."""
        x, y, z = ((b - a) / 2 for a, b in zip(start, end, strict=True))
        level = math.sqrt(x * x + y * y)
        length = math.sqrt(x * x + y * y + z * z)
        cos, sin = (x / level, y / level) if level else (1.0, 0.0)
        radius = thickness / 2
        tip = radius * z / length
        first = (tip * cos, tip * sin, -radius * level / length)
        second = (-radius * sin, radius * cos, 0.0)
        self.turned(form, (start[0] + x, start[1] + y, start[2] + z), [first, second, (x, y, z)])

    def mesh(self) -> Mesh:
        """All the parts as one surface."""
        if not self._forms:
            raise UsageError("The shape has no part.")
        maps = np.array(self._maps, np.float64).reshape(-1, 3, 4)
        vertices, faces, size, _ = normalised(*Meshes.of(self._forms).joined(maps))
        return Mesh(vertices, faces, size, Parts(self._materials))

    def _take(self, form: Mesh) -> None:
        material = self.material or ("cloth" if form is CUSHION or form is BALL else "wood")
        self._forms.append(form)
        self._materials.append((material, len(form.faces)))
