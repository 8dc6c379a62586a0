"""The files and folders that users bring to an import."""

import codecs
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from fractaldb_gen.core.errors import UsageError

MAX_FILE_BYTES = 2**30
MAX_DEPTH = 8


def visible(folder: Path) -> list[Path]:
    """A folder's entries in natural order, less what operating systems leave there."""
    entries = [path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX"))]
    return sorted(entries, key=natural_order)


def natural_order(path: Path) -> tuple[str, str]:
    """A key that sorts `2.off` before `10.off`."""
    padded = re.sub(r"\d+", lambda number: number[0].zfill(20), path.name)
    return padded, path.name


def walk(folder: Path, depth: int = 0) -> Iterator[Path]:
    """The visible files in and below a folder, in natural order."""
    if depth > MAX_DEPTH:
        raise UsageError(f"{folder} is more than {MAX_DEPTH} folders deep. Do links form a loop?")
    for path in visible(folder):
        if path.is_dir():
            yield from walk(path, depth + 1)
        else:
            yield path


def entries_of(parent: Path, name: str) -> list[Path]:
    """The visible entries of the folder `parent/name`, in any case. Empty if there is none."""
    if parent.is_dir():
        for path in visible(parent):
            if path.name.lower() == name.lower():
                return visible(path)
    return []


def with_ending(paths: list[Path], ending: str) -> list[Path]:
    """The paths that have this ending, in any case."""
    return [path for path in paths if path.suffix.lower() == ending]


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    """A file of at most `limit` bytes, without its byte-order mark."""
    if not path.is_file():
        raise UsageError(f"{path} is not a file that can be read.")
    if path.stat().st_size > limit:
        raise UsageError(f"{path} is larger than the limit of {limit / 2**20:g} MiB.")
    return path.read_bytes().removeprefix(codecs.BOM_UTF8)


def class_names(paths: list[Path], names: list[str]) -> list[str]:
    """The class that each path names, in one Unicode form: macOS and Linux differ on accents."""
    seen: dict[str, Path] = {}
    for path, raw in zip(paths, names, strict=True):
        name = unicodedata.normalize("NFC", raw)
        if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
            raise UsageError(f"{str(path)!r} has a name that is not plain UTF-8 text. Rename it.")
        if name in seen:
            raise UsageError(f"{seen[name]} and {path} are both the class {name!r}. Keep one.")
        seen[name] = path
    return list(seen)
