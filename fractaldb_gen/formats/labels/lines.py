"""A line for each box: `x y z dx dy dz yaw name`, or the columns that a heading or a user names."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fractaldb_gen.core.arrays import Array
from fractaldb_gen.formats import headings, sheets
from fractaldb_gen.formats.labels.base import MAX_RADIANS, BoxLabels, LabelFile, from_rows

_BOX = ("x", "y", "z", "dx", "dy", "dz", "yaw")
_USUAL = (*_BOX, "name")
_DELIMITERS = (";", "\t", " ", ",")

_CENTRE = ("c{}", "center{}", "centre{}", "centroid{}", "{}center", "pos{}", "position{}")
_SIZE = ("size{}", "{}size", "scale{}", "dim{}", "extent{}")
_SYNONYMS = {
    **{form.format(axis): axis for form in _CENTRE for axis in "xyz"},
    **{form.format(axis): f"d{axis}" for form in _SIZE for axis in "xyz"},
    "l": "dx",
    "length": "dx",
    "w": "dy",
    "width": "dy",
    "h": "dz",
    "height": "dz",
    **dict.fromkeys(["heading", "headingangle", "rz", "rotz", "rotationz"], "yaw"),
    **dict.fromkeys(["class", "classname", "label", "category", "categoryname", "type"], "name"),
}

_SCORE = re.compile(r"0?[.,]\d+|[01][.,]0*|\d([.,]\d+)?e(-\d+|\+0+)", re.IGNORECASE)
_DECIMALS = 4  # that `write_boxes` gives every number
_WRITTEN_SCORE = re.compile(rf"[01]\.\d{{{_DECIMALS}}}")
_ADVICE = "Name the columns in a heading or with --box-columns"


class _Line(NamedTuple):
    number: int
    text: str
    box: list[str]  # the cells of _BOX
    name: str  # among the usual columns, with whatever follows it after a space
    rest: list[str]  # the cells that no column is named for
    delimiter: str


def read(file: LabelFile) -> BoxLabels | None:
    if file.path.suffix.lower() not in (".txt", ".csv"):
        return None
    heading_line, heading = find_heading(file.text)
    declared = heading or file.columns
    columns = _columns(declared, file.up) if declared else _USUAL
    texts = [line for line in sheets.content_lines(file.text) if line[0] > heading_line]
    lines = [_parse(number, text, columns) for number, text in texts]

    numbers = sheets.Numbers()
    boxes = [[numbers.read(cell, line.number) for cell in line.box] for line in lines]
    numbers.check()
    names = [_declared_name(line) for line in lines] if declared else _usual_names(lines, boxes)
    for line, box in zip(lines, boxes, strict=True):
        if abs(box[6]) > MAX_RADIANS:
            raise ValueError(
                f"line {line.number} has a yaw of {box[6]:g}, which looks like degrees. "
                "Give radians"
            )
    return from_rows(boxes, names, f"lines of `{' '.join(columns)}`")


def write_boxes(
    path: Path,
    boxes: Array,
    names: Sequence[str],
    scores: Array | Sequence[float],
) -> None:
    """Write a line of `x y z dx dy dz yaw name score` for each box.

    `boxes` is (boxes, 7) in the file's frame. Each has a name, and a score from 0 to 1.
    """
    boxes = np.array(boxes, np.float64).reshape(-1, 7)
    boxes[:, 3:6] = boxes[:, 3:6].clip(min=10**-_DECIMALS)  # no side may round to zero
    lines = []
    for box, name, score in zip(boxes, names, scores, strict=True):
        numbers = [f"{number:.{_DECIMALS}f}" for number in box]
        lines.append(" ".join([*numbers, sheets.quoted(name), f"{score:.{_DECIMALS}f}"]) + "\n")
    path.write_text("".join(lines), "utf-8")


def find_heading(text: str) -> tuple[int, list[str]]:
    """The number and the cells of a line above the boxes that names their columns, or 0."""
    for number, line in enumerate(text.splitlines(), 1):
        if len(line) > sheets.MAX_LINE_LENGTH:
            break
        for delimiter in _DELIMITERS:
            cells = headings.with_their_units(sheets.split(sheets.uncommented(line), delimiter))
            if set(_USUAL) <= set(map(column_name, cells)):
                return number, sheets.trimmed(cells)
            if not sheets.is_comment(line) and sum(map(sheets.is_number, cells)) >= 3:
                return 0, []
    return 0, []


def column_name(cell: str) -> str:
    """A heading's cell in our words, such as "dx" for "Length (m)"."""
    name = headings.plain(cell)
    return _SYNONYMS.get(name, name)


def _columns(cells: Sequence[str], up: str) -> tuple[str, ...]:
    """Declared columns in our words. Others, such as an id, are passed over."""
    columns = tuple(map(column_name, cells))
    for name in _USUAL:
        if columns.count(name) != 1:
            raise ValueError(f"its columns {' '.join(cells)!r:.200} must give the {name} once")
    if {"pitch", "roll"} & set(columns):
        raise ValueError("it has a pitch or a roll, and boxes turn about the up axis only")
    if (headings.unit_of(cells[columns.index("yaw")]) or "").startswith(("deg", "°")):
        raise ValueError("its yaws are in degrees. Give radians")
    if up[-1] != "z" and headings.plain(cells[columns.index("dz")]) in ("h", "height"):
        raise ValueError(f"its height may be along z or {up}. Name the sizes dx, dy and dz")
    return columns


def _parse(number: int, text: str, columns: Sequence[str]) -> _Line:
    for delimiter in _DELIMITERS:
        cells = sheets.trimmed(sheets.split(text, delimiter))
        if len(cells) < len(columns):
            continue
        if delimiter == " ":  # a name takes the words that the other columns leave
            start = columns.index("name")
            end = start + 1 + len(cells) - len(columns)
            cells[start:end] = [" ".join(cells[start:end])]
        named = dict(zip(columns, cells, strict=False))
        box = [named[column] for column in _BOX]
        if all(map(sheets.is_number, box)):
            return _Line(number, text, box, named["name"], cells[len(columns) :], delimiter)
    raise ValueError(f"line {number} should be `{' '.join(columns)}`, and is {text!r:.80}")


def _declared_name(line: _Line) -> str:
    first, *others = line.name.split() or [""]
    if line.rest or (others and sheets.is_number(first) and not first.isdigit()):
        raise ValueError(f"line {line.number} has more columns than are named: {line.text!r:.80}")
    return sheets.unquoted(line.name)


# Lines whose columns nothing names


def _usual_names(lines: list[_Line], boxes: list[list[float]]) -> list[str]:
    """The names, where they can be told from scores and from further numbers."""
    is_written = all(_WRITTEN_SCORE.fullmatch(line.name.rpartition(" ")[2]) for line in lines)
    names = [_usual_name(line, is_written) for line in lines]
    if lines and all(map(_may_start_with_class, boxes, names)):
        raise ValueError(
            f"its classes may be the first numbers of its lines, or the last. {_ADVICE}"
        )
    return [sheets.unquoted(name) for name in names]


def _usual_name(line: _Line, ends_in_score: bool) -> str:
    name, rest = line.name, line.rest
    start, _, last = name.rpartition(" ")
    may_hold_score = start and not rest and line.delimiter.isspace()
    if may_hold_score and (ends_in_score or sheets.unquoted(start) != start):
        name, rest = start, [last]
    elif may_hold_score and _SCORE.fullmatch(last):
        raise ValueError(
            f"line {line.number} ends in {name!r:.80}, which may be a name, or a name and a score. "
            f"{_ADVICE}, or put the name in double quotes"
        )

    # A pitch and a roll, a speed, or the yaw of a line that starts with its class.
    numbers = [word for word in name.split()[:2] if sheets.is_number(word)]
    starts_with_number = bool(numbers) and name.startswith(numbers[0])
    has_more = starts_with_number and (len(numbers) > 1 or not _is_class_number(numbers[0]))
    is_score = len(rest) == 1 and (rest[0] in ("0", "1") or _SCORE.fullmatch(rest[0]))
    if has_more or (rest and not is_score):
        raise ValueError(
            f"line {line.number} has other columns than `{' '.join(_USUAL)}`: {line.text!r:.80}. "
            f"{_ADVICE}"
        )
    return name


def _is_class_number(cell: str) -> bool:
    number = sheets.to_number(cell)
    return number >= 0 and number.is_integer()


def _may_start_with_class(box: list[float], name: str) -> bool:
    """Whether eight numbers make as much sense as `class x y z dx dy dz yaw`."""
    if not sheets.is_number(name) or re.match(r"0\d", name):  # 000003 is no yaw
        return False
    is_class = box[0] >= 0 and box[0].is_integer()
    return is_class and min(box[4:7]) > 0 and sheets.to_number(name) <= MAX_RADIANS
