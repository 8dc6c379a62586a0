"""Rows of numbers in text, as scripts, pandas and spreadsheets save them."""

import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

MAX_LINE_LENGTH = 10_000

_DELIMITERS = (";", ",", "\t", " ")
_NUMBER = re.compile(r"[-+\u2212]?((\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
_LIKE_A_NUMBER = re.compile(rf"{_NUMBER.pattern}|[-+]?\d[\d.,]*", re.IGNORECASE)  # 1,234.5 too
_MAYBE_THOUSANDS = re.compile(r"[-+\u2212]?[1-9]\d{0,2}[.,]\d{3}")
_FAILED_FORMULA = re.compile(r"#([A-Z][A-Z/0-9]+[!?]|N/?[AVD])(?![^\s,;])")  # as #DIV/0! and #N/A
_QUOTE_OR_COMMENT = re.compile(r'"[^"]*"|(?<=[\s,;])#')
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


class Numbers:
    """Reads the numbers of one file, where 2,987 may be nearly three or nearly three thousand.

    A comma marks decimals only if another number, such as 0,5, shows that it does. So does a
    point, among numbers such as 400 that may be its hundreds. Call `check` after the last number.
    """

    def __init__(self) -> None:
        self._decimal_marks: set[str] = set()
        self._doubts: dict[str, tuple[int, str]] = {}  # by mark: the first line and its cell
        self._has_hundreds = False

    def read(self, cell: str, line: int) -> float:
        mark = "," if "," in cell else "." if "." in cell else None
        if mark and _MAYBE_THOUSANDS.fullmatch(cell):
            self._doubts.setdefault(mark, (line, cell))
        elif mark:
            self._decimal_marks.add(mark)
        elif len(cell.lstrip("-")) == 3:
            self._has_hundreds = True
        return to_number(cell)

    def check(self) -> None:
        unless_shown = set() if self._has_hundreds else {"."}
        for mark, (line, cell) in self._doubts.items():
            if (self._decimal_marks or unless_shown) != {mark}:
                raise ValueError(
                    f"line {line} has {cell}, which may be {cell.replace(mark, '.')} or "
                    f"{cell.replace(mark, '')}. Write decimal points, and no mark for thousands"
                )


def read_sheet(data: bytes) -> Sheet:
    """Split a file at the delimiter of its first row of numbers."""
    if b"\0" in data:
        raise ValueError("it is not text in UTF-8. Save it as such")
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", "replace")
    above: list[str] = []
    for line in itertools.islice(lines, _MAX_TITLE_LINES):
        for delimiter in _DELIMITERS:
            if _holds_numbers(split(line, delimiter)):
                headings = [split(uncommented(text).lower(), delimiter) for text in above]
                rows = _rows(itertools.chain([line], lines), delimiter, len(above) + 1)
                return _sheet([heading for heading in headings if any(heading)], rows, delimiter)
        above.append(line)
    return Sheet([], [], iter([]))


def content_lines(text: str) -> Iterator[tuple[int, str]]:
    """Each line with its number, without comments, blank lines and the space around it."""
    for number, line in enumerate(text.splitlines(), 1):
        if is_comment(line):
            continue
        if len(line) > MAX_LINE_LENGTH:
            raise ValueError(f"line {number} is longer than {MAX_LINE_LENGTH:,} characters")
        content = _before_comment(line, number).strip()
        if content.strip(",; \t"):
            yield number, content


def is_comment(line: str) -> bool:
    """Whether a line starts with # or //. What a spreadsheet writes for an error is no comment."""
    line = line.lstrip()
    return line.startswith(("#", "//")) and not _FAILED_FORMULA.match(line)


def _before_comment(line: str, number: int) -> str:
    marks = (found for found in _QUOTE_OR_COMMENT.finditer(f" {line}") if found[0] == "#")
    start = next((found.start() - 1 for found in marks), len(line))
    comment = line[start:]
    if failed := _FAILED_FORMULA.match(comment):
        raise ValueError(f"line {number} has {failed[0]}, where a spreadsheet's formula failed")
    if comment[1:2].isdigit():
        raise ValueError(
            f"line {number} has {comment!r:.40}, which may be a comment or part of a name. "
            "Put a space after the #, or the name in double quotes"
        )
    return line[:start]


def quoted(name: str) -> str:
    """A name as a line of a label file must have it, to be read back as it is."""
    name = " ".join(name.split())
    looks_like_numbers = is_number(name.partition(" ")[0]) and not name.isdigit()
    if looks_like_numbers or re.search("[\"'#;]|,$", name):
        return '"' + name.replace('"', '""') + '"'
    return name


def unquoted(name: str) -> str:
    """A name without the pair of quotes that someone put around it."""
    if found := re.fullmatch(r'"((?:[^"]|"")+)"', name):
        return found[1].replace('""', '"')
    found = re.fullmatch(r"'([^']+)'", name)
    return found[1] if found else name


def is_number(cell: str) -> bool:
    """Whether `to_number` takes a cell."""
    return bool(_NUMBER.fullmatch(cell))


def to_number(cell: str) -> float:
    """A cell's value. A comma that did not split cells is a decimal comma."""
    return float(cell.replace(",", ".").replace("\u2212", "-"))


def filled(cells: list[str]) -> list[str]:
    """The cells that are not empty."""
    return [cell for cell in cells if cell]


def trimmed(cells: list[str]) -> list[str]:
    """A row without the empty cells at its end."""
    last = max((column for column, cell in enumerate(cells) if cell), default=-1)
    return cells[: last + 1]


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
        if any(cells) and not is_comment(cells[0]):
            yield Row(number, cells)


def split(line: str, delimiter: str) -> list[str]:
    """The cells of a line. A space as the delimiter stands for any run of white space."""
    if len(line) > MAX_LINE_LENGTH:
        raise ValueError(f"it has a line that is longer than {MAX_LINE_LENGTH:,} characters")
    if delimiter == " ":
        return line.split()
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def uncommented(line: str) -> str:
    """A heading without the # or // that some tools put before it."""
    return line.lstrip("#/ ")


def _holds_numbers(cells: list[str]) -> bool:
    """Whether three cells or more, and at least half, are numbers. Names may stand among them."""
    cells = filled(cells)
    if not cells or is_comment(cells[0]):
        return False
    numbers = [cell for cell in cells if _LIKE_A_NUMBER.fullmatch(cell)]
    return len(numbers) >= max(3, len(cells) / 2)
