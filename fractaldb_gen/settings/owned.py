"""Settings that belong to a part, such as a sensor, and stand among those of its stage."""

import contextlib
import functools
import inspect
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, TypeVar

import msgspec
from msgspec import structs

from fractaldb_gen.core.choices import Choices
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.settings.plugins import (
    Plugin,
    PluginError,
    installed,
    load_installed,
    package_of,
)
from fractaldb_gen.settings.section import Section, fields_of

Own = TypeVar("Own", bound=Section)
Chooser = TypeVar("Chooser", bound="ChoosesParts")


class OwnsSettings:
    """A family, layout or sensor. One that has settings declares their type, as `own: Its`."""

    own: Section
    settings: "ChoosesParts"  # of its whole stage

    section: ClassVar[type[Section] | None] = None
    """The type of `own` in a plugin, whose settings are declared one by one."""

    def __post_init__(self) -> None:
        self.own = self.settings.of_part(declared_settings(type(self)))


def declared_settings(part: type[OwnsSettings]) -> type[Section]:
    """The type that a part, or the nearest that it derives from, gives to `own`."""
    if part.section:
        return part.section
    owner = next(cls for cls in part.__mro__ if "own" in inspect.get_annotations(cls))
    section: type[Section] = inspect.get_annotations(owner, eval_str=True)["own"]
    return section


class PartTable(Choices[Any]):
    """Our parts of one kind, and those of plugins.

    A line is a part's place. It may add the part's settings, which are then known unimported.
    """

    def __init__(self, kind: str, lines: Mapping[str, str | tuple[str, type[Section]]]) -> None:
        super().__init__(kind, {})
        self.listed: dict[str, type[Section]] = {}
        self.from_files: dict[str, Plugin] = {}
        self._from_packages: dict[str, Plugin] = {}  # those that have been chosen
        for name, line in lines.items():
            if isinstance(line, str):
                self.places[name] = line
            else:
                self.places[name], self.listed[name] = line

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys([*self.places, *self.from_files, *installed(self.kind)]))

    def __getitem__(self, name: str) -> Any:
        if name in self.places:
            return super().__getitem__(name)
        if plugin := self.plugin(name):
            return plugin.part
        raise UsageError(
            f"There is no {self.kind} {name!r:.80}. Choose from {', '.join(self)}, "
            "or give your own with --plugin."
        )

    def at_hand(self) -> list[str]:
        """The names whose settings are known without importing an installed package."""
        return [*self.places, *self.from_files, *self._from_packages]

    def owners(self, name: str) -> list[str]:
        """In words, all that offer a part of this name."""
        owners = ["fractaldb-gen itself"] if name in self.places else []
        if name in self.from_files:
            owners.append(f"the file {self.from_files[name].origin}")
        entries = installed(self.kind).get(name, [])
        return owners + [f"the package {package_of(entry)}" for entry in entries]

    def plugin(self, name: str) -> Plugin | None:
        """The user's part of this name, if there is one. A name that two offer is refused."""
        if len(owners := self.owners(name)) > 1:
            raise PluginError(
                f"There is a {self.kind} {name} in {' and in '.join(owners)}. "
                "Rename a plugin's, or uninstall it."
            )
        if name in installed(self.kind) and name not in self._from_packages:
            [entry] = installed(self.kind)[name]
            self._from_packages[name] = load_installed(self.kind, entry)
        return self.from_files.get(name) or self._from_packages.get(name)

    def settings_of(self, name: str) -> type[Section]:
        """The type of the settings that a part owns."""
        return self.listed.get(name) or declared_settings(self[name])


class ChoosesParts(Section, frozen=True, kw_only=True):
    """A stage's settings. Those of its parts are keys, options and attributes beside its own."""

    owned: dict[str, Any] = msgspec.field(default_factory=dict)
    """The parts' settings as files hold them, without those that have their defaults."""

    tables: ClassVar[tuple[PartTable, ...]]
    """The `kind` of each is the setting that chooses from it."""

    def chosen(self) -> list[tuple[PartTable, str]]:
        """The parts whose settings apply, each as its table and its name."""
        return [(table, getattr(self, table.kind)) for table in self.tables]

    def of_part(self, section: type[Own]) -> Own:
        """One part's settings."""
        values = {key: self.owned[key] for key in fields_of(section) if key in self.owned}
        return msgspec.convert(values, section)

    def __getattr__(self, name: str) -> Any:
        """A part's setting. That of a part which is not chosen has its default."""
        if not name.startswith("_"):
            for section in self._sections():
                if name in section.__struct_fields__:
                    return getattr(self.of_part(section), name)
            if name in self.owned:  # of a plugin that is absent
                return self.owned[name]
        raise AttributeError(f"{type(self).__name__} has no setting {name!r}")

    def value_of(self, key: str) -> Any:
        """None for one that no part at hand has, and that is not given."""
        if key in fields_of(type(self)):
            return super().value_of(key)
        values = self._listed_defaults() | self.owned
        return values[key] if key in values else self._plugins_default(key)

    def stored(self) -> dict[str, Any]:
        values = super().stored()
        del values["owned"]
        always = {key: self.value_of(key) for key in self.always_stored.split()}
        return always | values | self.owned

    def spelled_out(self) -> dict[str, Any]:
        values = super().spelled_out()
        del values["owned"]
        return values | self._listed_defaults() | self.owned

    @classmethod
    def of(cls: type[Chooser], **values: Any) -> Chooser:
        """From its own settings and its parts' alike, as arguments."""
        return cls.from_stored({key.rstrip("_"): value for key, value in values.items()})

    @classmethod
    def from_stored(cls: type[Chooser], values: dict[str, Any]) -> Chooser:
        """Undo `stored`, or raise a msgspec.ValidationError. No part is imported."""
        shared = {key: value for key, value in values.items() if key in fields_of(cls)}
        defaults = cls._listed_defaults().items()
        owned = {key: value for key, value in values.items() if key not in shared}
        owned = {key: value for key, value in owned.items() if (key, value) not in defaults}
        stage = structs.replace(msgspec.convert(shared, cls), owned=owned)

        sections = [table.listed.get(name) for table, name in stage.chosen()]
        unknown = set(owned)
        for section in filter(None, sections):
            stage.of_part(section)  # which checks their values
            unknown -= fields_of(section).keys()
        if unknown and all(sections):
            raise msgspec.ValidationError(f"it has the unknown setting `{min(unknown)}`")
        return stage

    def _plugins_default(self, key: str) -> Any:
        fields = (fields_of(section).get(key) for section in self._sections())
        return next((field.default for field in fields if field), None)

    def _sections(self) -> Iterator[type[Section]]:
        for table, name in self.chosen():
            with contextlib.suppress(UsageError):
                yield table.settings_of(name)
        for table in self.tables:
            yield from table.listed.values()

    @classmethod
    @functools.cache
    def _listed_defaults(cls) -> dict[str, Any]:
        sections = [section for table in cls.tables for section in table.listed.values()]
        return {key: value for one in sections for key, value in msgspec.to_builtins(one()).items()}
