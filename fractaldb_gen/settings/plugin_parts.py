"""What a user's family, layout and sensor have in common."""

import contextlib
import inspect
import re
from typing import Annotated, Any, ClassVar, Generic, TypeVar, cast

import msgspec

from fractaldb_gen.settings.dataset import Categories, Scenes, Settings
from fractaldb_gen.settings.owned import OwnsSettings, declared_settings
from fractaldb_gen.settings.plugins import CLASS_NAME, PluginError, blaming
from fractaldb_gen.settings.section import Section, fields_of

Value = TypeVar("Value", bool, int, float, str)

_OPTIONS = "out workers scheduler part dry_run overwrite plugin help config progress"
_TAKEN_KEYS = {
    *_OPTIONS.split(),
    *fields_of(Settings),
    *Categories().spelled_out(),
    *Scenes().spelled_out(),
    *("own", "owned", "settings", "designs", "split_key"),
}


class Setting(Generic[Value]):
    """An attribute of a part that is also an option and a config's key, of its default's type."""

    def __init__(
        self, default: Value, help: str, least: float | None = None, most: float | None = None
    ) -> None:
        if type(default) not in (bool, int, float, str):
            raise PluginError(f"A setting is a number, a bool or text, and not {default!r:.60}.")
        self.default: Value = default
        self.type: Any = Annotated[type(default), msgspec.Meta(ge=least, le=most, description=help)]
        msgspec.convert(default, self.type)  # which checks its limits

    def __set_name__(self, owner: type, key: str) -> None:
        self.key = key

    def __get__(self, part: OwnsSettings | None, owner: type) -> Value:
        return cast(Value, getattr(part.own, self.key) if part else self.default)


class PluginPart(OwnsSettings):
    """The base of the classes that a plugin derives from."""

    kind: ClassVar[str]
    """That of its table."""

    def __init_subclass__(cls) -> None:
        settings = {key: value for key, value in vars(cls).items() if isinstance(value, Setting)}
        if not settings:
            return
        inherited = declared_settings(cls)
        for key in settings:
            is_ours = key not in fields_of(inherited) and hasattr(super(cls, cls), key)
            if key in _TAKEN_KEYS or is_ours:
                raise PluginError(f"The name {key} is taken. Give that setting another.")
            if not re.fullmatch("[a-z]([a-z0-9_]*[a-z0-9])?", key):
                raise PluginError(f"Name the setting {key} in small letters, as in arm_length.")
        fields = [(key, setting.type, setting.default) for key, setting in settings.items()]
        section = msgspec.defstruct("section", fields, bases=(inherited,), module=cls.__module__)
        section.__qualname__ = f"{cls.__qualname__}.section"  # where pickle looks for it
        cls.section = cast(type[Section], section)

    @classmethod
    def recorded_names(cls) -> list[str]:
        """Of the classes that it adds. They are all that stored points need of it."""
        return []

    @classmethod
    def check_complete(cls) -> None:
        """Raise a PluginError if its definition cannot work."""
        if inspect.isabstract(cls):
            [method, *_] = vars(cls)["__abstractmethods__"]
            raise PluginError(f"{cls.__name__} needs the method {method}.")
        for name in cls.recorded_names():
            if not (isinstance(name, str) and re.match(CLASS_NAME, name)):
                raise PluginError(f"{cls.__name__} has the class {name!r:.80}. Use plain words.")

    def users_code(self) -> contextlib.AbstractContextManager[None]:
        """An error within it names the plugin's file and line."""
        part = type(self)
        return blaming(part.__module__.partition(".")[0], part.__name__)


def as_names(given: Any) -> tuple[str, ...]:
    """Each once. `("bench")`, which lacks its comma, is one name."""
    return (given,) if isinstance(given, str) else tuple(dict.fromkeys(given))
