"""Read a LiDAR's beams from a file of Velodyne, Ouster or Hesai."""

import csv
import math
import re

import msgspec

from fractaldb_gen.core.paths import PathLike, local_path
from fractaldb_gen.settings.calibration.beams import Beams
from fractaldb_gen.settings.calibration.documents import (
    Fields,
    mapping,
    mapping_in,
    number,
    numbers,
    reading,
    whole_number,
)

_HESAI_HEADER = re.compile(r"(?im)^(?!#)(?=.*\belevation)(?=.*\bazimuth)[^{\n]*?([,;\t])")
_CHECKSUM = re.compile("[0-9a-f]{64}")  # the last row of some of Hesai's files


def read_beams(path: PathLike) -> Beams:
    """From Velodyne's YAML, Ouster's JSON or Hesai's CSV."""
    with reading(local_path(path)) as data:
        text = data.decode("utf-8-sig", "replace")
        header = _HESAI_HEADER.search(text)
        fields = _of_hesai(text, header) if header else _of_document(mapping_in(data))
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
    if not lasers:
        raise ValueError("its angles are all 0, so the LiDAR is not calibrated")
    return {
        "elevations": [elevation for elevation, _ in lasers],
        "azimuths": [-azimuth for _, azimuth in lasers],
        "columns": _ouster_columns(document),
    }


def _ouster_columns(document: Fields) -> int | None:
    for key in ("lidar_data_format", "data_format"):
        layout = document.get(key)  # old firmware answers with an error's text
        if isinstance(layout, dict) and "columns_per_frame" in layout:
            return whole_number(layout["columns_per_frame"], "columns_per_frame")
    mode = mapping(document.get("config_params") or document, "config_params").get("lidar_mode")
    return whole_number(mode.partition("x")[0], "lidar_mode") if isinstance(mode, str) else None


def _of_hesai(text: str, header: re.Match[str]) -> Fields:
    """Its azimuths run clockwise. A spreadsheet that parts cells otherwise may write 1,5."""
    lines = text[header.start() :].splitlines()
    table = csv.reader(lines, delimiter=header[1], skipinitialspace=True)
    titles, *rows = ([cell.strip().lower() for cell in row] for row in table)
    elevation_at, azimuth_at = _column(titles, "elevation"), _column(titles, "azimuth")

    elevations, azimuths = [], []
    for line_number, cells in enumerate(rows, text.count("\n", 0, header.start()) + 2):
        if not any(cells) or _CHECKSUM.fullmatch(cells[0]):
            continue
        line = f"line {line_number}"
        if len(cells) <= max(elevation_at, azimuth_at) or any(cells[len(titles) :]):
            raise ValueError(f"{line} has {len(cells)} cells, and the header has {len(titles)}")
        elevations.append(number(cells[elevation_at].replace(",", "."), line))
        azimuths.append(-number(cells[azimuth_at].replace(",", "."), line))
    return {"elevations": elevations, "azimuths": azimuths}


def _column(titles: list[str], name: str) -> int:
    for column, title in enumerate(titles):
        if title.startswith(name):
            return column
    raise KeyError(f"column {name.title()}")
