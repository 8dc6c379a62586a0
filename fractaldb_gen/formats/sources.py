"""The files and folders that users bring to an import."""

import codecs
import io
import json
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from fractaldb_gen.core.arrays import Array
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.formats import sheets
from fractaldb_gen.formats.faults import naming_faults

MAX_FILE_BYTES = 2**30
MAX_TEXT_BYTES = 2**20
MAX_DEPTH = 8

_GLANCE_BYTES = 2**16
_NOTES = re.compile(r"read_?me|licen[sc]e|copying", re.IGNORECASE)


def visible(folder: Path) -> list[Path]:
    """A folder's entries in natural order, less what operating systems leave there."""
    entries = [path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX"))]
    return sorted(entries, key=lambda path: natural_order(path.name))


def natural_order(name: str) -> tuple[str, str]:
    """A key that sorts `2.off` before `10.off`."""
    padded = re.sub(r"\d+", lambda number: number[0].zfill(20), name)
    return padded, name


def walk(folder: Path, depth: int = 0) -> Iterator[Path]:
    """The visible files in and below a folder, in natural order."""
    if depth > MAX_DEPTH:
        raise UsageError(f"{folder} is more than {MAX_DEPTH} folders deep. Do links form a loop?")
    for path in visible(folder):
        if path.is_dir():
            yield from walk(path, depth + 1)
        else:
            yield path


def folders_to(path: Path, root: Path) -> tuple[str, ...]:
    """The names of the folders between `root` and a file below it."""
    return path.parts[len(root.parts) : -1]


def is_note(path: Path) -> bool:
    """Whether a file is a README or a licence."""
    return path.suffix.lower() in ("", ".txt", ".md") and bool(_NOTES.fullmatch(path.stem))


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


def read_text(path: Path) -> str:
    """A small file of UTF-8."""
    try:
        text = read_bytes(path, MAX_TEXT_BYTES).decode()
    except UnicodeDecodeError:
        text = None
    if text is None or "\0" in text:
        raise UsageError(f"{path} is not text in UTF-8. Save it as such.")
    return text


def read_lines(path: Path) -> list[tuple[int, str]]:
    """The lines of a small file, with their numbers and without comments."""
    with naming_faults(path):
        return list(sheets.content_lines(read_text(path)))


def read_array(path: Path) -> Array:
    """A NumPy file that holds no Python objects, or a ValueError."""
    return np.lib.format.read_array(io.BytesIO(read_bytes(path)), allow_pickle=False)


def read_class_names(path: Path) -> list[str]:
    """Those of a classes.json, as our exports write it."""
    try:
        names = json.loads(read_bytes(path, MAX_TEXT_BYTES))
    except ValueError:
        names = None
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise UsageError(f'{path} is not a JSON list of names, such as ["bed", "chair"].')
    return names


def glance(path: Path) -> bytes:
    """The start of a file, to tell what it holds."""
    if not path.is_file():
        raise UsageError(f"{path} is not a file that can be read.")
    with path.open("rb") as file:
        return file.read(_GLANCE_BYTES)


def plain_name(name: str) -> str:
    """A name with single spaces, in one Unicode form: macOS and Linux differ on accents."""
    return unicodedata.normalize("NFC", " ".join(name.split()))


def is_plain_text(name: str) -> bool:
    """Whether a name has letters, and no control code or byte that is not UTF-8."""
    return bool(name) and not any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name)


def check_name(path: Path, name: str) -> None:
    """Refuse a file that would give a scan or a class a name that is not plain text."""
    if not is_plain_text(name):
        raise UsageError(f"{str(path)!r} has a name that is not plain UTF-8 text. Rename it.")


def class_names(paths: list[Path], names: list[str]) -> list[str]:
    """The class that each path names, in one Unicode form. No two may be the same."""
    seen: dict[str, Path] = {}
    for path, raw in zip(paths, names, strict=True):
        name = unicodedata.normalize("NFC", raw)
        check_name(path, name)
        if name in seen:
            raise UsageError(f"{seen[name]} and {path} are both the class {name!r}. Keep one.")
        seen[name] = path
    return list(seen)
