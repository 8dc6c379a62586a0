"""Where a spinning LiDAR's lasers point, and how to read that from Velodyne, Ouster or Hesai."""

import csv
import math
import re
from typing import Annotated, Any

import msgspec
from msgspec import Meta, structs

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.paths import PathLike, local_path
from fractaldb_gen.settings.calibration.documents import (
    mapping,
    mapping_in,
    number,
    numbers,
    reading,
    whole_number,
)
from fractaldb_gen.settings.section import Section

MOST_LASERS = 256

Columns = Annotated[int, Meta(ge=64, le=8192)]
Fields = dict[str, Any]

_HESAI_HEADER = re.compile(rb"(?i)([,;\t]) *\"?elevation[^,;\t\n]*\1 *\"?azimuth")
_CHECKSUM = re.compile("[0-9a-fA-F]{64}")  # the last row of some of Hesai's files


class Beams(Section, frozen=True):
    """In degrees, from the lowest laser up."""

    elevations: tuple[Annotated[float, Meta(gt=-90, lt=90)], ...]

    azimuths: tuple[Annotated[float, Meta(ge=-360, le=360)], ...] = ()
    """How far to the left of its column each points. Empty if none does."""

    columns: Columns | None = None
    """In a sweep, if the file says."""

    def __post_init__(self) -> None:
        count = len(self.elevations)
        azimuths = self.azimuths or (0.0,) * count
        if not 1 <= count <= MOST_LASERS:
            raise UsageError(f"A LiDAR has 1 to {MOST_LASERS} lasers, and this has {count}.")
        if len(azimuths) != count:
            raise UsageError(f"There are {count} elevations, and {len(azimuths)} azimuths.")
        elevations, azimuths = zip(
            *sorted(zip(self.elevations, azimuths, strict=True)), strict=True
        )
        structs.force_setattr(self, "elevations", elevations)  # one order, one digest
        structs.force_setattr(self, "azimuths", azimuths if any(azimuths) else ())


def read_beams(path: PathLike) -> Beams:
    """From Velodyne's YAML, Ouster's JSON or Hesai's CSV."""
    with reading(local_path(path)) as data:
        if header := _HESAI_HEADER.search(data):
            fields = _of_hesai(data.decode("utf-8-sig", "replace"), header[1].decode())
        else:
            fields = _of_document(mapping_in(data))
        for key in ("elevations", "azimuths"):  # so that radians and degrees give the same
            fields[key] = [round(angle, 6) + 0.0 for angle in fields[key]]
        return msgspec.convert(fields, Beams)


def _of_document(document: Fields) -> Fields:
    if "lasers" in document:
        return _of_velodyne(document)
    if "beam_intrinsics" in document or "beam_altitude_angles" in document:
        return _of_ouster(document)
    raise ValueError(
        "it is no LiDAR's calibration. That has Velodyne's lasers, Ouster's "
        "beam_altitude_angles, or Hesai's columns Elevation and Azimuth, in UTF-8"
    )


def _of_velodyne(document: Fields) -> Fields:
    """Its driver takes `rot_correction` from an azimuth that runs clockwise."""
    if not isinstance(document["lasers"], list):
        raise ValueError("lasers must be a list")
    lasers = [mapping(laser, "each of the lasers") for laser in document["lasers"]]
    promised = whole_number(document.get("num_lasers", len(lasers)), "num_lasers")
    if promised != len(lasers):
        raise ValueError(f"num_lasers is {promised}, and it lists {len(lasers)}")

    elevations, azimuths = (
        [math.degrees(number(laser[key], key)) for laser in lasers]
        for key in ("vert_correction", "rot_correction")
    )
    if any(abs(elevation) >= 90 for elevation in elevations):
        raise ValueError("vert_correction must be in radians")
    return {"elevations": elevations, "azimuths": azimuths}


def _of_ouster(document: Fields) -> Fields:
    """Its azimuths run clockwise."""
    angles = mapping(document.get("beam_intrinsics", document), "beam_intrinsics")
    elevations = numbers(angles["beam_altitude_angles"], "beam_altitude_angles")
    azimuths = numbers(angles["beam_azimuth_angles"], "beam_azimuth_angles")
    if len(elevations) != len(azimuths):
        raise ValueError(f"it has {len(elevations)} altitudes, and {len(azimuths)} azimuths")

    lasers = list(zip(elevations, azimuths, strict=True))
    if lasers.count((0, 0)) > 1:  # old firmware gives these to the lasers that a unit lacks
        lasers = [laser for laser in lasers if any(laser)]
    return {
        "elevations": [elevation for elevation, _ in lasers],
        "azimuths": [-azimuth for _, azimuth in lasers],
        "columns": _ouster_columns(document),
    }


def _ouster_columns(document: Fields) -> int | None:
    for key in ("lidar_data_format", "data_format"):
        if columns := mapping(document.get(key, {}), key).get("columns_per_frame"):
            return whole_number(columns, "columns_per_frame")
    mode = mapping(document.get("config_params", document), "config_params").get("lidar_mode")
    return whole_number(mode.partition("x")[0], "lidar_mode") if isinstance(mode, str) else None


def _of_hesai(text: str, delimiter: str) -> Fields:
    """Its azimuths run clockwise. A spreadsheet that parts cells otherwise may write 1,5."""
    rows = csv.reader(text.splitlines(), delimiter=delimiter, skipinitialspace=True)
    column = None  # of the elevations, which the azimuths follow
    elevations, azimuths = [], []
    for row in rows:
        cells = [cell.strip().lower() for cell in row]
        if column is None:
            column = next((n for n, cell in enumerate(cells) if cell.startswith("elevation")), None)
            width = len(cells)
        elif any(cells) and not _CHECKSUM.fullmatch(cells[0]):
            line = f"line {rows.line_num}"
            if len(cells) < column + 2 or any(cells[width:]):
                raise ValueError(f"{line} has {len(cells)} cells, and the header has {width}")
            elevation, azimuth = (cell.replace(",", ".") for cell in cells[column : column + 2])
            elevations.append(number(elevation, line))
            azimuths.append(-number(azimuth, line))
    return {"elevations": elevations, "azimuths": azimuths}
