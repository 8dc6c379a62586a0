"""A cloud as text, with a row for each point: XYZ, PTS, ASC, TXT or CSV."""

import array
import contextlib
import io
import math
import re
from pathlib import Path

import numpy as np

from fractaldb_gen.core.arrays import Array
from fractaldb_gen.formats import headings, sheets, sources
from fractaldb_gen.formats.readers import attributes
from fractaldb_gen.formats.readers.geometry import Geometry, Hints, check_width, from_columns
from fractaldb_gen.formats.sheets import Sheet

_SPACED_THOUSANDS = re.compile("\\d(?:\u00a0|\u202f)\\d{3}".encode())  # spaces that do not break
_PTS = ["x", "y", "z", "intensity", "red", "green", "blue"]
_ADVICE = "Name its columns in a heading or with --columns, with x, y and z among them"


def read(path: Path, hints: Hints) -> Geometry:
    data = sources.read_bytes(path)
    if not data.isascii() and (spaced := _SPACED_THOUSANDS.search(data)):
        raise ValueError(f"it has {spaced[0].decode()}. Write numbers with no mark for thousands")
    sheet = sheets.read_sheet(data)
    if not sheet.first:
        raise ValueError("it has no row of three numbers")
    for heading in filter(_is_broken_row, sheet.headings):
        raise ValueError(f"{' '.join(heading)!r:.80} is neither a heading nor x, y and z")

    names = _heading(sheet) or _given_names(sheet, hints)
    columns = _needed_columns(names, hints) if names else _first_columns(sheet)
    has_more = any(sheet.first[max(columns.values()) + 1 :])
    if hints.attributes:
        columns |= _attribute_columns(names or _names_by_format(path, sheet), sheet)
    table = _load(data, sheet, columns)
    if not names and has_more and _may_be_ids(table):
        raise ValueError(f"its first column may be x, or an id or a time before x. {_ADVICE}")
    return from_columns(dict(zip(columns, table.T, strict=True)), hints)


def has_rows_of_numbers(path: Path) -> bool:
    """Whether a text file starts like a cloud, and not like prose or a list of names."""
    start = sources.glance(path)
    try:
        return bool(sheets.read_sheet(start).first)
    except ValueError:
        return True  # it cannot be told, and reading the file will say why


def _is_broken_row(cells: list[str]) -> bool:
    """Whether a line above the first row of numbers is more like such a row than like a title."""
    start = sheets.filled(cells[:3])
    numbers = sum(map(sheets.is_number, start))
    has_only_figures = all(re.fullmatch(r"[-+(]?\d[\d.,\s]*[-)]?", cell) for cell in start)
    return len(start) == 3 and numbers < 3 and (numbers == 2 or has_only_figures)


def _heading(sheet: Sheet) -> list[str]:
    """The names of the columns, if a heading has x, y and z among them."""
    for heading in reversed(sheet.headings):
        names = headings.with_their_units(heading)
        if headings.find_axes(names):
            if len(names) < len(sheets.filled(sheet.first)):
                raise ValueError(f"its heading names {len(names)} columns, and its rows have more")
            return names
    return []


def _given_names(sheet: Sheet, hints: Hints) -> list[str]:
    if hints.columns:
        check_width(len(sheets.trimmed(sheet.first)), hints)
    return list(hints.columns)


def _needed_columns(names: list[str], hints: Hints) -> dict[str, int]:
    columns = {names[column]: column for column in headings.find_axes(names)}
    if classes := hints.find_classes(names):
        columns[classes] = names.index(classes)
    return columns


def _names_by_format(path: Path, sheet: Sheet) -> list[str]:
    """Only a PTS file says, by its width, what follows x, y and z."""
    width = len(sheets.trimmed(sheet.first))
    return _PTS[:width] if path.suffix.lower() == ".pts" and width in (4, 7) else []


def _attribute_columns(names: list[str], sheet: Sheet) -> dict[str, int]:
    """Not those that hold words, such as a colour written as #ff8800."""
    numeric = [
        name
        for name, cell in zip(names, sheet.first, strict=False)
        if not cell or sheets.is_number(cell)
    ]
    found = attributes.find_columns(numeric).values()
    return {name: names.index(name) for each in found for name in each}


def _first_columns(sheet: Sheet) -> dict[str, int]:
    columns = [column for column, cell in enumerate(sheet.first) if cell]
    for heading in sheet.headings:
        if {"0", "1", "2"} <= set(heading):  # pandas', perhaps after its index
            return {axis: heading.index(str(column)) for column, axis in enumerate("xyz")}
        if len(columns) > 3 and len(heading) == len(sheet.first) and all(heading[1:]):
            raise ValueError(f"its columns are {', '.join(heading):.80}. {_ADVICE}")
    return dict(zip("xyz", columns, strict=False))


def _load(data: bytes, sheet: Sheet, columns: dict[str, int]) -> Array:
    if sheet.delimiter != ";":  # where cells end so, 2.987 may be thousands
        with contextlib.suppress(ValueError):
            return _load_plain_rows(data, sheet, list(columns.values()))
    return _load_row_by_row(sheet, columns)


def _load_plain_rows(data: bytes, sheet: Sheet, columns: list[int]) -> Array:
    return np.loadtxt(
        io.TextIOWrapper(io.BytesIO(data), "utf-8", "replace"),
        delimiter=None if sheet.delimiter == " " else sheet.delimiter,
        comments=None,  # it would take #DIV/0! for one
        skiprows=sheet.skipped,
        usecols=columns,
        ndmin=2,
    )


def _load_row_by_row(sheet: Sheet, columns: dict[str, int]) -> Array:
    """Slower than NumPy, but it takes decimal commas and empty cells, and names a wrong line."""
    numbers = sheets.Numbers()
    values = array.array("d")
    for row in sheet.rows:
        try:
            cells = [row.cells[column].partition(" #")[0] for column in columns.values()]
            # An empty cell is pandas' NaN.
            values.extend(numbers.read(cell, row.line) if cell else math.nan for cell in cells)
        except (IndexError, ValueError):
            raise ValueError(
                f"line {row.line} should have numbers for {', '.join(columns)}, and is "
                f"{' '.join(row.cells)!r:.80}"
            ) from None
    numbers.check()
    return np.frombuffer(values).reshape(-1, len(columns))


def _may_be_ids(table: Array) -> bool:
    """Whether the first column is unlike x: it only rises, never repeats, or alone is whole."""
    first, second = table[:, 0], table[:, 1]
    if (np.diff(first) > 0).all():
        return True
    if (first % 1).any():
        return False
    return bool((second % 1 > 0).any()) or len(np.unique(first)) == len(first)
