"""Options made from the typed settings, so that each default and help text stands once."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click
import msgspec
from msgspec import inspect

from fractaldb_gen.core.paths import local_path
from fractaldb_gen.settings.dataset import DEFAULT_FOLDER, Section
from fractaldb_gen.settings.parsing import describe

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


class _LocalPath(click.Path):
    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        return super().convert(local_path(value), param, ctx)


PATH = _LocalPath(path_type=Path)
EXISTING_FOLDER = _LocalPath(exists=True, file_okay=False, path_type=Path)

folder = click.argument("folder", metavar="[DIR]", type=PATH, default=DEFAULT_FOLDER)
as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
workers = click.option(
    "--workers",
    type=click.IntRange(1, 4096),
    metavar="N",
    help="Processes to use. By default, the cores that this process may use.",
)


def together(*decorators: Decorator) -> Decorator:
    def apply(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def from_settings(section: type[Section], *only: str, but: Iterable[str] = ()) -> Decorator:
    """An option for each field. Values stay text for `config.parse`, and None if not given."""
    options = []
    for field in msgspec.structs.fields(section):
        if field.name in but or (only and field.name not in only):
            continue
        kind, text = describe(field.type)
        flag = "--" + field.encode_name.replace("_", "-")
        if isinstance(kind, inspect.BoolType):
            flag += f"/--no-{flag[2:]}" if field.default else ""
            options.append(click.option(flag, field.name, is_flag=True, default=None, help=text))
            continue
        names = {inspect.IntType: "N", inspect.FloatType: "X", inspect.StrType: "TEXT"}
        metavar = names.get(type(kind)) or "|".join(getattr(kind, "values", ()))
        text += "" if field.default is None else f"  [default: {field.default}]"
        options.append(click.option(flag, field.name, metavar=metavar, help=text))
    return together(*options)


def given(
    section: type[Section], options: dict[str, Any], but: Iterable[str] = ()
) -> dict[str, Any]:
    """Take a section's options out of `options`, and return those that the user gave."""
    values = {n: options.pop(n, None) for n in section.__struct_fields__ if n not in but}
    return {name: value for name, value in values.items() if value is not None}
