"""Turn settings as people type them into checked ones. Errors name the key and the cause.

msgspec checks types and ranges. Its own reading of text is not used, because it refuses `10_000`
and `yes`, and takes `10.000` for ten.
"""

import difflib
import os
import re
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal, InvalidOperation
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec import inspect
from msgspec.structs import FieldInfo, replace

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.settings.owned import ChoosesParts
from fractaldb_gen.settings.section import Section, fields_of

Tree = dict[str, Any]
"""Settings before they are checked: nested mappings whose values may still be text."""

S = TypeVar("S", bound=msgspec.Struct)

NAME_LIST = "^[^A-Z]+$"
"""The pattern of a setting that holds names with commas between. A list of them will do too."""

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_NOTHING = {"", "~", "null"}
_MAX_DIGITS = 30  # 1e999999999 as a whole number would fill the memory
_RANGE_MARK = re.compile(r"\.\.|:|\bto\b|(?<=\d)-| - ")  # as in 1..2, 1:2, 1 to 2 and 1-2


class Description(NamedTuple):
    """What an option needs to know of a setting."""

    kind: inspect.Type  # apart from None
    help: str
    nested: Any = None  # the struct that it is, or may be in place of a `kind`
    read: Callable[[Any], Any] | None = None  # gives a name, or the struct that a file holds


def describe(annotation: Any) -> Description:
    """A setting's type and help text, from its annotation."""
    kind = inspect.type_info(annotation)
    text, read = "", None
    if isinstance(kind, inspect.Metadata):
        text = (kind.extra_json_schema or {}).get("description", "")
        read = (kind.extra or {}).get("read")
        kind = kind.type
    kinds = kind.types if isinstance(kind, inspect.UnionType) else (kind,)
    nested = [kind.cls for kind in kinds if isinstance(kind, inspect.StructType)]
    return Description(kinds[0], text, nested[0] if nested else None, read)


def section_at(parent: type[msgspec.Struct], name: str) -> Any:
    """The class of the section that `parent` has under a name."""
    return describe(fields_of(parent)[name].type).nested


def keys_of(section: type[msgspec.Struct]) -> dict[str, FieldInfo]:
    """The settings that people give a section itself, and not its parts."""
    return {key: field for key, field in fields_of(section).items() if key != "owned"}


def parse(section: type[S], tree: Any, path: str = "") -> S:
    """The `section` that a mapping describes. `path` is the mapping's own key, for messages."""
    if not isinstance(tree, Mapping):
        raise UsageError(f"{path or 'The config'} must be a mapping of settings, not {tree!r:.60}.")
    given: Tree = {}
    for key, value in tree.items():
        if _canonical(key) in given:
            raise UsageError(f"{dotted(path, _canonical(key))} is given twice.")
        given[_canonical(key)] = value

    others = {key: value for key, value in given.items() if key not in keys_of(section)}
    if issubclass(section, ChoosesParts):
        stage = _parse_known(section, given, path)
        return replace(stage, owned=_parse_owned(stage, others, path))
    for key in others:
        raise _unknown(key, keys_of(section), path)
    return _parse_known(section, given, path)


def _parse_known(section: type[S], given: Tree, path: str) -> S:
    values = {}
    for key, field in keys_of(section).items():
        if key in given:
            values[field.name] = _parse_value(field.type, given[key], dotted(path, key))
        elif field.required:
            raise UsageError(f"{dotted(path, key)} is missing, and has no default.")
    return section(**values)


def _parse_owned(stage: ChoosesParts, given: Tree, path: str) -> Tree:
    """The settings of the chosen parts, as `owned` holds them."""
    sections = [table.settings_of(name) for table, name in stage.chosen()]
    _refuse_shared_keys(stage)
    known = keys_of(type(stage))
    for section in sections:
        known |= keys_of(section)
    for key, value in given.items():
        if key not in known:
            _refuse_unless_default(stage, key, value, path, known)

    owned: Tree = {}
    for section in sections:
        owned |= _parse_known(section, given, path).stored()
    return msgspec.json.decode(msgspec.json.encode(owned), type=dict)  # as a manifest gives it back


def _refuse_shared_keys(stage: ChoosesParts) -> None:
    """Plugins from two authors may mean two things by `height`, and one value would set both."""
    kinds: dict[str, str] = {}
    for table, name in stage.chosen():
        for key in keys_of(table.settings_of(name)):
            if kinds.setdefault(key, table.kind) != table.kind:
                raise UsageError(
                    f"The {kinds[key]} and the {table.kind} both have a setting {key}. Rename one."
                )


def _refuse_unless_default(
    stage: ChoosesParts, key: str, value: Any, path: str, known: dict[str, FieldInfo]
) -> None:
    """A setting of a part that is not chosen would be ignored, which is never what was meant."""
    for table in stage.tables:
        for name in table.at_hand():
            if field := keys_of(table.settings_of(name)).get(key):
                if _parse_value(field.type, value, dotted(path, key)) == field.default:
                    return
                raise UsageError(
                    f"{dotted(path, key)} means nothing to the {table.kind} "
                    f"{getattr(stage, table.kind)}. Leave it out, or choose {name}."
                )
    raise _unknown(key, known, path)


def override(tree: Mapping[str, Any], changes: Iterable[str] | Mapping[str, Any]) -> Tree:
    """A copy of `tree` with values replaced, given as "scenes.n=500" or {"scenes.n": 500}."""
    if isinstance(changes, str):
        changes = [changes]
    if not isinstance(changes, Mapping):
        changes = dict(map(_split_pair, changes))
    result = dict(tree)
    for path, value in changes.items():
        key, _, inner_path = path.strip().partition(".")
        old = _pop_any_spelling(result, key)
        if inner_path:
            section = old if isinstance(old, Mapping) else {}
            result[key] = override(section, {inner_path: value})
        else:
            result[key] = value
    return result


def dotted(path: str, key: Any) -> str:
    """A key's full name, such as scenes.n."""
    return f"{path}.{key}" if path else str(key)


def _split_pair(pair: str) -> tuple[str, str]:
    key, equals, value = pair.partition("=")
    if not equals:
        raise UsageError(f"--set {pair}: expected KEY=VALUE, such as scenes.n=500.")
    return key, value


def _pop_any_spelling(tree: Tree, key: str) -> Any:
    spellings = [name for name in tree if _canonical(name) == _canonical(key)]
    values = [tree.pop(name) for name in spellings]
    return values[0] if values else None


def _canonical(key: Any) -> str:
    return str(key).strip().replace("-", "_").rstrip("_")  # `lambda_`, as Python must write it


def _parse_value(annotation: Any, value: Any, key: str) -> Any:
    kind, _, nested, read = describe(annotation)
    if read and isinstance(value, str | os.PathLike):
        return read(value)
    if isinstance(kind, inspect.StructType) or (nested and isinstance(value, Mapping | nested)):
        return _parse_section(nested, value, key)
    _check_text(value, key)
    try:
        parsed = msgspec.convert(_interpret(value, kind, key), annotation)
    except msgspec.ValidationError:
        raise UsageError(f"{key} must be {_expected(kind)}, not {value!r:.60}.") from None
    return tuple(sorted(parsed)) if parsed and isinstance(kind, inspect.TupleType) else parsed


def _check_text(value: Any, key: str) -> None:
    """Python keeps an argument's undecodable bytes as surrogates, which no file can hold."""
    for item in value if isinstance(value, list | tuple) else [value]:
        try:
            str(item).encode()
        except UnicodeEncodeError:
            raise UsageError(f"{key} must be text in UTF-8, not {item!r:.60}.") from None


def _parse_section(section: type[S], value: Any, key: str) -> S | None:
    if value is None:
        return None
    if isinstance(value, Section):
        value = value.stored()  # a constructor checks no range
    if isinstance(value, str) and not value.strip():  # `scenes:` alone takes the defaults
        value = {}
    return parse(section, value, key)


def _interpret(value: Any, kind: inspect.Type, key: str) -> Any:
    """What a value means for a setting of this kind. If nothing, it is left to be refused."""
    if hasattr(value, "tolist"):  # of NumPy
        value = value.tolist()
    if isinstance(kind, inspect.TupleType):
        return _interpret_range(value, kind.item_types[0], key)
    is_number = isinstance(kind, inspect.IntType | inspect.FloatType)
    if is_number and isinstance(value, float):
        value = str(value)
    is_name_list = isinstance(kind, inspect.StrType) and kind.pattern == NAME_LIST
    if is_name_list and isinstance(value, list | tuple):
        value = ",".join(map(str, value))
    if isinstance(kind, inspect.VarTupleType) and isinstance(value, list | tuple):
        return [_interpret(item, kind.item_type, key) for item in value]
    if not isinstance(value, str):
        if isinstance(value, list):
            raise UsageError(f"{key} holds a list, and takes one value.")
        return value

    word = value.strip().lower()
    if isinstance(kind, inspect.VarTupleType):
        return [] if word in _NOTHING else [_interpret(value, kind.item_type, key)]
    if word in _NOTHING:
        return None
    if isinstance(kind, inspect.BoolType):
        return _BOOLEANS.get(word, word)
    is_part_name = isinstance(kind, inspect.StrType) and kind.pattern
    if is_part_name or isinstance(kind, inspect.LiteralType):
        return word
    if is_number:
        return _parse_number(word, key, whole=isinstance(kind, inspect.IntType))
    return value


def _interpret_range(value: Any, kind: inspect.Type, key: str) -> Any:
    """A pair of numbers is a range, and one number stands for both its ends.

    A comma parts them only within brackets, since 0,6 may be one number.
    """
    if value is None or str(value).strip().lower() in _NOTHING:
        return None
    if isinstance(value, str):
        text = value.strip()
        value = text[1:-1].split(",") if text[0] + text[-1] == "[]" else _RANGE_MARK.split(text)
    ends = list(value) if isinstance(value, list | tuple) else [value]
    return [_interpret(end, kind, key) for end in (2 * ends if len(ends) == 1 else ends)]


def _parse_number(text: str, key: str, *, whole: bool) -> int | float | str:
    """The number, or the text unchanged if it is none."""
    try:
        number = Decimal(text)
    except InvalidOperation:
        return text
    if not number.is_finite() or number.adjusted() > _MAX_DIGITS:
        return text
    if not whole:
        return float(number) + 0.0  # -0 is 0
    has_three_decimals = number.as_tuple().exponent == -3 and "e" not in text
    if has_three_decimals:
        raise UsageError(f"{key} is {text}, which reads two ways. Leave out the point.")
    return int(number) if number == number.to_integral_value() else text


def _expected(kind: inspect.Type) -> str:
    """The values that a setting takes, in words."""
    if isinstance(kind, inspect.IntType | inspect.FloatType):
        noun = "a whole number" if isinstance(kind, inspect.IntType) else "a number"
        limits = {"at least": kind.ge, "above": kind.gt, "at most": kind.le, "below": kind.lt}
        bounds = [f"{words} {limit:,}" for words, limit in limits.items() if limit is not None]
        return f"{noun}, {' and '.join(bounds)}" if bounds else noun
    if isinstance(kind, inspect.LiteralType):
        return " or ".join(map(str, kind.values))
    if isinstance(kind, inspect.VarTupleType):
        return f"{_expected(kind.item_type)}, or a list of such"
    if isinstance(kind, inspect.TupleType):
        return f"{_expected(kind.item_types[0])}, or a range of such as LOW..HIGH"
    if isinstance(kind, inspect.DateType):
        return "a date as YYYY-MM-DD"
    if isinstance(kind, inspect.StrType):
        return f"text of at most {kind.max_length} characters" if kind.max_length else "text"
    return "true or false"


def _unknown(key: str, known: dict[str, FieldInfo], path: str) -> UsageError:
    return UsageError(f"Unknown setting {dotted(path, key)}. {_suggest(key, known)}")


def _suggest(key: str, known: dict[str, FieldInfo]) -> str:
    for name, field in known.items():
        nested = describe(field.type).nested
        if nested and key in _keys_under(nested):  # most likely a lost indent
            return f"Did you mean to put it under {name}?"
    if near := difflib.get_close_matches(key.lower(), known, n=1):
        return f"Did you mean {near[0]}?"
    return f"The settings here are {', '.join(known)}."


def _keys_under(section: type[Section]) -> set[str]:
    tables = section.tables if issubclass(section, ChoosesParts) else ()
    parts = [table.settings_of(name) for table in tables for name in table.at_hand()]
    return {key for one in (section, *parts) for key in keys_of(one)}
