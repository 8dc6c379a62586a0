"""Read a category's maps from a CSV of the paper's scripts.

A heading is followed in any order, and the heading and index that pandas writes are accepted. Our
own `maps` array has another order than the scripts' files: each row of A is followed by its part of
t. A file with no heading is refused if its order is in doubt.
"""

import re
import unicodedata
from pathlib import Path

import numpy as np

from fractaldb_gen.core.arrays import Array, Floats
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.formats import sheets, sources
from fractaldb_gen.formats.authors_layout import MAPS
from fractaldb_gen.formats.faults import naming_faults
from fractaldb_gen.formats.sheets import Row, Sheet
from fractaldb_gen.shapes.ifs.orbits import MAX_MAPS

_COLUMNS = [*"abcdefghi", *"xyz", "p"]
"""The authors' order: A by rows, t, and the map's probability."""

_OURS = [_COLUMNS.index(name) for name in "abcxdefyghizp"]
"""For each column of our own order, which is [A t] by rows, its place in theirs."""

_SYNONYMS = {
    **dict.fromkeys(["prob", "probs", "probability", "probabilities", "w", "weight"], "p"),
    **dict(zip("jkl", "xyz", strict=True)),
    **dict(zip(["tx", "ty", "tz"], "xyz", strict=True)),
}

# How far probabilities may be from the maps' shares of |det A|.
_ROUNDING = 1e-5
_CLOSE_FIT = 1e-4
_ROUGH_FIT = 0.01

_ADVICE = f"Name its columns in a heading, with {','.join(_COLUMNS)} for A by rows, t and p."


class CsvClasses:
    """The classes of a source, which its CSV files name."""

    def __init__(self, files: list[Path]) -> None:
        self.names = sources.class_names(files, [path.stem for path in files])
        self._by_name = {name: label for label, name in enumerate(self.names)}

    def of(self, name: str, user: Path) -> int:
        """The label of the class that the file `user` names."""
        label = self._by_name.get(unicodedata.normalize("NFC", name))
        if label is None:
            raise UsageError(f"{user} is of the class {name!r}, and {MAPS} has no such CSV.")
        return label


def read_system(path: Path) -> Floats:
    """(MAX_MAPS, 13): [A t] by rows and the probability of each map, then rows of zeros."""
    with naming_faults(path):
        sheet = sheets.read_sheet(sources.read_bytes(path, sources.MAX_TEXT_BYTES))

    named = _named_columns(sheet)
    table = np.array([_numbers(row, named, path) for row in sheet.rows])
    if not 1 <= len(table) <= MAX_MAPS:
        raise UsageError(f"{path} has {len(table)} maps, and a category has 1 to {MAX_MAPS}.")
    probabilities = table[:, -1]
    if probabilities.min() < 0 or abs(probabilities.sum() - 1) > 2e-3:
        raise UsageError(f"{path}: its last column is no set of probabilities that add up to 1.")

    if named or not _is_in_our_order(table, sheet, path):
        table = table[:, _OURS]
    return np.pad(table, ((0, MAX_MAPS - len(table)), (0, 0))).astype(np.float32)


def _named_columns(sheet: Sheet) -> list[int]:
    """Where each of _COLUMNS is, if a heading says so."""
    for heading in sheet.headings:
        names = _plain_names(heading)
        just_counts = "".join(heading).startswith("abcdefghijkl")  # this fits either order
        if set(_COLUMNS) <= set(names) and not just_counts:
            return [names.index(name) for name in _COLUMNS]
    return []


def _plain_names(heading: list[str]) -> list[str]:
    """A heading in the names of _COLUMNS. Entries such as a11 and t1 may count from 0 or 1."""
    names = [re.sub(r"[\W_]", "", name) for name in heading]
    synonyms = dict(_SYNONYMS)
    for letter in "am":
        base = 0 if f"{letter}00" in names else 1
        for place, column in enumerate(_OURS[:12]):
            i, j = divmod(place, 4)
            synonyms[f"{letter}{i + base}{j + base}"] = _COLUMNS[column]
    for letter in "tb":
        base = 0 if f"{letter}0" in names else 1
        for i, axis in enumerate("xyz"):
            synonyms[f"{letter}{i + base}"] = axis
    return [synonyms.get(name, name) for name in names]


def _numbers(row: Row, named: list[int], path: Path) -> list[float]:
    if named:
        cells = sheets.filled([row.cells[column] for column in named if column < len(row.cells)])
    else:
        cells = sheets.filled(row.cells)
        if len(cells) == len(_COLUMNS) + 1 and cells[0].isdigit() and all(map(_fits, cells)):
            del cells[0]  # the number of the row, as pandas writes it

    odd = [cell for cell in cells if not _fits(cell)]
    if odd or len(cells) != len(_COLUMNS):
        found = f"{odd[0]!r:.40}" if odd else len(cells)
        raise UsageError(
            f"{path}, line {row.line}: expected a map's 13 numbers, and found {found}."
        )
    return [sheets.to_number(cell) for cell in cells]


def _fits(cell: str) -> bool:
    try:
        return abs(sheets.to_number(cell)) < 1e6
    except ValueError:
        return False


def _is_in_our_order(table: Array, sheet: Sheet, path: Path) -> bool:
    """Tell the order by the probabilities, which both programs make proportional to |det A|.

    Probabilities that were chosen by hand fit neither order, and leave the documented one.
    """
    theirs = _misfit(table[:, :9].reshape(-1, 3, 3), table[:, -1])
    ours = _misfit(table[:, :12].reshape(-1, 3, 4)[:, :, :3], table[:, -1])
    favours_ours = ours < _ROUGH_FIT and theirs > max(4 * ours, _ROUNDING)
    if favours_ours and ours < _CLOSE_FIT:
        return True
    if favours_ours:  # roughly, as with few decimals or by chance
        raise UsageError(f"{path} may have [A t] by rows, and not A and then t. {_ADVICE}")
    if theirs > _ROUGH_FIT and any(map(_has_unknown_names, sheet.headings)):
        raise UsageError(f"{path}: the order of its columns cannot be told. {_ADVICE}")
    return False


def _misfit(matrices: Array, probabilities: Array) -> float:
    """How far the probabilities are from the maps' shares of |det A|."""
    volumes = abs(np.linalg.det(matrices))
    if not volumes.sum() > 0:
        return np.inf
    return float(abs(volumes / volumes.sum() - probabilities).max())


def _has_unknown_names(heading: list[str]) -> bool:
    """Whether a line names every column, and in words that could stand for any order."""
    names = sheets.filled(heading)
    if len(names) < len(_COLUMNS) or set(_COLUMNS) <= set(_plain_names(heading)):
        return False
    return not all(name.isdigit() for name in names)
