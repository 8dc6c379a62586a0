"""A user's scan in our frame, and boxes back in the scan's own.

Our frame is in metres, with z up, near the origin. In a file's frame, a box's centre and size go
along the file's axes, and its yaw turns counter-clockwise about the file's up axis.

A camera's frame has no up axis, so it is levelled. There a box's size is its own length, width and
height, and its yaw turns about the floor's up, from the image's right.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from fractaldb_gen.core import axes
from fractaldb_gen.core import boxes as box_math
from fractaldb_gen.core.arrays import Array, Floats, Mask, reuse_freed_memory
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.detection.levelling import Level, level_of_camera
from fractaldb_gen.formats import headings
from fractaldb_gen.formats.faults import BlankError, naming_faults
from fractaldb_gen.formats.headings import METRES_IN
from fractaldb_gen.formats.readers import IMAGE_ENDINGS, READERS, bags, images
from fractaldb_gen.formats.readers.attributes import FileAttributes
from fractaldb_gen.formats.readers.bags import Message
from fractaldb_gen.formats.readers.geometry import (
    Geometry,
    Hints,
    PointLabels,
    checked,
    read_geometry,
)
from fractaldb_gen.formats.surfaces import filled_in

# In metres.
MIN_SPAN = 0.1
MAX_SPAN = 2000.0  # within it, float32 keeps a tenth of a millimetre
_DOUBTFUL_SPAN = 200.0  # wider than a LiDAR's sweep, and narrower than a room in centimetres
_DOUBTFUL_DEPTH = 30.0  # on all three axes: above a street, and below a corner in centimetres
_NEAR = 100.0  # a scan this near the origin stays there, since its sensor may be at the origin

_GLANCE = 10_000  # points

ScanSource = Path | Message
"""Where one scan is. Either has a `stem`, and names itself as text."""


@dataclass(frozen=True, eq=False)
class Frame:
    """How a file's coordinates become ours: turned upright, scaled, and moved by -`offset`.

    A camera's are scaled, and then taken into its `level`.
    """

    metres: Array  # float64 (3,): in a unit along each of the file's axes
    up: str
    offset: Array  # float64 (3,), in metres along our axes
    level: Level | None = None

    @property
    def turn(self) -> Array:
        """(3, 3): the matrix that takes a direction in the file to ours."""
        return self.level.axes if self.level else axes.to_upright(np.eye(3), self.up).T

    def points_from_file(self, points: Array) -> Floats:
        """(points, 3) in our frame."""
        metres = axes.to_upright(points * self.metres, self.up)
        return self.placed(metres)

    def placed(self, metres: Array) -> Floats:
        """The same, of points that are already scaled and turned by `up`."""
        if self.level:
            return self.level.points_from_scan(metres)
        return np.ascontiguousarray(metres - self.offset, np.float32)

    def points_to_file(self, points: Array) -> Array:
        """(points, 3) in the file's frame, as float64."""
        if self.level:
            points = points @ self.level.axes + self.level.origin
        return axes.from_upright(points + self.offset, self.up) / self.metres

    def boxes_from_file(self, boxes: Array) -> Floats:
        """(boxes, 7) in our frame."""
        centres = self.points_from_file(boxes[:, :3])
        sizes = abs(axes.to_upright(boxes[:, 3:6] * self.metres, self.up))
        return np.column_stack([centres, sizes, box_math.wrap(boxes[:, 6])]).astype(np.float32)

    def boxes_to_file(self, boxes: Array) -> Array:
        """(boxes, 7) in the file's frame, as float64."""
        centres = self.points_to_file(boxes[:, :3])
        sizes = abs(axes.from_upright(boxes[:, 3:6], self.up)) / self.metres
        return np.column_stack([centres, sizes, box_math.wrap(boxes[:, 6])])


@dataclass(frozen=True, eq=False)
class Scan:
    """A cloud in our frame. Its points keep the file's order, so shuffle before taking some."""

    points: Floats  # (points, 3): the file's own, and then any that fill a mesh's large faces
    frame: Frame
    labels: PointLabels | None  # with a row for each point
    has_return: Mask  # for each row of the file, whether it is among the points
    declares_unit: bool
    sides: Array  # (3,): its extent in metres
    attributes: FileAttributes = field(default_factory=FileAttributes)  # if they were asked for
    depth_step: float | None = None  # the metres in a depth of 1, if it was a depth image


def scans_in(path: Path, topic: str | None, camera: str | None) -> Sequence[ScanSource]:
    """A bag's messages, or else the file itself."""
    if bags.is_bag(path):
        return bags.messages_of(path, topic, camera)
    if path.is_dir():
        raise UsageError(
            f"{path} is a folder, and no ROS 2 bag, which has a metadata.yaml. Give its files."
        )
    return [path]


def recording_of(source: ScanSource) -> Path | None:
    """The bag, or the folder of depth images, that a scan is a frame of."""
    if isinstance(source, Message):
        return source.topic.bag
    return source.parent if source.suffix.lower() in IMAGE_ENDINGS else None


def thinned(sources: Iterable[ScanSource], every: int) -> Iterator[ScanSource]:
    """The first of `every` frames of each recording, and all the other scans."""
    passed: Counter[Path | None] = Counter()
    for source in sources:
        recording = recording_of(source)
        if recording is None or passed[recording] % every == 0:
            yield source
        passed[recording] += 1


def read_scan(
    source: ScanSource,
    unit: str | None = None,
    up: str | None = None,
    *,
    columns: str | None = None,
    class_property: str | None = None,
    attributes: bool = False,
    camera: str | None = None,
    depth_step: float | None = None,
) -> Scan:
    """Read a cloud, or a mesh's surface, from a file, a depth image or a bag's message.

    `unit` is "m", "cm", "mm" or "ft". None means the unit that the file declares or else metres,
    and then refuses more readily what may be another.
    `up` is "x", "y", "z", "-x", "-y", "-z" or "camera". None means z, unless the file says.
    `columns`, such as "id,x,y,z", names those of a table or an array that does not name its own.
    With `attributes`, any colours, normals, intensity and rings are read too.
    A depth image needs its `camera`, and `depth_step` is the millimetres in its depth of 1.
    A file that is broken, or whose size makes no sense in the unit, raises a UsageError.
    """
    reuse_freed_memory()
    named = headings.from_option(columns)
    hints = Hints(named, class_property, attributes, unit, camera, depth_step, grids=True)
    geometry = _read(source, hints)
    if not len(geometry.faces):
        x, y, z = geometry.points.T
        geometry = geometry.only((x != 0) | (y != 0) | (z != 0))  # 0 0 0 is a ray that met nothing
    has_return = geometry.has_return
    if has_return is None:
        has_return = np.ones(len(geometry.points), bool)

    from_camera = up == "camera" if up else geometry.from_camera
    up = "z" if from_camera else up or geometry.up or "z"
    scale = metres_per_unit(geometry, unit, source)
    metres = axes.to_upright(geometry.points * scale, up)
    sides = np.array([np.ptp(column) for column in metres.T])
    _check_span(metres, sides, unit, geometry, source)
    if from_camera:
        frame = Frame(scale, up, np.zeros(3), level_of_camera(metres))
    else:
        frame = Frame(scale, up, _offset(metres))
    labels, found = geometry.labels, geometry.attributes.turned(frame.turn)
    if len(geometry.faces):
        metres, vertices = filled_in(metres, geometry.faces)
        labels = labels and labels._replace(values=labels.values[vertices])
        found = found.at(vertices)
    points, declares_unit = frame.placed(metres), bool(geometry.metres)
    return Scan(points, frame, labels, has_return, declares_unit, sides, found, geometry.depth_step)


def _read(source: ScanSource, hints: Hints) -> Geometry:
    if isinstance(source, Message):
        return source.read(hints)
    ending = source.suffix.lower()
    if ending in READERS:
        return read_geometry(source, hints)
    if ending in (".jpg", ".jpeg"):
        raise UsageError(f"{source} is a colour image. Depths come in a PNG or a TIFF of 16 bits.")
    if ending not in IMAGE_ENDINGS:
        endings = ", ".join([*READERS, *IMAGE_ENDINGS, *bags.ENDINGS])
        raise UsageError(f"{source} has none of the endings {endings}.")
    with naming_faults(source, "depths"):
        return checked(images.read(source, hints))


def metres_per_unit(geometry: Geometry, unit: str | None, path: ScanSource) -> Array:
    """(3,) along a file's axes: as it declares, as the user says, or else 1."""
    if geometry.unit_doubt and not unit:
        raise UsageError(f"{path} {geometry.unit_doubt}. {unit_advice(None)}")
    given = METRES_IN[unit or "m"]
    if not geometry.metres:
        return np.full(3, given)
    declared = np.array(geometry.metres)
    if unit and not np.allclose(declared, given, rtol=1e-5):  # a US survey foot passes as a foot
        raise UsageError(
            f"{path} declares {unit_text(declared)}, and --unit says {unit}. Leave --unit out, or "
            "correct the file."
        )
    return declared


def unit_text(metres: Array) -> str:
    """A file's unit in words, from the metres in it along each axis."""
    names = {round(length, 5): name for name, length in METRES_IN.items()}
    x, y, z = (names.get(round(length, 5), f"units of {length:g} m") for length in metres.tolist())
    return x if x == y == z else f"x, y and z in {x}, {y} and {z}"


def unit_advice(unit: str | None) -> str:
    """The end of a message about a size that makes no sense."""
    if unit:
        return f"Is --unit {unit} right?"
    return "Give the files' unit with --unit: m, cm, mm or ft."


def _check_span(
    metres: Array, sides: Array, unit: str | None, geometry: Geometry, path: ScanSource
) -> None:
    is_declared = bool(geometry.metres)
    span = sides.max()
    if span < MIN_SPAN:
        finding = f"spans only {span:.2g} m, and a scan spans at least {MIN_SPAN} m."
    elif not (unit or is_declared) and _is_large(sides) and _is_large(_bulk(metres)):
        finding = f"spans {sides_text(sides)} units, which is a lot for metres."
    elif span > MAX_SPAN:
        finding = (
            f"spans {span:,.0f} m, and the limit is {MAX_SPAN:,.0f} m. "
            "Cut it into tiles, or remove its stray points."
        )
    else:
        return
    advice = "It declares its unit." if is_declared else unit_advice(unit)
    if geometry.depth_step:
        advice = f"A depth of 1 was taken as {1000 * geometry.depth_step:g} mm. Give --depth-step."
    raise (BlankError if span < MIN_SPAN else UsageError)(f"{path} {finding} {advice}")


def sides_text(sides: Array) -> str:
    """Three sides, such as "4.2 x 3.1 x 2.5"."""
    return " x ".join(f"{side:,.0f}" if side >= 100 else f"{side:.3g}" for side in sides.tolist())


def _is_large(sides: Array) -> bool:
    return bool(sides.max() > _DOUBTFUL_SPAN or sides.min() > _DOUBTFUL_DEPTH)


def _bulk(metres: Array) -> Array:
    """The sides without a few far returns, which say nothing about the unit."""
    low, high = np.quantile(_glance(metres), [0.01, 0.99], axis=0)
    return np.asarray(high - low)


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
