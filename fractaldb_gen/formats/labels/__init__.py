"""Readers of the boxes that belong to a scan: a file for each kind, and their table.

A reader takes a `LabelFile`. It gives `BoxLabels`, or None if the file is of another kind. Where
the file is broken, it raises a ValueError with the cause as its text. `base.read_labels` asks the
readers in the table's order, and names the file.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

from fractaldb_gen.core.choices import Choices

if TYPE_CHECKING:
    from fractaldb_gen.formats.labels.base import BoxLabels, LabelFile

LABEL_ENDINGS = (".txt", ".csv", ".json")

LABEL_READERS: Choices[Callable[["LabelFile"], "BoxLabels | None"]] = Choices(
    "label format",
    {
        "Supervisely": f"{__name__}.supervisely:read",
        "SUSTechPOINTS": f"{__name__}.sustech:read",
        "labelCloud": f"{__name__}.labelcloud:read",
        "KITTI": f"{__name__}.kitti:read",
        "lines": f"{__name__}.lines:read",
    },
)
