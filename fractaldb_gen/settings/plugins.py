"""Parts that come from outside the package: where each is from, and whose fault an error is."""

import contextlib
import functools
import inspect
import os
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from fractaldb_gen.core.errors import UsageError

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

CLASS_NAME = r"^\w[\w .-]{0,63}\Z"
"""Of a plugin's class of objects or of scenery. Exports make it part of files and their names."""

_GROUPS = {"family": "families", "layout": "layouts", "sensor": "sensors"}


class Plugin(NamedTuple):
    """A user's family, layout or sensor."""

    part: Any  # its class
    origin: str  # the name of its file, or of its package
    is_file: bool
    checksum: str  # of the text that defines it


class PluginError(UsageError):
    """A plugin cannot be used, or its code has failed."""


def checksum_of(code: bytes) -> str:
    """The same for either kind of line end, which git may change."""
    import hashlib  # `--help` need not wait for OpenSSL

    return hashlib.sha256(b"\n".join(code.splitlines())).hexdigest()


@functools.cache
def _entry_points() -> Any:
    from importlib import metadata

    return metadata.entry_points()


@functools.cache
def installed(kind: str) -> dict[str, list["EntryPoint"]]:
    """The entry points that offer each name. Nothing of theirs is imported."""
    offers: dict[str, list[EntryPoint]] = {}
    for entry in _entry_points().select(group=f"fractaldb_gen.{_GROUPS[kind]}"):
        # Python also looks in the current folder, and what came with a dataset is not installed.
        if entry.dist and not os.path.exists(str(entry.dist.locate_file("manifest.json"))):
            offers.setdefault(entry.name.lower(), []).append(entry)
    return offers


def package_of(entry: "EntryPoint") -> str:
    """The name by which pip knows it."""
    assert entry.dist
    return entry.dist.name


def load_installed(kind: str, entry: "EntryPoint") -> Plugin:
    """Import the part that an entry point names."""
    package = package_of(entry)
    with blaming(entry.module.partition(".")[0], f"the package {package}"):
        part = entry.load()
        if getattr(part, "kind", None) != kind:
            raise PluginError(f"{entry.value} is no {kind} of fractaldb_gen.plugins.")
        part.check_complete()
    return Plugin(part, package, False, checksum_of(Path(inspect.getfile(part)).read_bytes()))


@contextlib.contextmanager
def blaming(module: str, place: str) -> Iterator[None]:
    """Give an error the last line that ran in a user's module or package, or else this place."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        for frame, line in traceback.walk_tb(error.__traceback__):
            if f"{frame.f_globals.get('__name__')}.".startswith(f"{module}."):
                place = f"{frame.f_code.co_filename}, line {line}"
        problem = str(error)
        if isinstance(error, SyntaxError):
            place, problem = f"{error.filename}, line {error.lineno}", error.msg
        if not isinstance(error, UsageError):
            problem = f"{type(error).__name__}: {problem}"
        raise PluginError(f"In {place}: {problem}") from error
