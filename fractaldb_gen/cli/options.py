"""Options made from the typed settings, so that each default and help text stands once."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import click
import msgspec
from msgspec import inspect
from msgspec.structs import FieldInfo

from fractaldb_gen.core.paths import local_path
from fractaldb_gen.settings.dataset import DEFAULT_FOLDER
from fractaldb_gen.settings.owned import PartTable
from fractaldb_gen.settings.parsing import describe, dotted, keys_of
from fractaldb_gen.settings.section import Section

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

_METAVARS: dict[type[inspect.Type], str] = {
    inspect.IntType: "N",
    inspect.FloatType: "X",
    inspect.TupleType: "X[..Y]",
    inspect.StrType: "TEXT",
    inspect.DateType: "DATE",
}


class _LocalPath(click.Path):
    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        return super().convert(local_path(value), param, ctx)


class Number(click.FloatRange):
    """Click's own range takes "nan", which is beyond no bound."""

    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        number = super().convert(value, param, ctx)
        return self.fail("nan is no number.", param, ctx) if math.isnan(number) else number


PATH = _LocalPath(path_type=Path)
EXISTING_FOLDER = _LocalPath(exists=True, file_okay=False, path_type=Path)

folder = click.argument("folder", metavar="[DIR]", type=PATH, default=DEFAULT_FOLDER)
folder_or_url = click.argument("folder", metavar="[DIR|URL]", default=DEFAULT_FOLDER)
as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
workers = click.option(
    "--workers",
    type=click.IntRange(1, 4096),
    metavar="N",
    help="Processes to use. By default, the cores that this process may use.",
)


def _load_plugins(_context: click.Context, _option: click.Parameter, files: Iterable[str]) -> None:
    for file in files:
        from fractaldb_gen.settings.plugin_files import load_plugin

        load_plugin(file)


PLUGIN = click.Option(
    ["--plugin"],
    metavar="FILE.py",
    multiple=True,
    is_eager=True,
    expose_value=False,
    callback=_load_plugins,
    help="Run this file, for its layouts, sensors and families. Repeat it for each.",
)


def together(*decorators: Decorator) -> Decorator:
    """Several options as one decorator, which --help lists in this order."""

    def apply(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def from_settings(
    section: type[Section],
    *only: str,
    but: Iterable[str] = (),
    choices: Mapping[str, Iterable[str]] = {},
) -> Decorator:
    """An option for each setting, or for `only` some. `choices` lists the names that some take.

    Values stay text for `parsing.parse`, and are None if they were not given.
    """
    fields = [field for field in keys_of(section).values() if field.name not in but]
    if only:
        fields = [field for field in fields if field.name in only]
    return together(*(_option(field, choices.get(field.name, ())) for field in fields))


def of_parts(tables: Iterable[PartTable]) -> dict[str, Decorator]:
    """An option for each setting of each part, by its key. `lens.fx` is given as --lens-fx."""
    options = {}
    for table in tables:
        fields, owners = {}, defaultdict(list)
        for name in table.at_hand():
            for key, field in _nested_fields(table.settings_of(name)):
                fields[key] = field
                owners[key].append(name)
        for key, field in fields.items():
            lead = f"({', '.join(owners[key])}) "
            options[key] = _option(field, (), key.replace(".", "_"), lead)
    return options


def _nested_fields(section: type[Section], path: str = "") -> Iterator[tuple[str, FieldInfo]]:
    for key, field in keys_of(section).items():
        kind, _, nested, read = describe(field.type)
        if not isinstance(kind, inspect.StructType):
            yield dotted(path, key), field
        if nested and not read:
            yield from _nested_fields(nested, dotted(path, key))


def _option(field: FieldInfo, names: Iterable[str], name: str = "", lead: str = "") -> Decorator:
    """It takes one of `names`, if there are any. `name` replaces the field's own."""
    kind, text, _, read = describe(field.type)
    text = lead + text
    word = (name or field.encode_name).replace("_", "-")
    name = name or field.name
    if isinstance(kind, inspect.BoolType):
        flag = f"--{word}/--no-{word}" if field.default else f"--{word}"
        return click.option(flag, name, is_flag=True, default=None, help=text)
    if isinstance(kind, inspect.VarTupleType):
        return click.option(f"--{word}", name, multiple=True, metavar="TEXT", help=text)
    if isinstance(kind, inspect.LiteralType):
        names = map(str, kind.values)
    if read:
        text += f" The names are {', '.join(names)}."
        names = ["NAME", "FILE"]
    if field.default not in (None, msgspec.NODEFAULT):
        text += f"  [default: {field.default}]"
    metavar = "|".join(names) or _METAVARS.get(type(kind), "TEXT")
    return click.option(f"--{word}", name, metavar=metavar, help=text)


def given(
    section: type[Section],
    options: dict[str, Any],
    but: Iterable[str] = (),
) -> dict[str, Any]:
    """Take a section's options out of `options`, and return those that the user gave."""
    names = [name for name in section.__struct_fields__ if name not in but]
    values = {name: options.pop(name, None) for name in names}
    return {name: value for name, value in values.items() if value not in (None, ())}
