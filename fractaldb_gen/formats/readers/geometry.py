"""What a mesh or a point cloud is once it has been read, and the checks that hold for any file."""

import warnings
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from fractaldb_gen.core.arrays import Array, Arrays
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.formats.readers import READERS

AXES = ("x", "y", "z")


@dataclass(frozen=True, eq=False)
class Geometry:
    """A mesh, or a cloud if it has no faces, in the file's own frame, unit and order."""

    points: Array  # (points, 3)
    faces: Array = field(default_factory=lambda: np.empty((0, 3), np.int64))  # rows of `points`
    properties: Arrays = field(default_factory=dict)  # such as "label", with a row for each point
    up: str | None = None  # the up axis, where the format prescribes one
    declared: type = np.float64  # the header's type of coordinates, though text may be finer
    has_return: Array | None = None  # by row of the file, if some rows were left out


def from_columns(columns: Arrays) -> Geometry:
    """A cloud of the columns x, y and z, whose other columns are its properties."""
    if not columns.keys() >= set(AXES):
        raise ValueError(f"it has the columns {', '.join(columns)}, and needs x, y and z")
    points = np.column_stack([columns[axis] for axis in AXES])
    properties = {name: column for name, column in columns.items() if name not in AXES}
    return Geometry(points, properties=properties)


def from_records(records: Array) -> Geometry:
    """The same, of a structured array."""
    return from_columns({name: records[name].ravel() for name in records.dtype.names or ()})


def read_geometry(path: Path) -> Geometry:
    """The finite float64 points and the triangles of a file, or a UsageError that names it."""
    ending = path.suffix.lower()
    if ending not in READERS.places:
        raise UsageError(f"{path} has none of the endings {', '.join(READERS)}.")
    if path.is_file() and not path.stat().st_size:
        raise UsageError(f"{path} is empty.")
    try:
        with warnings.catch_warnings():
            # NumPy only warns at text that is no number, and gives the numbers before it.
            warnings.filterwarnings("error", "string or file could not be read", DeprecationWarning)
            return _checked(READERS[ending](path))
    except (UsageError, OSError, MemoryError):
        raise
    except ModuleNotFoundError as error:
        advice = "Install the extra: fractaldb-gen[shapes]."
        raise UsageError(f"Reading {path} needs {error.name}. {advice}") from None
    except Exception as error:  # parsers fail in every way on broken files
        reason = " ".join(str(error).split()).strip(".!") or type(error).__name__
        raise UsageError(f"{path} cannot be read as {ending[1:].upper()}: {reason}.") from None


def check_corners(corners: Array, points: Array) -> None:
    """Refuse faces whose corners are not rows of `points`."""
    if corners.size and not 0 <= corners.min() <= corners.max() < len(points):
        raise ValueError("a face names a vertex that is not there")


def _checked(geometry: Geometry) -> Geometry:
    geometry = replace(geometry, points=np.asarray(geometry.points, np.float64))
    if not np.isfinite(geometry.points).all():
        if len(geometry.faces):
            raise ValueError("a coordinate is NaN or infinite")
        geometry = _without_missing_returns(geometry)

    points = geometry.points
    if points.ndim != 2 or points.shape[1] != 3 or not len(points):
        raise ValueError("it has no points in 3D")
    if (points[1:] == points[:-1]).all():
        raise ValueError("all its points are the same")
    check_corners(geometry.faces, points)
    return geometry


def _without_missing_returns(cloud: Geometry) -> Geometry:
    """Sensors write NaN or infinity for a ray that met nothing."""
    seen = np.asarray(np.isfinite(cloud.points).all(axis=1))
    properties = {name: column[seen] for name, column in cloud.properties.items()}
    return replace(cloud, points=cloud.points[seen], properties=properties, has_return=seen)
