"""labelCloud's `_classes.json`, which alone says how the label files beside it are to be read."""

from pathlib import Path

import msgspec

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.formats import sources

FILE_NAME = "_classes.json"


class _Settings(msgspec.Struct):
    format: str = ""


def stated_format(folder: Path) -> str:
    """Such as "centroid_abs" or "kitti". Empty if the folder does not say."""
    path = folder / FILE_NAME
    if not path.exists():
        return ""
    try:
        return msgspec.json.decode(sources.read_text(path), type=_Settings).format
    except msgspec.MsgspecError as error:
        raise UsageError(f"{path} is not labelCloud's settings: {error}.") from None
