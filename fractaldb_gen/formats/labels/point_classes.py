"""The class of each point: a cloud's `label` property, named by a `point_classes.txt`."""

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
    """A `point_classes.txt`."""

    path: Path
    names: list[str]
    labels: list[int]  # the value that each name has in the clouds

    def segments(self, labels: Array, cloud: Path) -> Array:
        """For each of a cloud's labels, its row in `names` or -1, as int16."""
        values, places = np.unique(labels, return_inverse=True)
        rows = {label: row for row, label in enumerate(self.labels)}
        for value in values.tolist():
            if value not in rows and not (value < 0 or value in _UNSIGNED_NONE):
                raise UsageError(
                    f"{cloud} has a point with the label {value:g}, and {self.path} names "
                    f"{len(self.names)} classes, from {min(self.labels)} to {max(self.labels)}.",
                )
        return np.array([rows.get(value, -1) for value in values.tolist()], np.int16)[places]


def labels_of(properties: Arrays) -> Array | None:
    """The label of each point, if a cloud has them."""
    return next((rows for name, rows in properties.items() if name.lower() in _PROPERTIES), None)


def read_point_classes(path: Path) -> PointClasses:
    """A name on each line, for the labels from 0. Or each line has a label and then its name."""
    lines = [line for _, line in sheets.content_lines(sources.read_text(path))]
    if not 1 <= len(lines) <= MAX_CLASSES:
        raise UsageError(f"{path} has {len(lines):,} names, and may have 1 to {MAX_CLASSES:,}.")
    numbered = [found for line in lines if (found := _NUMBERED.fullmatch(line))]
    if len(numbered) == len(lines):
        labels = [int(found[1]) for found in numbered]
        names = [found[2] for found in numbered]
    else:
        labels = list(range(len(lines)))
        names = lines

    names = [sources.plain_name(sheets.unquoted(name)) for name in names]
    if not all(map(sources.is_plain_text, names)):
        raise UsageError(f"{path} has a name that is not plain text.")
    for values in (labels, names):
        [(commonest, count)] = Counter(values).most_common(1)
        if count > 1:
            raise UsageError(f"{path} has {commonest!r} on {count} lines. Keep one.")
    return PointClasses(path, names, labels)
