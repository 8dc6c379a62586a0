"""Draw a picture of a dataset, and save it as a PNG."""

import io
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib

from fractaldb_gen import dataset
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.dataset import Dataset
from fractaldb_gen.preview import PICTURES
from fractaldb_gen.store import files

_STYLE: Any = {"text.parse_math": False, "font.size": 9}  # a $ in a class's name is only a $


class Request(NamedTuple):
    """What a picture is drawn of."""

    db: Dataset
    split: str
    scene: int


def preview(folder: str, to: Path, kind: str | None, scene: int = 0, split: str = "train") -> None:
    """Save a kind of `PICTURES` at `to`. None draws a scene if there are any, or the categories."""
    if to.suffix.lower() != ".png":
        raise UsageError(f"{to} must end in .png.")
    db = dataset.open(folder)
    if kind is None:
        kind = "scene" if db.settings.scenes else "categories"

    image = io.BytesIO()
    with matplotlib.rc_context(_STYLE):
        figure = PICTURES[kind](Request(db, split, scene))
        figure.savefig(
            image, format="png", dpi=110, bbox_inches="tight", metadata={"Software": None}
        )
    files.replace(to, image.getvalue())
