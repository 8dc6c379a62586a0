"""Find colours, normals, intensity and rings among a file's columns, and bring them to our scale.

An unsigned type of one or two bytes declares its full scale. Floats and text declare none, so
theirs is the least of the usual ones that holds their values.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from fractaldb_gen.core.arrays import Array, Arrays
from fractaldb_gen.core.attributes import ATTRIBUTES
from fractaldb_gen.formats import headings

_NAMES = {
    "normals": ["nx ny nz", "normalx normaly normalz", "normals0 normals1 normals2"],
    "colours": ["red green blue", "r g b", "diffusered diffusegreen diffuseblue", "rgb", "rgba"],
    "intensity": ["intensity", "reflectance", "reflectivity", "remission", "strength"],
    "rings": ["ring", "ringindex", "laserid", "lasernumber", "beam"],
}
"""The plain names of each attribute's columns, the surest first."""

_WIDTHS = {"normals": [3], "colours": [1, 3], "intensity": [1], "rings": [1]}
_FULL_SCALES = (1, 255, 4095, 65535)
_PTS_LEAST = -2048  # a PTS file's intensity has 12 bits and a sign
_STRAYS = 0.01  # the share of intensities that may pass the full scale, as a reflector's do
_GLANCE = 10_000  # values
_MOST_RINGS = 2**15

Types = Mapping[str, np.dtype[Any]]
"""By column: the type that a header declares, where text has been read as another."""


class FileAttributes(NamedTuple):
    """What a file says of its points besides their places."""

    values: Mapping[str, Array] = {}  # by name, as `ATTRIBUTES` declares them
    guessed_scale: int | None = None  # what an intensity of 1 was in the file, if it does not say
    unfit: tuple[str, ...] = ()  # left out, since their values fit no scale

    def at(self, rows: Array) -> "FileAttributes":
        """Of some of the points."""
        return self._replace(values={name: each[rows] for name, each in self.values.items()})

    def turned(self, rotation: Array) -> "FileAttributes":
        """Once the points p have become `rotation @ p`."""
        turned = {
            name: ATTRIBUTES[name].turned(each, rotation) for name, each in self.values.items()
        }
        return self._replace(values=turned)


def find_columns(names: Sequence[str]) -> dict[str, list[str]]:
    """For each attribute that a file has, the names of its columns."""
    by_plain_name = {headings.plain(name): name for name in reversed(names)}
    found: dict[str, list[str]] = {}
    for attribute, spellings in _NAMES.items():
        for plain_names in map(str.split, spellings):
            if by_plain_name.keys() >= set(plain_names):
                found.setdefault(attribute, [by_plain_name[name] for name in plain_names])
    return found


def in_columns(columns: Mapping[str, Any], types: Types | None = None) -> FileAttributes:
    """Those among some named columns."""
    raw = {}
    intensity_type = None
    for attribute, names in find_columns(list(columns)).items():
        raw[attribute] = np.column_stack([columns[name] for name in names])
        if attribute == "intensity" and types:
            intensity_type = types.get(names[0])
    return in_our_scale(raw, intensity_type)


def in_our_scale(raw: Arrays, intensity_type: np.dtype[Any] | None = None) -> FileAttributes:
    """From an array (points, columns) for each. One that is all zero was never set."""
    raw = {name: each for name, each in raw.items() if _are_numbers(name, each) and each.any()}
    converters = {"normals": _normals, "colours": _colours, "rings": _rings}
    found = {name: converters[name](raw[name]) for name in raw if name in converters}

    guessed_scale = None
    if "intensity" in raw:
        is_byte = (intensity_type or raw["intensity"].dtype) == np.uint8  # as with colours
        declared = 255 if is_byte else None
        found["intensity"], scale = _intensity(_known(raw["intensity"][:, 0]), declared)
        guessed_scale = None if declared else scale

    values = {
        name: each.astype(ATTRIBUTES[name].dtype)
        for name, each in found.items()
        if each is not None
    }
    return FileAttributes(values, guessed_scale, tuple(name for name in raw if name not in values))


def _are_numbers(name: str, raw: Array) -> bool:
    """A field of records may also hold text, or a list of any width."""
    return raw.dtype.kind in "fiu" and raw.shape[1] in _WIDTHS[name]


def _normals(raw: Array) -> Array:
    x, y, z = vectors = _known(raw).astype(np.float64).T
    lengths = np.sqrt(x * x + y * y + z * z)
    unit: Array = vectors / np.where(lengths > 0, lengths, 1)
    return unit.T


def _colours(raw: Array) -> Array | None:
    """Many programs put 8 bits into a type of 16, so only a type of 8 is taken at its word."""
    if raw.shape[1] == 1:
        return _unpacked(raw[:, 0])
    if raw.dtype == np.uint8:
        return raw
    known = _known(raw)
    scale = next((scale for scale in (1, 255, 65535) if known.max() <= scale * 1.001), None)
    if not scale or known.min() < 0:
        return None
    scaled = np.rint(known * (255 / scale)).clip(max=255)
    return np.where(np.isfinite(raw), scaled, ATTRIBUTES["colours"].fill)


def _unpacked(raw: Array) -> Array:
    """PCL packs a colour as 0xAARRGGBB, in an integer or in the bits of a float32."""
    with np.errstate(invalid="ignore"):  # some colours are NaN as floats
        is_integer = raw.dtype.kind in "iu" or ((raw >= 0) & (raw % 1 == 0)).all()
    packed = raw.astype(np.int64) if is_integer else raw.astype(np.float32).view(np.uint32)
    return np.column_stack([packed >> shift & 255 for shift in (16, 8, 0)])


def _intensity(raw: Array, declared: int | None) -> tuple[Array | None, int | None]:
    """The values, and their full scale in the file."""
    if declared:
        return raw / declared, declared
    low, high = np.quantile(raw[:: 1 + len(raw) // _GLANCE], [_STRAYS, 1 - _STRAYS])
    if low >= 0:
        scale = next((scale for scale in _FULL_SCALES if high <= scale), None)
        return (None if scale is None else (raw / scale).clip(0, 1)), scale
    if abs(raw).max() <= -_PTS_LEAST and not (raw % 1).any():
        return ((raw.astype(np.float64) - _PTS_LEAST) / 4095).clip(max=1), None
    return None, None


def _rings(raw: Array) -> Array | None:
    rings = np.where(np.isfinite(raw[:, 0]), raw[:, 0].astype(np.float64), ATTRIBUTES["rings"].fill)
    are_numbers = rings.min() >= -1 and rings.max() < _MOST_RINGS and not (rings % 1).any()
    return rings if are_numbers else None


def _known(raw: Array) -> Array:
    """With 0 for what is not a finite number."""
    return np.nan_to_num(raw, nan=0, posinf=0, neginf=0)
