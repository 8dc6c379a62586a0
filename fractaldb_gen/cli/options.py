"""Options made from the typed settings, so that each default and help text stands once."""

import math
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import click
import msgspec
from msgspec import inspect

from fractaldb_gen.core.paths import local_path
from fractaldb_gen.settings.dataset import DEFAULT_FOLDER, Section
from fractaldb_gen.settings.parsing import describe

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

_METAVARS: dict[type[inspect.Type], str] = {
    inspect.IntType: "N",
    inspect.FloatType: "X",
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
    fields = [field for field in msgspec.structs.fields(section) if field.name not in but]
    if only:
        fields = [field for field in fields if field.name in only]
    return together(*(_option(field, choices.get(field.name, ())) for field in fields))


def _option(field: msgspec.structs.FieldInfo, names: Iterable[str]) -> Decorator:
    kind, text = describe(field.type)
    word = field.encode_name.replace("_", "-")
    if isinstance(kind, inspect.BoolType):
        flag = f"--{word}/--no-{word}" if field.default else f"--{word}"
        return click.option(flag, field.name, is_flag=True, default=None, help=text)
    if isinstance(kind, inspect.VarTupleType):
        return click.option(f"--{word}", field.name, multiple=True, metavar="TEXT", help=text)
    if isinstance(kind, inspect.LiteralType):
        names = map(str, kind.values)
    if field.default is not None:
        text += f"  [default: {field.default}]"
    metavar = "|".join(names) or _METAVARS[type(kind)]
    return click.option(f"--{word}", field.name, metavar=metavar, help=text)


def given(
    section: type[Section],
    options: dict[str, Any],
    but: Iterable[str] = (),
) -> dict[str, Any]:
    """Take a section's options out of `options`, and return those that the user gave."""
    names = [name for name in section.__struct_fields__ if name not in but]
    values = {name: options.pop(name, None) for name in names}
    return {name: value for name, value in values.items() if value not in (None, ())}
