"""A depth image in a PNG or a TIFF: one channel, of 16 bits or more."""

from pathlib import Path
from typing import IO, TYPE_CHECKING

import numpy as np

from fractaldb_gen.core.arrays import Array
from fractaldb_gen.formats.readers import depth
from fractaldb_gen.formats.readers.geometry import Geometry, Hints

if TYPE_CHECKING:
    from PIL import Image

_FORMATS = ("PNG", "TIFF")


def read(path: Path, hints: Hints) -> Geometry:
    return depth.from_file(pixels_of(path), path, hints)


def pixels_of(file: Path | IO[bytes]) -> Array:
    """(height, width) as they are stored."""
    from PIL import Image, UnidentifiedImageError

    try:
        with Image.open(file, formats=_FORMATS) as image:
            if fault := _fault(image):
                raise ValueError(fault)
            return np.asarray(image)
    except UnidentifiedImageError:
        raise ValueError("it is no PNG, and no TIFF of 16 or 32 bits") from None


def is_picture(path: Path) -> bool:
    """Whether its header shows a photograph or a mask, and no depths."""
    from PIL import Image

    try:
        with Image.open(path) as image:
            return bool(_fault(image))
    except (OSError, Image.DecompressionBombError):
        return False  # reading it will say what is wrong


def _fault(image: "Image.Image") -> str | None:
    if image.mode in ("1", "L"):
        return depth.EIGHT_BITS
    if not image.mode.startswith(("I", "F")):
        return depth.COLOUR
    if getattr(image, "n_frames", 1) > 1:
        return "it has several pages. Save each frame as a file"
    return None
