"""What a mesh or a point cloud is once it has been read, and the checks that hold for any file."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fractaldb_gen.core.arrays import Array, Arrays, Mask
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.formats import headings
from fractaldb_gen.formats.faults import BlankError, naming_faults
from fractaldb_gen.formats.readers import READERS, attributes
from fractaldb_gen.formats.readers.attributes import FileAttributes, Types

MAX_POINTS = 50_000_000  # a compressed file's size says little about its points


class Hints(NamedTuple):
    """What the user says of a file, since not every file can say it."""

    columns: tuple[str, ...] = ()  # of a table or an array that does not name its own
    class_property: str | None = None  # that holds the points' classes, if not `label`
    attributes: bool = False  # whether colours and the like are wanted
    unit: str | None = None  # that the points of a depth image are to have
    camera: str | None = None  # of a depth image: a calibration file, or a device's name
    depth_step: float | None = None  # the millimetres in a depth of 1
    grids: bool = False  # whether an array may be a sensor's frame

    def find_classes(self, names: Sequence[str]) -> str | None:
        """Which of a file's properties holds the points' classes."""
        wanted = self.class_property or "label"
        for name in sorted(names, key=lambda name: name != wanted):
            if headings.plain(name) == headings.plain(wanted):
                return name
        if self.class_property:
            raise ValueError(f"it has no property {wanted!r}, only {', '.join(names):.300}")
        return None


class PointLabels(NamedTuple):
    """The class of each point, as a file numbers them."""

    property: str  # where they were found
    values: Array


@dataclass(frozen=True, eq=False)
class Geometry:
    """A mesh, or a cloud if it has no faces, in the file's own frame, unit and order."""

    points: Array  # (points, 3)
    faces: Array = field(default_factory=lambda: np.empty((0, 3), np.int64))  # rows of `points`
    labels: PointLabels | None = None
    attributes: FileAttributes = field(default_factory=FileAttributes)
    up: str | None = None  # the up axis, where the format prescribes one
    metres: tuple[float, ...] | None = None  # in a unit of x, y and z, where the file declares it
    unit_doubt: str | None = None  # what it declares instead, if metres are then no safe default
    declared: type = np.float64  # the header's type of coordinates, though text may be finer
    has_return: Mask | None = None  # by row of the file, if some rows were left out
    from_camera: bool = False  # whether it has x right, y down and z ahead
    depth_step: float | None = None  # the metres that a depth of 1 was taken for

    def only(self, kept: Mask) -> "Geometry":
        """A cloud without some of its points."""
        if kept.all():
            return self
        has_return = np.ones(len(kept), bool) if self.has_return is None else self.has_return.copy()
        has_return[np.flatnonzero(has_return)] = kept
        labels = self.labels and self.labels._replace(values=self.labels.values[kept])
        return replace(
            self,
            points=self.points[kept],
            labels=labels,
            attributes=self.attributes.at(kept),
            has_return=has_return,
        )


def from_columns(columns: Arrays, hints: Hints, types: Types | None = None) -> Geometry:
    """A cloud of named columns, in the unit that their names declare."""
    names = list(columns)
    axes = [names[column] for column in headings.find_axes(names)]
    if not axes:
        raise ValueError(f"it has the columns {', '.join(names):.300}, and needs x, y and z")
    cloud = Geometry(np.column_stack([columns[axis] for axis in axes]))
    if name := hints.find_classes(names):
        cloud = replace(cloud, labels=PointLabels(name, np.ravel(columns[name])))
    if hints.attributes:
        cloud = replace(cloud, attributes=attributes.in_columns(columns, types))

    units = [headings.unit_of(axis) or "" for axis in axes]
    if set(units) <= headings.METRES_IN.keys():
        return replace(cloud, metres=tuple(headings.METRES_IN[unit] for unit in units))
    return replace(cloud, unit_doubt=f"has the columns {', '.join(axes)}" if any(units) else None)


def from_records(records: Array, hints: Hints, types: Types | None = None) -> Geometry:
    """The same, of a structured array."""
    rows = records.ravel()
    columns = {name: rows[name] for name in rows.dtype.names or ()}
    return from_columns(columns, hints, types)


def check_width(found: int, hints: Hints) -> None:
    """Refuse a table whose columns are not those of --columns."""
    if found != len(hints.columns):
        raise ValueError(f"it has {found} columns, and --columns names {len(hints.columns)}")


def check_count(points: int) -> None:
    """Refuse a compressed file whose header promises too many."""
    if points > MAX_POINTS:
        raise ValueError(f"it has {points:,} points, and the limit is {MAX_POINTS:,}")


def read_geometry(path: Path, hints: Hints | None = None) -> Geometry:
    """The finite float64 points and the triangles of a file, or a UsageError that names it."""
    ending = path.suffix.lower()
    if ending not in READERS.places:
        raise UsageError(f"{path} has none of the endings {', '.join(READERS)}.")
    if path.is_file() and not path.stat().st_size:
        raise UsageError(f"{path} is empty.")
    with naming_faults(path, ending[1:].upper()), warnings.catch_warnings():
        # NumPy only warns at text that is no number, and gives the numbers before it.
        warnings.filterwarnings("error", "string or file could not be read", DeprecationWarning)
        return checked(READERS[ending](path, hints or Hints()))


def check_corners(corners: Array, points: Array) -> None:
    """Refuse faces whose corners are not rows of `points`."""
    if corners.size and not 0 <= corners.min() <= corners.max() < len(points):
        raise ValueError("a face names a vertex that is not there")


def checked(geometry: Geometry) -> Geometry:
    """With float64 points, and only the finite ones."""
    geometry = replace(geometry, points=np.asarray(geometry.points, np.float64))
    if not np.isfinite(geometry.points).all():
        if len(geometry.faces):
            raise ValueError("a coordinate is NaN or infinite")
        # Sensors write NaN or infinity for a ray that met nothing.
        geometry = geometry.only(np.asarray(np.isfinite(geometry.points).all(axis=1)))

    points = geometry.points
    if points.ndim != 2 or points.shape[1] != 3 or not len(points):
        raise BlankError("it has no points in 3D")
    if (points[1:] == points[:-1]).all():
        raise BlankError("all its points are the same")
    check_corners(geometry.faces, points)
    return geometry
