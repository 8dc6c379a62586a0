"""What a scan's boxes are once they have been read, and the checks that hold for any file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from fractaldb_gen.core.arrays import Array, Mask
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.formats import sources
from fractaldb_gen.formats.labels import LABEL_READERS

MAX_BOXES = 1000
MAX_RADIANS = 6.3  # a full turn, rounded up as people type it


class LabelFile(NamedTuple):
    """What a reader is given."""

    path: Path
    text: str
    up: str  # the up axis of its cloud


@dataclass(frozen=True, eq=False)
class Labels:
    """The boxes of one scan, in its file's frame and unit. See `formats.scans`."""

    boxes: Array  # float64 (boxes, 7)
    names: list[str]
    covers: Callable[[Array], Mask] | None = None  # which points were labelled, if not all were


def from_rows(rows: Sequence[Sequence[float]], names: list[str]) -> Labels:
    """Labels of seven numbers and a name for each box, of which there may be none."""
    return Labels(np.array(rows, np.float64).reshape(-1, 7), names)


def read_labels(path: Path, up: str) -> Labels:
    """The boxes of a file of any kind, or a UsageError that names it."""
    file = LabelFile(path, sources.read_text(path), up)
    if not file.text.strip():
        return from_rows([], [])
    try:
        for kind in LABEL_READERS:
            if labels := LABEL_READERS[kind](file):
                return _checked(labels)
    except UsageError:
        raise
    except (ValueError, RecursionError, msgspec.MsgspecError) as error:
        raise UsageError(f"{path} cannot be read as boxes: {error}.") from None
    raise UsageError(f"{path} is in none of the label formats: {', '.join(LABEL_READERS)}.")


def _checked(labels: Labels) -> Labels:
    if len(labels.boxes) > MAX_BOXES:
        raise ValueError(f"it has {len(labels.boxes):,} boxes, and the limit is {MAX_BOXES:,}")
    names = [sources.plain_name(name) for name in labels.names]
    for number, (box, name) in enumerate(zip(labels.boxes, names, strict=True), 1):
        if not np.isfinite(box).all():
            raise ValueError(f"box {number} has a number that is NaN or infinite")
        if box[3:6].min() <= 0:
            raise ValueError(f"box {number} has a side of {box[3:6].min():g}, and needs full sizes")
        if not sources.is_plain_text(name):
            raise ValueError(f"box {number} has the name {name!r}, which is not plain text")
    return replace(labels, names=names)
