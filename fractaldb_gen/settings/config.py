"""The files that hold settings: presets, YAML configs and published manifests."""

import importlib
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.settings.dataset import NEWEST_EDITION
from fractaldb_gen.settings.parsing import Tree, dotted

if TYPE_CHECKING:
    import yaml

MAX_CONFIG_BYTES = 64 * 1024
MAX_DEPTH = 8
MAX_KEYS = 100

# importlib.resources would add a tenth to the time of `--help`.
_PRESETS = Path(importlib.import_module("fractaldb_gen.presets").__path__[0])


class Published(msgspec.Struct):
    """What a rebuild needs of a manifest."""

    format_version: int
    digest: str | None = None
    settings: Tree = {}
    stages: dict[str, Tree] = {}


def preset_names() -> list[str]:
    """Of the presets that come with the package."""
    return sorted(file.stem for file in _PRESETS.glob("*.yaml"))


def preset_summary(name: str) -> str:
    """What a preset is for, which the comment on its first line says."""
    text = (_PRESETS / f"{name}.yaml").read_text("utf-8")
    return text.splitlines()[0].removeprefix("# ")


def read_preset(name: str, edition: int = NEWEST_EDITION) -> Tree:
    """The unchecked settings of a preset. A folder `edition-N` has those that changed after N."""
    if name not in preset_names():
        raise UsageError(f"There is no preset {name!r}. Choose from {', '.join(preset_names())}.")
    folders = [_PRESETS / f"edition-{number}" for number in range(edition, NEWEST_EDITION)]
    files = (folder / f"{name}.yaml" for folder in [*folders, _PRESETS])
    return _read_yaml(next(file for file in files if file.is_file()).read_bytes())


def read_config(path: Path) -> tuple[Tree, Published | None]:
    """The unchecked settings of a YAML file or a manifest, and the manifest if it is one."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_CONFIG_BYTES + 1)
            if b'"format_version"' in data:
                manifest = msgspec.convert(json.loads(data + file.read()), Published)
                return manifest.settings, manifest
        if len(data) > MAX_CONFIG_BYTES:
            raise UsageError(f"a config may be {MAX_CONFIG_BYTES // 1024} kB at most.")
        return _read_yaml(data), None
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}.") from None
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None
    except (ValueError, RecursionError, msgspec.MsgspecError) as error:
        raise UsageError(f"{path} is not a whole manifest: {error}") from None


def _read_yaml(data: bytes) -> Tree:
    """Values stay text until their setting is known.

    A plain `yaml.load` would read 010 as 8, and take the last of two equal keys in silence.
    """
    import yaml

    try:
        _check_depth(data)
        root = yaml.compose(data, yaml.BaseLoader)
    except yaml.YAMLError as error:
        reason = " ".join(str(error).replace('in "<byte string>", ', "at ").split())
        raise UsageError(f"not valid YAML in UTF-8: {reason}") from None
    if not isinstance(root, yaml.MappingNode):
        raise UsageError("expected settings such as `scenes: {n: 500}`, and found none.")
    return _mapping(root, "", met=set())


def _check_depth(data: bytes) -> None:
    """Before the nodes are made, which takes a level of recursion for each of nesting."""
    import yaml

    depth = 0
    for event in yaml.parse(data, yaml.BaseLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        if depth > MAX_DEPTH:
            raise UsageError(f"a config may be nested {MAX_DEPTH} deep at most.")


def _mapping(node: "yaml.Node", path: str, met: set[int]) -> Tree:
    """Within a stage, a mapping may be `met` once. Aliases could make endless ones."""
    met.add(id(node))
    if len(node.value) > MAX_KEYS:
        raise UsageError(f"a mapping may have {MAX_KEYS} keys at most.")
    tree: Tree = {}
    for key_node, value_node in node.value:
        key = _text(key_node, "a key")
        name = dotted(path, key)
        if key in tree:
            raise UsageError(f"line {key_node.start_mark.line + 1}: {name} is given twice.")
        is_section = value_node.id == "mapping" and not (path and id(value_node) in met)
        tree[key] = _mapping(value_node, name, met) if is_section else _value(value_node, name)
    return tree


def _value(node: Any, name: str) -> str | list[str]:
    if node.id == "sequence":
        return [_text(item, name) for item in node.value]
    return _text(node, name)


def _text(node: Any, name: str) -> str:
    if node.id != "scalar":
        raise UsageError(f"{name} holds a list or a mapping that is no setting.")
    return str(node.value)
