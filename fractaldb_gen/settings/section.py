"""A group of settings, and how it is stored."""

import functools
from typing import Any, ClassVar

from msgspec import Struct, structs, to_builtins


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    """A group of settings, which is a mapping in a config and a set of options in a command."""

    always_stored: ClassVar[str] = ""
    """The settings of format version 1, with spaces between. Never add to them."""

    def stored(self) -> dict[str, Any]:
        """The settings as files, digests and fingerprints hold them.

        A setting that came after format version 1 is left out while it has its default, which
        therefore must give the data of the release before it, for good.
        """
        values = {}
        for key, setting in fields_of(type(self)).items():
            value = getattr(self, setting.name)
            if value == setting.default and key not in self.always_stored.split():
                continue
            is_section = isinstance(value, Section)
            values[key] = value.stored() if is_section else to_builtins(value)
        return values

    def spelled_out(self) -> dict[str, Any]:
        """Every setting, those with their defaults too."""
        values = {key: getattr(self, field.name) for key, field in fields_of(type(self)).items()}
        return {
            key: value.spelled_out() if isinstance(value, Section) else to_builtins(value)
            for key, value in values.items()
        }

    def value_of(self, key: str) -> Any:
        """A setting as a file would hold it, even if it has its default."""
        return to_builtins(getattr(self, fields_of(type(self))[key].name))


@functools.cache
def fields_of(section: type[Struct]) -> dict[str, structs.FieldInfo]:
    """By the key that a config has for each."""
    return {setting.encode_name: setting for setting in structs.fields(section)}
