"""What the readers of cameras' and LiDARs' files share."""

import csv
import difflib
import json
import math
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.paths import PathLike, local_path

MAX_BYTES = 16 * 2**20  # BOP has an entry for each image
MAX_YAML_BYTES = 2**18  # which is read far more slowly

Fields = dict[str, Any]


def name_or_file(given: PathLike, kind: str, names: Collection[str]) -> str | Path:
    """Which of a `kind` of device's `names` was given, be it as VLP-16 or vlp16, or which file."""
    for name in names:
        if _bare(name) == _bare(str(given)):
            return name
    path = local_path(given)
    if path.suffix or len(path.parts) > 1 or path.exists():
        return path
    near = difflib.get_close_matches(str(given).lower(), names, n=1)
    advice = f"Did you mean {near[0]}?" if near else f"Choose from {', '.join(names)}."
    raise UsageError(f"There is no {kind} {str(given)!r:.60}, nor such a file. {advice}")


def _bare(name: str) -> str:
    return re.sub(r"[-_\s]", "", name.lower())


@contextmanager
def reading(path: Path) -> Iterator[bytes]:
    """A file's bytes. Whatever is found wrong with them is told with its name."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise ValueError(f"a calibration may be {MAX_BYTES // 2**20} MB at most")
        yield data
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}.") from None
    except KeyError as error:
        raise UsageError(f"{path}: it has no {error.args[0]}.") from None
    except (ValueError, RecursionError, csv.Error, msgspec.ValidationError) as error:
        raise UsageError(f"{path}: {str(error).rstrip('.')}.") from None


def mapping_in(data: bytes) -> Fields:
    """Of JSON, or of the first document in YAML, whose values stay text. Empty if it has none."""
    import yaml

    try:
        document = json.loads(data)  # YAML would refuse the tabs that Open3D writes
    except ValueError:
        if len(data) > MAX_YAML_BYTES:
            raise ValueError(
                f"it is not valid JSON, and YAML may be {MAX_YAML_BYTES // 1024} kB at most"
            ) from None
        try:
            document = next(filter(None, yaml.load_all(data, yaml.BaseLoader)), None)
        except yaml.YAMLError as error:
            reason = " ".join(str(error).replace('in "<byte string>", ', "at ").split())
            raise ValueError(f"it is neither valid JSON nor YAML: {reason}") from None
    return document if isinstance(document, dict) else {}


def mapping(value: Any, name: str) -> Fields:
    if not isinstance(value, dict):
        raise ValueError(f"{name} must be a mapping")
    return value


def number(value: Any, name: str) -> float:
    try:
        result = float(value)
    except (TypeError, ValueError, OverflowError):
        result = math.nan
    if not math.isfinite(result):
        shown = "a list or mapping" if isinstance(value, list | dict) else f"{value!r:.40}"
        raise ValueError(f"{name} has {shown} in place of a number")
    return result + 0.0  # -0 is 0


def whole_number(value: Any, name: str) -> int:
    result = number(value, name)
    if not result.is_integer():
        raise ValueError(f"{name} must be a whole number, not {result}")
    return int(result)


def numbers(values: Any, name: str) -> list[float]:
    if not isinstance(values, list):
        raise ValueError(f"{name} must be a list of numbers")
    return [number(value, name) for value in values]
