"""What a scan's boxes are once they have been read, and the checks that hold for any file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from fractaldb_gen.core.arrays import Array
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.formats import sources
from fractaldb_gen.formats.labels import LABEL_READERS
from fractaldb_gen.formats.labels.calibration import CameraView

MAX_BOXES = 1000
MAX_NAME_LENGTH = 255
MAX_RADIANS = 6.3  # a full turn, rounded up as people type it


class LabelFile(NamedTuple):
    """What a reader is given."""

    path: Path
    text: str
    up: str  # the up axis of its cloud
    columns: tuple[str, ...] = ()  # of lines that have no heading, if the user names them
    levelling: Array | None = None  # (3, 3): what turns a camera's frame upright

    def is_json(self, opening: str) -> bool:
        """Whether it is a JSON object, for "{", or a list, for "["."""
        return self.path.suffix.lower() == ".json" and self.text.lstrip().startswith(opening)

    def json_keys(self) -> set[str]:
        """The keys of a JSON object, by which each tool's is known."""
        if not self.is_json("{"):
            return set()
        return set(msgspec.json.decode(self.text, type=dict[str, msgspec.Raw]))


@dataclass(frozen=True, eq=False)
class BoxLabels:
    """The boxes of one scan, in its file's frame and unit. See `formats.scans`."""

    boxes: Array  # float64 (boxes, 7)
    names: list[str]
    read_as: str = ""  # the format, in words for the user
    view: CameraView | None = None  # of a camera, if only what it sees is labelled as a rule
    is_all_round: bool = False  # whether these boxes break that rule
    tilts: tuple[float, ...] = ()  # the degrees by which they leaned in a label tool


def from_rows(rows: Sequence[Sequence[float]], names: list[str], read_as: str = "") -> BoxLabels:
    """Labels of seven numbers and a name for each box, of which there may be none."""
    return BoxLabels(np.array(rows, np.float64).reshape(-1, 7), names, read_as)


def read_labels(
    path: Path, up: str, columns: tuple[str, ...] = (), levelling: Array | None = None
) -> BoxLabels:
    """The boxes of a file of any kind, or a UsageError that names it."""
    file = LabelFile(path, sources.read_text(path), up, columns, levelling)
    try:
        for kind in LABEL_READERS:
            if labels := LABEL_READERS[kind](file):
                return _checked(labels)
    except UsageError:
        raise
    except (ValueError, RecursionError, msgspec.MsgspecError) as error:
        raise UsageError(f"{path} cannot be read as boxes: {error}.") from None
    if not file.text.strip():
        return from_rows([], [])
    raise UsageError(f"{path} is in none of the label formats: {', '.join(LABEL_READERS)}.")


def _checked(labels: BoxLabels) -> BoxLabels:
    if len(labels.boxes) > MAX_BOXES:
        raise ValueError(f"it has {len(labels.boxes):,} boxes, and the limit is {MAX_BOXES:,}")
    names = [sources.plain_name(name) for name in labels.names]
    for number, (box, name) in enumerate(zip(labels.boxes, names, strict=True), 1):
        if not np.isfinite(box).all():
            raise ValueError(f"box {number} has a number that is NaN or infinite")
        if box[3:6].min() <= 0:
            raise ValueError(f"box {number} has a side of {box[3:6].min():g}, and needs full sizes")
        if len(name) > MAX_NAME_LENGTH:
            raise ValueError(f"box {number} has a name of more than {MAX_NAME_LENGTH} characters")
        if not sources.is_plain_text(name):
            raise ValueError(f"box {number} has the name {name!r}, which is not plain text")
    return replace(labels, names=names)
