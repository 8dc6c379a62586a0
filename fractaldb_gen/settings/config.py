"""Settings as people type them: presets, YAML files, manifests, options and KEY=VALUE pairs."""

import difflib
import json
from collections.abc import Iterable, Mapping
from decimal import Decimal, InvalidOperation
from importlib import resources
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from fractaldb_gen.core.errors import UsageError

MAX_CONFIG_BYTES = 64 * 1024
MAX_DEPTH = 8
MAX_KEYS = 100

Tree = dict[str, Any]
"""Settings before they are checked: nested mappings whose values may still be text."""

S = TypeVar("S", bound=msgspec.Struct)

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_NOTHING = {"", "~", "null"}


class Published(msgspec.Struct):
    """What a rebuild needs of a manifest."""

    format_version: int
    digest: str | None = None
    settings: Tree = {}
    stages: dict[str, Tree] = {}


def preset_names() -> list[str]:
    files = resources.files("fractaldb_gen.presets").iterdir()
    return sorted(file.name.removesuffix(".yaml") for file in files if file.name.endswith(".yaml"))


def read_preset(name: str) -> Tree:
    if name not in preset_names():
        raise UsageError(f"There is no preset {name!r}. Choose from {', '.join(preset_names())}.")
    return _read_yaml((resources.files("fractaldb_gen.presets") / f"{name}.yaml").read_bytes())


def read_config(path: Path) -> tuple[Tree, Published | None]:
    """The settings in a YAML file or a manifest, and the whole manifest if it is one."""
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
    """Every value stays text until its setting is known: YAML 1.1 would read 010 as 8."""
    import yaml

    def tree(node: yaml.Node, path: str, depth: int) -> Any:
        if isinstance(node, yaml.ScalarNode):
            return node.value
        if not isinstance(node, yaml.MappingNode) or depth > 1:
            raise UsageError(f"{path or 'the file'} holds a list or a mapping that is no setting.")
        if len(node.value) > MAX_KEYS:
            raise UsageError(f"a mapping may have {MAX_KEYS} keys at most.")
        result: Tree = {}
        for key_node, value in node.value:
            key, line = tree(key_node, "a key", MAX_DEPTH), key_node.start_mark.line + 1
            if key in result:
                raise UsageError(f"line {line}: {_join(path, key)} is given twice.")
            result[key] = tree(value, _join(path, key), depth + 1)
        return result

    try:
        depth = 0
        for event in yaml.parse(data, yaml.BaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise UsageError(f"a config may be nested {MAX_DEPTH} deep at most.")
        root = yaml.compose(data, yaml.BaseLoader)
    except yaml.YAMLError as error:
        reason = " ".join(str(error).replace('in "<byte string>", ', "at ").split())
        raise UsageError(f"not valid YAML in UTF-8: {reason}") from None
    if not isinstance(root, yaml.MappingNode):
        raise UsageError("expected settings such as `scenes: {n: 500}`, and found none.")
    return tree(root, "", 0)  # type: ignore[no-any-return]


def override(tree: Mapping[str, Any], changes: Iterable[str] | Mapping[str, Any]) -> Tree:
    """A copy of `tree` with values replaced, given as "scenes.n=500" or {"scenes.n": 500}."""
    if not isinstance(changes, Mapping):
        pairs = [changes] if isinstance(changes, str) else list(changes)
        if bad := [pair for pair in pairs if "=" not in pair]:
            raise UsageError(f"--set {bad[0]}: expected KEY=VALUE, such as scenes.n=500.")
        changes = dict(pair.split("=", 1) for pair in pairs)
    result = dict(tree)
    for dotted, value in changes.items():
        key, nested, rest = dotted.strip().partition(".")
        old = [result.pop(name) for name in list(result) if _canonical(name) == _canonical(key)]
        section = old[0] if old and isinstance(old[0], Mapping) else {}
        result[key] = override(section, {rest: value}) if nested else value
    return result


def parse(kind: type[S], tree: Any, path: str = "") -> S:
    """Check a tree against a section of settings. Errors name the key and the cause."""
    if not isinstance(tree, Mapping):
        raise UsageError(f"{path or 'The config'} must be a mapping of settings, not {tree!r}.")
    fields = {field.encode_name: field for field in msgspec.structs.fields(kind)}
    values: Tree = {}
    for key, value in tree.items():
        name = _canonical(key)
        if name not in fields:
            raise UsageError(f"Unknown setting {_join(path, key)}. {_suggest(name, kind)}")
        if fields[name].name in values:
            raise UsageError(f"{_join(path, name)} is given twice.")
        values[fields[name].name] = _parse_value(fields[name].type, value, _join(path, name))
    return kind(**values)


def describe(annotation: Any) -> tuple[inspect.Type, str]:
    """A setting's type, apart from None, and its help text."""
    info, text = inspect.type_info(annotation), ""
    if isinstance(info, inspect.Metadata):
        text, info = (info.extra_json_schema or {})["description"], info.type
    if isinstance(info, inspect.UnionType):
        info = info.types[0]
    return info, text


def _parse_value(annotation: Any, value: Any, key: str) -> Any:
    info, _ = describe(annotation)
    typed = value.item() if hasattr(value, "item") else value  # a NumPy scalar
    text = typed.strip() if isinstance(typed, str) else None
    if isinstance(info, inspect.StructType):
        if value is None or isinstance(value, info.cls):
            value = msgspec.to_builtins(value)
        return None if value is None else parse(info.cls, {} if text == "" else value, key)
    if text is not None and text.lower() in _NOTHING:
        typed = None
    elif isinstance(info, inspect.BoolType) and text is not None:
        typed = _BOOLEANS.get(text.lower(), text)
    elif isinstance(info, inspect.LiteralType) and text is not None:
        typed = text.lower()
    elif isinstance(info, inspect.IntType | inspect.FloatType) and isinstance(typed, str | float):
        typed = _parse_number(str(typed), key, whole=isinstance(info, inspect.IntType))
    try:
        return msgspec.convert(typed, annotation)
    except msgspec.ValidationError:
        raise UsageError(f"{key} must be {_expected(info)}, not {value!r:.60}.") from None


def _parse_number(text: str, key: str, *, whole: bool) -> int | float | str:
    """The number, or the text unchanged if it is none, for the type check to refuse."""
    try:
        number = Decimal(text)
    except InvalidOperation:
        return text
    if not number.is_finite() or number.adjusted() > 30:
        return text
    if not whole:
        return float(number) + 0.0  # -0 is 0
    if number.as_tuple().exponent == -3 and "e" not in text.lower():
        raise UsageError(f"{key} is {text}, which reads two ways. Leave out the point.")
    return int(number) if number == number.to_integral_value() else text


def _expected(info: inspect.Type) -> str:
    if isinstance(info, inspect.IntType | inspect.FloatType):
        limits = {"at least": info.ge, "above": info.gt, "at most": info.le, "below": info.lt}
        span = " and ".join(f"{word} {at:,}" for word, at in limits.items() if at is not None)
        return f"a {'whole ' * isinstance(info, inspect.IntType)}number, {span}"
    if isinstance(info, inspect.LiteralType):
        return " or ".join(map(str, info.values))
    if isinstance(info, inspect.StrType):
        return f"text of at most {info.max_length} characters"
    return "true or false"


def _suggest(name: str, kind: type[msgspec.Struct]) -> str:
    names = []
    for field in msgspec.structs.fields(kind):
        names.append(field.encode_name)
        if isinstance(info := describe(field.type)[0], inspect.StructType):
            inner = {part.encode_name for part in info.fields}
            if name in inner:  # most likely a lost indent
                return f"Did you mean to put it under {field.encode_name}?"
    near = difflib.get_close_matches(name.lower(), names, n=1)
    return f"Did you mean {near[0]}?" if near else f"The settings here are {', '.join(names)}."


def _canonical(key: Any) -> str:
    return str(key).strip().replace("-", "_").rstrip("_")  # `lambda_`, as Python must write it


def _join(path: str, key: Any) -> str:
    return f"{path}.{key}" if path else str(key)
