"""The names that tools give to columns and fields, and the units that those names declare."""

import re
from collections.abc import Sequence

METRES_IN = {"m": 1.0, "cm": 0.01, "mm": 0.001, "ft": 0.3048}

_UNIT = re.compile(r"[(\[]([^()\[\]]*)[)\]]$|[ _]([mc]?m|ft|rad|deg)$")  # "x (m)" and "x_mm"
_UNIT_WORDS = {"feet": "ft", "foot": "ft"} | {
    f"{prefix}{metre}": unit
    for prefix, unit in [("", "m"), ("centi", "cm"), ("milli", "mm")]
    for metre in ("metre", "metres", "meter", "meters")
}

_AXES = [
    *(
        [form.format(axis) for axis in "xyz"]
        for form in ("{}", "pos{}", "position{}", "point{}", "coord{}", "{}coord", "{}coordinate")
    ),
    *([f"{name}{axis}" for axis in "012"] for name in ("points", "pointsmxyz")),  # ParaView's
    *(["easting", "northing", up] for up in ("z", "elevation", "height")),
]
"""Plain names of x, y and z, the surest first."""


def plain(name: str) -> str:
    """A name in lower case, without its unit, its punctuation and CloudCompare's `scalar_`."""
    without_unit = _UNIT.sub("", name.strip().lower()).removeprefix("scalar_")
    return re.sub(r"[\W_]", "", without_unit)


def unit_of(name: str) -> str | None:
    """The unit that ends a name, if one does. It need not be among METRES_IN."""
    found = _UNIT.search(name.strip().lower())
    if not found:
        return None
    word = (found[1] or found[2] or "").strip()
    return _UNIT_WORDS.get(word, word) or None


def with_their_units(cells: Sequence[str]) -> list[str]:
    """The names of a heading that may have been split at the space in "x (m)"."""
    names: list[str] = []
    for cell in cells:
        if names and cell.startswith(("(", "[")):
            names[-1] += cell
        else:
            names.append(cell)
    return names


def find_axes(names: Sequence[str]) -> list[int]:
    """Where x, y and z are among some names. Empty if they are not all there."""
    plain_names = [plain(name) for name in names]
    for axes in _AXES:
        if set(axes) <= set(plain_names):
            if twice := [axis for axis in axes if plain_names.count(axis) > 1]:
                raise ValueError(f"it has two columns named {twice[0]}")
            return [plain_names.index(axis) for axis in axes]
    return []


def from_option(names: str | None) -> tuple[str, ...]:
    """The names in an option such as `--columns id,x,y,z`."""
    return tuple((names or "").replace(",", " ").split())
