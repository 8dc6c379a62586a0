"""A cloud as text, with a row for each point: XYZ, PTS, TXT or CSV."""

import array
import io
import math
import re
from pathlib import Path

import numpy as np

from fractaldb_gen.core.arrays import Array
from fractaldb_gen.formats import sheets, sources
from fractaldb_gen.formats.readers.geometry import AXES, Geometry
from fractaldb_gen.formats.sheets import Row, Sheet

_UNIT = re.compile(r"[ _]*([(\[].*[)\]]|(?<=[ _])[mc]?m)$")  # as in "x (m)" and "x_mm"
_ADVICE = "Name its columns in a heading, with x, y and z among them"


def read(path: Path) -> Geometry:
    data = sources.read_bytes(path)
    sheet = sheets.read_sheet(data)
    if not sheet.first:
        raise ValueError("it has no row of three numbers")
    for heading in sheet.headings:
        numbers = [cell for cell in heading[:3] if sheets.is_number(cell)]
        if len(numbers) == 2 and len(sheets.filled(heading[:3])) == 3:
            raise ValueError(f"{' '.join(heading)!r:.80} is neither a heading nor x, y and z")
    named = _named_columns(sheet)
    columns = named or _first_columns(sheet)
    try:
        points = _load_plain_rows(data, sheet, columns)
    except ValueError:
        points = _load_row_by_row(sheet, columns)
    if not named and len(sheets.filled(sheet.first)) > 3 and _counts_rows(points[:, 0]):
        raise ValueError(f"its first column may be x, or the number of the row. {_ADVICE}")
    return Geometry(points)


def has_rows_of_numbers(path: Path) -> bool:
    """Whether a text file starts like a cloud, and not like prose or a list of names."""
    start = sources.glance(path)
    try:
        return bool(sheets.read_sheet(start).first)
    except ValueError:
        return True  # it cannot be told, and reading the file will say why


def _named_columns(sheet: Sheet) -> list[int]:
    """The columns that a heading calls x, y and z, if one does."""
    for heading in reversed(sheet.headings):
        names = [_UNIT.sub("", name) for name in heading if not _UNIT.fullmatch(name)]
        for axes in (AXES, ("0", "1", "2")):
            if not set(axes) <= set(names):
                continue
            if len(names) < len(sheets.filled(sheet.first)):
                raise ValueError(f"its heading names {len(names)} columns, and its rows have more")
            return [names.index(axis) for axis in axes]
    return []


def _first_columns(sheet: Sheet) -> list[int]:
    columns = [column for column, cell in enumerate(sheet.first) if cell]
    for heading in sheet.headings:
        if len(columns) > 3 and len(heading) == len(sheet.first) and all(heading[1:]):
            raise ValueError(f"its columns are {', '.join(heading):.80}. {_ADVICE}")
    return columns[:3]


def _load_plain_rows(data: bytes, sheet: Sheet, columns: list[int]) -> Array:
    delimiter = None if sheet.delimiter == " " else sheet.delimiter
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8", "replace")
    return np.loadtxt(lines, delimiter=delimiter, skiprows=sheet.skipped, usecols=columns, ndmin=2)


def _load_row_by_row(sheet: Sheet, columns: list[int]) -> Array:
    """Slower than NumPy, but it takes decimal commas and empty cells, and names a wrong line."""
    values = array.array("d")
    for row in sheet.rows:
        values.extend(_point(row, columns))
    return np.frombuffer(values).reshape(-1, 3)


def _point(row: Row, columns: list[int]) -> list[float]:
    try:
        cells = [row.cells[column] for column in columns]
        return [sheets.to_number(cell) if cell else math.nan for cell in cells]  # pandas' NaN
    except (IndexError, ValueError):
        found = " ".join(row.cells)
        raise ValueError(f"line {row.line} should have x, y and z, and is {found!r:.80}") from None


def _counts_rows(column: Array) -> bool:
    return bool(column[0] in (0, 1) and (np.diff(column) == 1).all())
