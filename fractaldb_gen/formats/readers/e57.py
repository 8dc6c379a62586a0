"""E57, as laser scanners deliver it. Its scans become one cloud, each moved by its pose."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from fractaldb_gen.core.arrays import Array, Arrays
from fractaldb_gen.formats.readers import text
from fractaldb_gen.formats.readers.geometry import Geometry, Hints, check_count, from_columns

_CARTESIAN = ("cartesianX", "cartesianY", "cartesianZ")
_SPHERICAL = ("sphericalRange", "sphericalAzimuth", "sphericalElevation")
_NORMALS = {"nx": "nor:normalX", "ny": "nor:normalY", "nz": "nor:normalZ"}
_SCALED = {  # by our column: the field, where its limits are, and the field that voids it
    "red": ("colorRed", "colorLimits", "isColorInvalid"),
    "green": ("colorGreen", "colorLimits", "isColorInvalid"),
    "blue": ("colorBlue", "colorLimits", "isColorInvalid"),
    "intensity": ("intensity", "intensityLimits", "isIntensityInvalid"),
}


def read(path: Path, hints: Hints) -> Geometry:
    from pye57 import E57, libe57

    path.stat()  # the system says best why a path is not there
    try:
        with E57(str(path)) as file:
            headers = [file.get_header(number) for number in range(file.scan_count)]
            check_count(sum(header.point_count for header in headers))
            scans = [
                _Station(file, header).columns(hints) for header in headers if header.point_count
            ]
    except libe57.E57Exception as error:
        raise ValueError(str(error).splitlines()[0]) from None  # the rest is for debugging
    if not scans:
        raise ValueError("it has no scan")

    columns = {
        name: np.concatenate([scan.get(name, np.full(len(scan["x"]), np.nan)) for scan in scans])
        for name in dict.fromkeys(name for scan in scans for name in scan)
    }
    return replace(from_columns(columns, hints), metres=(1.0, 1.0, 1.0))


class _Station:
    """One scan of a file. pye57's own reading drops normals, and fails on colours of 16 bits."""

    def __init__(self, file: Any, header: Any) -> None:
        self._file = file
        self._header = header

    def columns(self, hints: Hints) -> Arrays:
        """In the file's frame, with NaN for what is invalid."""
        turn = self._turn()
        shift = self._numbers("pose/translation/", "xyz") or [0, 0, 0]
        columns = dict(zip("xyz", _moved(self._points(), turn, shift), strict=True))
        if not hints.attributes:
            return columns
        if self._has(*_NORMALS.values()):
            normals = _moved(self._read(*_NORMALS.values()), turn, [0, 0, 0])
            columns.update(zip(_NORMALS, normals, strict=True))
        for column, (field, limits, flag) in _SCALED.items():
            if self._has(field):
                [values] = self._valid([field], flag)
                low, high = self._numbers(f"{limits}/{field}", ["Minimum", "Maximum"]) or (0, 0)
                columns[column] = (values - low) / (high - low) if high > low else values
        return columns

    def _points(self) -> list[Array]:
        if self._has(*_CARTESIAN):
            return self._valid(_CARTESIAN, "cartesianInvalidState")
        if not self._has(*_SPHERICAL):
            raise ValueError("a scan has neither Cartesian nor spherical coordinates")
        ranges, azimuths, elevations = self._valid(_SPHERICAL, "sphericalInvalidState")
        flat = ranges * np.cos(elevations)
        return [flat * np.cos(azimuths), flat * np.sin(azimuths), ranges * np.sin(elevations)]

    def _turn(self) -> Array:
        """(3, 3), from the pose's quaternion. Some writers leave an unset one all zero."""
        from pyquaternion import Quaternion

        parts = self._numbers("pose/rotation/", "wxyz")
        return np.array(Quaternion(parts).rotation_matrix) if any(parts) else np.eye(3)

    def _numbers(self, prefix: str, names: Sequence[str]) -> list[float]:
        """Of the header, by name: writers differ in their order. Empty if one is absent."""
        node = self._header.node
        if not all(node.isDefined(prefix + name) for name in names):
            return []
        found = [node[prefix + name] for name in names]
        return [one.scaledValue() if hasattr(one, "scaledValue") else one.value() for one in found]

    def _has(self, *fields: str) -> bool:
        return set(fields) <= set(self._header.point_fields)

    def _valid(self, fields: Sequence[str], flag: str) -> list[Array]:
        if not self._has(flag):
            return self._read(*fields)
        *columns, flags = self._read(*fields, flag)
        return [np.where(flags == 0, column, np.nan) for column in columns]

    def _read(self, *fields: str) -> list[Array]:
        from pye57 import libe57

        count = self._header.point_count
        columns = [np.empty(count) for _ in fields]
        buffers = libe57.VectorSourceDestBuffer()
        for field, column in zip(fields, columns, strict=True):
            converts = scales = True
            buffers.append(
                libe57.SourceDestBuffer(
                    self._file.image_file, field, column, count, converts, scales
                )
            )
        reader = self._header.points.reader(buffers)
        text.check_row_count(count, reader.read())
        reader.close()
        return columns


def _moved(columns: list[Array], turn: Array, shift: Sequence[float]) -> list[Array]:
    x, y, z = columns
    return [a * x + b * y + c * z + step for (a, b, c), step in zip(turn, shift, strict=True)]
