"""The plugins that made a stage: what is recorded of them, and what serves in their absence.

A record is only ever compared and quoted. Parts are looked up by name among those that the user
has installed or loaded.
"""

import functools
from typing import Any, NamedTuple, NoReturn

from fractaldb_gen.settings.owned import PartTable
from fractaldb_gen.settings.plugins import Plugin, PluginError
from fractaldb_gen.store.manifest import PluginRecord

# Each kind's base class, its attribute for the recorded names, and the method that calls the user's
_BASES = {
    "family": ("Family", "classes", "design"),
    "layout": ("Layout", "scenery", "furnish"),
    "sensor": ("Camera", "names", "view"),
}


class Absent(NamedTuple):
    """A plugin that is on record, and not at hand."""

    kind: str
    names: tuple[str, ...]
    refusal: str  # of whatever needs it


def record_of(plugin: Plugin) -> PluginRecord:
    """What a manifest keeps of it."""
    part, origin, is_file, checksum = plugin
    readable = origin.encode(errors="replace").decode()  # a file's name may be any bytes
    return PluginRecord(readable, is_file, checksum, part.recorded_names())


def why_absent(table: PartTable, name: str, record: PluginRecord, version: int) -> str | None:
    """What a user must do to have the very part that is on record. None if it is at hand."""
    part, origin = f"the {table.kind} {name!r:.80}", repr(record.origin)
    if record.is_file:
        need = f"{part} of the file {origin}"
        advice = "If you trust that file, give it with --plugin, or to load_plugin before open."
    else:
        need = f"{part} of the package {origin}"
        advice = "If you trust that package, install it."
    try:
        plugin = table.plugin(name)
    except PluginError as error:
        return f"{need}. {error}"
    if plugin is None:
        return f"{need}. {advice}"

    advice = "Go back to it, or build the dataset again with --overwrite."
    if plugin.part.version != version:
        return f"version {version} of {need}, and this is version {plugin.part.version}. {advice}"
    # Nobody raises the version in a file with each edit. A package has releases, as we do.
    is_edited = plugin.is_file and record.is_file and plugin.checksum != record.checksum
    if is_edited or plugin.part.recorded_names() != record.names:
        return f"{need} as it was before an edit. {advice}"
    return None


@functools.cache
def stand_in(absent: Absent) -> Any:
    """A part that describes and checks stored arrays as the absent one did, and makes nothing."""
    from fractaldb_gen import plugins  # the paper's method waits for none of its kernels

    def refuse(*_arguments: Any) -> NoReturn:
        raise PluginError(absent.refusal)

    def reduce(part: Any) -> tuple[Any, ...]:
        return _blank_stand_in, (absent,), vars(part)

    base, attribute, method = _BASES[absent.kind]
    members = {attribute: absent.names, method: refuse, "users_code": refuse, "__reduce__": reduce}
    return type("StandIn", (getattr(plugins, base),), members)


def _blank_stand_in(absent: Absent) -> Any:
    return object.__new__(stand_in(absent))
