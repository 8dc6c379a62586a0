"""The class of each point: a `label` property or a file of labels, and the labels' names."""

import io
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fractaldb_gen.core.arrays import Array, Arrays
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.formats import sheets, sources

FILE_NAME = "point_classes.txt"
MAX_CLASSES = 2**15 - 1

_PROPERTIES = ("label", "scalar_label")  # the second is CloudCompare's name for the first
_NUMBERED = re.compile(r"(\d{1,9})\s*[\s:;,=]\s*(\S.*)")
_UNSIGNED_NONE = (255, 65535)  # -1 in a property without a sign


class PointClasses(NamedTuple):
    """The classes that a source's labels stand for."""

    path: Path  # the file that names them, or a benchmark's folder
    names: list[str]
    rows: dict[int, int]  # each label's row in `names`, or -1

    @classmethod
    def in_order(cls, path: Path, names: list[str]) -> "PointClasses":
        """For the labels from 0."""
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


def labels_of(properties: Arrays) -> Array | None:
    """The label of each point, if a cloud has them."""
    return next((rows for name, rows in properties.items() if name.lower() in _PROPERTIES), None)


def read_point_classes(path: Path) -> PointClasses:
    """A name on each line, for the labels from 0. Or each line has a label and then its name."""
    lines = [line for _, line in sheets.content_lines(sources.read_text(path))]
    numbered = [found for line in lines if (found := _NUMBERED.fullmatch(line))]
    if len(numbered) == len(lines):
        labels = [int(found[1]) for found in numbered]
        names = [found[2] for found in numbered]
    else:
        labels = list(range(len(lines)))
        names = lines
    return _checked(path, [sheets.unquoted(name) for name in names], labels)


def read_label_file(path: Path, points: int) -> Array:
    """A label for each of so many points: Pointcept's .npy, or SemanticKITTI's .label."""
    data = sources.read_bytes(path)
    labels: Array
    try:
        if path.suffix == ".label":
            labels = np.frombuffer(data, "<u4") & 0xFFFF  # the high half numbers the instances
        else:
            labels = np.lib.format.read_array(io.BytesIO(data), allow_pickle=False).ravel()
    except ValueError as error:
        raise UsageError(f"{path} cannot be read as labels: {error}.") from None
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
    for values in (labels, names):
        [(commonest, count)] = Counter(values).most_common(1)
        if count > 1:
            raise UsageError(f"{path} has {commonest!r} on {count} lines. Keep one.")
    return PointClasses(path, names, {label: row for row, label in enumerate(labels)})
