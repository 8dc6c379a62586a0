"""Run the Python files that a user names, and enter their parts in the tables."""

import inspect
import re
import sys
import threading
from pathlib import Path
from types import ModuleType
from typing import Any

from fractaldb_gen.core.paths import PathLike, local_path
from fractaldb_gen.settings.owned import PartTable
from fractaldb_gen.settings.parts import FAMILIES, LAYOUTS, SENSORS
from fractaldb_gen.settings.plugin_parts import PluginPart
from fractaldb_gen.settings.plugins import Plugin, PluginError, blaming, checksum_of

_TABLES = {table.kind: table for table in (FAMILIES, LAYOUTS, SENSORS)}

Files = tuple[tuple[Path, bytes], ...]
"""Each path with its code, which travels, since a file may be edited or on another machine."""

_lock = threading.Lock()  # for the threads of a cluster's worker
_code_by_path: dict[Path, bytes] = {}
_names_by_path: dict[Path, list[tuple[PartTable, str]]] = {}


def load_plugin(path: PathLike) -> None:
    """Run a Python file, and offer its families, layouts and sensors, as `--plugin` does.

    If the file has been edited since it was last loaded, its new parts replace the old.
    """
    file = local_path(path)
    try:
        code = file.read_bytes()
    except OSError as error:
        raise PluginError(f"{file}: {error.strerror}. A plugin is a Python file.") from None
    _load(file.resolve(), code)


def loaded_files() -> Files:
    """What gives another process the parts of this one."""
    return tuple(_code_by_path.items())


def load_only(files: Files) -> None:
    """Load these in place of any others, as a worker must that serves one job after another."""
    with _lock:
        for path, _ in set(loaded_files()) - set(files):
            _unload(path)
        _load_all(files)


class LoadedFiles:
    """Unpickling it loads the files that the pickling process had loaded."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _load_all, (loaded_files(),)


def _load_all(files: Files) -> LoadedFiles:
    for path, code in files:
        _load(path, code)
    return LoadedFiles()


def _unload(path: Path) -> None:
    _code_by_path.pop(path, None)
    for table, name in _names_by_path.pop(path, []):
        del table.from_files[name]


def _load(path: Path, code: bytes) -> None:
    if code in _code_by_path.values():
        return
    _unload(path)
    checksum = checksum_of(code)
    module = ModuleType(f"fractaldb_gen_plugin_{checksum[:16]}")
    module.__file__ = str(path)
    with blaming(module.__name__, str(path)):
        sys.modules[module.__name__] = module
        exec(compile(code, path, "exec", dont_inherit=True), vars(module))
        parts = {(_TABLES[part.kind], _name_of(part)): part for part in _parts_in(module)}
        for (table, name), part in parts.items():
            part.check_complete()
            if owners := table.owners(name):
                raise PluginError(
                    f"There is a {table.kind} {name} already, in {owners[0]}. "
                    f"Give the class {part.__name__} another name."
                )
    for (table, name), part in parts.items():
        table.from_files[name] = Plugin(part, path.name, True, checksum)
    _code_by_path[path], _names_by_path[path] = code, list(parts)


def _parts_in(module: ModuleType) -> list[type[PluginPart]]:
    classes = [one for one in vars(module).values() if inspect.isclass(one)]
    own = [one for one in classes if one.__module__ == module.__name__ and one.__name__[0] != "_"]
    parts = [one for one in own if issubclass(one, PluginPart)]
    if not parts:
        raise PluginError("It defines no Layout, Camera or Family of fractaldb_gen.plugins.")
    return parts


def _name_of(part: type) -> str:
    """WristCamera is wrist-camera."""
    return re.sub("(?<=[a-z0-9])(?=[A-Z])|_", "-", part.__name__).lower()
