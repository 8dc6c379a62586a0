"""The unit that a LAS declares with its coordinate system: as WKT, or in GeoTIFF's keys."""

import re

import laspy
from laspy.vlrs.known import GeoKeyDirectoryVlr, WktCoordinateSystemVlr

from fractaldb_gen.formats.headings import METRES_IN

_US_FOOT = 1200 / 3937
_IN_DEGREES = "declares longitude and latitude. Project it onto a map, unless that is wrong"

_WKT_UNIT = re.compile(r'UNIT\s*\[\s*"([^"]*)"\s*,\s*([\d.eE+-]+)')
_WKT_VERTICAL = re.compile(r"VERT_?CR?S\s*\[")
_WKT_GEOGRAPHIC = re.compile(r"degree|grad|radian", re.IGNORECASE)

# GeoTIFF's keys, and its codes for their values.
_MODEL, _MAP, _MAP_UNIT, _HEIGHT_UNIT = 1024, 3072, 3076, 4099
_GEOGRAPHIC = 2
_METRES_IN_CODE = {9001: 1.0, 9002: METRES_IN["ft"], 9003: _US_FOOT}

Declared = tuple[tuple[float, ...] | None, str | None]
"""As `Geometry.metres` and `Geometry.unit_doubt`."""


def declared_by(header: laspy.LasHeader) -> Declared:
    records = [*header.vlrs, *(header.evlrs or [])]
    for record in records:
        if isinstance(record, WktCoordinateSystemVlr) and _WKT_UNIT.search(record.string):
            return _from_wkt(record.string)
    for record in records:
        if isinstance(record, GeoKeyDirectoryVlr):
            return _from_keys({key.id: key.value_offset for key in record.geo_keys})
    return None, None


def _from_wkt(wkt: str) -> Declared:
    """The last unit of a system is that of its axes. Those before it belong to its parts."""
    horizontal, *vertical = _WKT_VERTICAL.split(wkt, maxsplit=1)
    units = _WKT_UNIT.findall(horizontal)
    if not units:
        return None, "declares only the unit of its heights"
    if _WKT_GEOGRAPHIC.search(units[-1][0]):
        return None, _IN_DEGREES
    across = _metres_in(*units[-1])
    heights = _WKT_UNIT.findall("".join(vertical))
    return (across, across, _metres_in(*heights[-1]) if heights else across), None


def _metres_in(name: str, metres: str) -> float:
    return _US_FOOT if name == "US survey foot" else float(metres)  # some files give it as 1.0


def _from_keys(keys: dict[int, int]) -> Declared:
    if keys.get(_MODEL) == _GEOGRAPHIC:
        return None, _IN_DEGREES
    across = _METRES_IN_CODE.get(keys.get(_MAP_UNIT, 0))
    if across:
        return (across, across, _METRES_IN_CODE.get(keys.get(_HEIGHT_UNIT, 0), across)), None
    if keys.get(_MAP):
        return None, f"declares the map EPSG:{keys[_MAP]}, and not whether that is in m or ft"
    return None, None
