"""A line of `x y z dx dy dz yaw name` for each box, and perhaps a score after the name."""

import re
from typing import NamedTuple

from fractaldb_gen.formats import sheets
from fractaldb_gen.formats.labels.base import MAX_RADIANS, LabelFile, Labels, from_rows

_COLUMNS = "x y z dx dy dz yaw name"
_HEADING = re.compile(
    r"\W*c?x\W+c?y\W+c?z\W+(dx\W+dy\W+dz|l\W+w\W+h)\W+(yaw|heading)\W+\w+(\W+score)?\W*",
    re.IGNORECASE,
)
_SCORE = re.compile(r"0?[.,]\d+|[01][.,]0*|\d([.,]\d+)?e(-\d+|\+0+)", re.IGNORECASE)


class _Line(NamedTuple):
    box: list[float]
    words: list[str]  # the name, and any score
    delimiter: str


def read(file: LabelFile) -> Labels | None:
    if file.path.suffix.lower() != ".txt":
        return None
    lines = [
        _parse(number, text) for number, text in sheets.content_lines(file.text) if _is_box(text)
    ]
    scored = any(len(line.words) > 1 and _SCORE.fullmatch(line.words[-1]) for line in lines)
    names = [_name(line, scored) for line in lines]
    return from_rows([line.box for line in lines], names)


def first_words_after_a_box(text: str) -> list[str]:
    """What follows seven numbers on a text's first line, to tell these files from clouds."""
    first = next((line for _, line in sheets.content_lines(text) if _is_box(line)), "")
    line = _split(first)
    return line.words if line else []


def _is_box(text: str) -> bool:
    return not _HEADING.fullmatch(text)


def _split(text: str) -> _Line | None:
    for delimiter in (";", " ", ","):
        cells = sheets.filled(sheets.split(text, delimiter))
        if len(cells) >= 7 and all(map(sheets.is_number, cells[:7])):
            return _Line([sheets.to_number(cell) for cell in cells[:7]], cells[7:], delimiter)
    return None


def _parse(number: int, text: str) -> _Line:
    line = _split(text)
    if not line or not line.words:
        raise ValueError(f"line {number} should be `{_COLUMNS}`, and is {text!r:.80}")
    if abs(line.box[6]) > MAX_RADIANS:
        raise ValueError(
            f"line {number} has a yaw of {line.box[6]:g}, which looks like degrees. Give radians",
        )
    if _has_further_columns(line):
        raise ValueError(f"line {number} has more columns than `{_COLUMNS}`: {text!r:.80}")
    return line


def _has_further_columns(line: _Line) -> bool:
    """Such as a pitch and a roll, a speed or a remark. "000003 0.9" is a name and a score."""
    words = line.words
    if len(words) == 1:
        return False
    if line.delimiter != " ":  # a name is then one cell
        return len(words) > 2 or not _is_score(words[1], among_scores=True)
    if not sheets.is_number(words[0]):
        return False
    return not words[0].isdigit() or (len(words) > 2 and sheets.is_number(words[1]))


def _is_score(word: str, among_scores: bool) -> bool:
    """In "shelf 1", the 1 is a score only if other lines of the file have scores."""
    return bool(_SCORE.fullmatch(word)) or (among_scores and word in ("0", "1"))


def _name(line: _Line, among_scores: bool) -> str:
    words = line.words
    if len(words) > 1 and _is_score(words[-1], among_scores or line.delimiter != " "):
        words = words[:-1]
    return sheets.unquoted(" ".join(words))
