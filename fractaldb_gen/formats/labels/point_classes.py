"""The class of each point: a `label` property or a file of labels, and the labels' names."""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fractaldb_gen.core.arrays import Array
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.formats import headings, sheets, sources
from fractaldb_gen.formats.faults import naming_faults

FILE_NAME = "point_classes.txt"
MAX_CLASSES = 2**15 - 1

_LABEL = r'"?(?P<label>[-\u2212]?\d{1,9})(?:\.0+)?"?'
_LABEL_FIRST = re.compile(rf"{_LABEL}(?:\s*[:;,=]|[.)]?\s|\s+-\s)\s*(?:-\s+)?(?P<name>\S.*)")
_LABEL_LAST = re.compile(rf"(?P<name>.*[^\s:;,=])[\s:;,=]{{1,99}}{_LABEL}")
_LABEL_WORDS = {"id", "label", "labelid", "classid", "index", "number", "value", "code"}
_NAME_WORDS = {"name", "class", "classname", "label", "labelname", "category"}
_ADVICE = "Write a label and then its name on each line, as in `0 wall`, and # before a title."
_UNSIGNED_NONE = (255, 65535)  # -1 in a property without a sign


class PointClasses(NamedTuple):
    """The classes that a source's labels stand for."""

    path: Path  # the file that names them, or a benchmark's folder
    names: list[str]
    rows: dict[int, int]  # each label's row in `names`, or -1
    is_counted: bool = False  # whether a label is only the number of a line that someone typed

    @classmethod
    def in_order(cls, path: Path, names: list[str]) -> "PointClasses":
        """For the labels from 0."""
        _check_distinct(path, [sources.plain_name(name) for name in names])
        return _checked(path, names, list(range(len(names))))

    def segments(self, labels: Array, cloud: Path) -> Array:
        """For each of a cloud's labels, its row in `names` or -1, as int16."""
        values, places = np.unique(labels, return_inverse=True)
        rows = self.rows
        for value in values.tolist():
            if value not in rows and not (value < 0 or value in _UNSIGNED_NONE):
                raise UsageError(
                    f"{cloud} has a point with the label {value:g}, and {self.path} names "
                    f"{len(self.names)} classes, from {min(rows)} to {max(rows)}.",
                )
        return np.array([rows.get(value, -1) for value in values.tolist()], np.int16)[places]

    def check_count(self, highest: int) -> None:
        """A title shifts every name by one, and shows only in that no point has the last."""
        last = len(self.names) - 1
        if self.is_counted and highest < last:
            raise UsageError(
                f"No point has the label {last}, which {self.path} names {self.names[last]!r}. "
                f"That class may be absent, or {self.names[0]!r} may be a title. {_ADVICE}"
            )


def as_text(names: list[str]) -> str:
    """The content of a `point_classes.txt` for the labels from 0."""
    return "".join(f"{label} {sheets.quoted(name)}\n" for label, name in enumerate(names))


def read_point_classes(path: Path) -> PointClasses:
    """A label and its name on each line. Or a name on each line, for the labels from 0."""
    lines = [(number, line.strip(",; \t")) for number, line in sources.read_lines(path)]
    pattern = _form_under(lines[0][1]) if lines else None
    if pattern:
        del lines[0]
    elif any(_LABEL_FIRST.fullmatch(line) for _, line in lines):
        pattern = _LABEL_FIRST
    else:
        return _counted(path, [line for _, line in lines])

    labels, names = [], []
    for number, line in lines:
        found = pattern.fullmatch(line)
        if not found:
            raise UsageError(
                f"{path}, line {number}: {line!r:.80} has no label, and other lines do. It may be "
                f"a title, or a class. {_ADVICE}"
            )
        label = int(sheets.to_number(found["label"]))
        if label >= 0:  # the others mean none, whatever their name
            labels.append(label)
            names.append(sheets.unquoted(found["name"]))
    return _checked(path, names, labels)


def _form_under(heading: str) -> re.Pattern[str] | None:
    """The form of the lines below a heading such as `id,name`. None for any other line."""
    words = [headings.plain(word) for word in re.split(r"[\s:;,=]+", heading)]
    if len(words) == 2 and words[0] in _LABEL_WORDS and words[1] in _NAME_WORDS:
        return _LABEL_FIRST
    if len(words) == 2 and words[0] in _NAME_WORDS and words[1] in _LABEL_WORDS:
        return _LABEL_LAST
    return None


def _counted(path: Path, lines: list[str]) -> PointClasses:
    if lines and all(map(_LABEL_LAST.fullmatch, lines[1:] or lines)):
        raise UsageError(
            f"{path}: the numbers that end its lines may be labels, or parts of names. {_ADVICE}"
        )
    names = [sheets.unquoted(line) for line in lines]
    return PointClasses.in_order(path, names)._replace(is_counted=True)


def read_label_file(path: Path, points: int) -> Array:
    """A label for each of so many points: Pointcept's .npy, or SemanticKITTI's .label."""
    with naming_faults(path, "labels"):
        if path.suffix == ".label":  # whose high halves number the instances
            labels: Array = np.frombuffer(sources.read_bytes(path), "<u4") & 0xFFFF
        else:
            labels = sources.read_array(path).ravel()
    if len(labels) != points or labels.dtype.kind not in "iuf":
        raise UsageError(
            f"{path} has {len(labels):,} {labels.dtype} values, for {points:,} points."
        )
    return labels


def _checked(path: Path, names: list[str], labels: list[int]) -> PointClasses:
    if not 1 <= len(names) <= MAX_CLASSES:
        raise UsageError(f"{path} has {len(names):,} names, and may have 1 to {MAX_CLASSES:,}.")
    names = list(map(sources.plain_name, names))
    if not all(map(sources.is_plain_text, names)):
        raise UsageError(f"{path} has a name that is not plain text.")
    _check_distinct(path, labels)
    row_of = {name: row for row, name in enumerate(dict.fromkeys(names))}  # labels may share one
    rows = {label: row_of[name] for label, name in zip(labels, names, strict=True)}
    return PointClasses(path, list(row_of), rows)


def _check_distinct(path: Path, values: list[str] | list[int]) -> None:
    for value, count in Counter(values).items():
        if count > 1:
            raise UsageError(f"{path} has {value!r} on {count} lines. Keep one.")
