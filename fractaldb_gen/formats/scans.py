"""A user's scan in our frame, and boxes back in the scan's own.

    scan = read_scan(path, unit="mm")
    found = detect(scan.points)
    write_boxes(to, scan.frame.boxes_to_file(found), names, scores)

Our frame is in metres, with z up, near the origin. In a file's frame, a box's centre and size go
along the file's axes, and its yaw turns counter-clockwise about the file's up axis.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fractaldb_gen.core import boxes as box_math
from fractaldb_gen.core.arrays import Array, Arrays, Floats, Mask
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.formats import axes
from fractaldb_gen.formats.readers.geometry import read_geometry

METRES_IN = {"m": 1.0, "cm": 0.01, "mm": 0.001}

# In metres.
MIN_SPAN = 0.1
MAX_SPAN = 2000.0  # within it, float32 keeps a tenth of a millimetre
_DOUBTFUL_SPAN = 200.0  # wider than a LiDAR's sweep, and narrower than a room in centimetres
_NEAR = 100.0  # a scan this near the origin stays there, since its sensor may be at the origin

_GLANCE = 10_000  # points
_DECIMALS = 4


@dataclass(frozen=True, eq=False)
class Frame:
    """How a file's coordinates become ours: turned upright, scaled, and moved by -`offset`."""

    unit: str
    up: str
    offset: Array  # float64 (3,), in metres along our axes

    def points_from_file(self, points: Array) -> Floats:
        """(points, 3) in our frame."""
        metres = axes.to_upright(points, self.up) * METRES_IN[self.unit]
        return np.ascontiguousarray(metres - self.offset, np.float32)

    def points_to_file(self, points: Array) -> Array:
        """(points, 3) in the file's frame, as float64."""
        return axes.from_upright(points + self.offset, self.up) / METRES_IN[self.unit]

    def boxes_from_file(self, boxes: Array) -> Floats:
        """(boxes, 7) in our frame."""
        centres = self.points_from_file(boxes[:, :3])
        sizes = abs(axes.to_upright(boxes[:, 3:6], self.up)) * METRES_IN[self.unit]
        return np.column_stack([centres, sizes, box_math.wrap(boxes[:, 6])]).astype(np.float32)

    def boxes_to_file(self, boxes: Array) -> Array:
        """(boxes, 7) in the file's frame, as float64."""
        centres = self.points_to_file(boxes[:, :3])
        sizes = abs(axes.from_upright(boxes[:, 3:6], self.up)) / METRES_IN[self.unit]
        return np.column_stack([centres, sizes, box_math.wrap(boxes[:, 6])])


@dataclass(frozen=True, eq=False)
class Scan:
    """A cloud in our frame. Its points keep the file's order, so shuffle before taking some."""

    points: Floats  # (points, 3), without the rays that met nothing
    frame: Frame
    properties: Arrays  # such as "label", with a row for each point
    has_return: Mask  # for each row of the file, whether it is among the points


def read_scan(path: Path, unit: str | None = None, up: str | None = None) -> Scan:
    """Read a cloud, or a mesh's vertices, from a file of any kind in `readers.READERS`.

    `unit` is "m", "cm" or "mm". None means metres, and refuses more readily what may be another.
    `up` is "x", "y", "z", "-x", "-y" or "-z". None means z, unless the format prescribes one.
    A file that is broken, or whose size makes no sense in the unit, raises a UsageError.
    """
    geometry = read_geometry(path)
    up = up or geometry.up or "z"
    metres = axes.to_upright(geometry.points, up) * METRES_IN[unit or "m"]
    _check_span(metres, unit, path)
    frame = Frame(unit or "m", up, _offset(metres))
    points = np.ascontiguousarray(metres - frame.offset, np.float32)
    has_return = np.ones(len(points), bool) if geometry.has_return is None else geometry.has_return
    return Scan(points, frame, geometry.properties, has_return)


def write_boxes(
    path: Path,
    boxes: Array,
    names: Sequence[str],
    scores: Array | Sequence[float],
) -> None:
    """Write a line of `x y z dx dy dz yaw name score` for each box, as `import scans` reads.

    `boxes` is (boxes, 7) in the file's frame. Each has a name, and a score from 0 to 1.
    """
    boxes = np.array(boxes, np.float64).reshape(-1, 7)
    boxes[:, 3:6] = boxes[:, 3:6].clip(min=10**-_DECIMALS)  # no side may round to zero
    lines = []
    for box, name, score in zip(boxes, names, scores, strict=True):
        numbers = [f"{number:.{_DECIMALS}f}" for number in box]
        lines.append(" ".join([*numbers, *name.split(), f"{score:.{_DECIMALS}f}"]) + "\n")
    path.write_text("".join(lines), "utf-8")


def unit_advice(unit: str | None) -> str:
    """The end of a message about a size that makes no sense."""
    if unit:
        return f"Is --unit {unit} right?"
    return "Give the files' unit with --unit mm, --unit cm or --unit m."


def _check_span(metres: Array, unit: str | None, path: Path) -> None:
    span = max(np.ptp(column) for column in metres.T)
    if span < MIN_SPAN:
        finding = f"spans only {span:.2g} m, and a scan spans at least {MIN_SPAN} m."
    elif not unit and span > _DOUBTFUL_SPAN and _bulk(metres) > _DOUBTFUL_SPAN:
        finding = f"spans {span:,.0f} units, which is a lot for metres."
    elif span > MAX_SPAN:
        finding = (
            f"spans {span:,.0f} m, and the limit is {MAX_SPAN:,.0f} m. "
            "Cut it into tiles, or remove its stray points."
        )
    else:
        return
    raise UsageError(f"{path} {finding} {unit_advice(unit)}")


def _bulk(metres: Array) -> float:
    """The span without a few far returns, which say nothing about the unit."""
    low, high = np.quantile(_glance(metres), [0.01, 0.99], axis=0)
    return float((high - low).max())


def _offset(metres: Array) -> Array:
    """Zero or, for a far scan, the whole metres that bring the middle of its floor near zero."""
    by_axis = _glance(metres).T.copy()  # NumPy is slow along the long axis of a narrow array
    low, high = by_axis.min(axis=1), by_axis.max(axis=1)
    middle = (low + high) / 2
    if abs(middle).max() <= _NEAR:
        return np.zeros(3)
    return np.round([middle[0], middle[1], low[2]])


def _glance(points: Array) -> Array:
    return points[:: 1 + len(points) // _GLANCE]
