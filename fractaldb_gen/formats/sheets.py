"""Rows of numbers in text, as scripts, pandas and spreadsheets save them."""

import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_DELIMITERS = (";", ",", "\t", " ")
_COMMENTS = ("#", "//")
_NUMBER = re.compile(r"[-+\u2212]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
_LIKE_A_NUMBER = re.compile(rf"{_NUMBER.pattern}|[-+]?\d[\d.,]*", re.IGNORECASE)  # 1,234.5 too
_TRAILING_COMMENT = re.compile(r"\s#(\s.*)?$")
_MAX_TITLE_LINES = 1000


class Row(NamedTuple):
    """A line of a table, split into cells."""

    line: int  # from 1
    cells: list[str]


class Sheet(NamedTuple):
    """A table whose cells are still text."""

    headings: list[list[str]]  # the lines above the numbers, titles too, in lower case
    first: list[str]  # the cells of the first row of numbers; none if there is no such row
    rows: Iterator[Row]  # from that row on, without blank rows and comments
    delimiter: str = " "
    skipped: int = 0  # lines above that row


def read_sheet(data: bytes) -> Sheet:
    """Split a file at the delimiter of its first row of numbers."""
    if b"\0" in data:
        raise ValueError("it is not text in UTF-8. Save it as such")
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", "replace")
    above: list[str] = []
    for line in itertools.islice(lines, _MAX_TITLE_LINES):
        for delimiter in _DELIMITERS:
            if _holds_numbers(split(line, delimiter)):
                headings = [split(_uncommented(text).lower(), delimiter) for text in above]
                rows = _rows(itertools.chain([line], lines), delimiter, len(above) + 1)
                return _sheet([heading for heading in headings if any(heading)], rows, delimiter)
        above.append(line)
    return Sheet([], [], iter([]))


def content_lines(text: str) -> Iterator[tuple[int, str]]:
    """Each line with its number, without comments, blank lines and the space around it."""
    for number, line in enumerate(text.splitlines(), 1):
        line = _TRAILING_COMMENT.sub("", line).strip()
        if line.strip(",;") and not line.startswith(_COMMENTS):
            yield number, line


def unquoted(name: str) -> str:
    """A name without the pair of quotes that someone put around it."""
    quoted = re.fullmatch(r"([\"'])([^\"']+)\1", name)
    return quoted[2] if quoted else name


def is_number(cell: str) -> bool:
    """Whether `to_number` takes a cell."""
    return bool(_NUMBER.fullmatch(cell))


def to_number(cell: str) -> float:
    """A cell's value. A comma that did not split cells is a decimal comma."""
    return float(cell.replace(",", ".").replace("\u2212", "-"))


def filled(cells: list[str]) -> list[str]:
    """The cells that are not empty."""
    return [cell for cell in cells if cell]


def _sheet(headings: list[list[str]], rows: Iterator[Row], delimiter: str) -> Sheet:
    start = list(itertools.islice(rows, 2))
    if len(start) == 2 and _numbers_the_columns(start[0].cells, start[1].cells):
        headings.append(start.pop(0).cells)
    return Sheet(
        headings, start[0].cells, itertools.chain(start, rows), delimiter, start[0].line - 1
    )


def _numbers_the_columns(cells: list[str], below: list[str]) -> bool:
    """pandas heads the columns of an array 0, 1, 2 and so on, and an index with nothing."""
    names = filled(cells)
    if names != [str(column) for column in range(len(names))]:
        return False
    return not cells[0] or not all(cell.lstrip("-").isdigit() for cell in filled(below))


def _rows(lines: Iterable[str], delimiter: str, start: int) -> Iterator[Row]:
    for number, line in enumerate(lines, start):
        cells = split(line, delimiter)
        if any(cells) and not cells[0].startswith(_COMMENTS):
            yield Row(number, cells)


def split(line: str, delimiter: str) -> list[str]:
    """The cells of a line. A space as the delimiter stands for any run of white space."""
    if delimiter == " ":
        return line.split()
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _uncommented(line: str) -> str:
    return line.lstrip("#/ ")


def _holds_numbers(cells: list[str]) -> bool:
    """Whether three cells or more, and at least half, are numbers. Names may stand among them."""
    cells = filled(cells)
    if not cells or cells[0].startswith(_COMMENTS):
        return False
    numbers = [cell for cell in cells if _LIKE_A_NUMBER.fullmatch(cell)]
    return len(numbers) >= max(3, len(cells) / 2)
